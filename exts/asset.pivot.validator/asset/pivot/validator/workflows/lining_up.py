"""Standing a library side by side at true scale."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from ..batch.executors import choose_executor
from ..batch.outcome import Media, RunOptions
from ..batch.tasks import Executor
from ..core.errors import CaptureError, expect
from ..core.files import PathLike
from ..core.outputs import OutputGuard
from ..core.phrases import length
from ..core.settings import Settings, settings_or_default
from ..model.asset_report import AssetReport
from ..model.findings import Code, ranked, with_waivers
from ..model.library_report import LibraryReport, Lineup
from ..report.writing import report_files, write_report
from .library import Found, Paths, find_assets, require_judged, with_notes
from .library_judging import FileProgress, LibraryJudging, ignore_progress
from .usage import guard_for

LINEUP_STAGE = "lineup.usda"
_PICTURES = ("hero.png", "top.png")


def line_up(
    paths: Paths, out: PathLike, settings: Settings | None = None, *, progress: FileProgress = ignore_progress
) -> dict[str, Any]:
    """Write lineup.usda, top.png, hero.png, lineup.json and lineup.html to `out`, and return the assets' report."""
    expect("out", out, str | os.PathLike, "a folder's path")
    found = find_assets(paths, settings_or_default(settings))
    return run_line_up(found, out, choose_executor(found.settings), progress).to_dict()


def run_line_up(found: Found, out: PathLike, executor: Executor, progress: FileProgress) -> LibraryReport:
    """The steps of a line-up."""
    named, settings = found
    guard = guard_for(named, settings, executor)
    guard.check_usd(os.path.join(out, LINEUP_STAGE))
    for path in [*report_files(out, "lineup"), *(os.path.join(out, name) for name in _PICTURES)]:
        guard.check_report(path)
    options = RunOptions(settings)
    report = with_notes(LibraryJudging(named, options, executor, progress).run(Media.NONE), found)
    report = _with_odd_sizes(report)
    lineup = Lineup()
    if report.is_complete and any(asset.bounds_m for asset in report.assets):
        lineup = _stand_and_photograph(report, out, guard)
    report = replace(report, lineup=lineup)
    write_report(report, out, "lineup", guard)
    require_judged(report, options)
    return report


def _with_odd_sizes(report: LibraryReport) -> LibraryReport:
    from ..scene.lineup_layout import ODD_SIZE, size_ratios

    measured = {asset.title: asset.bounds_m for asset in report.assets if asset.bounds_m}
    ratios = dict(zip(measured, size_ratios(list(measured.values())).tolist())) if measured else {}

    def compared(asset: AssetReport) -> AssetReport:
        ratio = ratios.get(asset.title) or 1.0
        if 1 / ODD_SIZE <= ratio <= ODD_SIZE:
            return asset
        how = f"{ratio:.0f} times larger" if ratio > 1 else f"{1 / ratio:.0f} times smaller"
        finding = Code.ODD_SIZE.at(
            None, f"At {length(max(measured[asset.title].size))} it is {how} than most of these."
        )
        waivers = report.settings.for_path(asset.path).waivers_for(os.path.abspath(asset.path))
        return replace(asset, findings=ranked([*asset.findings, *with_waivers([finding], waivers)]))

    return replace(report, assets=tuple(map(compared, report.assets)))


def _stand_and_photograph(report: LibraryReport, out: PathLike, guard: OutputGuard) -> Lineup:
    # These load OpenUSD, after which the workers above could not have been forked.
    from ..render.drawing import save_picture
    from ..render.lineup_pictures import lineup_pictures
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
        pictures = dict(lineup_pictures(geometry, prims, assets, layout)) if geometry else {}
    except CaptureError as error:
        return Lineup(notes=(f"No pictures: {error}",))
    for marked, image in pictures.items():
        guard.check_report(os.path.join(out, marked.file))
        save_picture(image, os.path.join(out, marked.file))
    return Lineup(pictures=tuple(marked.file for marked in pictures), marked=tuple(pictures))
