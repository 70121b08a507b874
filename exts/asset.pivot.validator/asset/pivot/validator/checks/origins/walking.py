"""The surface of a room, a tile or a terrain that one walks on."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from ...geometry.assembly import Assembly
from ...geometry.transforms import Array

_LEVEL = 0.995  # the upward share of a level face's normal
_MAIN_LEVEL = 0.3  # of the plan's area
_HEADROOM_M = 1.0  # a level with another closer above it is the underside of a slab
_ROOF = 0.1  # of the height, below the top
_BINS = 2000  # over the asset's height
_DETAIL = 1 / 200  # of the asset's width: finer detail does not make a floor
_MANY_SHAPES = 1000
_FEW_PARTS = 16


def find_walking_height(geometry: Assembly, box: Array, slack_m: float) -> float | None:
    """Of the storey that the origin is in, or else the lowest. On uneven ground: straight above or below it."""
    sides = box[1] - box[0]
    while len(geometry) == 1 and isinstance(inner := geometry.shapes[geometry.shape_ids[0]], Assembly):
        geometry = inner.transformed(geometry.matrices[0])
    if len(geometry) > _FEW_PARTS:
        geometry = geometry.select(np.flatnonzero(_may_be_floor(geometry, box)))
    surface = geometry.surface(_DETAIL * sides[:2].max() if geometry.count > _MANY_SHAPES else 0.0)
    corners = surface.corners().astype(float)
    levels = _main_levels(corners, box)
    floors = [level for level, above in pairwise([*levels, math.inf]) if above - level > _HEADROOM_M]
    if len(floors) > 1 and floors[-1] >= box[1, 2] - _ROOF * sides[2]:
        floors.pop()
    if floors:
        return max((floor for floor in floors if floor <= slack_m), default=floors[0])
    return _height_over_origin(corners)


def _may_be_floor(geometry: Assembly, box: Array) -> Array:
    """The parts over the origin, and the upright ones at a height where such parts cover enough of the plan."""
    centers, halves = geometry.loose_boxes.swapaxes(0, 1)
    upward = geometry.matrices[:, :3, 2]
    is_upright = np.abs(upward).max(axis=1) >= _LEVEL * np.linalg.norm(upward, axis=1)
    areas = 4 * halves[:, 0] * halves[:, 1] * is_upright
    first, last = (_bins(centers[:, 2] + side * halves[:, 2], box) for side in (-1, 1))
    covered = np.cumsum(np.bincount(first, areas, _BINS + 2) - np.bincount(last + 1, areas, _BINS + 2))
    main_below = np.r_[0, np.cumsum(covered > _least_area(box))]
    is_over_origin = (np.abs(centers[:, :2]) <= halves[:, :2]).all(axis=1)
    return is_over_origin | (is_upright & (main_below[last + 1] > main_below[first]))


def _main_levels(corners: Array, box: Array) -> list[float]:
    """The heights at which level faces cover much of the plan, lowest first."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.abs(normals[:, 2]) / 2
    is_level = 2 * areas > _LEVEL * np.linalg.norm(normals, axis=1)
    heights = corners[is_level, :, 2].mean(axis=1)
    bins = _bins(heights, box)
    area_by_bin = np.bincount(bins, areas[is_level])
    moment_by_bin = np.bincount(bins, areas[is_level] * heights)
    main = np.flatnonzero(area_by_bin > _least_area(box))
    return (moment_by_bin[main] / area_by_bin[main]).tolist()


def _bins(heights: Array, box: Array) -> Array:
    low, high = box[:, 2]
    return ((heights - low) / ((high - low) or 1.0) * _BINS).round().clip(0, _BINS).astype(int)


def _least_area(box: Array) -> float:
    return float(_MAIN_LEVEL * (box[1] - box[0])[:2].prod())


def _height_over_origin(corners: Array) -> float | None:
    """Where the vertical through the origin meets the surface, nearest to the origin."""
    x, y, z = corners.transpose(2, 0, 1)
    weights = np.roll(x, -1, axis=1) * np.roll(y, -2, axis=1) - np.roll(x, -2, axis=1) * np.roll(y, -1, axis=1)
    totals = weights.sum(axis=1)
    is_hit = ((weights >= 0).all(axis=1) | (weights <= 0).all(axis=1)) & (totals != 0)
    heights = (weights[is_hit] * z[is_hit]).sum(axis=1) / totals[is_hit]
    return float(heights[np.abs(heights).argmin()]) if len(heights) else None
