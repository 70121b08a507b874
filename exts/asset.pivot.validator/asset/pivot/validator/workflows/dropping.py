"""Setting a scene's objects on what is beneath them: for a repair, for the panel, and for layouts."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from pxr import Usd

from ..core.errors import OutputError
from ..core.files import PathLike
from ..core.names import nearest, prim_of
from ..core.outputs import OutputGuard
from ..core.paths import relative_to
from ..core.settings import Settings
from ..geometry.transforms import Z
from ..model.audit_report import AuditReport, Repair
from ..model.findings import Code
from ..scene.inspection import Inspection
from ..scene.repair import settle
from ..usd.edit.dropping import can_move, move_patch, write_over
from ..usd.edit.patch import Patch
from ..usd.read.console import usd_session
from ..usd.read.objects import read_scene
from ..usd.read.stage_frame import read_frame, time_code
from ..usd.read.survey import Checkpoint, no_pause


class Drop(NamedTuple):
    patch: Patch
    moved: tuple[str, ...]  # with what they carry


def plan_drop(stage: Usd.Stage, prims: Collection[str], settings: Settings, checkpoint: Checkpoint = no_pause) -> Drop:
    """For the objects at or under these prims, mounted ones too."""
    with usd_session():
        scene, _ = read_scene(stage, settings, checkpoint)
    if not scene.objects:
        return Drop({}, ())
    chosen = set(prims)
    paths = [path for path in scene.objects.paths if path in chosen or nearest(prim_of(path), chosen)]
    return _plan(stage, Inspection(scene, settings), paths, is_forced=True)


def repairable(report: AuditReport) -> list[str]:
    """What floats or is sunk by a known distance, unless that is waived."""
    gaps = (found for found in report.findings if found.code in (Code.FLOATING, Code.SUNK))
    return [found.prim for found in gaps if found.prim and found.distance_m and not found.waived]


def write_repair(
    stage: Usd.Stage, inspection: Inspection, report: AuditReport, file: PathLike, guard: OutputGuard
) -> Repair:
    scene_file = stage.GetRootLayer().realPath
    if not scene_file or os.fspath(file).lower().endswith(".usdz"):
        raise OutputError(f"Cannot write {file}: a repair is a .usda, .usdc or .usd layer over a saved scene.")
    faulty = repairable(report)
    drop = _plan(stage, inspection, faulty, is_forced=False)
    with usd_session(), guard.writing_usd(file) as replacement:
        write_over(stage, relative_to(scene_file, os.fspath(file)), drop.patch, replacement.temporary)
    over_nothing = [found.prim for found in report.findings if found.code == Code.FLOATING and found.fails_gate]
    moved = set(drop.moved)
    left = dict.fromkeys(prim for prim in [*faulty, *over_nothing] if prim and prim not in moved)
    return Repair(os.fspath(file), drop.moved, tuple(left))


def _plan(stage: Usd.Stage, inspection: Inspection, prims: Sequence[str], is_forced: bool) -> Drop:
    scene = inspection.scene
    chosen = {prim for prim in prims if can_move(stage, prim)}
    drops_m = settle(inspection, np.array([path in chosen for path in scene.objects.paths]), is_forced)
    down = -Z @ np.linalg.inv(scene.to_m[:3, :3])
    moves = {scene.objects.paths[number]: drops_m[number] * down for number in np.flatnonzero(drops_m).tolist()}
    moves = {path: move for path, move in moves.items() if can_move(stage, path)}
    time = time_code(read_frame(stage, inspection.settings)[0])
    return Drop(move_patch(stage, moves, time), tuple(moves))
