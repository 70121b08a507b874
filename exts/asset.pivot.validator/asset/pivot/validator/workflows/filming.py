"""The steps that make an asset's videos and pictures. Whatever goes wrong here, the score stands."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..core.errors import SettingsError, contained, describe
from ..core.files import PathLike
from ..core.packages import EMBREE, FFMPEG
from ..core.settings import Settings
from ..core.threads import side_by_side
from ..model.asset import Asset
from ..model.asset_report import AssetReport
from ..render.cpu import CpuRenderer
from ..render.filming import Filming, Render
from ..render.portraits import close_up, is_a_speck, with_portraits
from ..render.shots import Shot, link_shot, plan_shots
from .driver import Driver

_MAX_FOLDER_NAME_CHARACTERS = 48


async def film_sweeps(
    asset: Asset, report: AssetReport, settings: Settings, sweep_link: str | None, out: PathLike, driver: Driver
) -> AssetReport:
    assert asset.geometry
    shots = await driver.compute(plan_shots, asset.geometry, report, settings)
    try:
        if sweep_link:
            shots.append(link_shot(asset.geometry, report, sweep_link, settings))
    except SettingsError as error:
        report = report.with_no_video(str(error))
    return await film(asset, report, shots, out, driver)


async def film(asset: Asset, report: AssetReport, shots: Sequence[Shot], out: PathLike, driver: Driver) -> AssetReport:
    """The host's renderer is the first choice, and the CPU films whatever that leaves."""
    assert asset.geometry
    filming = Filming(asset.geometry, report, shots)
    cpu = CpuRenderer(asset.geometry)
    if driver.makes_videos and EMBREE.is_present and is_a_speck(asset.geometry, shots[0]):
        with contained("The close-up"):
            filming.inset = await driver.compute(close_up, CpuRenderer(asset.geometry), asset.geometry, report)
    try:
        async with driver.renderer(asset, filming) as render:
            if render:
                await _shoot(filming, render, driver, is_trusted=False)
    except Exception as error:
        (filming.note_fallback if driver.makes_videos else filming.give_up)(error)
    if not driver.makes_videos:
        return filming.report
    if filming.share_done < 1:
        await driver.provide(EMBREE)
        try:
            await _shoot(filming, partial(driver.compute, cpu.frames), driver, is_trusted=True)
        except Exception as error:
            filming.give_up(error)
    if not filming.clips:
        return filming.report
    await driver.provide(FFMPEG)
    driver.report_progress("Encoding", 0.9)
    save = partial(filming.save, out, media_folder(report))
    if report.thumbnail or not EMBREE.is_present:
        return await driver.compute(save)
    filmed, portrayed = await driver.compute(side_by_side, save, partial(portray, asset, filming.report, out, cpu))
    findings = tuple(dict.fromkeys([*filmed.findings, *portrayed.findings]))
    return replace(filmed, thumbnail=portrayed.thumbnail, views=portrayed.views, findings=findings)


def portray(asset: Asset, report: AssetReport, out: PathLike, cpu: CpuRenderer | None = None) -> AssetReport:
    assert asset.geometry
    try:
        return with_portraits(cpu or CpuRenderer(asset.geometry), asset.geometry, report, out, media_folder(report))
    except Exception as error:
        return report.with_no_video(describe(error))


def media_folder(report: AssetReport) -> str:
    """A folder of its own for each asset, even where file names repeat."""
    stem = re.sub(r"[^\w.-]+", "_", os.path.splitext(os.path.basename(report.path))[0])[:_MAX_FOLDER_NAME_CHARACTERS]
    identity = ascii((os.path.abspath(report.path), report.prim, sorted(report.variants.items()))).encode()
    return f"videos/{stem}-{zlib.crc32(identity):08x}"


async def _shoot(filming: Filming, render: Render, driver: Driver, is_trusted: bool) -> None:
    for shot in filming.takes(is_trusted):
        driver.report_progress(f"Filming: {shot.title}", 0.2 + 0.7 * filming.share_done)
        await driver.compute(filming.submit, shot, await render(shot))
