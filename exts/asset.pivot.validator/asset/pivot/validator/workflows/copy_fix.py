"""Fixing a placed copy in an open scene: that copy, several copies, or the file that they come from.

Each plan is made on a copy of the scene, so it can run on any thread, and changes nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pxr import Usd

from ..core.errors import FixError
from ..core.files import refuse_read_only
from ..geometry.transforms import Array, angles_xyz_deg, apply, nearest_rotation
from ..model.fix_result import FixRequest, FixResult
from ..model.measures import as_point
from ..model.reshape import Turn
from ..usd.edit.patch import Patch, apply_patch
from ..usd.read.placements import sources_placed_by
from ..usd.read.stage_frame import read_frame, time_code
from ..usd.read.survey import Checkpoint
from ..usd.read.xforms import Xforms
from .fixing import plan_and_prove
from .source_fix import patched_bytes, plan_scene_hold, plan_source_fix
from .sources import Opened, open_source


class NewFile(NamedTuple):
    path: str
    old: bytes
    new: bytes


class StageFix(NamedTuple):
    result: FixResult  # of the first prim, or of the file
    patch: Patch  # for the scene's root layer
    copies: int = 1
    file: NewFile | None = None


def plan_prim_fixes(scene: Opened, request: FixRequest, others: Sequence[str], checkpoint: Checkpoint) -> StageFix:
    """The request's prim, or the whole stage. A point is taken to the same place on each of the other copies."""
    first = plan_and_prove(scene, request, checkpoint)
    to_first_m = _to_report_m(scene.stage, request.prim, request)
    patch = dict(first.patch)
    latest = first.patch
    for prim in others:
        target = request.target
        if not isinstance(target, str):
            target = as_point(target @ np.linalg.inv(to_first_m) @ _to_report_m(scene.stage, prim, request))
        apply_patch(latest, scene.stage.GetRootLayer())
        latest = plan_and_prove(scene, request._replace(prim=prim, target=target), checkpoint).patch
        patch |= latest
    return StageFix(first.result, patch, 1 + len(others))


def plan_file_fix(scene: Opened, request: FixRequest) -> StageFix:
    """The file behind the request's prim, with every placement in the scene held."""
    assert request.prim
    file, root = next(
        source for source in sources_placed_by(scene.stage.GetPrimAtPath(request.prim)) if source.is_whole
    )
    if not Path(file).is_file():
        raise FixError(f"{file} is not a file on this machine. Open it, and fix it there.")
    refuse_read_only(file)
    old = Path(file).read_bytes()
    source = open_source(file).stage
    frame, _ = read_frame(source, request.settings.for_path(file))
    from_root_m = np.array(Xforms(time_code(frame)).world(source.GetPrimAtPath(root))) @ frame.to_m
    from_root_m[:3, :3] = np.linalg.inv(_to_report_m(scene.stage, request.prim, request)) @ from_root_m[:3, :3]
    result, change = plan_source_fix(file, _in_the_file(request, from_root_m))
    if change is None:
        return StageFix(result, {})
    hold = plan_scene_hold(scene.stage, {file: change})
    return StageFix(result, hold.patch, hold.placements, NewFile(file, old, patched_bytes(file, change.patch)))


def _in_the_file(request: FixRequest, to_file_m: Array) -> FixRequest:
    """`to_file_m` goes from the frame of the copy's report to that of the file's."""
    axes = nearest_rotation(to_file_m[:3, :3])
    angles_deg = angles_xyz_deg(axes.T @ nearest_rotation(request.reshape.matrix_m[:3, :3]) @ axes)
    turns = tuple(Turn(axis, round(angle, 6)) for axis, angle in zip("xyz", angles_deg) if round(angle, 6))
    reshape = request.reshape._replace(turns=turns)
    target = request.target
    if not isinstance(target, str):
        target = as_point(
            apply(np.array(target), np.linalg.inv(request.reshape.matrix_m) @ to_file_m @ reshape.matrix_m)
        )
    return request._replace(prim=None, target=target, reshape=reshape)


def _to_report_m(stage: Usd.Stage, prim: str | None, request: FixRequest) -> Array:
    """(3, 3): from a prim's own frame to that of its report."""
    frame, _ = read_frame(stage, request.settings)
    return (np.array(Xforms(time_code(frame)).world(stage.GetPrimAtPath(prim or "/"))) @ frame.to_m)[:3, :3]
