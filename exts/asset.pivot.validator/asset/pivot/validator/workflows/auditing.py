"""Auditing a laid-out scene."""

from __future__ import annotations

import gc
import logging
import os
from dataclasses import replace
from functools import partial
from typing import Any

from pxr import Usd

from ..checks.baseline import audit_against_baseline
from ..core.errors import AssetError, describe, expect
from ..core.files import PathLike
from ..core.outputs import OutputGuard
from ..core.settings import Settings, settings_or_default
from ..model.audit_report import AuditFiles, AuditReport, FloorUse, SceneFinding
from ..model.findings import Finding, ranked, shown_to_user
from ..model.placed import Scene
from ..report.json_file import load_baseline
from ..report.writing import report_files, write_report
from ..scene.inspection import Inspection
from ..usd.read.console import usd_session, warning_findings
from ..usd.read.objects import read_scene
from ..usd.read.opening import layer_files
from ..usd.read.survey import Checkpoint
from .audit_results import with_results
from .driver import Driver, run_now
from .sources import Opened, Source, name_of, open_source
from .usage import guard_for

log = logging.getLogger(__name__)


def audit(
    source: Source,
    settings: Settings | None = None,
    *,
    out: PathLike | None = None,
    repair: PathLike | None = None,
    baseline: PathLike | None = None,
) -> dict[str, Any]:
    """Audit a file or an open stage. With `out`, write audit.json, audit.html, the pictures and the maps there.

    `repair` names a layer to write, in which what floats or is sunk stands on its support. `baseline` is an earlier
    audit.json. Returns the content of audit.json, whose status is "error" if the scene cannot be used.
    """
    files = AuditFiles(out, repair, baseline)
    for name, path in files._asdict().items():
        expect(name, path, str | os.PathLike | None, "a path or None")
    return audit_source(source, settings_or_default(settings), files).to_dict()


def audit_file(path: str, settings: Settings, files: AuditFiles) -> AuditReport:
    """For a worker process."""
    gc.disable()  # one pass that makes many objects and keeps them all
    return audit_source(path, settings, files)


def audit_source(source: Source, settings: Settings, files: AuditFiles) -> AuditReport:
    name = name_of(source)
    settings = settings.for_path(name)
    inputs = layer_files(source) if isinstance(source, Usd.Stage) else [name]
    guard = guard_for([*inputs, *([os.fspath(files.baseline)] if files.baseline else [])], settings)
    for path in report_files(files.out, "audit") if files.out else ():
        guard.check_report(path)
    if files.repair:
        guard.check_usd(files.repair)
    earlier = load_baseline(files.baseline, AuditReport) if files.baseline else None
    try:
        report = run_now(audit_stage(open_source(source), settings, files, guard, Driver()))
    except (AssetError, MemoryError) as error:
        report = AuditReport.failed(name, describe(error), settings)
    if earlier:
        report = audit_against_baseline(report, earlier)
    if files.out:
        write_report(report, files.out, "audit", guard)
    return report


async def audit_stage(
    opened: Opened, settings: Settings, files: AuditFiles, guard: OutputGuard, driver: Driver
) -> AuditReport:
    """The steps of an audit."""
    driver.report_progress("Reading the scene", 0.1)
    scene, findings = await driver.read(opened.stage, "/", partial(_read, opened, settings))
    log.info("%s: %d objects", opened.name, len(scene.objects))
    load_findings = tuple(SceneFinding.of(finding) for finding in ranked(shown_to_user(findings, opened.name)))
    report = AuditReport(opened.name, settings, findings=load_findings)
    if not scene.objects:
        message = "The scene draws nothing."
        return replace(report, message=message, occupancy=FloorUse(message=message))
    driver.report_progress("Auditing", 0.5)
    inspection = await driver.compute(Inspection, scene, settings)
    report = await driver.compute(with_results, report, inspection)
    if files.out:
        from .audit_media import with_media

        driver.report_progress("Drawing", 0.8)
        report = await driver.compute(with_media, report, inspection, files.out, guard)
    if files.repair:
        from .dropping import write_repair

        report = replace(report, repair=write_repair(opened.stage, inspection, report, files.repair, guard))
    return report


def _read(opened: Opened, settings: Settings, checkpoint: Checkpoint) -> tuple[Scene, list[Finding]]:
    with usd_session() as console:
        scene, findings = read_scene(opened.stage, settings, checkpoint)
    return scene, findings + warning_findings([*opened.console, *console], "/", layer_files(opened.stage))
