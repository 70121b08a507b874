"""Planning a reshape over every variant, and proving it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pxr import Usd

from ....core.errors import FixError
from ....core.settings import Settings
from ....geometry.transforms import Array, apply
from ....model.asset import Asset, StageFrame
from ....model.measures import as_point
from ....model.reshape import Reshape
from ...read.reading import Reading, read_asset
from ...read.survey import Checkpoint
from ...read.variant_view import VariantView, naming, shaping_states
from ..layer_copies import patched_stage
from ..merging import merge_plans
from ..motion import ZERO, Motion
from ..patch import Field, Patch
from ..recording import record_patch
from .dimensions import Rescaling
from .edits import Change, plan_reshape_edits
from .proving import reshape_faults

_PLAIN = StageFrame("Z", 1.0, None)


class ReshapePlan(NamedTuple):
    patch: Patch  # for the root layer
    reading: Reading  # of the stage as the patch would leave it
    notes: list[str]


def without_overrides(settings: Settings) -> Settings:
    """For the result of a fix, which states its own axis and units."""
    return replace(settings, up_axis=None, meters_per_unit=None)


def override_patch(stage: Usd.Stage, settings: Settings) -> Patch:
    return _metadata_patch(stage, {"upAxis": settings.up_axis, "metersPerUnit": settings.meters_per_unit})


def plan_reshape(
    reading: Reading,
    reshape: Reshape,
    settings: Settings,
    reset_body_of: Callable[[Asset], str | None],
    checkpoint: Checkpoint,
) -> ReshapePlan:
    """The result is proved in memory. Nothing is edited."""
    stage, asset, _ = reading
    change_m = reshape.matrix_m
    change = _change(stage, asset.frame, reshape, change_m)
    states = []
    plans = []
    notes = []
    for state in shaping_states(stage, asset.root):
        current = read_asset(state.stage, None, settings, checkpoint) if state.choices else reading
        if current.asset.missing:
            raise FixError(f"{naming(state.choices)}it is incomplete. {current.asset.missing[0].message}")
        edits = plan_reshape_edits(current, change._replace(reset_body=reset_body_of(current.asset)), checkpoint)
        states.append((state.choices, edits.holders))
        plans.append((state.selection, edits.patch))
        notes += edits.notes
    patch = merge_plans(plans, stage.GetRootLayer())
    if patch:
        holders = {path: ZERO for _, holders in states for path in holders}
        still = Motion(asset.root, ZERO, {}, 0.0)
        patch |= record_patch(stage, patch, [choices for choices, _ in states], still, holders, is_reshaped=True)
    patch |= _plain_metadata_patch(stage) if reshape.normalize else override_patch(stage, settings)
    if not patch and np.array_equal(change.of_asset, np.eye(4)):  # it is plain already
        return ReshapePlan(patch, reading, list(dict.fromkeys(notes)))

    old_view = VariantView(stage)
    new_view = VariantView(patched_stage(stage, patch))
    readings = []
    for choices, within in states:
        old = read_asset(old_view.select(choices), None, settings, checkpoint) if choices else reading
        new = read_asset(new_view.select(choices), None, without_overrides(settings), checkpoint)
        if reshape.normalize and new.asset.frame[:2] != _PLAIN[:2]:
            raise FixError("the session layer overrides its axis or its units.")
        if fault := next(reshape_faults(old, new, change.of_asset, within, checkpoint), None):
            raise FixError(f"{naming(choices)}{fault}, so the fix was not kept.")
        readings.append(new)
    # A plain root has no pivot op, which may still be the target.
    pivot_op_m = asset.pivot_op_m and as_point(apply(np.array(asset.pivot_op_m), change_m))
    result = readings[0]._replace(asset=readings[0].asset._replace(pivot_op_m=pivot_op_m))
    return ReshapePlan(patch, result, list(dict.fromkeys(notes)))


def _change(stage: Usd.Stage, frame: StageFrame, reshape: Reshape, change_m: Array) -> Change:
    new_frame = _PLAIN if reshape.normalize else frame
    from_m = np.linalg.inv(new_frame.to_m)
    mass_unit = _kilograms_per_unit(stage) if reshape.normalize else 1.0
    rescaling = Rescaling(mass_unit, frame.meters_per_unit / new_frame.meters_per_unit, reshape.scale)
    return Change(frame.to_m @ change_m @ from_m, frame.to_m @ from_m, rescaling, reshape.normalize, None)


def _kilograms_per_unit(stage: Usd.Stage) -> float:
    value = stage.GetMetadata("kilogramsPerUnit")
    if not (isinstance(value, int | float) and 0 < value < math.inf):
        raise FixError(f"kilogramsPerUnit is {value}. Correct it.")
    return float(f"{value:.7g}")


def _plain_metadata_patch(stage: Usd.Stage) -> Patch:
    mass_unit = 1.0 if stage.HasAuthoredMetadata("kilogramsPerUnit") else None
    return _metadata_patch(stage, {"upAxis": "Z", "metersPerUnit": 1.0, "kilogramsPerUnit": mass_unit})


def _metadata_patch(stage: Usd.Stage, wanted: Mapping[str, str | float | None]) -> Patch:
    return {
        ("/", name): Field(value if isinstance(value, str) else float(value))
        for name, value in wanted.items()
        if value is not None and not (stage.HasAuthoredMetadata(name) and stage.GetMetadata(name) == value)
    }
