"""Faults in the frames that a spawn and a reset ignore or overwrite."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.phrases import directions, length, listed, size
from ...geometry.transforms import Array, apply, corners, nearest_rotation, turn_deg
from ...model.asset_report import NEGLIGIBLE_M
from ...model.findings import Code, Finding, Severity
from .measured import Measured

_NORMALIZE = "--normalize"
_NEGLIGIBLE_DEG = 0.1
_RESIZED = 0.001  # of its size


def needs_conversion(measured: Measured) -> Iterator[Finding]:
    asset, clues, _, placing = measured
    up_axis, meters_per_unit, _ = asset.frame
    if asset.is_named or (up_axis, meters_per_unit) == ("Z", 1):
        return
    causes = []
    effects = []
    if up_axis != "Z":
        causes.append(f"is {up_axis} up")
        effects.append("lying on its back")
    if meters_per_unit != 1:
        causes.append(f"has units of {length(meters_per_unit)}")
        effects.append(f"{1 / meters_per_unit:g} times as large")
    shown_m = np.ptp(apply(clues.form.box, placing.referenced), axis=0)
    message = f"The file {listed(causes)}, and a script's reference converts nothing: it would show the asset "
    message += f"{listed(effects)}, at {size(shown_m)}."
    yield Code.NEEDS_CONVERSION.at(None, message, mend=_NORMALIZE)


def root_transform(measured: Measured) -> Iterator[Finding]:
    asset, _, _, placing = measured
    if asset.root_transform_m is None:
        return
    if effect := _effect(placing.spawned @ np.linalg.inv(placing.referenced), measured):
        message = f"A spawn replaces the default prim's transform, which {effect}."
        yield Code.ROOT_TRANSFORM.at(asset.root, message, mend=_NORMALIZE)
    elif asset.root_scale != (1, 1, 1):
        message = "The default prim has a scale op. A spawn keeps it, unless the spawn is given a scale of its own."
        yield Code.ROOT_TRANSFORM.at(asset.root, message, Severity.INFO)


def body_frame(measured: Measured) -> Iterator[Finding]:
    _, clues, _, placing = measured
    if placing.body is None or np.linalg.det(placing.spawned) == 0:
        return
    # The reset alone, as it would act on the asset where it is.
    reset = placing.referenced @ np.linalg.inv(placing.spawned) @ placing.reset @ np.linalg.inv(placing.referenced)
    if effect := _effect(reset, measured):
        message = f"A reset places this body and not the pivot, which {effect}."
        if len(clues.mechanism.bodies) == 1:
            yield Code.BODY_FRAME.at(placing.body.prim, message, mend=_NORMALIZE)
        else:
            yield Code.BODY_FRAME.at(placing.body.prim, f"{message} Give the reset this body's own pose.")


def _effect(change: Array, measured: Measured) -> str | None:
    """What a change in the report's frame does to the asset, unless that is negligible."""
    box_m = corners(measured.clues.form.box)
    if np.abs(apply(box_m, change) - box_m).max() < NEGLIGIBLE_M:
        return None
    linear, offset_m = change[:3, :3], change[3, :3]
    effects = []
    if (degrees := turn_deg(nearest_rotation(linear))) > _NEGLIGIBLE_DEG:
        effects.append(f"turns it by {degrees:.3g}°")
    if np.abs(np.linalg.svd(linear, compute_uv=False) - 1).max() > _RESIZED:
        effects.append(f"makes it {size(np.ptp(apply(box_m, change), axis=0))}")
    if np.linalg.det(linear) < 0:
        effects.append("mirrors it")
    if np.abs(offset_m).max() >= NEGLIGIBLE_M or (not effects and offset_m.any()):
        effects.append(f"moves it {directions(offset_m.tolist(), measured.asset.frame.up_axis)}")
    return listed(effects) if effects else None
