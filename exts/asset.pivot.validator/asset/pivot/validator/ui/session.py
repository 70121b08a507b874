"""The panel's state and actions. It knows no widgets, so scripts can drive it too."""

from __future__ import annotations

import asyncio
import os
import shutil
import tempfile
import threading
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..batch.executors import choose_executor
from ..batch.outcome import RunOptions
from ..batch.tasks import InProcess
from ..checks.judging import pivot_point
from ..checks.score import score
from ..checks.targets import Target, parse_target
from ..core.errors import AssetError, Cancelled, PivotError, about, describe
from ..core.names import nearest
from ..core.packages import EMBREE, PEBBLE, Package
from ..core.phrases import point
from ..core.settings import Settings
from ..geometry.transforms import translation
from ..model.asset_report import AssetReport
from ..model.audit_report import AuditReport
from ..model.fix_result import FixRequest, FixStatus
from ..model.library_report import LibraryReport
from ..render.filming import Clip
from ..render.pictures import before_and_after
from ..render.shots import Shot, link_shot
from ..report.json_file import Report
from ..usd.edit.declaring import intent_patch
from ..usd.read.opening import find_root, fully_loaded, layer_files
from ..workflows.auditing import audit_stage
from ..workflows.fixing import plan_and_prove
from ..workflows.library import export_result, run_library
from ..workflows.sources import Opened
from ..workflows.validating import Request, film, validate_stage
from .asset_result import AssetResult, FixPreview
from .diagnostics import RecentLog, diagnostics
from .freshness import Freshness
from .host import Host
from .panel_driver import PanelDriver, watch
from .turns import in_thread

T = TypeVar("T")


class Question(NamedTuple):
    text: str
    choices: Sequence[str]  # the first is the likely one
    answer: asyncio.Future[str]


