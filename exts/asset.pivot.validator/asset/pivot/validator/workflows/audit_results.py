"""From what was measured in a scene to its report."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..core.paths import shown_like
from ..core.settings import Settings
from ..geometry.transforms import Array, Z
from ..model.audit_report import AuditReport, Blame, FaultyAsset, SceneFinding, SceneObject, largest_first
from ..model.findings import Severity
from ..model.measures import Bounds
from ..report.commands import lift_command, repair_command
from ..scene.floor_use import floor_use, free_pct
from ..scene.inspection import Inspection
from ..scene.rules import RULES
from .settings_notes import audit_notes

_SAME_SHIFT_M = 0.001


def with_results(report: AuditReport, inspection: Inspection) -> AuditReport:
    scene, settings = inspection.scene, inspection.settings
    shown = {file: shown_like(file, report.path) for file in {source.path for source in scene.sources if source}}
    found = _waived([*report.findings, *(finding for rule in RULES for finding in rule(inspection))], settings)
    findings = sorted((each._replace(asset=each.asset and shown[each.asset]) for each in found), key=largest_first)
    boxes = (scene.objects.part_boxes.round(6) + 0.0).tolist()
    is_shell = inspection.site.building.is_shell.tolist()
    objects = tuple(
        SceneObject(prim, Bounds(tuple(low), tuple(high)), source and shown[source.path], is_building)
        for prim, (low, high), source, is_building in zip(scene.objects.paths, boxes, scene.sources, is_shell)
    )
    report = replace(
        report,
        free_space_pct=free_pct(inspection.maps),
        occupancy=floor_use(inspection, inspection.maps),
        findings=tuple(findings),
        objects=objects,
        notes=tuple(audit_notes(settings, scene.objects.paths)),
    )
    return replace(report, faulty_assets=tuple(_faulty_assets(report, inspection)))


def _waived(findings: Sequence[SceneFinding], settings: Settings) -> Iterator[SceneFinding]:
    """By a pattern for the prim, or for its file."""
    waivers_for = cache(settings.waivers_for)
    for finding in findings:
        is_waived = any(finding.code in waivers_for(path) for path in (finding.prim, finding.asset) if path)
        yield finding._replace(severity=Severity.INFO, waived=True) if is_waived else finding


def _faulty_assets(report: AuditReport, inspection: Inspection) -> Iterator[FaultyAsset]:
    """A fix of the file moves every copy, so it is offered only where each needs just that."""
    misplaced = defaultdict(list)
    for finding in report.findings:
        if finding.blame == Blame.PIVOT and finding.asset and finding.prim and finding.severity != Severity.INFO:
            misplaced[finding.asset].append(finding.prim)
    numbers = {placed.prim: number for number, placed in enumerate(report.objects)}
    copies = Counter(placed.asset for placed in report.objects)
    for file, prims in misplaced.items():
        shift_m = _common_shift(inspection, [numbers[prim] for prim in prims]) if len(prims) == copies[file] else None
        fix = repair_command(report) if shift_m is None else lift_command(file, shift_m.tolist())
        yield FaultyAsset(file, tuple(sorted(prims, key=numbers.__getitem__)), fix)


def _common_shift(inspection: Inspection, numbers: list[int]) -> Array | None:
    """Where the file's pivot must go, in metres from where it is, for all these copies to close their gaps."""
    source = inspection.scene.sources[numbers[0]]
    if source is None or source.declared or not np.allclose(source.root_matrix, np.eye(4)):
        return None
    ups = Z @ inspection.site.prober.to_own[numbers, :3, :3] @ source.to_m[:3, :3]
    shifts_m = ups * inspection.support.standing.gaps_m[numbers, None]
    return shifts_m.mean(axis=0).round(5) + 0.0 if np.ptp(shifts_m, axis=0).max() <= _SAME_SHIFT_M else None
