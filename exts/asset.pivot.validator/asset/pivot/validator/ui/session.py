"""The panel's state and actions. It knows no widgets, so scripts can drive it too."""

from __future__ import annotations

import asyncio
import os
import tempfile
import threading
from collections import ChainMap
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, TypeVar

import numpy as np
from pxr import Usd

from ..checks.judging import judge
from ..checks.score import score
from ..checks.targets import Target, parse_target
from ..core.errors import AssetError, Cancelled, CaptureError, PivotError, describe
from ..core.phrases import point
from ..core.settings import Settings
from ..geometry.transforms import Array, translation
from ..model.asset_report import AssetReport, Point
from ..render.filming import Clip, Filming
from ..render.pictures import before_and_after
from ..render.shots import Shot, link_shot, plan_shots
from ..report.document import build_report, export_document
from ..usd.edit.planning import intent_patch
from ..usd.read.objects import read_scene
from ..usd.read.opening import find_root, fully_loaded, usd_session
from ..usd.read.reading import Asset, read_asset
from ..usd.read.survey import Checkpoint
from ..workflows.auditing import Audit, judge_scene
from ..workflows.fixing import fix, pivot_point
from ..workflows.library import validate_library
from ..workflows.validating import media_folder, with_console
from .host import Host
from .turns import in_thread, in_turns

T = TypeVar("T")


