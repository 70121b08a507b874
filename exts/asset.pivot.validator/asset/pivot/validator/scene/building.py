"""The building: which objects it is, and where its floors lie."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.transforms import Array, batches
from .naming import Named
from .probing import Prober

ROOM_M = 3.0  # nothing smaller is taken for a building by its shape alone
WALL_HEIGHT_M = 2.0

_LONG_M = 2.0  # a column or a beam
_TILE_M = 0.5
_TILE_THINNESS = 0.25  # thickness over width
_OUTLIERS = 0.02  # the share of objects at each end that does not count towards the scene's span
_SLAB_THINNESS = 0.05
_SLAB_COVERAGE = 0.25  # of the scene's area
_WALL_THICKNESS_M = 0.5
_WALL_SPAN = 0.6  # of the scene's length
_ENCLOSURE_SPAN = 0.9  # of both its sides

_LEVEL = 0.98  # the upward share of a level face's normal
_FLOOR_M2 = 4.0
_FLOOR_SHARE = 0.05  # of the largest level's area
_ONE_FLOOR_M = 0.7  # levels closer than this are the faces of one slab, or a step
_STANDS_WITHIN_M = 0.05
_FURNITURE_M = 0.3  # a lower thing at a ceiling's level is set into it
_TRIANGLES_AT_ONCE = 1 << 18


class Building(NamedTuple):
    is_shell: Array  # for each object
    is_item: Array  # what stands in it; an object that is left out is neither
    levels_m: Array  # the floor of each storey, from the lowest
    has_floor: bool  # if not, the ground is at zero
    top_m: float

    @property
    def has_walls(self) -> bool:
        return bool(self.top_m >= self.levels_m[0] + WALL_HEIGHT_M)

    def storeys_of(self, boxes: Array) -> Array:
        """The storey that each box's middle is in."""
        return (np.searchsorted(self.levels_m, boxes[:, :, 2].mean(axis=1) + _STANDS_WITHIN_M) - 1).clip(0)


def named_shell(boxes: Array, names: Array) -> Array:
    """Named like a building, and tall, long or a tile."""
    thin, middle, long = np.sort(boxes[:, 1] - boxes[:, 0], axis=1).T
    is_tile = (middle >= _TILE_M) & (thin <= _TILE_THINNESS * middle)
    return (names == Named.SHELL) & ((long >= _LONG_M) | is_tile)


def find_building(prober: Prober, names: Array, counted: Array) -> Building:
    """Objects that are not `counted` are left out of everything."""
    boxes = prober.boxes
    is_shell = counted & (named_shell(boxes, names) | _shaped_as_shell(boxes, counted))
    is_item = counted & ~is_shell
    top_m = float(boxes[is_shell, 1, 2].max(initial=-np.inf))
    levels_m = _floor_levels(_level_areas(prober, np.flatnonzero(is_shell)), boxes[is_item], top_m)
    return Building(is_shell, is_item, np.array(levels_m or [0.0]), bool(levels_m), top_m)


def _shaped_as_shell(boxes: Array, counted: Array) -> Array:
    """Slabs and enclosures that span much of the scene, and walls that stand on such a thing."""
    if counted.sum() < 2:
        return np.zeros(len(boxes), bool)
    low = np.quantile(boxes[counted, 0, :2], _OUTLIERS, axis=0, method="nearest")
    high = np.quantile(boxes[counted, 1, :2], 1 - _OUTLIERS, axis=0, method="nearest")
    sides = boxes[:, 1] - boxes[:, 0]
    shares = sides[:, :2] / np.maximum(high - low, ROOM_M)
    narrow = sides[:, :2].min(axis=1)
    long = sides[:, :2].max(axis=1)
    height = sides[:, 2]

    is_roomy = counted & (narrow >= ROOM_M)
    is_slab = is_roomy & (height <= _SLAB_THINNESS * narrow) & (shares.prod(axis=1) >= _SLAB_COVERAGE)
    is_enclosure = is_roomy & (shares.min(axis=1) >= _ENCLOSURE_SPAN)
    is_wall_shaped = (narrow <= _WALL_THICKNESS_M) & (height >= WALL_HEIGHT_M) & (long >= ROOM_M)
    is_wall = is_wall_shaped & (shares.max(axis=1) >= _WALL_SPAN)
    is_wall &= is_slab.any() or is_wall.sum() > 1  # one alone in the open is a rack
    return is_slab | is_enclosure | is_wall


def _level_areas(prober: Prober, shell: Array) -> dict[float, float]:
    """The area of the building's level faces at each height, to the millimetre."""
    areas_m2: dict[float, float] = {}
    for some in batches(prober.triangle_counts[shell], _TRIANGLES_AT_ONCE):
        corners_m = prober.triangles(shell[some]).corners()
        normals = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])
        is_level = np.abs(normals[:, 2]) > _LEVEL * np.linalg.norm(normals, axis=1)
        heights_m, which = np.unique(corners_m[is_level, :, 2].mean(axis=1).round(3), return_inverse=True)
        for height_m, area_m2 in zip(heights_m.tolist(), np.bincount(which, np.abs(normals[is_level, 2]) / 2).tolist()):
            areas_m2[height_m] = areas_m2.get(height_m, 0.0) + area_m2
    return areas_m2


def _floor_levels(areas_m2: dict[float, float], item_boxes: Array, top_m: float) -> list[float]:
    """A large level is a floor if furniture stands on it, or the building goes on for a storey above it."""
    least_m2 = max(_FLOOR_M2, _FLOOR_SHARE * max(areas_m2.values(), default=0.0))
    heights_m = np.array(sorted(height_m for height_m, area_m2 in areas_m2.items() if area_m2 >= least_m2))
    if not len(heights_m):
        return []
    bottoms_m = item_boxes[:, 0, 2]
    is_furniture = item_boxes[:, 1, 2] - bottoms_m >= _FURNITURE_M
    levels_m: list[float] = []
    for slab in np.split(heights_m, np.flatnonzero(np.diff(heights_m) > _ONE_FLOOR_M) + 1):
        stands = np.abs(bottoms_m[:, None] - slab) < _STANDS_WITHIN_M
        is_top = slab > slab[0] + _STANDS_WITHIN_M / 100 if len(slab) > 1 else np.ones(1, bool)  # not the underside
        _, level_m = max(zip(stands.sum(axis=0)[is_top].tolist(), slab[is_top].tolist()))
        is_used = (is_furniture & (np.abs(bottoms_m - level_m) < _STANDS_WITHIN_M)).any()
        is_roof = np.median(bottoms_m) < level_m - WALL_HEIGHT_M if len(bottoms_m) else False
        if is_used or top_m >= level_m + WALL_HEIGHT_M or not (levels_m or is_roof):
            levels_m.append(level_m + 0.0)
    return levels_m
