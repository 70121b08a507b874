"""Auditing a laid-out scene."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..checks.judging import ranked
from ..core.errors import AssetError, describe
from ..core.files import PathLike, write_text
from ..core.settings import Settings
from ..model.asset_report import Finding, SceneFinding
from ..model.placed import Scene
from ..report.document import header, to_json
from ..report.entries import command_to_fix
from ..report.page import audit_page, write_page
from ..scene.building import rating
from ..scene.inspection import Inspection
from ..usd.read.loading import warning_findings
from ..usd.read.objects import read_scene
from ..usd.read.opening import usd_session
from .validating import Source, name_of, stage_of

Audit = dict[str, Any]  # the content of audit.json


def audit(source: Source, settings: Settings | None = None, *, out: PathLike | None = None) -> Audit:
    """Audit a file or an open stage. With `out`, write audit.json, audit.html and occupancy.png there.

    A file that cannot be used gives an audit with status "error", not an exception.
    """
    settings, path = settings or Settings(), name_of(source)
    try:
        with usd_session() as console:
            scene, findings = read_scene(stage_of(source), settings, lambda: None)
        result = judge_scene(scene, findings + warning_findings(console), path, settings, out)
    except (AssetError, MemoryError) as error:
        return failed_audit(path, describe(error), settings, out)
    return _written(result, out)


def failed_audit(path: str, cause: str, settings: Settings, out: PathLike | None) -> Audit:
    return _written(_document(path, settings, "error", f"{path}: {cause}", []), out)


def judge_scene(
    scene: Scene, load_findings: Sequence[Finding], path: str, settings: Settings, out: PathLike | None
) -> Audit:
    findings = [SceneFinding(*finding) for finding in ranked(load_findings)]
    if not scene.objects:
        return _document(path, settings, "done", "The scene draws nothing.", findings)
    inspection = Inspection(scene, settings)
    findings += inspection.findings
    occupancy, boxes = inspection.occupancy, scene.objects.part_boxes
    result = _document(path, settings, "done", "", findings)
    result["objects"] = [
        {"prim": prim, "bounds_m": {"min": low, "max": high}, "asset": source and source.path, "is_building": is_shell}
        for prim, (low, high), source, is_shell in zip(
            scene.objects.paths, (boxes.round(6) + 0.0).tolist(), scene.sources, inspection.building.is_shell.tolist()
        )
    ]
    if (free_pct := occupancy.free_pct) is not None:
        message = f"{free_pct:.0f}% of {occupancy.usable_m2:,.1f} m² of usable floor is free: {rating(free_pct)}."
        result["free_space_pct"] = free_pct
        result["occupancy"] |= {
            "rating": rating(free_pct),
            "usable_m2": round(occupancy.usable_m2, 2),
            "message": message,
        }
        if out:
            from ..render.pictures import occupancy_map, save_picture

            faulty = {finding.prim for finding in inspection.findings}
            marked = boxes[np.array([prim in faulty for prim in scene.objects.paths])]
            picture = occupancy_map(occupancy, settings.zones, marked, f"{free_pct:.0f}% free: {rating(free_pct)}")
            save_picture(picture, os.path.join(out, "occupancy.png"))
            result["occupancy"]["map"] = "occupancy.png"
    return result


def _written(result: Audit, out: PathLike | None) -> Audit:
    if out:
        write_text(os.path.join(out, "audit.json"), to_json(result))
        write_page(os.path.join(out, "audit.html"), audit_page(result))
    return result


def _document(path: str, settings: Settings, status: str, message: str, findings: Sequence[SceneFinding]) -> Audit:
    misplaced = defaultdict(list)
    for finding in findings:
        if finding.blame == "pivot" and finding.asset:
            misplaced[finding.asset].append(finding.prim)
    return {
        **header(settings),
        "path": path,
        "status": status,
        "message": message,
        "summary": dict(Counter(finding.code for finding in findings)),
        "free_space_pct": None,
        "occupancy": {"rating": None, "usable_m2": None, "message": message or "No floor was found.", "map": None},
        "findings": [finding._asdict() for finding in findings],
        "faulty_assets": [
            {"asset": file, "prims": prims, "fix": command_to_fix(file)} for file, prims in misplaced.items()
        ],
        "objects": [],
    }
