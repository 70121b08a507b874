"""The building: which objects it is, and where its floor lies."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.names import leaf, parent, words
from ..geometry.rays import RayTarget
from ..geometry.transforms import Array, Z
from ..model.placed import Scene
from .probing import spread

ROOM_M = 3.0  # nothing smaller is taken for a building by its shape alone

_SHELL_WORDS = {"floor", "ground", "groundplane", "wall", "ceiling", "roof", "column", "pillar", "beam", "truss"}
_SHELL_WORDS |= {"building", "shell", "warehouse", "room", "hall", "mezzanine"}
_SHELL_FOLDERS = {"walls", "shell", "ceilings", "columns", "pillars"}
_FILLER = {"north", "south", "east", "west", "left", "right", "front", "back", "rear", "side", "inner", "outer"}
_FILLER |= {"tile", "plane", "slab", "panel", "section", "segment", "mesh", "geo", "asset", "units", "neg", "pos"}
_PREPOSITIONS = {"on", "in", "at", "by", "near", "over", "above", "under", "against", "into", "through", "off"}

_LONG_M = 2.0  # a column or a beam
_TILE_M = 0.5
_TILE_THINNESS = 0.25  # thickness over width
_OUTLIERS = 0.02  # the share of objects at each end that does not count towards the scene's span
_SLAB_THINNESS = 0.05
_SLAB_COVERAGE = 0.25  # of the scene's area
_WALL_THICKNESS_M = 0.5
_WALL_HEIGHT_M = 2.0
_WALL_SPAN = 0.6  # of the scene's length
_ENCLOSURE_SPAN = 0.9  # of both its sides

_FLOOR_RAYS = 256
_FLOOR_HITS = 25  # fewer are a column's top, not a floor
_ABOVE_LOWEST_SURFACE_M = 1.5
_ABOVE_LOW_OBJECTS_M = 0.5
_LOW_OBJECTS = 0.1  # the quantile of their bottoms
_STANDS_WITHIN_M = 0.05


class Building(NamedTuple):
    is_shell: Array  # for each object
    is_item: Array  # what stands in it; an object that is left out is neither
    target: RayTarget | None
    floor_z_m: float
    has_floor: bool  # if not, the ground is at zero


def find_building(scene: Scene, counted: Array) -> Building:
    """Objects that are not `counted` are left out of everything."""
    boxes = scene.objects.part_boxes
    is_shell = counted & ((_named_as_shell(scene) & _is_large(boxes)) | _shaped_as_shell(boxes, counted))
    is_item = counted & ~is_shell
    if not is_shell.any():
        return Building(is_shell, is_item, None, 0.0, has_floor=False)
    target = RayTarget(scene.objects.select(np.flatnonzero(is_shell)).surface())
    floor_z_m = _floor_level(target, boxes[is_item, 0, 2])
    return Building(is_shell, is_item, target, floor_z_m or 0.0, has_floor=floor_z_m is not None)


def _floor_level(shell: RayTarget, item_bottoms_m: Array) -> float | None:
    """The building's lowest surface or, if more stands on it, the one under the lowest objects."""
    low, high = shell.box
    start_heights_m = [low[2] + _ABOVE_LOWEST_SURFACE_M]
    if len(item_bottoms_m):
        start_heights_m.append(np.quantile(item_bottoms_m, _LOW_OBJECTS, method="lower") + _ABOVE_LOW_OBJECTS_M)
    spots = low[:2] + spread(_FLOOR_RAYS) * (high - low)[:2]
    levels_m = []
    for height_m in start_heights_m:
        height_m = min(height_m, high[2] + _ABOVE_LOW_OBJECTS_M)
        hits = shell.cast(np.insert(spots, 2, height_m, axis=1), -Z[None])
        if len(hits.rays) > _FLOOR_HITS:
            levels_m.append(round(float(height_m - np.median(hits.distances)), 5))

    def objects_standing_on(level_m: float) -> int:
        return int((np.abs(item_bottoms_m - level_m) < _STANDS_WITHIN_M).sum())

    return max(levels_m, key=objects_standing_on, default=None)


def _named_as_shell(scene: Scene) -> Array:
    files = {source.path for source in scene.sources if source}
    shell_files = {file for file in files if _is_shell_name(Path(file).stem)}
    is_named = []
    for path, source in zip(scene.objects.paths, scene.sources):
        is_in_shell_folder = leaf(parent(path)).lower() in _SHELL_FOLDERS
        is_shell_file = source is not None and source.path in shell_files
        is_named.append(is_in_shell_folder or is_shell_file or _is_shell_name(leaf(path).rstrip("0123456789_[]")))
    return np.array(is_named)


@lru_cache(maxsize=4096)
def _is_shell_name(name: str) -> bool:
    """By the last word that means something: `Wall_North` is a wall, and `WallLamp` and `RackByWall` are not."""
    found = words(name)
    meaningful = [word for word in found if len(word) > 2 and not word.isdigit() and word not in _FILLER]
    if not meaningful or not _PREPOSITIONS.isdisjoint(found):
        return False
    return meaningful[-1].removesuffix("s") in _SHELL_WORDS


def _is_large(boxes: Array) -> Array:
    """Tall or long, or a tile."""
    thin, middle, long = np.sort(boxes[:, 1] - boxes[:, 0], axis=1).T
    is_tile = (middle >= _TILE_M) & (thin <= _TILE_THINNESS * middle)
    return (long >= _LONG_M) | is_tile


def _shaped_as_shell(boxes: Array, counted: Array) -> Array:
    """Slabs, walls and enclosures that span much of the scene."""
    if counted.sum() < 2:
        return np.zeros(len(boxes), bool)
    low = np.quantile(boxes[counted, 0, :2], _OUTLIERS, axis=0, method="nearest")
    high = np.quantile(boxes[counted, 1, :2], 1 - _OUTLIERS, axis=0, method="nearest")
    sides = boxes[:, 1] - boxes[:, 0]
    shares = sides[:, :2] / np.maximum(high - low, ROOM_M)
    narrow = sides[:, :2].min(axis=1)
    long = sides[:, :2].max(axis=1)
    height = sides[:, 2]

    is_roomy = narrow >= ROOM_M
    is_slab = is_roomy & (height <= _SLAB_THINNESS * narrow) & (shares.prod(axis=1) >= _SLAB_COVERAGE)
    is_enclosure = is_roomy & (shares.min(axis=1) >= _ENCLOSURE_SPAN)
    is_wall_shaped = (narrow <= _WALL_THICKNESS_M) & (height >= _WALL_HEIGHT_M) & (long >= ROOM_M)
    return is_slab | is_enclosure | (is_wall_shaped & (shares.max(axis=1) >= _WALL_SPAN))
