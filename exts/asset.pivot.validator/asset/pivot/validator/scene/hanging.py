"""Items that rest on nothing because they hang from something, or are mounted on it."""

from __future__ import annotations

import numpy as np

from ..geometry.transforms import Array, Z
from .building import WALL_HEIGHT_M
from .naming import Named
from .neighbours import shared_boxes
from .probing import spread
from .site import BRACKET_M, SLIGHT_M, Site
from .standing import Standing

_LINES = 9
_LINES_ON_HOLDER = 3
_FACE = 0.8  # the share of a side that lines go through
_DOOR_HEIGHT_M = 1.5
_CEILING_GAP_M = 0.05
_FIXTURE_BOTTOM_M = 1.2  # above the floor
_FIXTURE_GAP_M = 0.5
_NEAR_WALL_TOP = 0.85  # of the walls' height
_STEM = 0.25  # the width of its top over its own


def hung_from_above(site: Site, standing: Standing, is_loose: Array) -> Array:
    """(n, 2): items whose top touches or passes through something, with that thing."""
    prober = site.prober
    pairs = _close_pairs(site, is_loose & (standing.gaps_m > 0))
    item, other = pairs.T
    heights_m, middles_m = site.bodies.sides_m[item, 2], site.bodies.centers_m[item]
    origins_m = np.concatenate([prober.tips(item, 1), middles_m[:, None]], axis=1)
    origins_m[..., 2] = middles_m[:, 2:]
    above_top_m = prober.cast(other, origins_m, Z).min(axis=1) - heights_m / 2
    is_high = prober.boxes[item, 1, 2] - site.floors_m[item] >= _DOOR_HEIGHT_M
    is_at_ceiling = site.building.is_shell[other] & is_high & (above_top_m <= _CEILING_GAP_M)
    # A crate that is lifted against the shelf above does not hang from it.
    is_under = (np.abs(above_top_m) <= SLIGHT_M) & (standing.gaps_m[item] >= heights_m) & _is_larger(site, other, item)
    return pairs[is_at_ceiling | is_under]


def mounted(site: Site, standing: Standing, is_loose: Array) -> Array:
    """(n, 2): items that are fixed to the side of something, with that thing.

    What sets a picture apart from a lifted cupboard is that it is shallow for its height above what is beneath it.
    """
    pairs = _close_pairs(site, is_loose & (standing.gaps_m > 0))
    pairs = pairs[site.building.is_shell[pairs[:, 1]] | _is_larger(site, pairs[:, 1], pairs[:, 0])]
    item, other = pairs.T
    is_wall = site.building.is_shell[other]
    gaps_m = standing.gaps_m[item]
    above_floor_m = site.prober.boxes[item, 0, 2] - site.floors_m[item]
    is_door = site.is_fitting[item] & (site.bodies.sides_m[item, 2] >= _DOOR_HEIGHT_M)
    is_mounted = np.zeros(len(pairs), bool)
    for axis in (0, 1):
        depths_m = site.bodies.sides_m[item, axis]
        stand_offs_m = np.minimum(_stand_offs(site, pairs, axis, 1), _stand_offs(site, pairs, axis, -1))
        is_flush, is_near = stand_offs_m <= SLIGHT_M, stand_offs_m <= BRACKET_M
        is_on_wall = is_wall & (depths_m <= above_floor_m) & (is_flush | (is_near & (depths_m <= 2 * gaps_m)))
        is_on_item = is_flush & (depths_m <= np.minimum(gaps_m, above_floor_m))
        is_in_opening = is_near & (is_door | (site.names[item] == Named.FITTING))
        is_mounted |= is_on_wall | is_on_item | is_in_opening
    return pairs[is_mounted]


def set_into_building(site: Site, standing: Standing) -> Array:
    """(n, 2): a window in its sill and a light in its ceiling are not sunk."""
    items = np.flatnonzero(site.building.is_item & (standing.gaps_m < 0) & (standing.beneath >= 0))
    items = items[site.building.is_shell[standing.beneath[items]]]
    surfaces_m = site.prober.boxes[items, 0, 2] - standing.gaps_m[items] - site.floors_m[items]
    items = items[surfaces_m >= np.where(site.is_fitting[items], BRACKET_M, WALL_HEIGHT_M)]
    return np.column_stack([items, standing.beneath[items]])


def lacks_its_ceiling(site: Site, standing: Standing, is_loose: Array) -> Array:
    """For each object: whether it is a ceiling fixture in a room that is modelled without a ceiling."""
    prober, building = site.prober, site.building
    heights_m = prober.boxes[:, :, 2] - site.floors_m[:, None]
    is_high = (heights_m[:, 0] >= _FIXTURE_BOTTOM_M) & (heights_m[:, 1] >= WALL_HEIGHT_M)
    is_fixture = is_loose & is_high & (standing.gaps_m >= _FIXTURE_GAP_M) & building.has_walls
    item, other = site.pairs[is_fixture[site.pairs[:, 0]] & building.is_shell[site.pairs[:, 1]]].T
    is_fixture[item[np.isfinite(prober.cast(other, site.bodies.centers_m[item, None], Z)[:, 0])]] = False

    items = np.flatnonzero(is_fixture)
    has_stem = np.ptp(prober.tips(items, 1), axis=1).max(axis=1) <= _STEM * site.bodies.sides_m[items, :2].max(axis=1)
    is_at_top = heights_m[items, 1] >= _NEAR_WALL_TOP * (building.top_m - site.floors_m[items])
    is_fixture[items] = has_stem | is_at_top | (site.names[items] == Named.FIXTURE)
    return is_fixture


def _close_pairs(site: Site, is_chosen: Array) -> Array:
    pairs = site.pairs[is_chosen[site.pairs[:, 0]]]
    shared = shared_boxes(site.prober.boxes, pairs)
    return pairs[shared[:, 1, 2] - shared[:, 0, 2] >= -_CEILING_GAP_M]


def _is_larger(site: Site, objects: Array, others: Array) -> Array:
    sizes_m = np.linalg.norm(site.bodies.sides_m, axis=1)
    return sizes_m[objects] > sizes_m[others] + site.tolerance_m


def _stand_offs(site: Site, pairs: Array, axis: int, sign: int) -> Array:
    """From one side of each item to the other object. Negative where the item is set into it."""
    item, other = pairs.T
    axes, centers_m, sides_m = (values[item] for values in site.bodies)
    across, up = (_FACE * (spread(_LINES) - 0.5)).T[..., None]
    along, depths_m = sign * axes[:, axis, None], sides_m[:, axis, None]
    far_side_m = centers_m[:, None] - along * depths_m[..., None] / 2
    origins_m = far_side_m + across * (axes[:, 1 - axis] * sides_m[:, 1 - axis, None])[:, None]
    origins_m += up * Z * sides_m[:, None, 2:]
    return np.sort(site.prober.cast(other, origins_m, along) - depths_m, axis=1)[:, _LINES_ON_HOLDER - 1]
