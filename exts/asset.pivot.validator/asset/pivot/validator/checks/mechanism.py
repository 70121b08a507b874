"""How an asset's rigid bodies hang together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..model.rig import Body, Joint, JointKind


class Mechanism(NamedTuple):
    joints: Sequence[Joint] = ()
    bodies: Sequence[Body] = ()
    root: Body | None = None  # the root link of the largest group of joined bodies
    frame: frozenset[str] = frozenset()  # the root link, and the bodies that are rigidly fixed to it
    is_anchored: bool = False  # a joint holds the root link to the world
    loose_groups: int = 0  # of bodies that have nothing to do with each other

    @property
    def reset_body(self) -> Body | None:
        """The body that a reset places: the only one, or the root link, unless that is fixed to the world."""
        return self.root if self.loose_groups == 1 and not self.is_anchored else None

    @property
    def moving_joints(self) -> list[Joint]:
        """Fixed joints move nothing."""
        return [joint for joint in self.joints if joint.kind != JointKind.FIXED]


def find_mechanism(joints: Sequence[Joint], bodies: Sequence[Body]) -> Mechanism:
    if not bodies:
        return Mechanism(joints)
    between_bodies = [joint for joint in joints if None not in joint.bodies]
    groups = _connected(bodies, between_bodies)
    largest = max(groups, key=len)
    anchored = {body for joint in joints if None in joint.bodies for body in joint.bodies}
    driven = {joint.bodies[1] for joint in between_bodies}
    root = min(
        largest, key=lambda body: (body.prim not in anchored, not body.is_articulation_root, body.prim in driven)
    )
    fixed = [joint for joint in between_bodies if joint.kind == JointKind.FIXED]
    frame = next(group for group in _connected(bodies, fixed) if any(body is root for body in group))
    # A drawer that slides on the world belongs to whatever else is anchored there.
    sliding = {
        body for joint in joints if None in joint.bodies and joint.kind != JointKind.FIXED for body in joint.bodies
    }
    loose_groups = sum(sliding.isdisjoint(body.prim for body in group) for group in groups)
    return Mechanism(joints, bodies, root, frozenset(body.prim for body in frame), root.prim in anchored, loose_groups)


def _connected(bodies: Sequence[Body], joints: Sequence[Joint]) -> list[list[Body]]:
    """The groups of bodies that these joints hold together."""
    neighbours = defaultdict(list)
    for joint in joints:
        first, second = joint.bodies
        neighbours[first].append(second)
        neighbours[second].append(first)
    unseen: dict[str | None, Body] = {body.prim: body for body in bodies}
    groups = []
    for body in bodies:
        group = [unseen.pop(body.prim)] if body.prim in unseen else []
        for member in group:
            group += [unseen.pop(other) for other in neighbours[member.prim] if other in unseen]
        if group:
            groups.append(group)
    return groups
