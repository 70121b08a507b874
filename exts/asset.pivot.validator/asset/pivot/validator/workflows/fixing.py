"""Moving the pivot of one asset, and declaring what it is for."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pxr import Usd

from ..checks.deciding import as_decided
from ..checks.judging import judge, pivot_point
from ..checks.mechanism import find_mechanism
from ..checks.targets import Named, Target, parse_target
from ..core.enums import INTENTS
from ..core.errors import FixError, SettingsError, about, expect
from ..core.files import PathLike
from ..core.outputs import OutputGuard, Replacement, keeping_backup
from ..core.phrases import point
from ..core.settings import Settings, settings_or_default
from ..model.asset import Asset
from ..model.asset_report import AssetReport
from ..model.fix_result import FixRequest, FixResult, FixStatus, scene_paths
from ..model.measures import as_point
from ..model.reshape import Reshape
from ..usd.edit.declaring import decided_patch, intent_patch
from ..usd.edit.layer_copies import patched_stage
from ..usd.edit.mending import mending_patch
from ..usd.edit.patch import Patch, apply_patch
from ..usd.edit.planning import PivotMove, plan_move
from ..usd.edit.repointing import Repoint, unchanged
from ..usd.edit.reshaping.plan import ReshapePlan, override_patch, plan_reshape, without_overrides
from ..usd.edit.saving import repointing_for, write_patched
from ..usd.read.console import usd_session
from ..usd.read.opening import find_root, open_stage
from ..usd.read.reading import Reading, read_asset
from ..usd.read.survey import Checkpoint, no_pause
from .sources import Opened, Source, guard_of, name_of, open_source, prim_path_of
from .validating import validate

log = logging.getLogger(__name__)


class Destination(NamedTuple):
    """Where a file's fixed root layer goes."""

    path: str
    guard: OutputGuard | None  # None: in place
    new_path: Repoint


class PlannedFix(NamedTuple):
    patch: Patch  # for the root layer
    result: FixResult  # as a dry run
    move: PivotMove


def fix(
    source: Source,
    to: Target = "base",
    *,
    out: PathLike | None = None,
    in_place: bool = False,
    dry_run: bool = False,
    prim: str | None = None,
    settings: Settings | None = None,
    normalize: bool = False,
    turn: str | None = None,
    scale: float | None = None,
    scenes: Iterable[PathLike] = (),
) -> FixResult:
    """Move the pivot of a file, into `out` or in place with a backup, or of an open stage, in its root layer.

    `normalize`, `turn` and `scale` apply before the target is located. `scenes` keep every placement where it is.
    The result is measured before it is kept. If it is wrong, FixError names the cause and nothing has changed.
    """
    name = name_of(source)
    reshape = Reshape.parse(normalize, turn, scale)
    request = FixRequest(settings_or_default(settings), parse_target(to), prim_path_of(prim), reshape)
    if not dry_run:
        _check_choice(source, out, in_place)
    if held := scene_paths(scenes, out):
        from .source_fix import fix_with_scenes

        expect("source", source, str | os.PathLike, "a path, to go with `scenes`")
        return fix_with_scenes(name, [name], request, held, dry_run).results[0]
    with about(name):
        if not isinstance(source, Usd.Stage):
            return fix_file(name, request, out, in_place, dry_run)
        planned = plan_and_prove(open_source(source), request, no_pause)
        if dry_run or not planned.patch:
            return planned.result
        with usd_session():
            undo = apply_patch(planned.patch, source.GetRootLayer())
        return replace(planned.result, status=FixStatus.FIXED, undo=undo)


def declare_intent(
    source: Source,
    intent: str | None,
    *,
    out: PathLike | None = None,
    in_place: bool = False,
    prim: str | None = None,
) -> str | None:
    """Store in the asset what its origin is for; None clears it. Returns the backup's path, if one was made."""
    name = name_of(source)
    if intent is not None and intent not in INTENTS:
        raise SettingsError(f"An intent is one of {', '.join(INTENTS)}, not {intent!r}.")
    _check_choice(source, out, in_place)
    with about(name):
        if not isinstance(source, Usd.Stage):
            return declare_in_file(name, intent, prim_path_of(prim), out, Settings())
        with usd_session():
            apply_patch(intent_patch(find_root(source, prim_path_of(prim)), intent), source.GetRootLayer())
        return None


def fix_file(
    path: str, request: FixRequest, out: PathLike | None, in_place: bool, dry_run: bool, new_path: Repoint | None = None
) -> FixResult:
    """The steps of a fix on disk: check where it goes, plan it, write it, prove what was written, give it its name."""
    opened = open_source(path)
    if dry_run:
        return plan_and_prove(opened, request, no_pause).result
    with usd_session():
        destination = _destination(opened, out, request.settings.for_path(path), new_path)
        planned = plan_fix(opened, request, no_pause)
        if in_place and not planned.patch:
            return planned.result
        with _writing(opened, planned.patch, destination) as replacement:
            written = open_stage(str(replacement.temporary), trusted=opened.stage.GetUsedLayers())
            fixed = planned.move.prove(written, no_pause)
    return replace(
        planned.result,
        status=FixStatus.FIXED if planned.patch else FixStatus.UNCHANGED,
        after=judge(fixed, destination.path, planned.move.settings),
        written=destination.path,
        backup=replacement.backup,
    )


