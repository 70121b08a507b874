"""The open stage and its last validation."""

from __future__ import annotations

import asyncio
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ...core.errors import AssetError, PivotError
from ...core.packages import TOMLKIT
from ...core.settings import Settings, nearest_settings_file
from ...model.asset_report import AssetReport
from ...model.library_report import LibraryReport
from ...render.shots import Shot, link_shot
from ...render.video import Clip
from ...report.json_file import Report
from ...usd.read.opening import fully_loaded
from ...usd.read.placements import copy_holding
from ...workflows.filming import film
from ...workflows.library import export_result
from ...workflows.sources import Opened
from ...workflows.validating import Request, validate_stage
from ..host import Host
from .asset_result import AssetResult
from .diagnostics import diagnostics
from .freshness import Freshness
from .panel_driver import PanelDriver
from .runner import Runner
from .turns import in_thread


class Session(Runner):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.settings = host.load_settings()
        self.takes_any_prim = False  # else only a placed copy is taken from the selection
        self.makes_videos = True
        self.result: AssetResult | None = None
        self.self_test_faults: dict[str, str | None] = {}
        self.on_stage_gone: list[Callable[[], None]] = []
        self._folder = tempfile.TemporaryDirectory(prefix="pivot-validator-", ignore_cleanup_errors=True)
        self.media = self._folder.name
        host.on_stage_closing = self._stage_closing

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

    def close(self) -> None:
        self.cancel()
        self.host.end_preview()
        self.host.on_stage_closing = None
        self.recent.close()
        self._forget_stage()
        self._folder.cleanup()

    def change_settings(self, settings: Settings) -> None:
        self.settings = settings
        self.host.save_settings(settings)

    def reload_settings(self) -> None:
        """After their file was written. One that is looked up is read anew by itself."""
        if self.settings.file and not self.settings.lookup:
            self.settings = Settings.load(self.settings.file)

    async def settings_for(self, path: str) -> Settings:
        """With the nearest settings file, unless the panel's own look none up."""
        needs_tomlkit = sys.version_info < (3, 11) and self.settings.lookup and nearest_settings_file(path)
        if needs_tomlkit and await self.host.provide(TOMLKIT, self.report_progress):
            self.say("A settings file was found, but is not used: tomlkit could not be installed.", is_bad=True)
            return replace(self.settings, lookup=None)
        return self.settings.for_path(path)

    def selected_subjects(self, most: int | None = None) -> list[str]:
        """What the selection stands for. None of it does where it is only a part of the open asset."""
        selected, stage = self.host.selected_prims()[:most], self.host.live_stage()
        if self.takes_any_prim or not stage:
            return selected
        copies = (copy_holding(prim) for prim in map(stage.GetPrimAtPath, selected) if prim)
        return list(dict.fromkeys(str(copy.GetPath()) for copy in copies if copy))

    def video_path(self, name: str) -> str | None:
        """The MP4 of a shot, if there is one."""
        report = self.report
        file = report and {**report.videos, "axis": report.origin.video, "link": report.chain.video}[name]
        return os.path.join(self.media, file) if file else None

    def show_video(self, name: str) -> None:
        """A copy is shown: on Windows a player locks its file, which the next run must replace."""
        if path := self.video_path(name):
            self.host.show_file(shutil.copy(path, tempfile.mkdtemp(dir=self._folder.name)))

    def copy_diagnostics(self) -> None:
        self.host.copy_text(diagnostics(self.host, self.recent, self.self_test_faults))
        self.say("The diagnostics are on the clipboard.")

    def fresh_result(self) -> AssetResult:
        if self.result is None:
            raise PivotError("Validate the asset first.")
        self.result.require_fresh()
        return self.result

    def driver(self, settings: Settings, result: AssetResult | None = None) -> PanelDriver:
        return PanelDriver(self.host, settings, self.makes_videos, self.report_progress, self._show, result)

    async def opened(self) -> Opened:
        stage = fully_loaded(await self.host.stage())
        return Opened(stage, self.host.stage_name() or "", is_file=False, console=self.host.console)

    async def open(self, path: str, drops_edits: bool = False) -> None:
        self.report_progress("Opening", 0.0)
        await self.host.open(path, drops_edits)
        self._forget_stage()

    async def open_and_validate(self, path: str, drops_edits: bool = False) -> AssetReport:
        await self.open(path, drops_edits)
        return await self.validate()

    async def validate_selection(self) -> AssetReport:
        subjects = self.selected_subjects(most=1)
        if self.takes_any_prim and not subjects:
            raise PivotError("Select a prim, or untick Any prim.")
        return await self.validate(subjects[0] if subjects else None)

    async def validate(self, prim: str | None = None) -> AssetReport:
        self.host.end_preview()
        self._forget_asset()
        name = self.host.stage_name()
        if name is None:
            raise PivotError("Open an asset first.")
        settings = await self.settings_for(name)
        try:
            with self._keeping_the_score():
                request = Request(settings, prim, self.media)
                report = (await validate_stage(await self.opened(), request, self.driver(settings))).report
        except AssetError as error:
            self.result = AssetResult(AssetReport.of_error(name, error), settings, Freshness({}), prim)
            return self.result.report
        assert self.result
        self.result.report = report
        return report

    async def revalidate(self) -> None:
        await self.validate(self.result.prim if self.result else None)

    async def show_in_viewport(self) -> None:
        result = self.fresh_result()
        if result.asset and result.shots:
            await self.host.begin_preview(result.asset, result.report, result.shots)

    async def sweep_link(self, prim: str) -> None:
        result = self.fresh_result()
        assert result.asset and result.asset.geometry
        shot = link_shot(result.asset.geometry, result.report, prim, result.settings)
        result.clips = {name: clip for name, clip in result.clips.items() if name != shot.name}
        with self._keeping_the_score():
            driver = self.driver(result.settings, result)
            result.report = await film(result.asset, result.report, [shot], self.media, driver)

    async def export(self, path: str) -> None:
        """Write the asset's report, with its videos beside it."""
        result = self.fresh_result()
        await self.export_report(LibraryReport((result.report,), result.settings), path)

    async def export_report(self, report: Report, path: str) -> None:
        path = path if path.lower().endswith(".json") else f"{path}.json"
        await in_thread(export_result, report, path, self.media)
        self.say(f"Exported {path}")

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

    @contextmanager
    def _keeping_the_score(self) -> Iterator[None]:
        try:
            yield
        except asyncio.CancelledError:
            self.host.end_preview()
            if self.result and self.result.report.checks:
                self.result.report = self.result.report.with_no_video("the run was cancelled.")
            raise

    def _show(self, result: AssetResult) -> None:
        self.result = result

    def _stage_closing(self) -> None:
        self.cancel()
        self._forget_stage()

    def _forget_stage(self) -> None:
        self._forget_asset()
        for forget in self.on_stage_gone:
            forget()

    def _forget_asset(self) -> None:
        if self.result:
            self.result.freshness.close()
        self.result = None