class Session:
    """Coroutines here are actions. A panel passes them to `start`; a script awaits them."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.settings = host.load_settings()
        self.uses_selection = False
        self.makes_videos = True
        self.activity = ""
        self.progress = 0.0
        self.notice = ""
        self.is_notice_bad = False
        self.result: AssetResult | None = None
        self.audit: AuditReport | None = None
        self.library: LibraryReport | None = None
        self.audit_freshness = Freshness({})
        self.library_freshness = Freshness({})
        self._task: asyncio.Future[Any] | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="pivot-validator-", ignore_cleanup_errors=True)
        self.media = self._folder.name
        self.question: Question | None = None
        self.recent = RecentLog()
        self.self_test_faults: dict[str, str | None] = {}
        host.on_stage_closing = self._stage_closing

    @property
    def is_busy(self) -> bool:
        return self._task is not None and not self._task.done()

    @property
    def report(self) -> AssetReport | None:
        return self.result.report if self.result else None

    @property
    def shots(self) -> Sequence[Shot]:
        return self.result.shots if self.result else ()

    @property
    def clips(self) -> Mapping[str, Clip]:
        return self.result.clips if self.result else {}

    @property
    def is_stale(self) -> bool:
        return self.result is not None and self.result.freshness.looks_stale

    def start(self, action: Coroutine[Any, Any, Any]) -> None:
        """Run one action at a time. Whatever goes wrong ends up in `notice`."""
        if self.is_busy:
            action.close()
            return
        self.say("")
        self.report_progress("Working", 0.0)
        self._task = self.host.start(action)
        self._task.add_done_callback(self._finished)

    async def run(self, action: Coroutine[Any, Any, T]) -> T:
        """For a script: the action's result or its error. Cancelling either cancels both."""
        self._task = self.host.start(action)
        return await self._task

    async def ask(self, text: str, *choices: str) -> str:
        """Wait for the user to choose. They can also cancel the action."""
        self.question = Question(text, choices, asyncio.get_running_loop().create_future())
        try:
            return await self.question.answer
        finally:
            self.question = None

    async def provide(self, package: Package) -> None:
        if cause := await self.host.provide(package, self.report_progress):
            raise PivotError(f"{package.module}, which is needed for {package.purpose}, was not installed. {cause}")

    def copy_diagnostics(self) -> None:
        self.host.copy_text(diagnostics(self.host, self.recent, self.self_test_faults))
        self.say("The diagnostics are on the clipboard.")

    async def self_test(self) -> None:
        if self.host.has_unsaved_work():
            await self.ask("The self test replaces the open stage, which has unsaved changes.", "Save and Test")
            await self.host.save()
        else:
            await self.ask("The self test replaces the open stage for a few minutes, then opens it again.", "Test")
        self._forget_stage()
        faults = self.self_test_faults = await self.host.self_test(self.report_progress)
        failed = sum(map(bool, faults.values()))
        outcome = f"{failed} of {len(faults)} checks failed." if failed else f"All {len(faults)} checks passed."
        self.say(f"{outcome} Copy Diagnostics has the details.", is_bad=bool(failed))

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def close(self) -> None:
        self.cancel()
        self.host.end_preview()
        self.host.on_stage_closing = None
        self.recent.close()
        self._forget_stage()
        self._folder.cleanup()

    def say(self, text: str, is_bad: bool = False) -> None:
        if text:
            self.recent.note(text)
        self.notice = text
        self.is_notice_bad = is_bad

    def report_progress(self, activity: str, share: float) -> None:
        if activity != self.activity:
            self.recent.note(activity)
        self.activity = activity
        self.progress = share

    def change_settings(self, settings: Settings) -> None:
        self.settings = settings
        self.host.save_settings(settings)

    def video_path(self, name: str) -> str | None:
        """The MP4 of a shot, if there is one."""
        report = self.report
        file = report and {**report.videos, "axis": report.origin.video, "link": report.chain.video}[name]
        return os.path.join(self.media, file) if file else None

    def show_video(self, name: str) -> None:
        """A copy is shown: on Windows a player locks its file, which the next run must replace."""
        if path := self.video_path(name):
            self.host.show_file(shutil.copy(path, tempfile.mkdtemp(dir=self._folder.name)))

    async def open(self, path: str, drops_edits: bool = False) -> None:
        self.report_progress("Opening", 0.0)
        await self.host.open(path, drops_edits)
        self._forget_stage()

    async def open_and_validate(self, path: str, drops_edits: bool = False) -> AssetReport:
        await self.open(path, drops_edits)
        return await self._validate(None)

    async def validate(self, prim: str | None = None) -> AssetReport:
        if prim is None and self.uses_selection and (prim := self.host.selected_prim()) is None:
            raise PivotError("Select a prim, or untick Selected prim.")
        return await self._validate(prim)

    async def revalidate(self) -> None:
        await self._validate(self.result.prim if self.result else None)

    async def show_in_viewport(self) -> None:
        result = self._fresh_result()
        if result.asset and result.shots:
            await self.host.begin_preview(result.asset, result.report, result.shots)

    async def sweep_link(self, prim: str) -> None:
        result = self._fresh_result()
        assert result.asset and result.asset.geometry
        shot = link_shot(result.asset.geometry, result.report, prim, result.settings)
        result.clips = {name: clip for name, clip in result.clips.items() if name != shot.name}
        with self._keeping_the_score():
            result.report = await film(result.asset, result.report, [shot], self.media, self._driver(result))

    async def preview_fix(self, target: Target) -> None:
        result = self._fresh_result()
        assert result.asset and result.asset.geometry
        geometry = result.asset.geometry
        result.suggested_m = pivot_point(parse_target(target), result.asset, result.report)
        offset_m = -np.array(result.suggested_m)
        after = await in_thread(score, geometry.transformed(translation(offset_m)), result.settings)
        scores = f"Score {result.report.score:.2f} -> {after.value:.2f}."
        text = f"The pivot would move to {point(result.suggested_m)}. {scores}"
        result.fix_preview = FixPreview(text)
        result.fix_preview = FixPreview(text, await in_thread(before_and_after, geometry, offset_m))

    async def fix(self, target: Target) -> None:
        result = self._result_to_edit()
        self.report_progress("Fixing", 0.1)
        opened = await self._opened()
        request = FixRequest(result.settings, parse_target(target), result.prim)
        with about(result.subject):
            planned = await self._driver().read(opened.stage, result.prim, partial(plan_and_prove, opened, request))
        if planned.patch:
            self.host.apply(planned.patch)
            self.say(f"{replace(planned.result, status=FixStatus.FIXED).message} {self._how_to_keep()}")
        else:
            self.say(planned.result.message)
        await self._validate(result.prim)

    async def declare(self, intent: str | None) -> None:
        result = self._result_to_edit()
        self.host.apply(intent_patch(find_root(await self.host.stage(), result.prim), intent))
        done = f"Declared {intent} for {result.subject}." if intent else f"The intent of {result.subject} is cleared."
        self.say(f"{done} {self._how_to_keep()}")
        await self._validate(result.prim)

    async def audit_scene(self) -> AuditReport:
        self.host.end_preview()
        await self.provide(EMBREE)
        opened = await self._opened()
        self.audit = None
        self.audit_freshness.close()
        self.audit_freshness = watch(self.host, ["/"], layer_files(opened.stage))
        self.audit = await audit_stage(opened, self.settings, self.media, self._driver())
        return self.audit

    async def validate_folder(self, folder: str) -> None:
        stop = threading.Event()

        def progress(phase: str, done: int, total: int) -> None:
            if stop.is_set():
                raise Cancelled
            self.report_progress(f"{phase} {done:,} of {total:,}", done / total)

        await self.host.provide(PEBBLE, self.report_progress)
        executor = await in_thread(choose_executor, self.settings)
        if isinstance(executor, InProcess) and executor.warning:
            self.say(executor.warning)
        try:
            run = await in_thread(run_library, folder, RunOptions(self.settings), executor, False, progress)
        finally:
            stop.set()
        self.library = run.result
        self.library_freshness = Freshness(run.stamps)

    async def export(self, path: str) -> None:
        """Write the asset's report, with its videos beside it."""
        result = self._fresh_result()
        await self._export(LibraryReport((result.report,), result.settings), path)

    async def export_audit(self, path: str) -> None:
        self.audit_freshness.require("The scene", "Audit it again.")
        await self._export(self.audit, path)

    async def export_library(self, path: str) -> None:
        self.library_freshness.require("A file in the folder", "Validate the folder again.")
        await self._export(self.library, path)

    async def _validate(self, prim: str | None) -> AssetReport:
        self.host.end_preview()
        self._forget_asset()
        request = Request(self.settings, prim, self.media)
        name = self.host.stage_name()
        if name is None:
            raise PivotError("Open an asset first.")
        try:
            with self._keeping_the_score():
                report = (await validate_stage(await self._opened(), request, self._driver())).report
        except AssetError as error:
            self.result = AssetResult(AssetReport.of_error(name, error), request.settings, Freshness({}), prim)
            return self.result.report
        assert self.result
        self.result.report = report
        return report

    @contextmanager
    def _keeping_the_score(self) -> Iterator[None]:
        try:
            yield
        except asyncio.CancelledError:
            self.host.end_preview()
            if self.result and self.result.report.checks:
                self.result.report = self.result.report.with_no_video("the run was cancelled.")
            raise

    async def _opened(self) -> Opened:
        stage = fully_loaded(await self.host.stage())
        return Opened(stage, self.host.stage_name() or "", is_file=False, console=self.host.console)

    async def _export(self, report: Report | None, path: str) -> None:
        assert report
        path = path if path.lower().endswith(".json") else f"{path}.json"
        await in_thread(export_result, report, path, self.media)
        self.say(f"Exported {path}")

    def _driver(self, result: AssetResult | None = None) -> PanelDriver:
        return PanelDriver(self.host, self.settings, self.makes_videos, self.report_progress, self._show, result)

    def _show(self, result: AssetResult) -> None:
        self.result = result

    def _fresh_result(self) -> AssetResult:
        if self.result is None:
            raise PivotError("Validate the asset first.")
        self.result.require_fresh()
        return self.result

    def _result_to_edit(self) -> AssetResult:
        """What changes must be what the user is looking at."""
        result = self._fresh_result()
        selected = self.host.selected_prim() if self.uses_selection else None
        if selected and not (result.prim and nearest(selected, {result.prim})):
            raise PivotError(f"This result is for {result.subject}, and {selected} is selected. Validate again first.")
        self.host.end_preview()
        return result

    def _how_to_keep(self) -> str:
        return "Save As keeps it." if self.host.owns_stage else "Ctrl+Z undoes it."

    def _finished(self, task: asyncio.Future[Any]) -> None:
        if task.cancelled():
            self.say("Cancelled.")
        elif error := task.exception():
            self.say(describe(error), is_bad=True)

    def _stage_closing(self) -> None:
        self.cancel()
        self._forget_stage()

    def _forget_stage(self) -> None:
        self.audit = None
        self.audit_freshness.close()
        self._forget_asset()

    def _forget_asset(self) -> None:
        if self.result:
            self.result.freshness.close()
        self.result = None