class Session:
    """Coroutines here are actions. A panel passes them to `start`; a script awaits them."""

    report: AssetReport | None
    report_settings: Settings  # as they were when the report was made
    shots: list[Shot]
    clips: Mapping[str, Clip]
    suggested_m: Point | None
    fix_preview: tuple[str, Array | None] | None
    audit: Audit | None
    _prim: str | None
    _asset: Asset | None
    _filming: Filming | None

    def __init__(self, host: Host) -> None:
        self.host, self.settings = host, host.load_settings()
        self.uses_selection, self.makes_videos = False, True
        self.activity, self.progress = "", 0.0
        self.notice, self.is_notice_bad = "", False
        self.library: dict[str, Any] | None = None
        self._task: asyncio.Future[Any] | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="pivot-validator-", ignore_cleanup_errors=True)
        self.media = self._folder.name
        self._forget_stage()
        host.on_interrupt = self._interrupted

    @property
    def is_busy(self) -> bool:
        return self._task is not None and not self._task.done()

    def start(self, action: Coroutine[Any, Any, Any]) -> None:
        """Run one action at a time. Whatever goes wrong ends up in `notice`."""
        if self.is_busy:
            action.close()
            return
        self.say("")
        self._report_progress("Working", 0.0)
        self._task = self.host.start(action)
        self._task.add_done_callback(self._finished)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def close(self) -> None:
        self.cancel()
        self.host.end_preview()
        self.host.on_interrupt = None
        self._folder.cleanup()

    def say(self, text: str, is_bad: bool = False) -> None:
        self.notice, self.is_notice_bad = text, is_bad

    def change_settings(self, settings: Settings) -> None:
        self.settings = settings
        self.host.save_settings(settings)

    def video_path(self, name: str) -> str | None:
        """The MP4 of a shot, if there is one."""
        report = self.report
        file = report and {**report.videos, "axis": report.origin.video, "link": report.chain.video}[name]
        return os.path.join(self.media, file) if file else None

    async def open(self, path: str) -> None:
        self._report_progress("Opening", 0.0)
        await self.host.open(path)
        self._forget_stage()

    async def open_and_validate(self, path: str) -> AssetReport:
        await self.open(path)
        return await self._validate(None)

    async def validate(self, prim: str | None = None) -> AssetReport:
        if prim is None and self.uses_selection and (prim := self.host.selected_prim()) is None:
            raise PivotError("Select a prim, or untick Selected prim.")
        return await self._validate(prim)

    async def show_in_viewport(self) -> None:
        if self._asset and self._filming:
            await self.host.begin_preview(self._asset, self._filming)

    async def sweep_link(self, prim: str) -> None:
        assert self._asset and self._asset.geometry and self.report
        shot = link_shot(self._asset.geometry, self.report, prim, self.report_settings)
        self.shots = [*(other for other in self.shots if other.name != "link"), shot]
        self.clips = {name: clip for name, clip in self.clips.items() if name != "link"}
        await self._film(self._asset, Filming(self._asset.geometry, self.report, [shot]))

    async def preview_fix(self, target: Target) -> None:
        assert self._asset and self._asset.geometry and self.report
        self.suggested_m = pivot_point(parse_target(target), self.report)
        geometry, offset_m = self._asset.geometry, -np.array(self.suggested_m)
        after = await in_thread(score, geometry.transformed(translation(offset_m)), self.report_settings)
        text = f"The pivot would move to {point(self.suggested_m)}. Score {self.report.score:.2f} -> {after.value:.2f}."
        self.fix_preview = (text, None)
        self.fix_preview = (text, await in_thread(before_and_after, geometry, offset_m))

    async def fix(self, target: Target) -> None:
        self.host.end_preview()
        self._report_progress("Fixing", 0.1)
        stage, prim, settings = await self.host.stage(), self._prim, self.settings
        result = await self._read(
            stage, prim, lambda pause: fix(stage, target, dry_run=True, prim=prim, settings=settings, checkpoint=pause)
        )
        if result.patch:
            self.host.apply(result.patch)
        self.say(result.message.replace("Would move", "Moved") + self._how_to_keep() * bool(result.patch))
        await self._validate(prim)

    async def declare(self, intent: str | None) -> None:
        self.host.end_preview()
        self.host.apply(intent_patch(find_root(await self.host.stage(), self._prim), intent))
        self.say((f"Declared {intent}." if intent else "The intent is cleared.") + self._how_to_keep())
        await self._validate(self._prim)

    async def revalidate(self) -> None:
        await self._validate(self._prim)

    async def audit_scene(self) -> Audit:
        self.host.end_preview()
        self._report_progress("Reading the scene", 0.1)
        stage, name = fully_loaded(await self.host.stage()), self.host.stage_name() or ""
        scene, findings = await self._read(stage, "/", lambda pause: read_scene(stage, self.settings, pause))
        self._report_progress("Auditing", 0.6)
        self.audit = await in_thread(judge_scene, scene, findings, name, self.settings, self.media)
        return self.audit

    async def validate_folder(self, folder: str) -> None:
        stop = threading.Event()

        def progress(phase: str, done: int, total: int) -> None:
            if stop.is_set():
                raise Cancelled
            self._report_progress(f"{phase} {done:,} of {total:,}", done / total)

        jobs = None if self.host.owns_stage else 0  # Kit's executable is no Python to start workers with
        try:
            run = await in_thread(lambda: validate_library(folder, self.settings, jobs=jobs, progress=progress))
        finally:
            stop.set()
        self.library = run.report

    async def export(self, path: str, document: dict[str, Any] | None = None) -> None:
        """Write the asset's report with its videos beside it, or another document."""
        if document is None:
            assert self.report
            document = build_report([self.report.to_dict()], self.report_settings)
        path = path if path.lower().endswith(".json") else f"{path}.json"
        await in_thread(export_document, document, path, self.media)
        self.say(f"Exported {path}")

    async def _validate(self, prim: str | None) -> AssetReport:
        self.host.end_preview()
        self._forget_asset()
        self._report_progress("Measuring", 0.05)
        self._prim, self.report_settings, name = prim, self.settings, self.host.stage_name()
        if name is None:
            raise PivotError("Open an asset first.")
        try:
            stage, settings = fully_loaded(await self.host.stage()), self.settings
            console = list(self.host.console)
            asset = await self._read(stage, prim, lambda pause: read_asset(stage, prim, settings, pause), console)
            report = with_console(await in_thread(judge, asset, name, settings), console)
        except AssetError as error:
            self.report = AssetReport.of_error(name, error)
            return self.report
        self._asset, self.report = asset, report
        if asset.geometry and report.checks:
            self.suggested_m = report.origin.candidates[0].point_m
            self.shots = await in_thread(plan_shots, asset.geometry, report, settings)
            self._filming = Filming(asset.geometry, report, self.shots)
            for _ in range(2):  # let the panel draw the score before a busy thread competes for the GIL
                await self.host.next_frame()
            await self._film(asset, self._filming)
        return self.report

    async def _film(self, asset: Asset, filming: Filming) -> None:
        self.clips = ChainMap(filming.clips, dict(self.clips))  # each clip plays as soon as it is filmed
        try:
            try:
                if not self.host.is_previewing:
                    await self.host.begin_preview(asset, filming)
                if self.makes_videos:
                    await self.host.film(asset, filming, self._report_progress)
            except Exception as error:  # whatever goes wrong here, the score stands
                filming.give_up(error)
                if not isinstance(error, CaptureError):
                    self.host.end_preview()
            self._report_progress("Encoding", 0.9)
            self.report = await in_thread(filming.save, self.media, media_folder(filming.report))
        except asyncio.CancelledError:
            self.host.end_preview()
            self.report = self.report and self.report.without_video("the run was cancelled.")
            raise

    async def _read(
        self, stage: Usd.Stage, prim: str | None, work: Callable[[Checkpoint], T], console: list[str] | None = None
    ) -> T:
        def guarded(checkpoint: Checkpoint) -> T:
            with usd_session() as messages:
                result = work(checkpoint)
            (console if console is not None else []).extend(messages)
            return result

        return await in_turns(stage, find_root(stage, prim).GetPath(), guarded, self.host.next_frame)

    def _how_to_keep(self) -> str:
        return " Save As keeps it." if self.host.owns_stage else " Ctrl+Z undoes it."

    def _report_progress(self, activity: str, share: float) -> None:
        self.activity, self.progress = activity, share

    def _finished(self, task: asyncio.Future[Any]) -> None:
        if task.cancelled():
            self.say("Cancelled.")
        elif error := task.exception():
            self.say(describe(error), is_bad=True)

    def _interrupted(self, is_stage_going: bool) -> None:
        self.cancel()
        if is_stage_going:
            self._forget_stage()

    def _forget_stage(self) -> None:
        self.audit = self._prim = None
        self._forget_asset()

    def _forget_asset(self) -> None:
        self.report = self.suggested_m = self.fix_preview = self._asset = self._filming = None
        self.report_settings, self.shots, self.clips = self.settings, [], {}
