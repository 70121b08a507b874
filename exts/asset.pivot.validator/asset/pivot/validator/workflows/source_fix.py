"""Fixing files that scenes place, with every placement kept where it is. All of it happens, or none."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pxr import Usd

from ..core.errors import FixError, PivotError, about
from ..core.files import refuse_read_only
from ..core.outputs import replace_together
from ..core.settings import Settings
from ..geometry.transforms import Array, to_metres_z_up, translation
from ..model.asset_report import AssetReport, Reason
from ..model.fix_result import Fixes, FixRequest, FixResult, FixStatus, HeldScene
from ..usd.edit.holding import Hold, SourceChange, plan_hold
from ..usd.edit.patch import Patch
from ..usd.edit.repointing import unchanged
from ..usd.edit.saving import write_patched
from ..usd.read.console import usd_session
from ..usd.read.loading import stage_load_faults
from ..usd.read.opening import layer_files, open_stage
from ..usd.read.placements import real_file
from ..usd.read.stage_frame import read_frame, time_code
from ..usd.read.survey import no_pause
from .fixing import plan_and_prove
from .sources import open_source


class SourceFix(NamedTuple):
    result: FixResult  # as a dry run
    change: SourceChange | None  # None where there is nothing to do


def plan_source_fix(path: str, request: FixRequest) -> SourceFix:
    """Of the file as it is on disk."""
    opened = open_source(path)
    planned = plan_and_prove(opened, request, no_pause)
    if not planned.patch:
        return SourceFix(planned.result, None)
    with usd_session():
        time = _start_of(opened.stage, request.settings.for_path(path))
        change = SourceChange.of(opened.stage, planned.patch, _change_in_stage_numbers(planned.result), time)
    return SourceFix(planned.result, change)


def plan_scene_hold(scene: Usd.Stage, changes: Mapping[str, SourceChange], settled: Mapping[str, Patch] = {}) -> Hold:
    with usd_session():
        return plan_hold(scene, changes, _start_of(scene, Settings()), settled)


def patched_bytes(path: str, patch: Patch) -> bytes:
    """What the file would hold."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, f"copy{Path(path).suffix}")
        copy.touch()
        _write(path, patch, copy)
        return copy.read_bytes()


def fix_with_scenes(
    given: str, paths: Sequence[str], request: FixRequest, scenes: Sequence[str], dry_run: bool
) -> Fixes:
    """The steps of `fix --scene`, which works in place. In a folder, an asset that is refused costs only itself."""
    is_folder = os.path.isdir(given)
    fixes = {path: _plan_one(path, request, is_folder) for path in paths}
    changes = {real_file(path): fix.change for path, fix in fixes.items() if fix.change}
    holds: dict[str, Hold] = {}
    for path in _users_last(scenes):
        with about(path):
            scene = _open_whole(path)
            if not is_folder and real_file(given) not in set(map(real_file, layer_files(scene))) - {real_file(path)}:
                raise FixError(f"it does not use {given}.")
            settled = {real_file(done): hold.patch for done, hold in holds.items()}
            holds[path] = plan_scene_hold(scene, changes, settled)

    patches = {path: fix.change.patch for path, fix in fixes.items() if fix.change}
    patches |= {path: hold.patch for path, hold in holds.items() if hold.patch}
    writers = {path: partial(_write, path, patch) for path, patch in patches.items()}
    backups = {} if dry_run else replace_together(writers)
    results = [
        replace(result, status=FixStatus.FIXED, written=path, backup=backups[path]) if path in backups else result
        for path, (result, _) in fixes.items()
    ]
    return Fixes(results, [HeldScene(path, hold.placements, backups.get(path)) for path, hold in holds.items()])


def _plan_one(path: str, request: FixRequest, may_refuse: bool) -> SourceFix:
    try:
        refuse_read_only(path)
        return plan_source_fix(path, request)
    except PivotError as error:
        if not may_refuse:
            raise type(error)(f"{path}: {error}") from error
        report = AssetReport.failed(path, str(error), Reason.UNUSABLE)
        return SourceFix(FixResult.untouched(FixStatus.REFUSED, report, str(error)), None)


def _open_whole(path: str) -> Usd.Stage:
    """A layer that is missing may hold placements."""
    stage = open_source(path).stage
    with usd_session():
        if faults := stage_load_faults(stage):
            raise FixError(f"it is incomplete. {faults[0]}")
    return stage


def _users_last(scenes: Sequence[str]) -> list[str]:
    """A scene that another one uses has fewer layers than its user."""
    layer_counts = {}
    for path in {os.path.realpath(path): path for path in scenes}.values():
        with about(path):
            layer_counts[path] = len(layer_files(open_source(path).stage))
    return sorted(layer_counts, key=layer_counts.__getitem__)


def _write(path: str, patch: Patch, temporary: Path) -> None:
    stage = open_source(path).stage
    with usd_session():
        write_patched(stage.GetRootLayer(), patch, path, temporary, unchanged)
        open_stage(str(temporary))  # a write that was cut short does not open


def _start_of(stage: Usd.Stage, settings: Settings) -> Usd.TimeCode:
    return time_code(read_frame(stage, settings)[0])


def _change_in_stage_numbers(result: FixResult) -> Array:
    assert result.after
    old, new = (
        to_metres_z_up(report.up_axis or "Z", report.meters_per_unit or 1) for report in (result.before, result.after)
    )
    return old @ result.reshape.matrix_m @ translation(result.offset_m) @ np.linalg.inv(new)
