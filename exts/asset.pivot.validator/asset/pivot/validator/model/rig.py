"""What a stage says about moving parts. Metres, Z up, relative to the pivot."""

from __future__ import annotations

from typing import NamedTuple

from ..core.enums import Word
from ..geometry.transforms import Array


class JointKind(Word):
    """By the middle of the type's name: PhysicsRevoluteJoint."""

    REVOLUTE = "Revolute"
    PRISMATIC = "Prismatic"
    FIXED = "Fixed"
    SPHERICAL = "Spherical"
    DISTANCE = "Distance"
    GENERIC = ""
    OTHER = "Other"  # such as PhysX's gear joint

    @classmethod
    def of_type(cls, type_name: str) -> JointKind:
        middle = type_name.removeprefix("Physics").removesuffix("Joint")
        return next((kind for kind in cls if kind == middle), cls.OTHER)


class Joint(NamedTuple):
    """A UsdPhysics joint. `bodies` holds None for the world and for a prim that is part of no body."""

    prim: str
    kind: JointKind
    bodies: tuple[str | None, str | None]
    frames: Array  # (2, 4, 4), without scale
    axis: int
    locked: tuple[bool, ...]  # whether sliding is locked, along each axis of the joint


class Body(NamedTuple):
    """A rigid body."""

    prim: str
    frame_m: Array  # (4, 4), with its scale
    is_articulation_root: bool
    is_kinematic: bool  # or switched off: the simulation does not move it
    center_of_mass_m: Array | None  # if one is authored


class Node(NamedTuple):
    """A prim that might be a link."""

    prim: str
    type_name: str
    is_xformable: bool
    is_shape: bool
    origin_m: Array
    turns_about_m: Array  # where editing its rotation would turn it; a pivot op or the op order can move this
    axis: Array | None  # of its rotation, where it shows one
    has_rotation: bool
    rotates_after_moving: bool
    motion: Array | None  # (times, 4, 4) if its own transform is animated