def plan_and_prove(opened: Opened, request: FixRequest, checkpoint: Checkpoint) -> PlannedFix:
    """The steps of a fix in memory. Nothing is edited: the caller applies the patch."""
    with usd_session():
        planned = plan_fix(opened, request, checkpoint)
        if not planned.patch:
            return planned
        fixed = planned.move.prove(patched_stage(opened.stage, planned.patch, checkpoint), checkpoint)
    return planned._replace(result=replace(planned.result, after=judge(fixed, opened.name, planned.move.settings)))


def plan_fix(opened: Opened, request: FixRequest, checkpoint: Checkpoint) -> PlannedFix:
    """Mend any stale fix, measure, reshape, find the target, and plan the move to it."""
    settings = request.settings.for_path(opened.name)
    mending = mending_patch(opened.stage, settings, checkpoint)
    stage = patched_stage(opened.stage, mending, checkpoint) if mending else opened.stage
    reading = read_asset(stage, request.prim, settings, checkpoint)
    before = judge(reading.asset, opened.name, settings)
    if not before.checks:
        raise FixError(f"it cannot be fixed. {before.message}")

    request = as_decided(request, before)
    root = stage.GetPrimAtPath(reading.asset.root)
    noting = {} if request.decided is None else decided_patch(root, request.decided)
    reshaping, reading, notes = _plan_reshape(reading, request, checkpoint)
    report = before
    if request.reshape.is_wanted:
        settings = without_overrides(settings)
        report = judge(reading.asset, opened.name, settings) if reshaping else before
    target = request.target if request.moves.includes(report) else Named.KEEP
    offset_m = as_point(-np.array(pivot_point(target, reading.asset, report)))
    move = plan_move(reading, np.array(offset_m), settings, checkpoint)

    patch = mending | reshaping | move.patch | noting
    log.info("%s: %d edits move it by %s", opened.name, len(patch), point(offset_m))
    status = FixStatus.DRY_RUN if patch else FixStatus.UNCHANGED
    result = FixResult(status, offset_m, before, before, (*notes, *move.notes), bool(mending), request.reshape)
    return PlannedFix(patch, result, move)


def _plan_reshape(reading: Reading, request: FixRequest, checkpoint: Checkpoint) -> ReshapePlan:
    if not request.reshape.is_wanted:
        return ReshapePlan(override_patch(reading.stage, request.settings), reading, [])
    if request.prim:
        raise SettingsError("--normalize, --turn and --scale change a whole file, so they do not go with --prim.")
    return plan_reshape(reading, request.reshape, request.settings, _reset_body_of, checkpoint)


def _reset_body_of(asset: Asset) -> str | None:
    body = find_mechanism(asset.joints, asset.bodies).reset_body
    return body.prim if body else None


def declare_in_file(
    path: str, intent: str | None, prim: str | None, out: PathLike | None, settings: Settings
) -> str | None:
    """In place, if there is no `out`."""
    opened = open_source(path)
    with usd_session():
        destination = _destination(opened, out, settings)
        patch = intent_patch(find_root(opened.stage, prim), intent)
        with _writing(opened, patch, destination) as replacement:
            open_stage(str(replacement.temporary))  # a write that was cut short does not open
    return replacement.backup


def declare_and_validate(
    path: str, intent: str | None, prim: str | None, out: str | None, settings: Settings
) -> tuple[AssetReport, str | None]:
    """The report on the file as declared, and the backup's path."""
    backup = declare_in_file(path, intent, prim, out, settings.for_path(path))
    return validate(out or path, settings, prim=prim), backup


def save_as(opened: Opened, path: str, settings: Settings) -> str | None:
    """Write a stage's root layer with its edits, over its own file or to another. Returns the backup's path."""
    is_own_file = os.path.exists(path) and os.path.exists(opened.name) and os.path.samefile(path, opened.name)
    with usd_session():
        destination = _destination(opened, None if is_own_file else path, settings)
        with _writing(opened, {}, destination) as replacement:
            open_stage(str(replacement.temporary))
    return replacement.backup


def _check_choice(source: Source, out: PathLike | None, in_place: bool) -> None:
    expect("out", out, str | os.PathLike | None, "a file's path or None")
    if isinstance(source, Usd.Stage):
        if out or in_place:
            raise SettingsError("An open stage is changed in memory. Save it yourself, or pass its path instead.")
    elif bool(out) == in_place:
        raise SettingsError("Give either a file to write (--out) or --in-place.")


def _destination(
    opened: Opened, out: PathLike | None, settings: Settings, new_path: Repoint | None = None
) -> Destination:
    if out is None:
        return Destination(opened.name, None, unchanged)
    guard = guard_of(opened, settings)
    guard.check_usd(out)
    return Destination(os.fspath(out), guard, new_path or repointing_for(opened.stage.GetRootLayer(), opened.name, out))


@contextmanager
def _writing(opened: Opened, patch: Patch, destination: Destination) -> Iterator[Replacement]:
    """Yield the written file, to be checked before it takes its name."""
    path, guard, new_path = destination
    with guard.writing_usd(path) if guard else keeping_backup(path) as replacement:
        write_patched(opened.stage.GetRootLayer(), patch, path, replacement.temporary, new_path)
        yield replacement
