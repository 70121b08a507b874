"""Where a point instancer's instances are, and which of them show."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from pxr import Usd, UsdGeom

from ...geometry.transforms import Array


class InstanceNames(Sequence[str]):
    """ "/Instancer[7]" for each instance that is drawn, made when asked for."""

    def __init__(self, instancer: str, numbers: Array) -> None:
        self._instancer, self._numbers = instancer, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, part: Any) -> Any:
        return f"{self._instancer}[{self._numbers[part]}]"


def instance_matrices(instancer: UsdGeom.PointInstancer, time: Usd.TimeCode) -> Array:
    """One for every instance, shown or not, without its prototype's own transform."""
    if time.IsEarliestTime():  # velocities would be extrapolated back to it
        arrays = ("positions", "orientations", "orientationsf", "scales", "protoIndices")
        firsts = [t for name in arrays for t in instancer.GetPrim().GetAttribute(name).GetTimeSamples()[:1]]
        time = Usd.TimeCode(min(firsts, default=0))
    flags = instancer.ExcludeProtoXform, instancer.IgnoreMask
    return np.asarray(instancer.ComputeInstanceTransformsAtTime(time, time, *flags))


def shown_instances(instancer: UsdGeom.PointInstancer, total: int, time: Usd.TimeCode) -> Array:
    hidden = [*(instancer.GetInvisibleIdsAttr().Get(time) or ())]
    if inactive := instancer.GetPrim().GetMetadata("inactiveIds"):
        hidden += inactive.ApplyOperations([])
    if not hidden:
        return np.ones(total, bool)
    ids = instancer.GetIdsAttr().Get(time)
    return ~np.isin(np.asarray(ids) if ids else np.arange(total), hidden)
