"""Validating many files: find them, reuse what still holds, run the rest."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..batch.discovery import find_files, find_parts, find_users
from ..batch.jobs import Job, Options, Outcome
from ..batch.journal import Journal
from ..batch.processes import Results, run_in_processes
from ..core.errors import SettingsError
from ..core.files import PathLike
from ..core.settings import Settings
from ..model.asset_report import no_video
from ..report.document import build_report, write_report

Progress = Callable[[str, int, int], None]  # what is being done, how many are done, out of how many


@dataclass(frozen=True)
class LibraryRun:
    report: dict[str, Any]  # the content of report.json
    reused: int  # files whose earlier results still held
    used_by: dict[str, list[str]]  # for each file that other files of the run use


def validate_library(
    paths: Iterable[PathLike] | PathLike,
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
    progress: Progress = lambda phase, done, total: None,
) -> LibraryRun:
    """Validate files and folders. With `out`, write videos, report.json and report.html there, and resume from it.

    `jobs=0` runs in this process, where a crash is not contained. After Ctrl+C the report holds what was finished.
    """
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    settings = settings or Settings()
    named = find_files(paths, settings)
    if not named:
        raise SettingsError(f"No USD files were found in {', '.join(map(str, paths))}.")
    options = Options(settings, os.fspath(out) if out else None, prim, variant_set, sweep_link, save_stage)
    run = _Run(options, jobs, scheduler, progress)
    video, is_complete = video and bool(out), False
    try:
        if video and all(named.values()):
            run.film(list(named))
        else:  # scores come first, and tell the assets from their parts
            run.do("Scoring", [Job(path) for path in named])
            if video:
                parts = find_parts(run.outcomes, named)
                run.film([path for path in named if path not in parts and _has_checks(run.outcomes[path])])
        is_complete = True
    except KeyboardInterrupt:
        pass
    finally:
        run.close()
    outcomes = {path: run.outcomes[path] for path in named if path in run.outcomes}
    parts = find_parts(outcomes, named)
    entries = [entry for path, outcome in outcomes.items() if path not in parts for entry in outcome["entries"]]
    report = build_report(entries, settings, parts, is_complete)
    if out:
        write_report(report, out)
    return LibraryRun(
        report,
        len(outcomes.keys() - run.redone),
        {path: [user for user, _ in uses] for path, uses in find_users(outcomes).items()},
    )


class _Run:
    def __init__(self, options: Options, workers: int | None, scheduler: str | None, progress: Progress) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self.redone: set[str] = set()
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        self._workers = cores if workers is None else workers
        self._options, self._scheduler, self._progress = options, scheduler, progress
        self._journal = Journal(options.out, options) if options.out else None

    def do(self, phase: str, jobs: Sequence[Job]) -> None:
        waiting = []
        for job in jobs:
            if self._journal and (outcome := self._journal.recall(job)):
                self.outcomes[job.path] = outcome
            else:
                waiting.append(job)
        if waiting:
            self._progress(phase, 0, len(waiting))
            for done, (job, outcome) in enumerate(self._execute(waiting), start=1):
                self.outcomes[job.path] = outcome
                self.redone.add(job.path)
                if self._journal:
                    self._journal.keep(job, outcome)
                self._progress(phase, done, len(waiting))

    def film(self, paths: Sequence[str]) -> None:
        """Where the process went down, it may have been the video's fault: score again without."""
        self.do("Filming", [Job(path, video=True) for path in paths])
        firsts = {path: self.outcomes[path]["entries"][0] for path in paths}
        lost = {path: entry for path, entry in firsts.items() if entry["reason"] in ("crashed", "timed_out")}
        self.do("Scoring", [Job(path) for path in lost])
        for path, failed in lost.items():
            for entry in self.outcomes[path]["entries"]:
                entry["findings"] += [no_video(failed["message"])._asdict()] * bool(entry["checks"])

    def close(self) -> None:
        if self._journal:
            self._journal.close()

    def _execute(self, jobs: Sequence[Job]) -> Results:
        if self._workers == 0:
            from ..batch.worker import work

            return ((job, work(job, self._options)) for job in jobs)
        if not self._scheduler and _is_command_line():
            return run_in_processes(jobs, self._options, self._workers)
        from ..batch.remote import run_in_fresh_python, run_on_cluster

        if self._scheduler:
            return run_on_cluster(jobs, self._options, self._scheduler)
        return run_in_fresh_python(jobs, self._options, self._workers)


def _is_command_line() -> bool:
    """Only our own command, before it loads OpenUSD, is known to be safe to fork or to import again."""
    return "asset.pivot.validator.cli.main" in sys.modules and "pxr" not in sys.modules


def _has_checks(outcome: Outcome) -> bool:
    return any(entry["checks"] for entry in outcome["entries"])
