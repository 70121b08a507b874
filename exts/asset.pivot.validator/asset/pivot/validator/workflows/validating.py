"""One asset from start to finish: open, read, judge, film."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pxr import Usd

from ..checks.judging import judge
from ..core.errors import AssetError, about, expect
from ..core.files import PathLike
from ..core.settings import Settings, settings_or_default
from ..model.asset_report import AssetReport
from ..usd.read.console import usd_session, warning_findings
from ..usd.read.reading import Reading, read_asset
from ..usd.read.survey import Checkpoint
from .driver import Driver, run_now
from .sources import Opened, Source, guard_of, name_of, open_source, prim_path_of

log = logging.getLogger(__name__)


class Request(NamedTuple):
    settings: Settings
    prim: str | None = None
    media: PathLike | None = None  # the folder for videos; None for none
    sweep_link: str | None = None
    variants: Mapping[str, str] = {}  # that the stage has been switched to
    films: bool = True  # false for still pictures only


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
    request = Request(settings_or_default(settings).for_path(name_of(source)), prim_path_of(prim))
    with about(name_of(source)):
        opened = open_source(source)
        write_scratch_stage(opened, run_now(validate_stage(opened, request, Driver())), request.settings, path)


async def validate_stage(opened: Opened, request: Request, driver: Driver) -> Validation:
    """The steps of a validation."""
    driver.report_progress("Measuring", 0.05)
    request = request._replace(settings=request.settings.for_path(opened.name))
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
        from .filming import film_sweeps, portray

        if request.films:
            report = await film_sweeps(asset, report, request.settings, request.sweep_link, request.media, driver)
        else:
            report = await driver.compute(portray, asset, report, request.media)
    return Validation(reading, report)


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


def _read(stage: Usd.Stage, request: Request, checkpoint: Checkpoint) -> tuple[Reading, list[str]]:
    with usd_session() as console:
        reading = read_asset(stage, request.prim, request.settings, checkpoint)
    return reading, console
