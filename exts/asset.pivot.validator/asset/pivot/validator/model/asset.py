"""An asset as it was read: plain data that any thread or process can judge."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.decisions import DecidedFix
from ..core.enums import Intent
from ..geometry.assembly import Assembly
from ..geometry.transforms import Array, to_metres_z_up
from .findings import Code, Finding
from .measures import Point
from .rig import Body, Joint, Node


class StageFrame(NamedTuple):
    up_axis: str
    meters_per_unit: float
    time: float | None  # the start time code; None for the earliest sample

    @property
    def to_m(self) -> Array:
        """From the stage's frame to metres, Z up."""
        return to_metres_z_up(self.up_axis, self.meters_per_unit)


class Asset(NamedTuple):
    """Geometry is in metres, Z up, with the pivot at the origin."""

    root: str  # "/" where the file has no default prim
    is_named: bool
    frame: StageFrame
    to_asset_m: Array  # from the stage's frame
    heading_deg: float  # of a named prim, about Z
    geometry: Assembly | None
    colliders: Assembly | None
    root_transform_m: Array | None  # of a default prim, unless it is the identity
    root_scale: Point  # its xformOp:scale, along the stage's axes: all of that transform which a spawn keeps
    pivot_op_m: Point | None  # where the artist's pivot op lies
    bodies: list[Body]
    joints: list[Joint]
    nodes: list[Node]
    declared: Intent | None
    decided: DecidedFix | None  # the entry of [fixes] that it has had
    findings: list[Finding]
    files: list[str]  # every file that the result depends on, whether or not it exists
    side_effects: list[str]  # prims that would act on a scene that holds a copy of the asset
    resets: list[str]
    borrowed: list[str]  # prims elsewhere on the stage that it draws, such as prototypes
    prim_count: int

    @property
    def missing(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.code == Code.NOT_LOADED]

    @property
    def size_m(self) -> float:
        """The largest side of its box."""
        return float(np.ptp(self.geometry.box, axis=0).max()) if self.geometry else 0.0

    @property
    def size_in_stage(self) -> float:
        return self.size_m / self.frame.meters_per_unit
