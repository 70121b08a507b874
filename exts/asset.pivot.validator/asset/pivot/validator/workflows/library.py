"""Validating many files: find them, reuse what still holds, run the rest, and write the reports."""

from __future__ import annotations

import itertools
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from ..batch.discovery import find_files
from ..batch.executors import choose_executor
from ..batch.inclusion import find_included
from ..batch.journal import Journal
from ..batch.outcome import Outcome, RunOptions
from ..batch.tasks import Executor, Lost, OnResult, Task
from ..core.errors import SettingsError, expect
from ..core.files import PathLike, Stamp, stamp
from ..core.settings import Settings, settings_or_default
from ..model.asset_report import AssetReport, Reason, Status
from ..model.library_report import IncludedFile, LibraryReport
from ..report.formats import Format
from ..report.json_file import Report
from ..report.writing import report_files, write_export, write_report
from .usage import guard_for

log = logging.getLogger(__name__)

FileProgress = Callable[[str, int, int], None]  # what is being done, how many files are done, out of how many
Paths = Iterable[PathLike] | PathLike


@dataclass(frozen=True)
class LibraryRun:
    result: LibraryReport
    reused: int  # files whose earlier results still held
    stamps: Mapping[str, Stamp]  # of the files that the result depends on

    @cached_property
    def report(self) -> dict[str, Any]:
        """The content of report.json."""
        return self.result.to_dict()


def ignore_progress(phase: str, done: int, total: int) -> None:
    """For a caller that shows none."""


def validate_library(
    paths: Paths,
    settings: Settings | None = None,
    *,
    out: PathLike | None = None,
    video: bool = True,
    jobs: int | None = None,
    prim: str | None = None,
    variant_set: str | None = None,
    sweep_link: str | None = None,
    save_stage: bool = False,
    scheduler: str | None = None,
    progress: FileProgress = ignore_progress,
) -> LibraryRun:
    """Validate files and folders. With `out`, write videos, report.json and report.html there, and resume from it.

    `jobs=0` runs in this process, where a crash is not contained. After Ctrl+C the report holds what was finished.
    """
    settings = settings_or_default(settings)
    options = RunOptions(
        settings, os.fspath(out) if out else None, prim and str(prim), variant_set, sweep_link, save_stage
    )
    return run_library(paths, options, choose_executor(settings, jobs, scheduler), video, progress)


def run_library(
    paths: Paths,
    options: RunOptions,
    executor: Executor,
    with_videos: bool = False,
    progress: FileProgress = ignore_progress,
    more_formats: Mapping[Format, str] = {},
) -> LibraryRun:
    """The steps of a library run. `more_formats` gives the file for each."""
    named = find_assets(paths, options.settings)
    guard = guard_for(named, options.settings, executor)
    for path in [*(report_files(options.out, "report") if options.out else ()), *more_formats.values()]:
        guard.check_report(path)
    run = judge_files(named, options, executor, with_videos and bool(options.out), progress)
    if options.out:
        write_report(run.result, options.out, "report", guard)
    for format_, path in more_formats.items():
        guard.write_report(path, format_.render(run.result))
    require_judged(run.result, options)
    return run


def find_assets(paths: Paths, settings: Settings) -> dict[str, bool]:
    """Each file, and whether it was named rather than found in a folder."""
    expect("paths", paths, Iterable | os.PathLike, "a path or a list of paths")
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    for path in listed:
        expect("paths", path, str | os.PathLike, "a path or a list of paths")
    named = find_files(listed, settings)
    if not named:
        raise SettingsError(f"No USD files were found in {', '.join(map(str, listed))}.")
    log.info("Found %d files", len(named))
    return named


