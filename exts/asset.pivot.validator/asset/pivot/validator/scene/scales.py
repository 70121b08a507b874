"""Objects that are too large or too small by a unit factor."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.shapes import Mesh, Solid
from ..geometry.transforms import Array, box_of
from ..model.placed import Referenced, Scene
from .building import ROOM_M, WALL_HEIGHT_M, named_shell

_UNIT_FACTORS = (100, 1000, 1e4, 1e5, 1e6)
_SAME_FACTOR = 0.05
_DIFFERENT_UNITS = 10**0.35  # between two files; inches to centimetres is just over this
_LARGEST_PROP_M = 8.0
_SMALLEST_PROP_M = 0.025
_BOX_CORNERS = 8
_MAT_M = 0.1  # nothing lower stands in a building
_TOWERING_M = 30.0
_TOWERING = 4  # times the tallest object under that height
_OUTGROWS = 2  # times the building's height, or the area of its plan


class Scales(NamedTuple):
    factors: Array  # how many times too large each object is; 1 where it is right
    is_in_file: Array  # where the placement is right, and the asset itself is too large


def find_scales(scene: Scene, names: Array) -> Scales:
    boxes = scene.objects.part_boxes
    sizes_m = np.ptp(boxes, axis=1).max(axis=1)
    factors = _placement_factors(scene, sizes_m)
    is_giant = _giants(boxes, named_shell(boxes, names), factors == 1)
    factors[is_giant] = np.where(sizes_m[is_giant] > 100 * _LARGEST_PROP_M, 1000, 100)
    return Scales(factors, is_giant)


def _placement_factors(scene: Scene, sizes_m: Array) -> Array:
    objects = scene.objects
    factors = np.ones(len(objects))
    scales = np.linalg.norm(objects.matrices[:, :3, :3], axis=2).round(12)
    known: dict[tuple[object, ...], float] = {}
    for number, (source, scale) in enumerate(zip(scene.sources, scales.tolist())):
        if source:
            key = (id(source), int(objects.shape_ids[number]), *scale)
            if key not in known:
                known[key] = _unit_factor(source, scale, scene.meters_per_unit, sizes_m[number])
            factors[number] = known[key]
    # An object without a file has no units to disagree with, so it must also have come out as a speck.
    is_shrunk = np.isclose(scales, 0.01 * np.median(scales), rtol=_SAME_FACTOR, atol=0).all(axis=1)
    for number in np.flatnonzero(is_shrunk & (sizes_m < _SMALLEST_PROP_M)).tolist():
        shape = objects.shapes[objects.shape_ids[number]]
        is_primitive = isinstance(shape, Solid) or (isinstance(shape, Mesh) and len(shape.points) <= _BOX_CORNERS)
        if scene.sources[number] is None and not is_primitive:  # whose scale is how its size is given
            factors[number] = 0.01
    return factors


def _unit_factor(source: Referenced, scale_m: list[float], scene_meters_per_unit: float, size_m: float) -> float:
    own_scales = np.linalg.norm(source.root_matrix[:3, :3], axis=1)
    ratios = np.array(scale_m) / (own_scales * source.meters_per_unit).clip(1e-300)
    if np.abs(ratios - 1).max() < _SAME_FACTOR:
        return 1.0
    factors = list(_UNIT_FACTORS)
    # Ten, or inches to metres, could be a deliberate size; they count only when the two files' units explain them.
    mismatch = scene_meters_per_unit / source.meters_per_unit
    have_different_units = max(mismatch, 1 / mismatch) > _DIFFERENT_UNITS
    if have_different_units:
        factors.append(mismatch)
    for factor in factors:
        for candidate in (factor, 1 / factor):
            if np.allclose(ratios, candidate, rtol=_SAME_FACTOR, atol=0):
                makes_up_for_its_file = candidate < 1 and size_m / candidate > _LARGEST_PROP_M
                return 1.0 if makes_up_for_its_file and not have_different_units else candidate
    return 1.0


def _giants(boxes: Array, is_building: Array, counted: Array) -> Array:
    """What towers over everything else, or stands in a building that it outgrows."""
    sides_m = boxes[:, 1] - boxes[:, 0]
    heights_m = sides_m[:, 2]
    is_ordinary = counted & (heights_m < _TOWERING_M)
    is_giant = np.zeros(len(boxes), bool)
    if is_ordinary.any():
        is_giant = heights_m > max(_TOWERING_M, _TOWERING * heights_m[is_ordinary].max())
    walls = boxes[counted & is_building & (heights_m >= WALL_HEIGHT_M)]
    low, high = box_of(walls.reshape(-1, 3)) if len(walls) else np.zeros((2, 3))
    if (high - low)[:2].min() >= ROOM_M:
        middles = boxes[:, :, :2].mean(axis=1)
        is_over_it = ((middles > low[:2]) & (middles < high[:2])).all(axis=1)
        is_in_it = is_over_it & (boxes[:, 0, 2] < high[2] - WALL_HEIGHT_M) & (boxes[:, 1, 2] > low[2] + _MAT_M)
        is_taller = heights_m > _OUTGROWS * (high - low)[2]
        is_wider = sides_m[:, :2].prod(axis=1) > _OUTGROWS**2 * (high - low)[:2].prod()
        is_giant |= is_in_it & (is_taller | is_wider)
    return is_giant & counted & ~is_building
