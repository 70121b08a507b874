"""Where a point instancer's instances are, and which of them show."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from pxr import Sdf, Usd, UsdGeom

from ...core import limits
from ...core.errors import AssetError
from ...geometry.transforms import Array
from .gprims import read_array

PLACING_ARRAYS = ("positions", "orientations", "orientationsf", "scales", "protoIndices")


class InstanceNames(Sequence[str]):
    """ "/Instancer[7]" for each instance that is drawn, made when asked for."""

    def __init__(self, instancer: str, numbers: Array) -> None:
        self._instancer = instancer
        self._numbers = numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, part: Any) -> Any:
        return f"{self._instancer}[{self._numbers[part]}]"


class Instances(NamedTuple):
    prototypes: list[Sdf.Path]
    prototype_ids: Array  # this and the rest have an entry for each instance
    matrices: Array
    shown: Array


def read_instances(prim: Usd.Prim, time: Usd.TimeCode) -> Instances | None:
    """None if it has none."""
    instancer, path = UsdGeom.PointInstancer(prim), prim.GetPath()
    prototype_ids = read_array(prim, "protoIndices", time)
    if prototype_ids is None:
        return None
    prototypes = instancer.GetPrototypesRel().GetForwardedTargets()
    if prototype_ids.view(np.uint32).max() >= len(prototypes):
        raise AssetError(f"{path} has protoIndices out of range for its {len(prototypes)} prototypes.")
    if len(prototype_ids) > limits.MAX_LISTED_INSTANCES:
        raise AssetError(f"{path} lists more than the limit of {limits.MAX_LISTED_INSTANCES:,} instances.")
    matrices = instance_matrices(instancer, time)
    shown = _shown_instances(instancer, len(prototype_ids), time)
    if not len(matrices) == len(shown) == len(prototype_ids):
        raise AssetError(f"{path} has arrays that do not match its {len(prototype_ids):,} instances.")
    return Instances(prototypes, prototype_ids, matrices, shown)


def instance_matrices(instancer: UsdGeom.PointInstancer, time: Usd.TimeCode) -> Array:
    """One for every instance, shown or not, without its prototype's own transform."""
    if time.IsEarliestTime():  # velocities would be extrapolated back to it
        firsts = [t for name in PLACING_ARRAYS for t in instancer.GetPrim().GetAttribute(name).GetTimeSamples()[:1]]
        time = Usd.TimeCode(min(firsts, default=0))
    flags = instancer.ExcludeProtoXform, instancer.IgnoreMask
    return np.asarray(instancer.ComputeInstanceTransformsAtTime(time, time, *flags))


def _shown_instances(instancer: UsdGeom.PointInstancer, total: int, time: Usd.TimeCode) -> Array:
    hidden = [*(instancer.GetInvisibleIdsAttr().Get(time) or ())]
    if inactive := instancer.GetPrim().GetMetadata("inactiveIds"):
        hidden += inactive.ApplyOperations([])
    if not hidden:
        return np.ones(total, bool)
    ids = instancer.GetIdsAttr().Get(time)
    return ~np.isin(np.asarray(ids) if ids else np.arange(total), hidden)
