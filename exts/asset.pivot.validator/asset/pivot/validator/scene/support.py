"""What holds each item. An item is held if it rests on, hangs from or is mounted on something that is held."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.enums import Intent
from ..core.settings import Settings
from ..geometry.transforms import Array
from ..model.placed import Scene
from .clashes import Clashes
from .hanging import hung_from_above, lacks_its_ceiling, mounted, set_into_building
from .site import SLIGHT_M, Site
from .standing import GROUND, Standing, find_standing


class Support(NamedTuple):
    """For each object. Of a stack that floats, only the lowest is loose: the others come down with it."""

    standing: Standing
    holders: Array  # what it moves with: an object, or GROUND
    is_loose: Array
    is_fixed: Array  # it hangs, or is mounted
    is_hung: Array  # from above
    lacks_ceiling: Array  # a loose one that would hang from the ceiling, if there were one


def find_support(scene: Scene, site: Site, clashes: Clashes, settings: Settings) -> Support:
    standing = find_standing(site, clashes)
    total = len(standing.beneath)
    is_off = site.building.is_item & (np.abs(standing.gaps_m) > site.tolerance_m)
    hung = np.vstack([hung_from_above(site, standing, is_off), set_into_building(site, standing)])
    hung = hung[is_off[hung[:, 0]]]
    fixings = np.vstack([mounted(site, standing, is_off), hung])
    joints = np.vstack([_stuck(clashes, standing, is_off), fixings])
    holders = _holders(site, standing, joints)

    has_joint = _among(joints[:, 0], total)
    is_loose = is_off & (~has_joint | _lowest_of_rings(holders, standing))
    holders[is_loose] = standing.beneath[is_loose]
    if not site.building.has_walls:
        is_above_floor = site.prober.boxes[:, 0, 2] > site.floors_m
        is_loose &= ~(_declared_to_hang(scene, is_loose, settings) & is_above_floor)
    return Support(
        standing,
        holders,
        is_loose,
        is_fixed=_among(fixings[:, 0], total) & ~is_loose,
        is_hung=_among(hung[:, 0], total),
        lacks_ceiling=lacks_its_ceiling(site, standing, is_loose),
    )


def drops_m(support: Support, is_dropped: Array) -> Array:
    """How far each object goes down if these are set on what is beneath them. What they carry comes along."""
    gaps_m = support.standing.gaps_m
    is_dropped = is_dropped & np.isfinite(gaps_m)
    own_m = np.where(is_dropped, gaps_m, 0.0)
    holders = np.where(is_dropped, support.standing.beneath, np.where(support.is_loose, GROUND, support.holders))
    holders[_never_grounded(holders)] = GROUND
    totals_m, above = own_m.copy(), holders
    while (above != GROUND).any():
        totals_m += np.where(above != GROUND, own_m[above], 0)
        above = np.where(above != GROUND, holders[above], GROUND)
    return totals_m


def _stuck(clashes: Clashes, standing: Standing, is_off: Array) -> Array:
    """(n, 2): items in the air that are deep in another, with that one. Their overlap is the finding."""
    deep = clashes.pairs[clashes.depths_m >= SLIGHT_M]
    both_ways = np.vstack([deep, deep[:, ::-1]])
    is_in_the_air = is_off & (standing.gaps_m >= SLIGHT_M)
    return both_ways[is_in_the_air[both_ways[:, 0]]]


def _holders(site: Site, standing: Standing, joints: Array) -> Array:
    """What each object is joined to, the building before any item; else what is beneath it."""
    building_last = np.argsort(site.building.is_shell[joints[:, 1]], kind="stable")
    item, holder = joints[building_last].T
    holders = standing.beneath.copy()
    holders[item] = holder
    holders[~site.building.is_item] = GROUND
    return holders


def _lowest_of_rings(holders: Array, standing: Standing) -> Array:
    """Of the objects that only hold each other up, those that have none of the others beneath them."""
    is_adrift = _never_grounded(holders)
    is_over_one_adrift = (standing.beneath != GROUND) & is_adrift[standing.beneath]
    return is_adrift & ~is_over_one_adrift


def _never_grounded(holders: Array) -> Array:
    """Objects that only hold each other up."""
    above = np.append(holders, GROUND)  # so that the ground holds itself
    for _ in range(len(holders).bit_length()):
        above = above[above]
    return above[:-1] != GROUND


def _declared_to_hang(scene: Scene, is_loose: Array, settings: Settings) -> Array:
    sources = {number: source for number in np.flatnonzero(is_loose).tolist() if (source := scene.sources[number])}
    declared = {source.path: source.declared for source in sources.values()}
    hanging = {
        file
        for file, intent in declared.items()
        if (intent or settings.intent_for(file)) in (Intent.ATTACHMENT, Intent.HINGE)
    }
    return _among([number for number, source in sources.items() if source.path in hanging], len(is_loose))


def _among(numbers: Array | list[int], total: int) -> Array:
    return np.isin(np.arange(total), numbers)
