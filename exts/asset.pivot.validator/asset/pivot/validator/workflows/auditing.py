"""Auditing a laid-out scene."""

from __future__ import annotations

import gc
import logging
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pxr import Usd

from ..core.errors import AssetError, describe, expect
from ..core.files import PathLike
from ..core.paths import shown_like
from ..core.settings import Settings, settings_or_default
from ..model.audit_report import AuditReport, Blame, FaultyAsset, FloorUse, SceneFinding, SceneObject
from ..model.findings import Finding, ranked, shown_to_user
from ..model.measures import Bounds
from ..model.placed import Scene
from ..report.writing import report_files, write_report
from ..scene.inspection import Inspection, inspect_scene
from ..scene.occupancy import floor_use
from ..scene.rules import RULES
from ..usd.read.console import usd_session, warning_findings
from ..usd.read.objects import read_scene
from ..usd.read.opening import layer_files
from ..usd.read.survey import Checkpoint
from .driver import Driver, run_now
from .sources import Opened, Source, name_of, open_source
from .usage import guard_for

log = logging.getLogger(__name__)

_MAP_NAME = "occupancy.png"


def audit(source: Source, settings: Settings | None = None, *, out: PathLike | None = None) -> dict[str, Any]:
    """Audit a file or an open stage. With `out`, write audit.json, audit.html and occupancy.png there.

    Returns the content of audit.json. A file that cannot be used gives the status "error", not an exception.
    """
    expect("out", out, str | os.PathLike | None, "a folder's path or None")
    return audit_source(source, settings_or_default(settings), out).to_dict()


def audit_file(path: str, settings: Settings, out: str) -> AuditReport:
    """For a worker process."""
    gc.disable()  # one pass that makes many objects and keeps them all
    return audit_source(path, settings, out)


def audit_source(source: Source, settings: Settings, out: PathLike | None) -> AuditReport:
    name = name_of(source)
    guard = guard_for(layer_files(source) if isinstance(source, Usd.Stage) else [name], settings)
    for path in [*report_files(out, "audit"), os.path.join(out, _MAP_NAME)] if out else ():
        guard.check_report(path)
    try:
        report = run_now(audit_stage(open_source(source), settings, out, Driver()))
    except (AssetError, MemoryError) as error:
        report = AuditReport.failed(name, describe(error), settings)
    if out:
        write_report(report, out, "audit", guard)
    return report


async def audit_stage(opened: Opened, settings: Settings, media: PathLike | None, driver: Driver) -> AuditReport:
    """The steps of an audit. The map is drawn if there is a folder for it."""
    driver.report_progress("Reading the scene", 0.1)
    scene, findings = await driver.read(opened.stage, "/", partial(_read, opened, settings))
    log.info("%s: %d objects", opened.name, len(scene.objects))
    load_findings = tuple(SceneFinding.of(finding) for finding in ranked(shown_to_user(findings, opened.name)))
    report = AuditReport(opened.name, settings, findings=load_findings)
    if not scene.objects:
        message = "The scene draws nothing."
        return replace(report, message=message, occupancy=FloorUse(message=message))
    driver.report_progress("Auditing", 0.6)
    inspection = await driver.compute(inspect_scene, scene, settings)
    report = await driver.compute(_with_results, report, inspection)
    if media and report.occupancy.rating:
        await driver.compute(_draw_map, report, inspection, os.path.join(media, _MAP_NAME))
        report = replace(report, occupancy=report.occupancy._replace(map=_MAP_NAME))
    return report


def _read(opened: Opened, settings: Settings, checkpoint: Checkpoint) -> tuple[Scene, list[Finding]]:
    with usd_session() as console:
        scene, findings = read_scene(opened.stage, settings, checkpoint)
    return scene, findings + warning_findings([*opened.console, *console], "/", layer_files(opened.stage))


def _with_results(report: AuditReport, inspection: Inspection) -> AuditReport:
    scene = inspection.scene
    shown = {file: shown_like(file, report.path) for file in {source.path for source in scene.sources if source}}
    findings = [
        finding._replace(asset=finding.asset and shown[finding.asset]) for rule in RULES for finding in rule(inspection)
    ]
    boxes = (scene.objects.part_boxes.round(6) + 0.0).tolist()
    is_shell = inspection.building.is_shell.tolist()
    objects = tuple(
        SceneObject(prim, Bounds(tuple(low), tuple(high)), source and shown[source.path], is_building)
        for prim, (low, high), source, is_building in zip(scene.objects.paths, boxes, scene.sources, is_shell)
    )
    return replace(
        report,
        free_space_pct=inspection.occupancy.free_pct,
        occupancy=floor_use(inspection.occupancy),
        findings=(*report.findings, *findings),
        faulty_assets=_faulty_assets(findings),
        objects=objects,
    )


def _faulty_assets(findings: Iterable[SceneFinding]) -> tuple[FaultyAsset, ...]:
    misplaced = defaultdict(list)
    for finding in findings:
        if finding.blame == Blame.PIVOT and finding.asset and finding.prim:
            misplaced[finding.asset].append(finding.prim)
    return tuple(FaultyAsset(file, tuple(prims), file) for file, prims in misplaced.items())


def _draw_map(report: AuditReport, inspection: Inspection, path: str) -> None:
    from ..render.drawing import save_picture
    from ..render.pictures import occupancy_map

    objects = inspection.scene.objects
    faulty = {finding.prim for finding in report.findings}
    marked = objects.part_boxes[np.array([prim in faulty for prim in objects.paths])]
    caption = f"{report.free_space_pct:.0f}% free: {report.occupancy.rating}"
    save_picture(occupancy_map(inspection.occupancy, report.settings.zones, marked, caption), path)