def judge_files(
    named: Mapping[str, bool], options: RunOptions, executor: Executor, with_videos: bool, progress: FileProgress
) -> LibraryRun:
    judging = _Judging(options, executor, progress)
    is_complete = False
    try:
        if with_videos and all(named.values()):
            judging.film(list(named))
        else:  # scores come first, and tell the assets from the files that they include
            judging.score(list(named))
            if with_videos:
                included = find_included(judging.outcomes, named)
                judging.film([path for path in named if path not in included and judging.outcomes[path].is_scored])
        is_complete = True
    except KeyboardInterrupt:
        log.info("Interrupted")
    finally:
        judging.close()
    outcomes = {path: judging.outcomes[path] for path in named if path in judging.outcomes}
    included = find_included(outcomes, named)
    result = LibraryReport(
        assets=tuple(
            report for path, outcome in outcomes.items() if path not in included for report in outcome.reports
        ),
        settings=options.settings,
        included_files=tuple(IncludedFile(path, user) for path, user in included.items()),
        is_complete=is_complete,
    )
    stamps: dict[str, Stamp] = {}
    for path, outcome in outcomes.items():
        stamps.update(outcome.stamps or {path: stamp(path)})
    return LibraryRun(result, len(outcomes.keys() - judging.redone), stamps)


def require_judged(result: LibraryReport, options: RunOptions) -> None:
    """A run that judged nothing must not look like one that found nothing wrong."""
    if not result.is_complete:
        return
    if not result.assets:
        raise SettingsError("No asset was judged: the files hold only materials, or are included in others.")
    was_read = any(asset.status != Status.ERROR for asset in result.assets)
    if options.variant_set and was_read and not any(asset.variants for asset in result.assets):
        raise SettingsError(f"No asset has a variant set named {options.variant_set!r}.")


def export_report(
    reports: Iterable[AssetReport], path: PathLike, settings: Settings | None = None, media: PathLike | None = None
) -> None:
    """Write report.json at `path`. If the videos were written to another folder, `media`, they are copied along."""
    expect("reports", reports, Iterable, "a list of AssetReport")
    result = LibraryReport(tuple(reports), settings_or_default(settings))
    for report in result.assets:
        expect("reports", report, AssetReport, "a list of AssetReport")
    export_result(result, path, media)


def export_result(result: Report, path: PathLike, media: PathLike | None) -> None:
    inputs = [asset.path for asset in result.assets] if isinstance(result, LibraryReport) else [result.path]
    write_export(result, path, media, guard_for(inputs, result.settings))


class _Judging:
    def __init__(self, options: RunOptions, executor: Executor, progress: FileProgress) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self.redone: set[str] = set()
        self._options = options
        self._executor = executor
        self._progress = progress
        self._journal = Journal(options.out, options) if options.out else None

    def score(self, paths: Sequence[str]) -> None:
        self._run("Scoring", paths, with_videos=False)

    def film(self, paths: Sequence[str]) -> None:
        """Where the process went down, it may have been the video's fault: score again without."""
        self._run("Filming", paths, with_videos=True)
        firsts = {path: self.outcomes[path].reports[0] for path in paths}
        lost = {path: report for path, report in firsts.items() if report.reason in (Reason.CRASHED, Reason.TIMED_OUT)}
        self.score(list(lost))
        for path, failed in lost.items():
            outcome = self.outcomes[path]
            reports = [report.with_no_video(failed.message) if report.checks else report for report in outcome.reports]
            self.outcomes[path] = outcome._replace(reports=tuple(reports))

    def close(self) -> None:
        if self._journal:
            self._journal.close()

    def _run(self, phase: str, paths: Sequence[str], with_videos: bool) -> None:
        waiting = []
        for path in paths:
            if self._journal and (outcome := self._journal.recall(path, with_videos)):
                self.outcomes[path] = outcome
            else:
                waiting.append(path)

        def keep(path: str, result: Outcome | Lost) -> None:
            outcome = Outcome.of_loss(path, result) if isinstance(result, Lost) else result
            self.outcomes[path] = outcome
            self.redone.add(path)
            if self._journal:
                self._journal.keep(path, with_videos, outcome)

        task = Task("workflows.library_file", "validate_file", (self._options, with_videos), is_light=not with_videos)
        run_with_progress(self._executor, task, waiting, keep, partial(self._progress, phase))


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
