"""The Library tab: a folder's assets as a queue of work."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import omni.ui as ui

from ...core.files import Stamp, stamp
from ...core.phrases import count
from ...model.asset_report import AssetReport
from ..state.work_queue import Shown, WorkQueue
from .style import GAP, ROW
from .tab import Shell, Tab
from .widgets import LongList, Section, column, elided, read_pixels, row

_ROW_PX = 58
_PICTURE_PX = (72, 54)
_KEPT_PICTURES = 200


class LibraryTab(Tab):
    def __init__(self, shell: Shell, queue: WorkQueue) -> None:
        super().__init__(shell)
        self._queue = queue
        self._provider = lru_cache(_KEPT_PICTURES)(_provider_of)
        ask = partial(shell.ask_path, "Validate", (), queue.validate_folder, "")
        self.controls.button("folder", "Validate Folder...", ask, name="main", height=30)
        self._sections = {
            "summary": Section(lambda: [queue.library], self._build_summary),
            "tools": Section(lambda: [queue.library is not None], self._build_tools),
        }
        self.list = LongList(_ROW_PX, self._build_row)

    def steps(self) -> dict[str, Callable[[], None]]:
        return {**{name: section.refresh for name, section in self._sections.items()}, "list": self._refresh}

    def _refresh(self) -> None:
        queue, session = self._queue, self.session
        self.controls.enable(not session.is_busy, "folder", "export_library", "next_asset")
        self.controls.enable(bool(queue.ticked) and not session.is_busy, "fix_ticked", "keep_ticked")
        self.list.refresh(len(queue.rows), [queue.rows, queue.ticked, self._unsaved()])
        queue.update([queue.rows[number] for number in self.list.in_view])

    def _unsaved(self) -> AssetReport | None:
        """The open asset's result, where it is newer than its file."""
        session = self.session
        is_whole = session.report and not session.report.prim and not session.is_stale
        return session.report if is_whole and self._queue.open_path and session.host.has_unsaved_work() else None

    def _build_summary(self) -> None:
        library = self._queue.library
        assert library
        with row():
            totals = f"{count(len(library.assets), 'asset')}, {library.attention_count:,} to look at"
            self.controls.add("totals", elided(totals))
            export = partial(self.shell.ask_export, "report.json", self._queue.export)
            self.controls.button("export_library", "Export", export, width=56, height=20)
        for note in [*(f"Settings: {file}" for file in library.settings_files[:1]), *library.notes[:2]]:
            elided(note, "dim", height=0)

    def _build_tools(self) -> None:
        queue, controls = self._queue, self.controls
        with row():
            labels = {shown.value: shown.value for shown in Shown}
            controls.choice("shown", labels, queue.shown, lambda value: queue.filter(Shown(value), queue.search))
            search = controls.add("search", ui.StringField(height=ROW, tooltip="Search paths, advice and findings"))
            search.model.add_value_changed_fn(lambda model: queue.filter(queue.shown, model.as_string))
        with row():
            controls.button("tick_all", "All", self._tick_all, width=30, tooltip="Tick all these rows, or none")
            self.action("fix_ticked", "Fix Selected", queue.fix_ticked)
            self.action(
                "keep_ticked", "Keep", queue.keep_ticked, width=42, tooltip="Declare it in the folder's settings file"
            )
            self.action("next_asset", "Save and Next", self._next)

    def _build_row(self, number: int) -> None:
        queue = self._queue
        listed = queue.rows[number]
        is_open = listed.path == queue.open_path
        unsaved = self._unsaved() if is_open else None
        report = unsaved or listed
        inner = listed.title[len(queue.folder) + 1 :]
        with ui.HStack(spacing=GAP):
            with ui.VStack(width=16):
                ui.Spacer()
                self.controls.tick(f"tick:{inner}", "", listed.path in queue.ticked, partial(queue.tick, [listed.path]))
                ui.Spacer()
            with self.controls.clickable(f"asset:{inner}", partial(self._open, listed.path), is_open), row():
                self._build_picture(listed)
                with column(spacing=0):
                    with row():
                        elided(os.path.basename(inner), height=18)
                        ui.Label(f"{report.verdict}{', unsaved' * bool(unsaved)}", name=report.tone.value, width=0)
                        ui.Spacer(width=2)
                    elided(os.path.dirname(inner), "dim", height=17)
                    elided(_reason(report), "dim", height=17)

    def _build_picture(self, report: AssetReport) -> None:
        width, height = _PICTURE_PX
        file = report.thumbnail and os.path.join(self.session.media, "rows", report.thumbnail)
        if file and (version := stamp(file)):
            ui.ImageWithProvider(self._provider(file, version), width=width, height=height)
        else:
            ui.Rectangle(name="card", width=width, height=height)

    def _tick_all(self) -> None:
        self._queue.tick([report.path for report in self._queue.rows], not self._queue.ticked)

    def _open(self, path: str) -> None:
        if not self.session.is_busy:
            self.session.start(self.session.open_and_validate(path))
            self.shell.show_tab("Asset")

    async def _next(self) -> None:
        self.shell.show_tab("Asset")
        await self._queue.save_and_next()


def _reason(report: AssetReport) -> str:
    """The end of the advice, which says why."""
    if report.concerns and report.verdict == "keep":
        return ", ".join(report.concerns).replace("_", " ")
    return report.advice.reason if report.advice and report.advice.reason else report.message


def _provider_of(file: str, version: Stamp) -> Any:
    pixels = read_pixels(file, 2 * _PICTURE_PX[0])
    provider = ui.ByteImageProvider()
    provider.set_data_array(pixels, [pixels.shape[1], pixels.shape[0]])
    return provider
