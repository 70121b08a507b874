"""What a stage says about moving parts. Metres, Z up, relative to the pivot."""

from __future__ import annotations

from typing import NamedTuple

from ..geometry.transforms import Array


class Joint(NamedTuple):
    """A UsdPhysics joint. `bodies` holds None for the world and for a prim that is part of no body."""

    prim: str
    kind: str  # "Revolute", "Prismatic", "Fixed", "Spherical", "Distance", or "" for the generic joint
    bodies: tuple[str | None, str | None]
    frames: Array  # (2, 4, 4), without scale
    axis: int
    locked: tuple[bool, ...]  # whether sliding is locked, along each axis of the joint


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
