"""Standing a library side by side at true scale."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from ..batch.executors import choose_executor
from ..batch.outcome import RunOptions
from ..batch.tasks import Executor
from ..core.errors import CaptureError, expect
from ..core.files import PathLike
from ..core.outputs import OutputGuard
from ..core.settings import Settings, settings_or_default
from ..model.library_report import LibraryReport, Lineup
from ..report.writing import report_files, write_report
from .library import FileProgress, Paths, find_assets, ignore_progress, judge_files, require_judged
from .usage import guard_for

LINEUP_STAGE = "lineup.usda"
_PICTURES = ("hero.png", "top.png")


def line_up(
    paths: Paths, out: PathLike, settings: Settings | None = None, *, progress: FileProgress = ignore_progress
) -> dict[str, Any]:
    """Write lineup.usda, top.png, hero.png, lineup.json and lineup.html to `out`, and return the assets' report."""
    expect("out", out, str | os.PathLike, "a folder's path")
    settings = settings_or_default(settings)
    return run_line_up(paths, out, settings, choose_executor(settings), progress).to_dict()


def run_line_up(
    paths: Paths, out: PathLike, settings: Settings, executor: Executor, progress: FileProgress
) -> LibraryReport:
    """The steps of a line-up."""
    named = find_assets(paths, settings)
    guard = guard_for(named, settings, executor)
    guard.check_usd(os.path.join(out, LINEUP_STAGE))
    for path in [*report_files(out, "lineup"), *(os.path.join(out, name) for name in _PICTURES)]:
        guard.check_report(path)
    options = RunOptions(settings)
    report = judge_files(named, options, executor, False, progress).result
    lineup = Lineup()
    if report.is_complete and any(asset.bounds_m for asset in report.assets):
        lineup = _stand_and_photograph(report, out, guard)
    report = replace(report, lineup=lineup)
    write_report(report, out, "lineup", guard)
    require_judged(report, options)
    return report


def _stand_and_photograph(report: LibraryReport, out: PathLike, guard: OutputGuard) -> Lineup:
    # These load OpenUSD, after which the workers above could not have been forked.
    from ..render.lineup_pictures import lineup_pictures
    from ..render.pictures import save_picture
    from ..scene.lineup_layout import lay_out
    from ..usd.read.console import usd_session
    from ..usd.read.opening import open_stage
    from ..usd.read.reading import read_asset
    from ..usd.stages.lineup_stage import ASSETS_PRIM, write_lineup_stage

    measured = [(asset, asset.bounds_m) for asset in report.assets if asset.bounds_m]
    measured.sort(key=lambda pair: pair[1].max[2])  # the tall ones at the back
    assets = [asset for asset, _ in measured]
    layout = lay_out([bounds_m for _, bounds_m in measured])
    path = os.path.join(out, LINEUP_STAGE)
    with usd_session(), guard.writing_usd(path) as replacement:
        files = [asset.path for asset in assets]
        prims = write_lineup_stage(files, layout, report.settings, path, replacement.temporary)
        geometry = read_asset(open_stage(str(replacement.temporary)), ASSETS_PRIM, Settings()).asset.geometry
    try:
        pictures = lineup_pictures(geometry, prims, assets, layout) if geometry else {}
    except CaptureError as error:
        return Lineup(notes=(f"No pictures: {error}",))
    for name, picture in pictures.items():
        save_picture(picture, os.path.join(out, name))
    return Lineup(pictures=tuple(pictures))
