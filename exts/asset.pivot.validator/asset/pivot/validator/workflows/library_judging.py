"""Sending a library's files to the workers, but for those whose earlier results still hold."""

from __future__ import annotations

import itertools
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from ..batch.inclusion import find_included
from ..batch.journal import Journal
from ..batch.outcome import Media, Outcome, RunOptions
from ..batch.tasks import Executor, Lost, OnResult, Task
from ..model.asset_report import Reason
from ..model.library_report import IncludedFile, LibraryReport

log = logging.getLogger(__name__)

FileProgress = Callable[[str, int, int], None]  # what is being done, how many files are done, out of how many

_PHASES = {Media.NONE: "Scoring", Media.PICTURES: "Drawing", Media.VIDEOS: "Filming"}
_INTERIM_EVERY_S = 5
_INTERIM_SHARE = 0.02  # of the run's time, at most
FEW_FILES = 8  # are filmed before anyone could have opened a page


def ignore_progress(phase: str, done: int, total: int) -> None:
    """For a caller that shows none."""


class LibraryJudging:
    def __init__(
        self, named: Mapping[str, bool], options: RunOptions, executor: Executor, progress: FileProgress
    ) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self._named = named
        self._options = options
        self._executor = executor
        self._progress = progress
        self._journal: Journal | None = None
        self._redone: set[str] = set()
        self._is_complete = False
        self._show_interim: Callable[[LibraryReport], None] | None = None
        self._next_interim_s = 0.0

    @property
    def reused(self) -> int:
        return len(self.outcomes.keys() - self._redone)

    def run(self, media: Media, show_interim: Callable[[LibraryReport], None] | None = None) -> LibraryReport:
        """Scores come first, and tell the assets from the files that they include. `show_interim` is given them."""
        named = self._named
        self._journal = Journal(self._options.out, self._options) if self._options.out else None
        try:
            if media and all(named.values()) and len(named) <= FEW_FILES:
                self._film(list(named), media)
            else:
                self._run(list(named), Media.NONE)
                if media:
                    self._show_interim = show_interim if len(named) > FEW_FILES else None
                    included = find_included(self.outcomes, named)
                    self._film(
                        [path for path in named if path not in included and self.outcomes[path].is_scored], media
                    )
            self._is_complete = True
        except KeyboardInterrupt:
            log.info("Interrupted")
        finally:
            if self._journal:
                self._journal.close()
        return self.result()

    def result(self) -> LibraryReport:
        outcomes = {path: self.outcomes[path] for path in self._named if path in self.outcomes}
        included = find_included(outcomes, self._named)
        return LibraryReport(
            assets=tuple(
                report for path, outcome in outcomes.items() if path not in included for report in outcome.reports
            ),
            settings=self._options.settings,
            included_files=tuple(IncludedFile(path, user) for path, user in included.items()),
            is_complete=self._is_complete,
        )

    def _film(self, paths: Sequence[str], media: Media) -> None:
        """Where the process went down, it may have been the video's fault: score again without."""
        self._run(paths, media)
        firsts = {path: self.outcomes[path].reports[0] for path in paths}
        lost = {path: report for path, report in firsts.items() if report.reason in (Reason.CRASHED, Reason.TIMED_OUT)}
        self._run(list(lost), Media.NONE)
        for path, failed in lost.items():
            outcome = self.outcomes[path]
            reports = [report.with_no_video(failed.message) if report.checks else report for report in outcome.reports]
            self.outcomes[path] = outcome._replace(reports=tuple(reports))

    def _run(self, paths: Sequence[str], media: Media) -> None:
        waiting = []
        for path in paths:
            if self._journal and (outcome := self._journal.recall(path, media)):
                self.outcomes[path] = outcome
            else:
                waiting.append(path)

        def keep(path: str, result: Outcome | Lost) -> None:
            outcome = Outcome.of_loss(path, result) if isinstance(result, Lost) else result
            self.outcomes[path] = outcome
            self._redone.add(path)
            if self._journal:
                self._journal.keep(path, media, outcome)
            self._show_if_due()

        if waiting:
            self._show_if_due()
        task = Task("workflows.library_file", "validate_file", (self._options, media), is_light=not media)
        run_with_progress(self._executor, task, waiting, keep, partial(self._progress, _PHASES[media]))

    def _show_if_due(self) -> None:
        started_s = time.monotonic()
        if self._show_interim and started_s >= self._next_interim_s:
            self._show_interim(self.result())
            self._next_interim_s = started_s + max(_INTERIM_EVERY_S, (time.monotonic() - started_s) / _INTERIM_SHARE)


def run_with_progress(
    executor: Executor, task: Task, paths: Sequence[str], on_result: OnResult, progress: Callable[[int, int], None]
) -> None:
    if not paths:
        return
    done = itertools.count(1)

    def report(path: str, result: Any) -> None:
        on_result(path, result)
        progress(next(done), len(paths))

    progress(0, len(paths))
    executor.run(task, paths, report)
