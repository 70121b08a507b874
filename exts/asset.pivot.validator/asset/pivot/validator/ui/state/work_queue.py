"""A folder's assets as a queue of work. Its rows follow the files."""

from __future__ import annotations

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from typing import TypeVar

from ...batch.executors import choose_executor
from ...batch.outcome import Media, Outcome, RunOptions, have_changed
from ...batch.tasks import Executor, InProcess
from ...checks.targets import Named
from ...core.decisions import SETTINGS_NAME
from ...core.enums import Word
from ...core.errors import Cancelled, PivotError
from ...core.files import Stamp, stamp
from ...core.packages import EMBREE, PEBBLE, TOMLKIT
from ...core.patterns import own_keys
from ...core.phrases import count
from ...core.settings_text import record_entries
from ...model.asset_report import AssetReport, worst_first
from ...model.fix_result import FixRequest, FixStatus, Moves
from ...model.library_report import LibraryReport
from ...workflows.folder_fix import FolderRequest, run_folder_fix
from ...workflows.library import find_assets, run_library
from ...workflows.library_judging import FileProgress, LibraryJudging, ignore_progress
from .runner import Chore
from .session import Session
from .turns import in_thread

T = TypeVar("T")

_DISK_SLICE_S = 0.001  # of each frame, for looking at files


class Shown(Word):
    ATTENTION = "To look at"
    ALL = "All"
    MOVE = "Move"
    REVIEW = "Review"
    KEEP = "Keep"

    def includes(self, report: AssetReport) -> bool:
        return self == Shown.ALL or (
            report.needs_attention if self == Shown.ATTENTION else report.action == self.lower()
        )


