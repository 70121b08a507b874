"""Objects that float or are sunk, and whether their pivot or their placement is to blame."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...core.phrases import length
from ...model.audit_report import Blame, SceneFinding
from ...model.findings import Code, Severity
from ..inspection import Inspection
from ..site import SLIGHT_M
from ..standing import GROUND

_ON_SURFACE = 0.1  # of the gap: how near its support a pivot must be, to have been placed on it
_CAUSES = {
    Blame.PIVOT: "It was placed on the surface, so its asset's pivot is to blame.",
    Blame.PLACEMENT: "Its placement is to blame.",
}


def gap_findings(inspection: Inspection) -> Iterator[SceneFinding]:
    support = inspection.support
    for number in np.flatnonzero(support.is_loose).tolist():
        gap_m = float(support.standing.gaps_m[number])
        if support.lacks_ceiling[number]:
            message = "It hangs where a ceiling would be, and the scene has none there."
            yield inspection.finding(Code.FLOATING, number, message)._replace(severity=Severity.INFO)
        elif math.isinf(gap_m):
            message = "Nothing is beneath it: it is beyond the floor's edge, or over a hole."
            yield inspection.finding(Code.FLOATING, number, message)._replace(blame=Blame.PLACEMENT)
        else:
            yield _gap_finding(inspection, number, gap_m)


def _gap_finding(inspection: Inspection, number: int, gap_m: float) -> SceneFinding:
    beneath = inspection.support.standing.beneath[number]
    other = None if beneath == GROUND else inspection.scene.objects.paths[beneath]
    distance_m = round(abs(gap_m), 4)
    blame = _blame(inspection, number, gap_m)
    code = Code.FLOATING if gap_m > 0 else Code.SUNK
    fact = f"It floats {length(distance_m)} above" if gap_m > 0 else f"It is sunk {length(distance_m)} into"
    finding = inspection.finding(code, number, f"{fact} {other or 'the ground'}. {_CAUSES[blame]}")
    severity = Severity.INFO if distance_m < SLIGHT_M else finding.severity
    return finding._replace(severity=severity, other=other, distance_m=distance_m, blame=blame)


def _blame(inspection: Inspection, number: int, gap_m: float) -> Blame:
    objects = inspection.scene.objects
    source = inspection.scene.sources[number]
    if source is None:
        return Blame.PLACEMENT
    matrix = objects.matrices[number]
    pivot_heights_m = [matrix[3, 2]]
    if source.root_matrix[3, :3].any():  # the placement may have kept the asset's own root transform
        pivot_heights_m.append((np.linalg.pinv(source.root_matrix) @ matrix)[3, 2])
    surface_z_m = objects.part_boxes[number, 0, 2] - gap_m
    off_surface_m = min(abs(height_m - surface_z_m) for height_m in pivot_heights_m)
    is_on_surface = off_surface_m <= max(inspection.settings.contact_tolerance_m / 2, _ON_SURFACE * abs(gap_m))
    return Blame.PIVOT if is_on_surface else Blame.PLACEMENT
