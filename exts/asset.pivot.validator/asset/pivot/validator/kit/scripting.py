"""The panel's run without the panel: for the Script Editor and for headless launches."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager

import omni.kit.app

from ..core.errors import AssetError
from ..core.files import PathLike
from ..core.settings import Settings, settings_or_default
from ..model.asset_report import AssetReport
from ..model.library_report import LibraryReport
from ..report.writing import write_report
from ..ui.state.session import Session
from ..workflows.usage import guard_for
from .kit_host import KitHost


async def validate_open_stage(
    out: PathLike | None = None, settings: Settings | None = None, *, prim: str | None = None
) -> AssetReport:
    """Validate the open stage. With `out`, capture videos, and write them there with report.json and report.html."""
    async with _session(out, settings) as session:
        report = await session.run(session.validate(prim))
    if out:
        _write([report], session.settings, out)
    return report


async def validate_files(
    paths: Iterable[PathLike], out: PathLike, settings: Settings | None = None
) -> list[AssetReport]:
    """Open and validate each file in turn. This replaces the open stage, so it refuses if that has unsaved changes."""
    files = [os.fspath(path) for path in paths]
    reports: list[AssetReport] = []
    async with _session(out, settings) as session:
        for path in files:
            try:  # from the second file on, any edit is one that Kit made on opening the last
                reports.append(await session.run(session.open_and_validate(path, drops_edits=bool(reports))))
            except AssetError as error:
                reports.append(AssetReport.of_error(path, error))
            _write(reports, session.settings, out, is_complete=len(reports) == len(files))
    return reports


def _write(reports: Sequence[AssetReport], settings: Settings, out: PathLike, is_complete: bool = True) -> None:
    guard = guard_for([report.path for report in reports], settings)
    write_report(
        LibraryReport(tuple(reports), settings.for_path(reports[0].path), is_complete=is_complete), out, "report", guard
    )


@asynccontextmanager
async def _session(out: PathLike | None, settings: Settings | None) -> AsyncIterator[Session]:
    settings = settings_or_default(settings)
    while not omni.kit.app.get_app().is_app_ready():  # the full app makes a new stage just after start-up
        await omni.kit.app.get_app().next_update_async()
    host = KitHost()
    session = Session(host)
    session.settings = settings
    session.makes_videos = bool(out)
    session.media = os.fspath(out or session.media)
    try:
        yield session
    finally:
        session.close()
        host.close()
        await host.settled()
