"""One asset from start to finish: open, read, judge, film."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeAlias

from pxr import Usd

from ..checks.judging import judge, ranked
from ..core.errors import AssetError, PivotError, SettingsError, describe
from ..core.files import PathLike
from ..core.settings import Settings
from ..model.asset_report import AssetReport
from ..usd.read.loading import warning_findings
from ..usd.read.opening import fully_loaded, open_stage, stage_name, usd_session
from ..usd.read.reading import Asset, read_asset

Source: TypeAlias = PathLike | Usd.Stage


def validate(
    source: Source,
    settings: Settings | None = None,
    *,
    prim: str | None = None,
    out: PathLike | None = None,
    sweep_link: str | None = None,
) -> AssetReport:
    """Validate a file or an open stage, which is never edited. With `out`, videos are written under that folder.

    A file that cannot be used gives a report with status "error", not an exception.
    """
    settings = settings or Settings()
    try:
        _, asset, report = measure(source, settings, prim)
    except Exception as error:
        return AssetReport.of_error(name_of(source), error)
    return report if out is None else film(asset, report, settings, out, sweep_link)


def save_scratch_stage(
    source: Source, path: PathLike, settings: Settings | None = None, *, prim: str | None = None
) -> None:
    """Save the scratch stage, with the sweeps as time samples."""
    settings = settings or Settings()
    with about(source):
        export_scratch(*measure(source, settings, prim), settings, path)


def measure(
    source: Source, settings: Settings, prim: str | None, name: str = ""
) -> tuple[Usd.Stage, Asset, AssetReport]:
    with usd_session() as console:
        stage = stage_of(source)
        asset = read_asset(stage, prim, settings)
    return stage, asset, with_console(judge(asset, name or name_of(source), settings), console)


def film(asset: Asset, report: AssetReport, settings: Settings, out: PathLike, sweep_link: str | None) -> AssetReport:
    if not (asset.geometry and report.checks):
        return report
    from ..render.filming import Filming
    from ..render.shots import link_shot, plan_shots

    shots = plan_shots(asset.geometry, report, settings)
    filming = Filming(asset.geometry, report, shots)
    try:
        if sweep_link:
            shots.append(link_shot(asset.geometry, report, sweep_link, settings))
    except SettingsError as error:
        filming.give_up(error)
    try:
        filming.shoot_on_cpu()
    except Exception as error:  # whatever goes wrong here, the score stands
        filming.give_up(error)
    return filming.save(out, media_folder(report))


def export_scratch(stage: Usd.Stage, asset: Asset, report: AssetReport, settings: Settings, path: PathLike) -> None:
    from ..render.shots import plan_shots
    from ..usd.stages.scratch import Scratch

    if not (asset.geometry and report.checks):
        raise AssetError(report.message)
    refuse_to_overwrite(path, asset)
    with usd_session():
        Scratch(asset, plan_shots(asset.geometry, report, settings)).export(path, stage)


def media_folder(report: AssetReport) -> str:
    """A folder of its own for each asset, even where file names repeat."""
    stem = re.sub(r"[^\w.-]+", "_", os.path.splitext(os.path.basename(report.path))[0])[:48]
    identity = ascii((os.path.abspath(report.path), report.prim, sorted(report.variants.items()))).encode()
    return f"videos/{stem}-{zlib.crc32(identity):08x}"


def with_console(report: AssetReport, console: list[str]) -> AssetReport:
    new = [finding for finding in warning_findings(console) if finding not in report.findings]
    return replace(report, findings=report.findings + ranked(new)) if new else report


def stage_of(source: Source) -> Usd.Stage:
    return fully_loaded(source) if isinstance(source, Usd.Stage) else open_stage(os.fspath(source))


def name_of(source: Source) -> str:
    return stage_name(source) if isinstance(source, Usd.Stage) else os.fspath(source)


@contextmanager
def about(source: Source) -> Iterator[None]:
    """Put the file's name in front of any error raised in the block."""
    try:
        yield
    except PivotError as error:
        raise type(error)(f"{name_of(source)}: {describe(error)}") from error


def refuse_to_overwrite(path: PathLike, asset: Asset) -> None:
    if os.path.exists(path) and any(os.path.exists(file) and os.path.samefile(file, path) for file in asset.files):
        raise SettingsError(f"{path} is part of the asset, and will not be overwritten.")
