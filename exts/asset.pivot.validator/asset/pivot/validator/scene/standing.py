"""What is beneath each item, and by how much the item misses it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.transforms import Array, Z
from .clashes import Clashes
from .neighbours import shared_boxes
from .probing import TIPS, spread
from .site import SLIGHT_M, Site

GROUND = -1  # in place of an object's number: the ground of a scene that models none

_COLUMNS = 96  # through an object that does not plainly rest on its feet
_PAIRS_AT_ONCE = 4096
_ABOVE_FLOOR_M = 0.05


class Standing(NamedTuple):
    """For each object."""

    gaps_m: Array  # negative where it is sunk; infinite where nothing is beneath it
    beneath: Array


def find_standing(site: Site, clashes: Clashes) -> Standing:
    """Most items plainly rest on their feet. Only the others have their whole underside looked at."""
    boxes, is_item = site.prober.boxes, site.building.is_item
    feet_m = np.zeros((len(boxes), TIPS, 3))
    feet_m[is_item] = site.prober.tips(np.flatnonzero(is_item), -1)
    pairs = _possible_carriers(site)
    item, other = pairs.T
    is_clash = np.isin(_keys(pairs, len(boxes)), _keys(clashes.pairs, len(boxes)))
    starts_m = _search_heights(site, pairs, is_clash)

    gaps_m = np.full(len(pairs), np.inf)
    touching = np.flatnonzero(boxes[other, 1, 2] >= boxes[item, 0, 2] - site.tolerance_m)
    gaps_m[touching] = _gap_at_feet(site, other[touching], feet_m[item[touching]], starts_m[touching])

    in_the_air = np.flatnonzero(_choose(site, pairs, gaps_m).gaps_m[item] > site.tolerance_m)
    for start in range(0, len(in_the_air), _PAIRS_AT_ONCE):
        some = in_the_air[start : start + _PAIRS_AT_ONCE]
        points_m = np.concatenate([_underside(site, pairs[some], feet_m), feet_m[item[some]]], axis=1)
        found_m = _gaps(site, other[some], points_m, starts_m[some])
        is_counted = (found_m >= -site.tolerance_m) | is_clash[some, None]
        gaps_m[some] = np.where(is_counted, found_m, np.inf).min(axis=1)
    return _with_ground(site, _choose(site, pairs, gaps_m))


def _search_heights(site: Site, pairs: Array, is_clash: Array) -> Array:
    """From where to look down for each item's carrier.

    A surface across an item's lower half is one that it is sunk in. From one across its upper half, it may hang.
    """
    item, other = pairs.T
    bottoms_m, tops_m = site.prober.boxes[item, :, 2].T
    heights_m = np.where(is_clash, tops_m, (bottoms_m + tops_m) / 2) + site.tolerance_m
    above_floor_m = np.maximum(heights_m, site.floors_m[item] + _ABOVE_FLOOR_M)
    return np.where(site.building.is_shell[other], above_floor_m, heights_m)


def _possible_carriers(site: Site) -> Array:
    """A neighbour that merely starts at the same height holds nothing up, unless it is a mat or the building."""
    boxes = site.prober.boxes
    item, other = site.pairs.T
    bottoms_m, tops_m = boxes[:, 0, 2], boxes[:, 1, 2]
    is_mat = tops_m[other] - bottoms_m[other] <= 2 * site.tolerance_m
    starts_lower = bottoms_m[other] < bottoms_m[item] - np.where(is_mat, 0, site.tolerance_m)
    reach_m = np.maximum(tops_m[item], site.floors_m[item] + _ABOVE_FLOOR_M)
    pairs = site.pairs[starts_lower | (site.building.is_shell[other] & (bottoms_m[other] < reach_m))]
    shared = shared_boxes(boxes, pairs)
    return pairs[(shared[:, 1, :2] >= shared[:, 0, :2]).all(axis=1)]


def _gaps(site: Site, others: Array, points_m: Array, starts_m: Array) -> Array:
    """How far each of (n, k, 3) points is above the first surface of object n that is below a starting height."""
    origins_m = points_m.copy()
    origins_m[..., 2] = np.maximum(starts_m[:, None], points_m[..., 2] + site.tolerance_m)
    return site.prober.cast(others, origins_m, -Z) - (origins_m[..., 2] - points_m[..., 2])


def _gap_at_feet(site: Site, others: Array, feet_m: Array, starts_m: Array) -> Array:
    """It is sunk if most of its feet are. One foot in a skirting board does not count."""
    gaps_m = np.sort(_gaps(site, others, feet_m, starts_m), axis=1)
    of_most_m = gaps_m[:, TIPS // 2]
    nearest_m = np.where(gaps_m >= -site.tolerance_m, gaps_m, np.inf).min(axis=1)
    return np.where(of_most_m < -site.tolerance_m, of_most_m, nearest_m)


def _underside(site: Site, pairs: Array, feet_m: Array) -> Array:
    """(pairs, _COLUMNS, 3): points of each item's underside that are over the other object's box."""
    boxes, item = site.prober.boxes, pairs[:, 0]
    low, high = shared_boxes(boxes, pairs).swapaxes(0, 1)
    columns = np.empty((len(pairs), _COLUMNS, 3))
    columns[..., :2] = low[:, None, :2] + spread(_COLUMNS) * (high - low)[:, None, :2]
    columns[..., 2] = boxes[item, 0, 2, None] - site.tolerance_m
    columns[..., 2] += site.prober.cast(item, columns, Z)
    return np.where(np.isfinite(columns[..., 2:]), columns, feet_m[item, :1])


def _choose(site: Site, pairs: Array, gaps_m: Array) -> Standing:
    """Of an item's carriers: the building if it is sunk in that; else one that it touches; else the highest."""
    item, other = pairs.T
    is_shell = site.building.is_shell[other]
    is_contact = np.abs(gaps_m) <= site.tolerance_m
    is_in_building = is_shell & (gaps_m < -site.tolerance_m)
    is_slight = np.abs(gaps_m) < SLIGHT_M
    preferences = [is_in_building, is_contact, is_contact & is_shell, is_slight]
    keys = [item, *(~is_preferred for is_preferred in preferences), gaps_m]
    order = np.lexsort(keys[::-1])  # it sorts by its last key first
    best = order[np.unique(item[order], return_index=True)[1]]
    standing = Standing(np.full(len(site.floors_m), np.inf), np.full(len(site.floors_m), GROUND))
    best = best[np.isfinite(gaps_m[best])]
    standing.gaps_m[item[best]] = gaps_m[best]
    standing.beneath[item[best]] = other[best]
    return standing


def _with_ground(site: Site, standing: Standing) -> Standing:
    """The ground goes on for ever if the scene models no floor, or none under most of what stands at its level."""
    building = site.building
    above_ground_m = site.prober.boxes[:, 0, 2] - building.levels_m[0]
    is_at_ground = building.is_item & (np.abs(above_ground_m) <= SLIGHT_M)
    is_over_nothing = np.isinf(standing.gaps_m)
    if building.has_floor and 2 * is_over_nothing[is_at_ground].sum() <= is_at_ground.sum() + 1:
        return standing
    is_on_ground = is_over_nothing | (is_at_ground & (np.abs(standing.gaps_m) > site.tolerance_m))
    return Standing(
        np.where(is_on_ground, above_ground_m, standing.gaps_m), np.where(is_on_ground, GROUND, standing.beneath)
    )


def _keys(pairs: Array, total: int) -> Array:
    return pairs.min(axis=1) * total + pairs.max(axis=1)