class WorkQueue:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.folder = ""
        self.library: LibraryReport | None = None
        self.rows: list[AssetReport] = []  # those that the filters leave, most pressing first
        self.shown = Shown.ALL
        self.search = ""
        self.ticked: frozenset[str] = frozenset()  # paths
        self._executor: Executor = InProcess()
        self._stamps: dict[str, dict[str, Stamp]] = {}  # by row: of the files that it depends on
        self._to_check: Iterator[str] = iter(())
        self._changed: set[str] = set()
        self._drawn: set[str] = set()
        self._chore = Chore(session)

    @property
    def is_settled(self) -> bool:
        return not (self._chore.is_running or self._changed)

    @property
    def open_path(self) -> str | None:
        """The row whose file is the open stage."""
        name = self._session.host.stage_name()
        path = name and os.path.abspath(name)
        return path if path in self._stamps else None

    def close(self) -> None:
        self._chore.cancel()

    def filter(self, shown: Shown, search: str) -> None:
        self.shown = shown
        self.search = search
        words = search.lower().split()
        rows = [report for report in (self.library.assets if self.library else ()) if shown.includes(report)]
        self.rows = [report for report in rows if all(word in self._text_of(report) for word in words)]
        self.ticked &= {report.path for report in self.rows}

    def tick(self, paths: Sequence[str], is_ticked: bool) -> None:
        self.ticked = self.ticked.union(paths) if is_ticked else self.ticked.difference(paths)

    def update(self, in_view: Sequence[AssetReport]) -> None:
        """Judge again what has changed on disk, and draw what has come into view."""
        deadline_s = time.perf_counter() + _DISK_SLICE_S
        for path in islice(self._to_check, len(self._stamps)):
            if have_changed(self._stamps[path]):
                self._changed.add(path)
            if time.perf_counter() > deadline_s:
                break
        undrawn = [report.path for report in in_view if report.checks and report.path not in self._drawn]
        if self._changed and not self._session.is_busy:
            self._chore.start_if_idle(lambda: self._judge(sorted(self._changed), Media.NONE))
        elif undrawn and not self._session.is_busy:
            self._chore.start_if_idle(lambda: self._judge(undrawn, Media.PICTURES))

    async def validate_folder(self, folder: str) -> None:
        session = self._session
        self._chore.cancel()
        folder = os.path.abspath(folder)
        found = await in_thread(find_assets, folder, await session.settings_for(folder))
        await session.host.provide(PEBBLE, session.report_progress)
        self._executor = executor = await in_thread(choose_executor, found.settings)
        if isinstance(executor, InProcess) and executor.warning:
            session.say(executor.warning)
        options = RunOptions(found.settings)
        run = await self._with_progress(lambda progress: run_library(found, options, executor, Media.NONE, progress))
        judged = {report.path for report in run.result.assets}
        self.folder = folder
        self._stamps = await in_thread(lambda: {path: _stamps_of(path, run.outcomes[path]) for path in judged})
        self._to_check = cycle(list(self._stamps))
        self._changed = set()
        self._drawn = set()
        self.ticked = frozenset()
        await self._take(run.result)

    async def fix_ticked(self) -> None:
        session, paths = self._session, self._require_ticked()
        is_open = self.open_path in paths
        if is_open and session.host.has_unsaved_work():
            raise PivotError("One of these is open with unsaved changes. Save it first, or untick it.")
        await session.ask(
            f"Move the pivots of {count(len(paths), 'file')} as advised? Each keeps a backup.", "Fix Files"
        )
        each = FixRequest(await session.settings_for(self.folder), Named.SUGGESTED, moves=Moves.AS_ADVISED)
        request = FolderRequest(each, in_place=True, only=paths)
        fixes = await self._with_progress(
            lambda progress: run_folder_fix(self.folder, request, self._executor, progress)
        )
        unfixed = [result for result in fixes.results if result.status != FixStatus.FIXED]
        await self._judge(sorted(paths), Media.NONE)
        self.ticked &= {result.before.path for result in unfixed}
        if is_open and self.open_path:
            await session.open(self.open_path)
        rest = "".join(f" {os.path.basename(result.before.path)}: {result.summary}" for result in unfixed[:3])
        session.say(f"Fixed {len(paths) - len(unfixed):,} of {count(len(paths), 'file')}.{rest}")

    async def keep_ticked(self) -> None:
        """Declare their origins in the folder's settings file."""
        paths = self._require_ticked()
        await self._session.provide(TOMLKIT)
        files = await in_thread(self._record_intents, paths)
        self._session.reload_settings()
        await self._judge(sorted(paths), Media.NONE)
        self.ticked = frozenset()
        self._session.say(f"Kept {count(len(paths), 'pivot')}, in {', '.join(files)}.")

    async def save_and_next(self) -> None:
        session, current = self._session, self.open_path
        paths = list(
            dict.fromkeys(report.path for report in self.rows if report.needs_attention or report.path == current)
        )
        start = paths.index(current) + 1 if current in paths else 0
        following = next((path for path in [*paths[start:], *paths[:start]] if path != current), None)
        if current and session.host.has_unsaved_work():
            session.say(await session.host.save())
            await self._judge([current], Media.NONE)
        if following:
            await session.open_and_validate(following)
        else:
            session.say(f"{session.notice} No other row needs attention.".strip())

    async def export(self, path: str) -> None:
        stale = await in_thread(lambda: [row for row, stamps in self._stamps.items() if have_changed(stamps)])
        await self._judge(stale, Media.NONE)
        assert self.library
        assets = tuple(report.without_videos(keeps_pictures=False) for report in self.library.assets)
        await self._session.export_report(replace(self.library, assets=assets), path)

    def _text_of(self, report: AssetReport) -> str:
        return " ".join([report.title[len(self.folder) :], report.message, *report.concerns]).lower()

    def _require_ticked(self) -> frozenset[str]:
        if not self.ticked:
            raise PivotError("Tick some rows first.")
        return self.ticked

    def _record_intents(self, paths: frozenset[str]) -> list[str]:
        assert self.library
        by_file = defaultdict(list)
        for report in self.library.assets:
            if report.path in paths:
                by_file[report.settings_file or os.path.join(self.folder, SETTINGS_NAME)].append(report)
        for file, reports in by_file.items():
            keys = own_keys(self._stamps, os.path.dirname(file))
            intents = {keys[each.path]: str(each.origin.declared or each.origin.seeming_intent) for each in reports}
            record_entries(file, {"intents": intents})
        return list(by_file)

    async def _judge(self, paths: Sequence[str], media: Media) -> None:
        session = self._session
        if media:
            self._drawn.update(paths)
            if await session.host.provide(EMBREE, lambda activity, _: session.say(activity)):
                return
        else:
            self._drawn.difference_update(paths)
        for path in paths:  # whatever happens, it is not tried again on every frame
            self._stamps[path] = {file: stamp(file) for file in self._stamps[path]}
        self._changed.difference_update(paths)
        options = RunOptions(
            await session.settings_for(self.folder), os.path.join(session.media, "rows") if media else None
        )
        judging = LibraryJudging(dict.fromkeys(paths, True), options, self._executor, ignore_progress)
        new = {report.path: report for report in (await in_thread(judging.run, media)).assets}
        self._stamps |= {path: _stamps_of(path, outcome) for path, outcome in judging.outcomes.items()}
        assert self.library
        await self._take(replace(self.library, assets=tuple(new.get(old.path, old) for old in self.library.assets)))

    async def _take(self, library: LibraryReport) -> None:
        self.library = replace(library, assets=tuple(await in_thread(partial(sorted, library.assets, key=worst_first))))
        self.filter(self.shown, self.search)

    async def _with_progress(self, work: Callable[[FileProgress], T]) -> T:
        stop = threading.Event()

        def progress(phase: str, done: int, total: int) -> None:
            if stop.is_set():
                raise Cancelled
            self._session.activity = f"{phase} {done:,} of {total:,}"
            self._session.progress = done / total

        try:
            return await in_thread(work, progress)
        finally:
            stop.set()


def _stamps_of(path: str, outcome: Outcome) -> dict[str, Stamp]:
    return dict(outcome.stamps or {path: stamp(path)})
