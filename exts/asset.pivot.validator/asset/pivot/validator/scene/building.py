"""The building: which objects it is, where its floor lies, and how much of that is free."""

from __future__ import annotations

import os
from typing import NamedTuple

import numpy as np

from ..core.names import leaf, parent, words
from ..geometry.assembly import Assembly
from ..geometry.rays import RayTarget
from ..geometry.transforms import BOX_DIRECTIONS, Array, Z, box_of
from ..model.placed import Scene
from .probing import Prober, cells_under, spread

_SHELL_WORDS = {"floor", "ground", "groundplane", "wall", "ceiling", "roof", "column", "pillar", "beam", "truss"}
_SHELL_WORDS |= {"building", "shell", "warehouse", "room", "hall", "mezzanine"}
_SHELL_FOLDERS = {"walls", "shell", "ceilings", "columns", "pillars"}
_FILLER = {"north", "south", "east", "west", "left", "right", "front", "back", "rear", "side", "inner", "outer"}
_FILLER |= {"tile", "plane", "slab", "panel", "section", "segment", "mesh", "geo", "asset", "units", "neg", "pos"}
_PREPOSITIONS = {"on", "in", "at", "by", "near", "over", "above", "under", "against", "into", "through", "off"}
_ROOM_M = 3.0  # nothing smaller is taken for a building by its shape alone
_PASSAGE_M = 1.2  # narrower gaps between the building's faces are the insides of walls
_HEADROOM_M = 2.0
_MAP_CELLS = 400


class Occupancy(NamedTuple):
    """Grids are [x, y]."""

    corner_m: Array
    cell_m: float
    floor: Array
    usable: Array
    occupied: Array

    @property
    def usable_m2(self) -> float:
        return float(self.usable.sum()) * self.cell_m**2

    @property
    def free_pct(self) -> float | None:
        return (
            round(100 * float((self.usable & ~self.occupied).sum() / self.usable.sum()), 1)
            if self.usable.any()
            else None
        )


class Building:
    def __init__(self, scene: Scene, counted: Array) -> None:
        """Objects that are not `counted` are left out of everything."""
        self._objects, self._boxes = scene.objects, scene.objects.part_boxes
        self.is_shell = counted & (
            _named_as_shell(scene) & _is_large(self._boxes) | _shaped_as_shell(self._boxes, counted)
        )
        self.is_item = counted & ~self.is_shell
        shell = np.flatnonzero(self.is_shell)
        self._target = RayTarget(scene.objects.select(shell).surface()) if len(shell) else None
        floor_z_m = self._floor_level()
        self.floor_z_m, self._has_floor = floor_z_m or 0.0, floor_z_m is not None

    def occupancy(self, prober: Prober) -> Occupancy:
        """Within the walls where they enclose the objects; else over the floor, or over what the objects span."""
        is_wall = (
            self.is_shell & (self._boxes[:, 0, 2] < self.floor_z_m + 1) & (self._boxes[:, 1, 2] > self.floor_z_m + 1)
        )
        found = self._survey(is_wall, enclosed=True) if is_wall.any() else None
        if found is None or not self._is_interior(found):
            found = self._survey(self.is_shell if self._has_floor else self.is_shell | self.is_item, enclosed=False)
        items = np.flatnonzero(self.is_item & (self._boxes[:, 0, 2] < self.floor_z_m + _HEADROOM_M))
        items = items[self._boxes[items, 1, 2] > self.floor_z_m + 0.02]  # markings and mats are driven over
        spans = (self._boxes[items, :, :2] - found.corner_m) / found.cell_m - 0.5
        first = np.maximum(np.ceil(spans[:, 0]), 0).astype(int)
        last = np.minimum(np.floor(spans[:, 1]), np.array(found.floor.shape) - 1).astype(int)
        owners, cells = cells_under(first, last)
        owners = items[owners]
        points = np.column_stack(
            [found.corner_m + (cells + 0.5) * found.cell_m, self._boxes[:, :, 2].mean(axis=1)[owners]]
        )
        own = np.einsum("ni,nij->nj", points, prober.to_own[owners, :3, :3]) + prober.to_own[owners, 3, :3]
        boxes = self._objects.own_boxes[self._objects.shape_ids[owners]]
        under = ((own >= boxes[:, 0] - 1e-9) & (own <= boxes[:, 1] + 1e-9)).all(axis=1)
        found.occupied[cells[under, 0], cells[under, 1]] = True
        return found

    def _floor_level(self) -> float | None:
        """The building's lowest surface or, if more stands on it, the one under the lowest objects."""
        if self._target is None:
            return None
        (low, high), bottoms, levels = self._target.box, self._boxes[self.is_item, 0, 2], []
        for height in (low[2] + 1.5, *([np.quantile(bottoms, 0.1, method="lower") + 0.5] if len(bottoms) else [])):
            starts = np.insert(low[:2] + spread(256) * (high - low)[:2], 2, min(height, high[2] + 0.5), axis=1)
            hits = self._target.cast(starts, -Z[None])
            if len(hits.rays) > 25:
                levels.append(round(float(starts[0, 2] - np.median(hits.distances)), 5))
        return max(levels, key=lambda level: (np.abs(bottoms - level) < 0.05).sum(), default=None)

    def _is_interior(self, found: Occupancy) -> bool:
        """Columns and partitions enclose scraps; an interior is roomy, and holds most of the objects."""
        if found.usable_m2 < _ROOM_M**2:
            return False
        cells = box_of(np.argwhere(found.usable))
        low, high = found.corner_m + cells * found.cell_m
        centers = self._boxes[self.is_item, :, :2].mean(axis=1)
        held = ((centers >= low) & (centers <= high)).all(axis=1)
        return bool(found.usable.sum() >= 0.3 * np.ptp(cells, axis=0).prod() and 2 * held.sum() >= len(held))

    def _survey(self, spanning: Array, enclosed: bool) -> Occupancy:
        boxes = self._boxes[spanning, :, :2] if spanning.any() else np.zeros((1, 2, 2))
        corner, sides = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0) - boxes[:, 0].min(axis=0)
        cell = max(float(sides.max()), 1e-3) / _MAP_CELLS
        shape = np.maximum(np.round(sides / cell).astype(int), 1)
        points = np.insert(
            corner + (np.indices(shape.tolist()).reshape(2, -1).T + 0.5) * cell, 2, self.floor_z_m + 1, axis=1
        )
        reach = np.full((6, len(points)), np.inf)
        if self._target:
            for side in (0, 1, 2, 3, 4):
                hits = self._target.cast(points, BOX_DIRECTIONS[side, None])
                reach[side, hits.rays] = hits.distances
        floor = np.isfinite(reach[2]) | (not self._has_floor)
        usable = floor & (reach[0] + reach[3] > _PASSAGE_M) & (reach[1] + reach[4] > _PASSAGE_M)
        if enclosed:
            usable &= np.isfinite(reach[[0, 1, 3, 4]]).sum(axis=0) >= 3  # the fourth may be a doorway
        return Occupancy(corner, cell, floor.reshape(shape), usable.reshape(shape), np.zeros(shape, bool))


