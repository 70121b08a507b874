"""The actions that change the user's stage. Each is one step of the undo history."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from pxr import Sdf

from ...checks.targets import Named, Target, parse_target
from ...core.errors import Cancelled, FixError, PivotError, about
from ...core.names import nearest
from ...core.phrases import count
from ...model.fix_result import FixRequest, FixStatus
from ...model.reshape import Reshape
from ...usd.edit.declaring import intent_patch
from ...usd.edit.layer_copies import LayerCopies
from ...usd.edit.live_edit import FileSwap, LiveEdit
from ...usd.read.opening import find_root
from ...usd.read.placements import placed_file, real_file
from ...usd.read.survey import Checkpoint
from ...usd.read.watching import EditWatch
from ...workflows.copy_fix import StageFix, plan_file_fix, plan_prim_fixes
from ...workflows.sources import Opened
from .asset_result import AssetResult
from .session import Session
from .turns import in_thread, in_turns

_THIS_COPY = "This Copy"
_SOURCE_FILE = "Source File"

T = TypeVar("T")
Plan = Callable[[Opened, Checkpoint], StageFix]


async def fix(session: Session, target: Target, reshape: Reshape = Reshape()) -> None:  # noqa: B008
    result = _result_to_edit(session)
    request = FixRequest(result.settings, parse_target(target), result.prim, reshape)
    if (declared := result.report.origin.declared) and request.target != Named.KEEP:
        await session.ask(f"The origin of {result.subject} is declared as {declared}. Move it anyway?", "Move It")
    plan = await _choose_scope(session, request)
    result.require_fresh()
    session.report_progress("Fixing", 0.1)
    with about(result.subject):
        planned = await plan_on_a_copy(session, plan)
    if planned.patch or planned.file:
        await _apply(session, planned)
    else:
        session.say(planned.result.summary)
    await session.validate(result.prim)


async def declare(session: Session, intent: str | None) -> None:
    result = _result_to_edit(session)
    stage = await session.host.stage()
    await session.host.apply(LiveEdit(stage.GetRootLayer(), intent_patch(find_root(stage, result.prim), intent)))
    done = f"Declared {intent} for {result.subject}." if intent else f"The intent of {result.subject} is cleared."
    session.say(f"{done} {session.host.how_to_undo}")
    await session.validate(result.prim)


def _result_to_edit(session: Session) -> AssetResult:
    """What changes must be what the user is looking at."""
    result = session.fresh_result()
    subjects = session.selected_subjects()
    if subjects and not any(result.prim and nearest(subject, {result.prim}) for subject in subjects):
        raise PivotError(f"This result is for {result.subject}, and {subjects[0]} is selected. Validate again first.")
    session.host.end_preview()
    return result


async def _choose_scope(session: Session, request: FixRequest) -> Plan:
    """A placed copy can be fixed by itself, with other selected copies, or in its file."""
    stage = session.host.live_stage()
    prim = stage.GetPrimAtPath(request.prim) if stage and request.prim else None
    file = placed_file(prim) if prim else None
    if not (stage and prim and file):
        if request.prim and request.reshape.is_wanted:
            raise FixError(
                "Only a whole file can be turned, scaled or normalised. Clear the selection, and validate again."
            )
        return lambda scene, checkpoint: plan_prim_fixes(scene, request, (), checkpoint)

    name = os.path.basename(file)
    others = [path for path in session.selected_subjects() if path != request.prim]
    others = [path for path in others if placed_file(stage.GetPrimAtPath(path)) == file]
    effects = {
        _SOURCE_FILE: f"rewrites {name}, with a backup, and adjusts its placements here so that none moves. "
        "Other scenes that use it will shift."
    }
    if not request.reshape.is_wanted:
        instancing = ", and ends its instancing" if prim.IsInstance() else ""
        effects[_THIS_COPY] = f"overrides it in this stage{instancing}. {name} stays as it is."
        if others:
            effects[f"{len(others) + 1} Selected"] = "the same for each selected copy."
    scope = await session.ask("\n".join(f"{choice}: {effect}" for choice, effect in effects.items()), *effects)
    if scope == _SOURCE_FILE:
        return lambda scene, _: plan_file_fix(scene, request)
    return lambda scene, checkpoint: plan_prim_fixes(scene, request, () if scope == _THIS_COPY else others, checkpoint)


async def plan_on_a_copy(session: Session, plan: Callable[[Opened, Checkpoint], T]) -> T:
    """On another thread, so that the window stays alive however large the scene is."""
    stage = await session.host.stage()
    copying = partial(LayerCopies, stage, stage.GetLayerStack())
    copies = await in_turns(stage, Sdf.Path.absoluteRootPath, copying, session.host.next_frame)
    edits = EditWatch(stage, ["/"])
    stop = threading.Event()

    def checkpoint() -> None:
        if stop.is_set():
            raise Cancelled

    name = session.host.stage_name() or ""
    try:
        planned = await in_thread(lambda: plan(Opened(copies.open(), name, is_file=False), checkpoint))
    finally:
        stop.set()
        edits.close()
    if edits.has_changed:
        raise FixError("the stage changed meanwhile, so nothing was done. Try again when it is still.")
    return planned


async def _apply(session: Session, planned: StageFix) -> None:
    stage = session.host.live_stage()
    assert stage
    swap = None
    if file := planned.file:
        layers = [layer for layer in stage.GetUsedLayers() if layer.realPath and real_file(layer.realPath) == file.path]
        swap = FileSwap(*file, layers)
    session.report_progress("Fixing", 0.8)
    await session.host.apply(LiveEdit(stage.GetRootLayer(), planned.patch, swap))
    said = replace(planned.result, status=FixStatus.FIXED).summary
    if swap:
        said = f"Fixed {os.path.basename(swap.path)}, and kept the old file as {os.path.basename(swap.backup or '')}. "
        said += f"Save this stage too, or its {count(planned.copies, 'placement')} will shift."
    elif planned.copies > 1:
        said = f"Fixed {planned.copies:,} copies."
    session.say(f"{said} {session.host.how_to_undo}")
