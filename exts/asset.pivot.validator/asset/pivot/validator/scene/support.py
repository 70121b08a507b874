"""What each object stands on, and by how much it misses."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.assembly import Assembly
from ..geometry.shapes import thinned
from ..geometry.transforms import Array, Z, groups
from .probing import Prober, spread

_FEET = 6
_COLUMNS = 96  # through an object that does not plainly rest on its feet
_PAIRS_AT_ONCE = 4096
FLOOR = -1


class Gap(NamedTuple):
    item: int
    gap_m: float  # negative: sunk
    support: int  # an object, or FLOOR


def find_gaps(
    objects: Assembly,
    prober: Prober,
    pairs: Array,
    clashes: Array,
    is_item: Array,
    floor_z_m: float,
    tolerance_m: float,
) -> list[Gap]:
    """The items that rest on nothing. Objects in `pairs` that are not items are the building."""
    boxes = objects.part_boxes
    bottoms, tops = boxes[:, 0, 2], boxes[:, 1, 2]
    pairs = np.vstack([pairs, pairs[:, ::-1]])
    item, other = pairs.T
    # A neighbour that merely starts at the same height holds nothing up.
    is_lower = (bottoms[other] < bottoms[item] - tolerance_m) | (tops[other] - bottoms[other] <= 2 * tolerance_m)
    is_floor_of = (bottoms[other] < tops[item]) & (is_lower | ~is_item[other])
    unsupported = is_item & (np.abs(bottoms - floor_z_m) > tolerance_m)
    feet = _feet(objects, np.flatnonzero(unsupported))

    near = pairs[unsupported[item] & is_floor_of & (tops[other] >= bottoms[item] - tolerance_m)]
    drops = _drops(prober, near[:, 1], feet[near[:, 0]], tolerance_m, within_m=tolerance_m)
    unsupported[near[drops <= tolerance_m, 0]] = False

    clashing = {frozenset(pair) for pair in clashes.tolist()}
    gaps = {number: Gap(number, bottoms[number] - floor_z_m, FLOOR) for number in np.flatnonzero(unsupported).tolist()}
    reaches_into = bottoms[other] < (bottoms[item] + tops[item]) / 2 + tolerance_m
    chosen = unsupported[item] & (is_floor_of | reaches_into)
    pairs, is_floor_of = pairs[chosen], is_floor_of[chosen]
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        some = slice(start, start + _PAIRS_AT_ONCE)
        measured = _measure(prober, boxes, pairs[some], feet, tolerance_m)
        for (number, support), is_below, drop, depth in zip(pairs[some].tolist(), is_floor_of[some], *measured):
            is_solid = not is_item[support] or frozenset((number, support)) in clashing
            gap = -depth if depth > tolerance_m and is_solid else drop if is_below else np.inf
            if gap < gaps[number].gap_m + tolerance_m / 10 or abs(gap) <= tolerance_m:
                is_resting = abs(gaps[number].gap_m) <= tolerance_m
                gaps[number] = gaps[number] if is_resting else Gap(number, float(gap), support)
    return [gap for gap in gaps.values() if abs(gap.gap_m) > tolerance_m]


def _measure(prober: Prober, boxes: Array, pairs: Array, feet: Array, tolerance_m: float) -> tuple[Array, Array]:
    """For each item and other object: the shortest drop onto it, and the depth of the item under its surface."""
    item, other = pairs.T
    low, high = boxes[pairs, 0].max(axis=1), boxes[pairs, 1].min(axis=1)
    columns = np.empty((len(pairs), _COLUMNS, 3))
    columns[..., :2] = low[:, None, :2] + spread(_COLUMNS) * (high - low)[:, None, :2]
    columns[..., 2] = boxes[item, 0, 2, None] - tolerance_m
    rise = prober.cast(item, columns, Z)
    is_hit = np.isfinite(rise)
    columns[..., 2] += np.where(is_hit, rise, 0)
    underside = np.concatenate([np.where(is_hit[..., None], columns, feet[item, :1]), feet[item]], axis=1)
    drops = _drops(prober, other, underside, tolerance_m)

    # Sunk: the other's surface lies above the item's middle column or most of its feet, and below its top.
    probes = np.concatenate([boxes[item].mean(axis=1)[:, None], feet[item]], axis=1)
    probes[..., 2] = boxes[item, 1, 2, None] + tolerance_m
    surfaces = probes[..., 2] - prober.cast(other, probes, -Z)
    return drops, np.maximum(surfaces[:, 0], np.sort(surfaces[:, 1:], axis=1)[:, _FEET // 3]) - boxes[item, 0, 2]


def _drops(prober: Prober, others: Array, points: Array, tolerance_m: float, within_m: float = np.inf) -> Array:
    """The least distance that (n, k, 3) points would fall onto object n. One that is buried in it cannot fall."""
    drops = prober.cast(others, points + tolerance_m * Z, -Z) - tolerance_m
    nearest = drops.argmin(axis=1)
    least = drops[np.arange(len(drops)), nearest]
    rows = np.flatnonzero(np.isfinite(least) & (least <= within_m))
    buried = prober.inside(others[rows], points[rows, nearest[rows]] + 1.1 * tolerance_m * Z, tolerance_m / 100)
    least[rows[buried]] = np.inf
    return least


def _feet(objects: Assembly, items: Array) -> Array:
    """(objects, _FEET, 3): some of each item's lowest points."""
    feet = np.zeros((len(objects), _FEET, 3))
    for shape_id, members in groups(objects.shape_ids[items]):
        points, numbers = objects.shapes[shape_id].sample(20_000), items[members]
        ups = objects.matrices[numbers, :3, 2]
        poses = np.unique(
            np.round(ups / np.abs(ups).max(axis=1, keepdims=True).clip(1e-30), 3), axis=0, return_inverse=True
        )
        for pose, posed in groups(poses[1].ravel()):
            heights = points @ poses[0][pose]
            lowest = points[heights <= heights.min() + 1e-3 * np.ptp(heights)]
            own = np.resize(thinned(lowest, _FEET), (_FEET, 3))
            matrices = objects.matrices[numbers[posed]]
            # A hair inwards, so that a crate on a crate of the same size does not stand on its very edge.
            feet[numbers[posed]] = (own + 1e-3 * (own.mean(axis=0) - own)) @ matrices[:, :3, :3] + matrices[:, 3:, :3]
    return feet
