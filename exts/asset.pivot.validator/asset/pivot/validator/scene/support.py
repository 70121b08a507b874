"""What each object stands on, and by how much it misses."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.assembly import Assembly
from ..geometry.shapes import thinned
from ..geometry.transforms import Array, Z, apply, groups
from .building import Building
from .probing import Prober, spread

FLOOR = -1  # in place of an object's number

_FEET = 6
_COLUMNS = 96  # through an object that does not plainly rest on its feet
_PAIRS_AT_ONCE = 4096
_SAMPLED_POINTS = 20_000
_LOWEST = 1e-3  # of an object's height: points this near its bottom are feet
_INWARDS = 1e-3  # so that a crate on a crate of the same size does not stand on its very edge


class Gap(NamedTuple):
    item: int
    gap_m: float  # negative: sunk
    support: int  # an object, or FLOOR


class Contacts(NamedTuple):
    """Which objects are near each other."""

    prober: Prober
    pairs: Array  # (n, 2): those that overlap seen from above, each pair in both orders
    clashes: Array  # (n, 2): the items that share volume
    tolerance_m: float


def find_gaps(objects: Assembly, building: Building, contacts: Contacts) -> list[Gap]:
    """The items that rest on nothing."""
    prober, pairs, clashes, tolerance_m = contacts
    boxes = objects.part_boxes
    bottoms = boxes[:, 0, 2]
    tops = boxes[:, 1, 2]
    item, other = pairs.T
    # A neighbour that merely starts at the same height holds nothing up, unless it is a mat or the building.
    starts_lower = bottoms[other] < bottoms[item] - tolerance_m
    is_mat = tops[other] - bottoms[other] <= 2 * tolerance_m
    could_carry = (bottoms[other] < tops[item]) & (starts_lower | is_mat | ~building.is_item[other])

    # Most objects stand on the floor, and most of the others plainly rest on their feet.
    is_in_doubt = building.is_item & (np.abs(bottoms - building.floor_z_m) > tolerance_m)
    feet = _feet(objects, np.flatnonzero(is_in_doubt))
    close = pairs[is_in_doubt[item] & could_carry & (tops[other] >= bottoms[item] - tolerance_m)]
    drops_m = _drops(prober, close[:, 1], feet[close[:, 0]], tolerance_m, within_m=tolerance_m)
    is_in_doubt[close[drops_m <= tolerance_m, 0]] = False

    gaps = {n: Gap(n, bottoms[n] - building.floor_z_m, FLOOR) for n in np.flatnonzero(is_in_doubt).tolist()}
    reaches_lower_half = bottoms[other] < (bottoms[item] + tops[item]) / 2 + tolerance_m
    measured = np.flatnonzero(is_in_doubt[item] & (could_carry | reaches_lower_half))
    clashing = {frozenset(pair) for pair in clashes.tolist()}
    for start in range(0, len(measured), _PAIRS_AT_ONCE):
        rows = measured[start : start + _PAIRS_AT_ONCE]
        drops_m, depths_m = _measure(prober, boxes, pairs[rows], feet, tolerance_m)
        for (number, support), carries, drop_m, depth_m in zip(
            pairs[rows].tolist(), could_carry[rows], drops_m, depths_m
        ):
            is_solid = not building.is_item[support] or frozenset((number, support)) in clashing
            if is_solid and depth_m > tolerance_m:
                gaps[number] = _likelier(gaps[number], Gap(number, -float(depth_m), support), tolerance_m)
            elif carries:
                gaps[number] = _likelier(gaps[number], Gap(number, float(drop_m), support), tolerance_m)
    return [gap for gap in gaps.values() if abs(gap.gap_m) > tolerance_m]


def _likelier(known: Gap, found: Gap, tolerance_m: float) -> Gap:
    """Contact settles it. Otherwise the higher surface is the support, and an object wins a tie with the floor."""
    if abs(known.gap_m) <= tolerance_m:
        return known
    is_higher = found.gap_m < known.gap_m + tolerance_m / 10
    return found if is_higher or abs(found.gap_m) <= tolerance_m else known


def _measure(prober: Prober, boxes: Array, pairs: Array, feet: Array, tolerance_m: float) -> tuple[Array, Array]:
    """For each item and other object: the shortest drop onto it, and the depth of the item under its surface."""
    item, other = pairs.T
    shared_low = boxes[pairs, 0].max(axis=1)
    shared_high = boxes[pairs, 1].min(axis=1)
    columns = np.empty((len(pairs), _COLUMNS, 3))
    columns[..., :2] = shared_low[:, None, :2] + spread(_COLUMNS) * (shared_high - shared_low)[:, None, :2]
    columns[..., 2] = boxes[item, 0, 2, None] - tolerance_m
    rises_m = prober.cast(item, columns, Z)
    meets_item = np.isfinite(rises_m)
    columns[..., 2] += np.where(meets_item, rises_m, 0)
    underside = np.where(meets_item[..., None], columns, feet[item, :1])
    drops_m = _drops(prober, other, np.concatenate([underside, feet[item]], axis=1), tolerance_m)

    # Sunk: the other's surface lies above the item's middle column or most of its feet, and below its top.
    probes = np.concatenate([boxes[item].mean(axis=1)[:, None], feet[item]], axis=1)
    probes[..., 2] = boxes[item, 1, 2, None] + tolerance_m
    surfaces_m = probes[..., 2] - prober.cast(other, probes, -Z)
    over_middle_m = surfaces_m[:, 0]
    over_most_feet_m = np.sort(surfaces_m[:, 1:], axis=1)[:, _FEET // 3]
    return drops_m, np.maximum(over_middle_m, over_most_feet_m) - boxes[item, 0, 2]


def _drops(prober: Prober, others: Array, points: Array, tolerance_m: float, within_m: float = np.inf) -> Array:
    """The least distance that (n, k, 3) points would fall onto object n. One that is buried in it cannot fall."""
    drops_m = prober.cast(others, points + tolerance_m * Z, -Z) - tolerance_m
    nearest_points = drops_m.argmin(axis=1)
    least_m = drops_m[np.arange(len(drops_m)), nearest_points]
    rows = np.flatnonzero(np.isfinite(least_m) & (least_m <= within_m))
    just_above = points[rows, nearest_points[rows]] + 1.1 * tolerance_m * Z
    is_buried = prober.inside(others[rows], just_above, tolerance_m / 100)
    least_m[rows[is_buried]] = np.inf
    return least_m


def _feet(objects: Assembly, items: Array) -> Array:
    """(objects, _FEET, 3): some of each item's lowest points. Copies that stand the same way up share the search."""
    feet = np.zeros((len(objects), _FEET, 3))
    for shape_id, members in groups(objects.shape_ids[items]):
        points = objects.shapes[shape_id].sample(_SAMPLED_POINTS)
        copies = items[members]
        ups = objects.matrices[copies, :3, 2]
        ups = np.round(ups / np.abs(ups).max(axis=1, keepdims=True).clip(1e-30), 3)
        distinct_ups, up_numbers = np.unique(ups, axis=0, return_inverse=True)
        for up_number, alike in groups(up_numbers.ravel()):
            heights = points @ distinct_ups[up_number]
            lowest = points[heights <= heights.min() + _LOWEST * np.ptp(heights)]
            own = np.resize(thinned(lowest, _FEET), (_FEET, 3))
            feet[copies[alike]] = apply(own + _INWARDS * (own.mean(axis=0) - own), objects.matrices[copies[alike]])
    return feet
