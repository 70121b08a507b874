"""Moving a pivot, and declaring what it is for."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from pxr import Usd

from ..checks.judging import judge
from ..checks.targets import Target, locate, parse_target
from ..core.errors import FixError, SettingsError
from ..core.files import PathLike
from ..core.phrases import point
from ..core.settings import INTENTS, Settings
from ..model.asset_report import AssetReport, Point, as_point
from ..usd.edit.patch import Patch, apply_patch
from ..usd.edit.planning import PivotMove, intent_patch
from ..usd.edit.saving import back_up, patched_stage, saving
from ..usd.read.opening import find_root, open_stage, usd_session
from ..usd.read.reading import Asset, read_and_survey, read_asset
from ..usd.read.survey import Checkpoint
from .validating import Source, about, name_of, refuse_to_overwrite, stage_of


@dataclass(frozen=True)
class FixResult:
    status: Literal["fixed", "unchanged", "dry_run", "left_alone"]
    message: str
    offset_m: Point  # how far the geometry moves relative to the pivot
    before: AssetReport
    after: AssetReport | None = None
    written: str | None = None
    backup: str | None = None
    undo: Callable[[], None] | None = field(default=None, repr=False)  # for an open stage
    patch: Patch = field(default_factory=dict, repr=False)


def fix(
    source: Source,
    to: Target = "base",
    *,
    out: PathLike | None = None,
    in_place: bool = False,
    dry_run: bool = False,
    prim: str | None = None,
    settings: Settings | None = None,
    spare: Literal["nothing", "confirmed", "intentional"] = "nothing",
    checkpoint: Checkpoint = lambda: None,
) -> FixResult:
    """Move the pivot of a file, into `out` or in place with a backup, or of an open stage, in its root layer.

    The result is measured before it is kept. If it is wrong, FixError names the cause and nothing has changed.
    """
    settings, target, path = settings or Settings(), parse_target(to), name_of(source)
    destination = None if dry_run else _destination(source, out, in_place)
    with about(source), usd_session():
        stage = stage_of(source)
        read = read_and_survey(stage, prim, settings, checkpoint)
        before = judge(read[0], path, settings)
        if before.bounds_m is None or not before.checks:
            raise FixError(f"it cannot be fixed. {before.message}")
        if why := _why_spared(read[0], before, spare):
            return FixResult("left_alone", f"Left alone: {why}.", (0, 0, 0), before)
        offset_m = as_point(-np.array(pivot_point(target, before)))
        move = PivotMove(stage, read, prim, np.array(offset_m), settings, checkpoint)
        written = backup = undo = None
        if destination and (move.patch or out):
            fixed, backup = _save(stage, read[0], move.patch, destination, in_place, move.prove)
            written = os.fspath(destination)
        else:
            fixed = move.prove(patched_stage(stage, move.patch)) if move.patch else read[0]
            if move.patch and not dry_run:
                undo = apply_patch(move.patch, stage.GetRootLayer())
        after = judge(fixed, written or path, settings)
    result = FixResult("unchanged", "The pivot is already there.", offset_m, before, after, written, backup, undo)
    if not move.patch:
        return result
    message = (
        f"{'Would move' if dry_run else 'Moved'} the geometry by {point(offset_m)} relative to the pivot. "
        f"Score {before.score:.2f} -> {after.score:.2f}."
    )
    message = " ".join([message, *dict.fromkeys(move.notes)])
    return replace(result, status="dry_run" if dry_run else "fixed", message=message, patch=move.patch)


def declare_intent(
    source: Source, intent: str | None, *, out: PathLike | None = None, in_place: bool = False, prim: str | None = None
) -> str | None:
    """Store in the asset what its origin is for; None clears it. Returns the backup's path, if one was made."""
    if intent is not None and intent not in INTENTS:
        raise SettingsError(f"An intent is one of {', '.join(INTENTS)}, not {intent!r}.")
    destination = _destination(source, out, in_place)
    with about(source), usd_session():
        stage = stage_of(source)
        patch = intent_patch(find_root(stage, prim), intent)
        if destination is None:
            apply_patch(patch, stage.GetRootLayer())
            return None
        asset = read_asset(stage, prim, Settings())
        return _save(stage, asset, patch, destination, in_place, lambda _: asset)[1]


def pivot_point(target: Target, report: AssetReport) -> Point:
    """Where a target lies, relative to the present pivot."""
    if not isinstance(target, str):
        return target
    if target == "suggested":
        return report.origin.candidates[0].point_m
    assert report.bounds_m
    return locate(target, report.bounds_m)


def _destination(source: Source, out: PathLike | None, in_place: bool) -> PathLike | None:
    if isinstance(source, Usd.Stage):
        if out or in_place:
            raise SettingsError("An open stage is changed in memory. Save it yourself, or pass its path instead.")
        return None
    if bool(out) == in_place:
        raise SettingsError("Give either a file to write (--out) or --in-place.")
    return out or source


def _save(
    stage: Usd.Stage, asset: Asset, patch: Patch, path: PathLike, in_place: bool, prove: Callable[[Usd.Stage], Asset]
) -> tuple[Asset, str | None]:
    if in_place and not os.access(path, os.W_OK):
        raise FixError("the file is read-only.")
    if not in_place:
        refuse_to_overwrite(path, asset)
    with saving(stage.GetRootLayer(), patch, path) as written:
        fixed = prove(open_stage(str(written)))
        return fixed, back_up(path) if in_place else None


def _why_spared(asset: Asset, report: AssetReport, spare: str) -> str | None:
    origin = report.origin
    if spare == "nothing" or (spare == "confirmed" and not origin.confirmed):
        return None
    if origin.declared:
        return f"its intent is declared as {origin.declared}"
    if len(report.chain.links) > 1 or any(joint.kind != "Fixed" for joint in asset.joints):
        return "it is articulated"
    if origin.kind not in ("base", "arbitrary"):
        return f"its origin looks intentional. {origin.evidence.rstrip('.')}"
    return None
