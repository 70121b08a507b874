"""Links that transforms or animation give away, and the link that each should move with."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, islice

import numpy as np

from ..core.names import is_under
from ..geometry.assembly import Assembly
from ..geometry.transforms import Array, apply
from ..model.link_names import LinkName
from ..model.rig import Node
from .linkage import TOUCH, Linkage, make_linkage

MAX_COMPARED = 200  # links compared pair by pair
_RUNGS_BACK = 8  # how far along a limb a link's parent is sought
_STAYS_JOINED = 0.3  # of the distance that a joint travels: how far two links' sides of it may drift apart


def pivoted_run(nodes: Sequence[Node], geometry: Assembly | None) -> list[str]:
    """Nested Xforms with parts of their own, two or more of which can turn where they meet their parent."""
    linkage = make_linkage(nodes, [node.prim for node in nodes if node.type_name == "Xform"], geometry)
    jointed = {path for path in linkage.nodes if _turns_at_its_parent(linkage, path)}
    run: list[str] = []
    for path in jointed:
        holder = linkage.nested_in[path]
        if holder is not None and holder in jointed:
            run += filter(None, [path, holder, linkage.nested_in[holder]])
    return run


def leaders_by_name(linkage: Linkage, names: Mapping[str, LinkName]) -> dict[str, str]:
    """For each link that is not nested under the link before it in its limb: that link."""
    leaders = {}
    in_order = sorted(names, key=lambda path: names[path].order)
    for number, path in enumerate(in_order):
        earlier = reversed(in_order[max(number - MAX_COMPARED, 0) : number])
        candidates = _links_before(path, earlier, linkage, names)
        if not candidates or any(is_under(path, candidate) for candidate in candidates):
            continue
        # A thumb does not follow a finger that already has a link of this kind.
        twins = [other for other in in_order[:MAX_COMPARED] if names[other].order == names[path].order]
        candidates = [other for other in candidates if not any(is_under(twin, other) for twin in twins)]
        if not candidates:
            continue
        # Numbers run on across branches, as with a gripper's two fingers.
        is_branch = names[path].limb == "numbered" and linkage.meeting(path, linkage.nested_in[path]) is not None
        stands_on_fixed_base = names[candidates[0]].limb == "base" and linkage.nodes[candidates[0]].is_shape
        if not (is_branch or stands_on_fixed_base):
            leaders[path] = candidates[0]
    return leaders


def leaders_by_motion(linkage: Linkage) -> dict[str, str]:
    """For each animated link that stays joined to another beside it, as in a chain baked flat: that link."""
    animated = [(path, node.motion) for path, node in linkage.nodes.items() if node.motion is not None]
    motions = {path: motion for path, motion in animated[:MAX_COMPARED] if np.linalg.det(motion[0]) != 0}
    leaders = {}
    for earlier, later in itertools.combinations(motions, 2):
        are_siblings = linkage.nested_in[later] == linkage.nested_in[earlier]
        if not (are_siblings and _stay_joined(linkage, later, earlier, motions)):
            continue
        if _travel_m(motions[later]) >= _travel_m(motions[earlier]):  # the outer link travels further
            leaders[later] = earlier
        else:
            leaders[earlier] = later
    return leaders


def _turns_at_its_parent(linkage: Linkage, path: str) -> bool:
    node = linkage.nodes[path]
    holder = linkage.nested_in[path]
    if holder is None or holder not in linkage.boxes or not node.has_rotation:
        return False
    distance_m = linkage.distance_from_joint(node, holder)
    has_own_place = not np.array_equal(node.origin_m, linkage.nodes[holder].origin_m)
    return distance_m is not None and has_own_place and linkage.is_at_joint(path, distance_m)


def _links_before(path: str, earlier: Iterable[str], linkage: Linkage, names: Mapping[str, LinkName]) -> list[str]:
    """The links on the nearest rung before this one that it is joined to."""
    in_limb = (other for other in earlier if names[other].comes_before(names[path]))
    for _, rung in islice(groupby(in_limb, lambda other: names[other].order), _RUNGS_BACK):
        joined = [other for other in rung if is_under(path, other) or linkage.may_meet(path, other)]
        if joined:
            return joined
    return []


def _stay_joined(linkage: Linkage, path: str, other: str, motions: Mapping[str, Array]) -> bool:
    """Whether the place where two links meet travels, and both carry it along together."""
    meeting = linkage.meeting(path, other)
    if meeting is None:
        return False
    joint_m = meeting.mean(axis=0)[None]
    track, other_track = (
        apply(joint_m, np.linalg.inv(motions[link][0]) @ motions[link])[:, 0] for link in (path, other)
    )
    travel_m = np.linalg.norm(track - joint_m, axis=1).max()
    drift_m = np.linalg.norm(track - other_track, axis=1).max()
    shorter_m = min(linkage.length_of(path), linkage.length_of(other))
    return bool(travel_m > TOUCH * shorter_m and drift_m < _STAYS_JOINED * travel_m)


def _travel_m(motion: Array) -> float:
    return float(np.abs(motion[:, 3] - motion[0, 3]).max())
