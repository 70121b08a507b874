"""Mending a stale fix: its overrides are taken off what has changed beneath them, and made again on the new values."""

from __future__ import annotations

from collections.abc import Container

from pxr import Gf, Usd

from ...core.errors import FixError
from ...core.settings import Settings
from ..read.fix_record import Cover, FixRecord, newcomers, opinions, read_record, stale_covers
from ..read.reading import Reading, read_asset
from ..read.survey import Checkpoint
from ..read.variant_view import shaping_states
from .layer_copies import patched_stage
from .merging import merge_plans
from .motion import ZERO, Motion
from .moves import plan_edits
from .patch import Patch, Value
from .recording import patch_for, updated_covers


def mending_patch(stage: Usd.Stage, settings: Settings, checkpoint: Checkpoint) -> Patch:
    """Empty if no earlier fix is stale, in any variant."""
    layer = stage.GetRootLayer()
    record = read_record(layer)
    if record is None:
        return {}
    stale: dict[str, Cover] = {}
    redone: set[str] = set()
    for state in shaping_states(stage, "/"):
        stale.update({cover.prim: cover for cover in stale_covers(state.stage, record)})
        redone.update(stale, newcomers(state.stage, record))
    if not redone:
        return {}

    if record.is_reshaped:
        raise FixError(f"{min(redone)} has changed under an earlier fix. {record.remedy}")
    removal: Patch = {}
    for spec in filter(None, (layer.GetAttributeAtPath(path) for cover in stale.values() for path in cover.specs)):
        removal[str(spec.path.GetPrimOrPrimVariantSelectionPath()), spec.name] = Value(spec.typeName)
    bared = patched_stage(stage, removal)
    plans = []
    all_choices = []
    for state in shaping_states(bared, "/"):
        reading = read_asset(state.stage, None, settings, checkpoint)
        edits: Patch = {}
        for motion in _recorded_motions(reading, record):
            edits |= plan_edits(reading, motion, checkpoint, refreshes_extents=False).patch
        plans.append((state.selection, _edits_to_redo(state.stage, edits, redone)))
        all_choices.append(state.choices)
    replay = merge_plans(plans, bared.GetRootLayer())
    kept = [cover for cover in record.covers if cover.prim not in stale]
    covers = updated_covers(bared, replay, all_choices, kept)
    return removal | replay | patch_for(record._replace(covers=covers))


def _recorded_motions(reading: Reading, record: FixRecord) -> list[Motion]:
    """One for the asset that travelled, and one for prims that were fixed elsewhere on the stage."""
    size = reading.asset.size_in_stage
    inside: dict[str, Gf.Vec3d] = {}
    outside: dict[str, Gf.Vec3d] = {}
    for path, lag in record.lags.items():
        if prim := reading.stage.GetPrimAtPath(path):
            lags = inside if prim.GetPath().HasPrefix(record.root) else outside
            lags[path] = reading.survey.xforms.world(prim).TransformDir(Gf.Vec3d(*lag))
    motions = [Motion("/", ZERO, outside, size)] if outside else []
    if reading.stage.GetPrimAtPath(record.root):
        motions.append(Motion(record.root, Gf.Vec3d(*record.travel), inside, size))
    return motions


def _edits_to_redo(stage: Usd.Stage, edits: Patch, redone: Container[str]) -> Patch:
    """A value that the root layer holds itself was moved by the earlier fix, and must not move twice."""
    kept: Patch = {}
    for (path, name), edit in edits.items():
        if path not in redone:
            continue
        is_moved = any(spec.layer == stage.GetRootLayer() for spec in opinions(stage.GetPrimAtPath(path), name))
        gets_new_op = name.startswith("xformOp") and (path, "xformOpOrder") in edits
        if gets_new_op or not is_moved:
            kept[path, name] = edit
    return kept
