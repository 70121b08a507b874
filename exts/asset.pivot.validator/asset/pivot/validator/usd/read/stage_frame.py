"""Settling a stage's units, up axis and time, once."""

from __future__ import annotations

import math

from pxr import Usd

from ...core.errors import AssetError
from ...core.settings import Settings
from ...model.asset import StageFrame
from ...model.findings import Code, Finding


def read_axis_and_units(stage: Usd.Stage, settings: Settings) -> tuple[str, float]:
    # GetStageMetersPerUnit raises where a file stores the value as a float.
    up_axis = settings.up_axis or stage.GetMetadata("upAxis")
    meters_per_unit = settings.meters_per_unit or stage.GetMetadata("metersPerUnit")
    if up_axis not in ("Y", "Z"):
        raise AssetError(f"upAxis is {up_axis!r}, not Y or Z. Correct it, or override the up axis.")
    if not (isinstance(meters_per_unit, int | float) and 0 < meters_per_unit < math.inf):
        raise AssetError(f"metersPerUnit is {meters_per_unit}. Correct it, or override the units.")
    # Kit stores 0.01 as 0.009999999776, which has seven true digits.
    return up_axis, float(f"{meters_per_unit:.7g}")


def read_frame(stage: Usd.Stage, settings: Settings) -> tuple[StageFrame, list[Finding]]:
    up_axis, meters_per_unit = read_axis_and_units(stage, settings)
    _check_time_rates(stage)

    findings = []
    if not (settings.up_axis or stage.HasAuthoredMetadata("upAxis")):
        message = f"upAxis is not authored, so {up_axis} is taken as up. Author it, or override the up axis."
        findings.append(Code.UP_AXIS_UNAUTHORED.at(None, message))
    if not (settings.meters_per_unit or stage.HasAuthoredMetadata("metersPerUnit")):
        message = "metersPerUnit is not authored, so units are taken as centimetres. Author it, or override the units."
        findings.append(Code.UNITS_UNAUTHORED.at(None, message))

    time = stage.GetStartTimeCode() if stage.HasAuthoredMetadata("startTimeCode") else None
    if time is not None and not math.isfinite(time):
        raise AssetError(f"startTimeCode is {time}. Correct it.")
    return StageFrame(up_axis, meters_per_unit, time), findings


def time_code(frame: StageFrame) -> Usd.TimeCode:
    return Usd.TimeCode.EarliestTime() if frame.time is None else Usd.TimeCode(frame.time)


def _check_time_rates(stage: Usd.Stage) -> None:
    """OpenUSD divides by these to map one layer's keys to another's time, and then misreads them or never returns."""
    layers = stage.GetUsedLayers()
    for layer in layers:
        if 0 < layer.timeCodesPerSecond < math.inf:
            continue
        keyed = [other for other in layers if other.ListAllTimeSamples()]
        if keyed and keyed != [stage.GetRootLayer()]:
            raise AssetError(
                f"timeCodesPerSecond is {layer.timeCodesPerSecond:g} in {layer.GetDisplayName()}, so the keys of "
                f"{keyed[-1].GetDisplayName()} have no time. Set it to a rate such as 24."
            )
