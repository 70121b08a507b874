"""Prims' transforms as Isaac Sim computes them, also for types that this OpenUSD has no schema for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from pxr import Gf, Usd, UsdGeom

from ...core.names import parent
from .gprims import SHAPE_TYPES, is_a, is_unknown_type

IDENTITY = Gf.Matrix4d(1)
RESET_OP = "!resetXformStack!"
_BETWEEN_KEYS = 0.381966  # of the way: not one of the fractions that a fix's planner looks at
# Types of Isaac Sim and of newer OpenUSD that have a place even where they have no ops.
_PLACED_TYPES = re.compile("Sensor|Lidar|Radar|Ultrasonic|Light|Sound|TetrahedralMesh|ParticleSystem|^Generic$")


class Xforms:
    """A cache for one time. Matrices are in the stage's units."""

    def __init__(self, time: Usd.TimeCode | float) -> None:
        self.time = Usd.TimeCode(time)
        self.cache = UsdGeom.XformCache(self.time)
        self._worlds: dict[str, Gf.Matrix4d] = {"": IDENTITY}  # by path, which is quicker to look up than a prim

    def local(self, prim: Usd.Prim, type_name: str | None = None) -> tuple[Gf.Matrix4d, bool]:
        """The prim's own transform, and whether it ignores its parent's. Its type's name saves asking for it."""
        if is_a(type_name or prim.GetTypeName(), "UsdGeomXformable"):
            return self.cache.GetLocalTransformation(prim)
        if not has_frame(prim):
            return IDENTITY, False
        xformable = UsdGeom.Xformable(prim)
        return xformable.GetLocalTransformation(self.time), xformable.GetResetXformStack()

    def world(self, prim: Usd.Prim | None) -> Gf.Matrix4d:
        """From the prim's frame to the stage's. None stands for the stage's own."""
        if not prim:
            return IDENTITY
        path = prim.GetPath().pathString.rstrip("/")
        unknown = []
        while path not in self._worlds:
            unknown.append((path, prim))
            path = parent(path)
            prim = prim if path in self._worlds else prim.GetParent()
        matrix = self._worlds[path]
        for path, below in reversed(unknown):
            local, resets = self.local(below)
            matrix = local if resets else local * matrix
            self._worlds[path] = matrix
        return matrix

    def origin(self, prim: Usd.Prim) -> Gf.Vec3d:
        return self.world(prim).ExtractTranslation()


def has_frame(prim: Usd.Prim) -> bool:
    """Whether it has a transform of its own. A Scope's ops do nothing to its children, so they do not count."""
    type_name = prim.GetTypeName()
    if type_name in SHAPE_TYPES or is_a(type_name, "UsdGeomXformable"):
        return True
    has_ops = prim.HasAttribute("xformOpOrder")
    if is_unknown_type(type_name):
        return has_ops or _PLACED_TYPES.search(type_name) is not None
    return has_ops and prim.IsActive() and not prim.IsInstance() and not prim.GetAllChildren()


def ops_of(prim: Usd.Prim) -> list[UsdGeom.XformOp]:
    return UsdGeom.Xformable(prim).GetOrderedXformOps() if has_frame(prim) else []


def key_times(attribute: Usd.Attribute) -> list[float]:
    """The times of its samples, or of its spline's knots and of the ends of the stage's range."""
    if not (hasattr(attribute, "HasSpline") and attribute.HasSpline()):
        return attribute.GetTimeSamples()
    stage = attribute.GetStage()
    return [*attribute.GetSpline().GetKnots().keys(), stage.GetStartTimeCode(), stage.GetEndTimeCode()]


def times_between(keys: Sequence[float], least: float = 0.0) -> list[float]:
    """One time between each two sorted keys that are further apart than `least`, for a proof to look at."""
    return [start + (end - start) * _BETWEEN_KEYS for start, end in pairwise(keys) if end - start > least]


class KeyTimes:
    """When each prim's place in the world is keyed."""

    def __init__(self) -> None:
        self._known: dict[Usd.Prim, frozenset[float]] = {}

    def of(self, prim: Usd.Prim | None) -> frozenset[float]:
        unknown = []
        while prim and prim not in self._known:
            unknown.append(prim)
            prim = prim.GetParent()
        times = self._known[prim] if prim else frozenset()
        for below in reversed(unknown):
            own = [time for op in ops_of(below) for time in key_times(op.GetAttr())]
            times = times.union(own) if own else times
            self._known[below] = times
        return times