def footprints_m2(objects: Assembly) -> Array:
    """The ground that each object's own box covers, however it is turned."""
    edges = np.ptp(objects.own_boxes, axis=1)[objects.shape_ids, :, None] * objects.matrices[:, :3, :2]
    following = np.roll(edges, 1, axis=1)
    return np.abs(edges[..., 0] * following[..., 1] - edges[..., 1] * following[..., 0]).sum(axis=1)


def rating(free_pct: float) -> str:
    if free_pct < 40:
        return "too dense for robots"
    if free_pct > 80:
        return "wasted space"
    return "suits a warehouse" if 55 <= free_pct <= 70 else "dense" if free_pct < 55 else "sparse"


def _named_as_shell(scene: Scene) -> Array:
    """By the last word that means something: `Wall_North` is a wall, and `WallLamp` and `RackByWall` are not."""
    known: dict[str, bool] = {}

    def is_shell(name: str) -> bool:
        name = name.rstrip("0123456789_[]")
        if name not in known:
            meaningful = [word for word in words(name) if len(word) > 2 and not word.isdigit() and word not in _FILLER]
            is_place = not _PREPOSITIONS.isdisjoint(words(name))
            known[name] = bool(meaningful) and meaningful[-1].removesuffix("s") in _SHELL_WORDS and not is_place
        return known[name]

    files = {source.path for source in scene.sources if source}
    shell_files = {file for file in files if is_shell(os.path.splitext(os.path.basename(file))[0])}
    return np.array(
        [
            is_shell(leaf(path))
            or leaf(parent(path)).lower() in _SHELL_FOLDERS
            or bool(source and source.path in shell_files)
            for path, source in zip(scene.objects.paths, scene.sources)
        ]
    )


def _is_large(boxes: Array) -> Array:
    """Tall or long, or a tile."""
    thin, middle, long = np.sort(boxes[:, 1] - boxes[:, 0], axis=1).T
    return (long >= 2) | ((middle >= 0.5) & (thin <= 0.25 * middle))


def _shaped_as_shell(boxes: Array, counted: Array) -> Array:
    """Slabs, walls and enclosures that span much of the scene."""
    if counted.sum() < 2:
        return np.zeros(len(boxes), bool)
    low = np.quantile(boxes[counted, 0, :2], 0.02, axis=0, method="nearest")
    span = np.maximum(np.quantile(boxes[counted, 1, :2], 0.98, axis=0, method="nearest") - low, _ROOM_M)
    sides = boxes[:, 1] - boxes[:, 0]
    shares, narrow = sides[:, :2] / span, sides[:, :2].min(axis=1)
    slab = (sides[:, 2] <= 0.05 * narrow) & (shares.prod(axis=1) >= 0.25) & (narrow >= _ROOM_M)
    wall = (narrow <= 0.5) & (sides[:, 2] >= 2) & (shares.max(axis=1) >= 0.6) & (sides[:, :2].max(axis=1) >= _ROOM_M)
    return slab | wall | ((shares.min(axis=1) >= 0.9) & (narrow >= _ROOM_M))
