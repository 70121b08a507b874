"""The surface of a room, a tile or a terrain that one walks on."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from ..geometry.transforms import Array
from .origins.form import NEAR, Form

_LEVEL = 0.995  # the upward share of a level face's normal
_MAIN_LEVEL = 0.3  # of the plan's area
_HEADROOM_M = 1.0  # a level with another closer above it is the underside of a slab
_BINS = 2000  # over the asset's height
_DETAIL = 1 / 200  # of the asset's width: finer detail does not make a floor


def walking_height(form: Form) -> float | None:
    """Of the storey that the origin is in, or else the lowest. On uneven ground: straight above or below it."""
    surface = form.geometry.surface(_DETAIL * form.width if form.geometry.count > 1000 else 0.0)
    corners = surface.points[surface.triangles].astype(float)
    levels = _main_levels(corners, form)
    floors = [level for level, above in pairwise([*levels, math.inf]) if above - level > _HEADROOM_M]
    if len(floors) > 1 and floors[-1] >= form.high[2] - NEAR * form.height:
        floors.pop()  # the roof
    if floors:
        return max((floor for floor in floors if floor <= form.gap_allowed_m), default=floors[0])
    return _height_over_origin(corners)


def _main_levels(corners: Array, form: Form) -> list[float]:
    """The heights at which level faces cover much of the plan, lowest first."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.abs(normals[:, 2]) / 2
    is_level = 2 * areas > _LEVEL * np.linalg.norm(normals, axis=1)
    heights = corners[is_level, :, 2].mean(axis=1)
    bins = ((heights - form.low[2]) / (form.height or 1.0) * _BINS).round().clip(0).astype(int)
    area_by_bin = np.bincount(bins, areas[is_level])
    moment_by_bin = np.bincount(bins, areas[is_level] * heights)
    main = np.flatnonzero(area_by_bin > _MAIN_LEVEL * form.sides[0] * form.sides[1])
    return (moment_by_bin[main] / area_by_bin[main]).tolist()


def _height_over_origin(corners: Array) -> float | None:
    """Where the vertical through the origin meets the surface, nearest to the origin."""
    x, y, z = corners.transpose(2, 0, 1)
    weights = np.roll(x, -1, axis=1) * np.roll(y, -2, axis=1) - np.roll(x, -2, axis=1) * np.roll(y, -1, axis=1)
    totals = weights.sum(axis=1)
    is_hit = ((weights >= 0).all(axis=1) | (weights <= 0).all(axis=1)) & (totals != 0)
    heights = (weights[is_hit] * z[is_hit]).sum(axis=1) / totals[is_hit]
    return float(heights[np.abs(heights).argmin()]) if len(heights) else None
