"""An origin at the frame of the root link of a mobile robot or a vehicle."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.names import leaf, nearest, words
from ...model.asset_report import OriginKind
from ...model.rig import Joint
from .clues import Clues
from .form import NEAR, Match
from .hints import Nature

_AT_LINK = 0.02  # of the largest side
_LIMBS = 2  # moving joints, at least, that a robot stands on
_ROBOT_JOINTS = 4  # with as many, a free-standing mechanism is a robot whatever it stands on
_ROBOT_WORDS = {"rotor", "prop", "propeller", "thruster", "wheel", "hip", "thigh", "knee", "leg", "shoulder", "wrist"}
_OPENING_WORDS = {"door", "drawer", "lid", "knob", "button", "handle", "shelf", "rack", "latch"}


def match_body(clues: Clues) -> Match | None:
    form, hints, mechanism, _ = clues
    word = hints.suggests(Nature.CRAFT, Nature.VEHICLE)
    if form.outside_m > NEAR * form.largest:
        return None
    root = mechanism.root
    if root and mechanism.moving_joints and np.linalg.norm(root.frame_m[3, :3]) <= _AT_LINK * form.largest:
        place = f"at the frame of the root link, {leaf(root.prim)}"
        if word or is_a_robot(clues):
            return Match(OriginKind.BODY, place, word=word)
        if _may_be_a_machine(clues):
            return Match(OriginKind.BODY, place, is_sure=False)
    if word and (form.is_midway(0) or form.is_midway(1)):
        # A car is put down on its wheels; a drone or a boat never is.
        is_craft = bool(hints.suggests(Nature.CRAFT))
        return Match(OriginKind.BODY, "in its body, on the centre line", word=word, is_sure=is_craft)
    return None


def is_a_robot(clues: Clues) -> bool:
    """Joints alone are no reason: a cabinet with a door floats like any other."""
    joints = clues.mechanism.moving_joints
    link_words = _link_words(joints)
    if clues.hints.only_stands or len(joints) < _LIMBS or not link_words.isdisjoint(_OPENING_WORDS):
        return False
    is_free_and_complex = not clues.mechanism.is_anchored and len(joints) >= _ROBOT_JOINTS
    return stands_on_limbs(clues) or is_free_and_complex or not link_words.isdisjoint(_ROBOT_WORDS)


def stands_on_limbs(clues: Clues) -> bool:
    """Whether the lowest points belong to two or more links that move: legs or wheels."""
    form, _, mechanism, _ = clues
    if len(mechanism.moving_joints) < _LIMBS:
        return False
    bodies = {body.prim for body in mechanism.bodies}
    lowest = np.flatnonzero(form.geometry.part_boxes[:, 0, 2] <= form.low[2] + NEAR * form.height)
    standing = {nearest(form.geometry.paths[part], bodies) for part in lowest.tolist()}
    return len(standing - mechanism.frame - {None}) >= _LIMBS


def _may_be_a_machine(clues: Clues) -> bool:
    """Such as a gripper or a cart-pole, which is mounted by its root link."""
    joints = clues.mechanism.moving_joints
    is_furniture = clues.hints.only_stands or not _link_words(joints).isdisjoint(_OPENING_WORDS)
    return len(joints) >= _LIMBS and not is_furniture


def _link_words(joints: Sequence[Joint]) -> set[str]:
    names = [leaf(path) for joint in joints for path in (joint.prim, joint.bodies[1] or "")]
    return {word.removesuffix("s") for name in names for word in words(name)}
