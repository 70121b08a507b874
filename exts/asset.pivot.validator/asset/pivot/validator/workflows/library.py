"""Validating many files: find them, reuse what still holds, run the rest, and write the reports."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from ..batch.discovery import find_files
from ..batch.executors import choose_executor
from ..batch.outcome import Media, Outcome, RunOptions
from ..batch.tasks import Executor
from ..checks.deciding import check_fixes
from ..core.errors import SettingsError, expect
from ..core.files import PathLike
from ..core.settings import Settings, settings_or_default
from ..model.asset_report import AssetReport, Status
from ..model.library_report import LibraryReport
from ..report.formats import Format
from ..report.json_file import Report, load_baseline
from ..report.writing import report_files, write_export, write_interim_page, write_report
from .library_judging import FileProgress, LibraryJudging, ignore_progress
from .usage import guard_for

log = logging.getLogger(__name__)

Paths = Iterable[PathLike] | PathLike


@dataclass(frozen=True)
class LibraryRun:
    result: LibraryReport
    reused: int  # files whose earlier results still held
    outcomes: Mapping[str, Outcome]  # by file

    @cached_property
    def report(self) -> dict[str, Any]:
        """The content of report.json."""
        return self.result.to_dict()


class Found(NamedTuple):
    named: Mapping[str, bool]  # each file, and whether it was named rather than found in a folder
    settings: Settings  # of the run


def validate_library(
    paths: Paths,
    settings: Settings | None = None,
    *,
    out: PathLike | None = None,
    video: bool = True,
    pictures: bool = False,
    baseline: PathLike | None = None,
    jobs: int | None = None,
    prim: str | None = None,
    variant_set: str | None = None,
    sweep_link: str | None = None,
    save_stage: bool = False,
    scheduler: str | None = None,
    progress: FileProgress = ignore_progress,
) -> LibraryRun:
    """Validate files and folders. With `out`, write videos, report.json and report.html there, and resume from it.

    `pictures` makes still pictures in place of videos. `jobs=0` runs in this process, where a crash is not contained.
    After Ctrl+C the report holds what was finished.
    """
    found = find_assets(paths, settings_or_default(settings))
    options = RunOptions(
        found.settings, os.fspath(out) if out else None, prim and str(prim), variant_set, sweep_link, save_stage
    )
    executor = choose_executor(found.settings, jobs, scheduler)
    return run_library(found, options, executor, media_for(video, pictures), progress, baseline=baseline)


def media_for(video: bool, pictures: bool) -> Media:
    if pictures:
        return Media.PICTURES
    return Media.VIDEOS if video else Media.NONE


def run_library(
    found: Found,
    options: RunOptions,
    executor: Executor,
    media: Media = Media.NONE,
    progress: FileProgress = ignore_progress,
    more_formats: Mapping[Format, str] = {},
    baseline: PathLike | None = None,
) -> LibraryRun:
    """The steps of a library run. `more_formats` gives the file for each."""
    earlier = load_baseline(baseline, LibraryReport) if baseline else None
    guard = guard_for([*found.named, *([os.fspath(baseline)] if baseline else [])], options.settings, executor)
    for path in [*(report_files(options.out, "report") if options.out else ()), *more_formats.values()]:
        guard.check_report(path)
    judging = LibraryJudging(found.named, options, executor, progress)
    if options.out:
        result = judging.run(media, partial(write_interim_page, out=options.out, guard=guard))
    else:
        result = judging.run(Media.NONE)
    result = with_notes(result, found)
    if earlier:
        from ..checks.baseline import against_baseline

        result = against_baseline(result, earlier)
    if options.out:
        write_report(result, options.out, "report", guard)
    for format_, path in more_formats.items():
        guard.write_report(path, format_.render(result))
    require_judged(result, options)
    return LibraryRun(result, judging.reused, judging.outcomes)


def find_assets(paths: Paths, settings: Settings) -> Found:
    """The first path's settings file says what is searched for, and how much time and memory a file may take."""
    expect("paths", paths, Iterable | os.PathLike, "a path or a list of paths")
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    for path in listed:
        expect("paths", path, str | os.PathLike, "a path or a list of paths")
    settings = settings.for_path(listed[0]) if listed else settings
    check_fixes(settings)
    named = find_files(listed, settings)
    if not named:
        raise SettingsError(f"No USD files were found in {', '.join(map(str, listed))}.")
    log.info("Found %d files", len(named))
    return Found(named, settings)


def with_notes(result: LibraryReport, found: Found) -> LibraryReport:
    """About each settings file that was used."""
    first_users = {asset.settings_file: asset.path for asset in reversed(result.assets) if asset.settings_file}
    used = {found.settings.file: found.settings}
    used |= {file: found.settings.for_path(path) for file, path in first_users.items()}
    if not any(settings.intents or settings.fixes or settings.waivers for settings in used.values()):
        return result
    from .settings_notes import library_notes

    is_whole = not all(found.named.values())
    notes = [note for settings in used.values() for note in library_notes(settings, found.named, is_whole)]
    return replace(result, notes=tuple(notes))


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
    assets = tuple(reports)
    for report in assets:
        expect("reports", report, AssetReport, "a list of AssetReport")
    settings = settings_or_default(settings)
    export_result(LibraryReport(assets, settings.for_path(assets[0].path) if assets else settings), path, media)


def export_result(result: Report, path: PathLike, media: PathLike | None) -> None:
    inputs = [asset.path for asset in result.assets] if isinstance(result, LibraryReport) else [result.path]
    write_export(result, path, media, guard_for(inputs, result.settings))
