"""One asset from start to finish: open, read, judge, film."""

from __future__ import annotations

import logging
import os
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pxr import Usd

from ..checks.judging import judge
from ..core.errors import AssetError, SettingsError, about, expect
from ..core.files import PathLike
from ..core.packages import EMBREE, FFMPEG
from ..core.settings import Settings, settings_or_default
from ..model.asset import Asset
from ..model.asset_report import AssetReport
from ..usd.read.console import usd_session, warning_findings
from ..usd.read.reading import Reading, read_asset
from ..usd.read.survey import Checkpoint
from .driver import Driver, run_now
from .sources import Opened, Source, guard_of, name_of, open_source, prim_path_of

if TYPE_CHECKING:
    from ..render.filming import Filming, Render
    from ..render.shots import Shot

log = logging.getLogger(__name__)

_MAX_FOLDER_NAME_CHARACTERS = 48


class Request(NamedTuple):
    settings: Settings
    prim: str | None = None
    media: PathLike | None = None  # the folder for videos; None for none
    sweep_link: str | None = None
    variants: Mapping[str, str] = {}  # that the stage has been switched to


class Validation(NamedTuple):
    reading: Reading
    report: AssetReport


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
    name = name_of(source)
    expect("out", out, str | os.PathLike | None, "a folder's path or None")
    expect("sweep_link", sweep_link, str | None, "a link's name or None")
    request = Request(settings_or_default(settings), prim_path_of(prim), out, sweep_link)
    try:
        return run_now(validate_stage(open_source(source), request, Driver())).report
    except Exception as error:  # one asset costs only itself; of_error logs what nobody foresaw
        return AssetReport.of_error(name, error)


def save_scratch_stage(
    source: Source, path: PathLike, settings: Settings | None = None, *, prim: str | None = None
) -> None:
    """Save the scratch stage, with the sweeps as time samples."""
    request = Request(settings_or_default(settings), prim_path_of(prim))
    with about(name_of(source)):
        opened = open_source(source)
        write_scratch_stage(opened, run_now(validate_stage(opened, request, Driver())), request.settings, path)


async def validate_stage(opened: Opened, request: Request, driver: Driver) -> Validation:
    """The steps of a validation."""
    driver.report_progress("Measuring", 0.05)
    reading, console = await driver.read(opened.stage, request.prim, partial(_read, opened.stage, request))
    driver.note_reading(reading)
    asset = reading.asset
    warnings = warning_findings([*console, *opened.console], asset.root, asset.files)
    report = await driver.compute(judge, asset, opened.name, request.settings, warnings)
    if request.variants:
        report = replace(report, variants=request.variants)
    log.info("%s: %s, score %s", report.title, report.verdict, report.score)
    await driver.show_score(asset, report)
    if request.media is not None and report.checks:
        from ..render.shots import link_shot, plan_shots

        assert asset.geometry
        shots = await driver.compute(plan_shots, asset.geometry, report, request.settings)
        try:
            if request.sweep_link:
                shots.append(link_shot(asset.geometry, report, request.sweep_link, request.settings))
        except SettingsError as error:
            report = report.with_no_video(str(error))
        report = await film(asset, report, shots, request.media, driver)
    return Validation(reading, report)


async def film(
    asset: Asset, report: AssetReport, shots: Sequence[Shot], media: PathLike, driver: Driver
) -> AssetReport:
    """Render and encode some shots. Whatever goes wrong here, the score stands."""
    from ..render.filming import Filming

    assert asset.geometry
    filming = Filming(asset.geometry, report, shots)
    try:
        async with driver.renderer(asset, filming) as render:
            if render:
                await _shoot(filming, render, driver, is_trusted=False)
    except Exception as error:
        if driver.makes_videos:
            filming.note_fallback(error)
        else:
            filming.give_up(error)
    if driver.makes_videos and filming.share_done < 1:
        from ..render.cpu import CpuRenderer

        await driver.provide(EMBREE)
        try:
            await _shoot(filming, partial(driver.compute, CpuRenderer(asset.geometry).frames), driver, is_trusted=True)
        except Exception as error:
            filming.give_up(error)
    if filming.clips:
        await driver.provide(FFMPEG)
    driver.report_progress("Encoding", 0.9)
    return await driver.compute(filming.save, media, media_folder(report))


def write_scratch_stage(opened: Opened, validation: Validation, settings: Settings, path: PathLike) -> None:
    from ..render.shots import plan_shots
    from ..usd.stages.scratch import Scratch

    stage, asset, _ = validation.reading
    if not (asset.geometry and validation.report.checks):
        raise AssetError(validation.report.message)
    layers = [layer for layer in stage.GetUsedLayers() if not layer.empty]
    is_unedited = opened.is_file or not any(layer.dirty for layer in layers)
    is_on_disk = is_unedited and not any(layer.anonymous for layer in layers)
    with usd_session(), guard_of(opened, settings).writing_usd(path) as replacement:
        scratch = Scratch(asset, plan_shots(asset.geometry, validation.report, settings))
        scratch.export(stage, is_on_disk, path, replacement.temporary)


def media_folder(report: AssetReport) -> str:
    """A folder of its own for each asset, even where file names repeat."""
    stem = re.sub(r"[^\w.-]+", "_", os.path.splitext(os.path.basename(report.path))[0])[:_MAX_FOLDER_NAME_CHARACTERS]
    identity = ascii((os.path.abspath(report.path), report.prim, sorted(report.variants.items()))).encode()
    return f"videos/{stem}-{zlib.crc32(identity):08x}"


async def _shoot(filming: Filming, render: Render, driver: Driver, is_trusted: bool) -> None:
    for shot in filming.takes(is_trusted):
        driver.report_progress(f"Filming: {shot.title}", 0.2 + 0.7 * filming.share_done)
        await driver.compute(filming.submit, shot, await render(shot))


def _read(stage: Usd.Stage, request: Request, checkpoint: Checkpoint) -> tuple[Reading, list[str]]:
    with usd_session() as console:
        reading = read_asset(stage, request.prim, request.settings, checkpoint)
    return reading, console
