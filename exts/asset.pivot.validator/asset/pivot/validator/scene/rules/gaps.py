"""Objects that float or are sunk, and whether their pivot or their placement is to blame."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.phrases import length
from ...model.audit_report import Blame, SceneFinding
from ...model.findings import Code
from ...model.measures import tidy
from ..inspection import Inspection
from ..support import FLOOR, Gap

_ON_SURFACE = 0.1  # of the gap: how near its support a pivot must be, to have been placed on it
_CAUSES = {
    Blame.PIVOT: "It was placed on the surface, so its asset's pivot is to blame.",
    Blame.PLACEMENT: "Its placement is to blame.",
}


def gap_findings(inspection: Inspection) -> Iterator[SceneFinding]:
    for gap in inspection.gaps:
        support = None if gap.support == FLOOR else inspection.scene.objects.paths[gap.support]
        distance_m = abs(gap.gap_m)
        blame = _blame(gap, inspection)
        code = Code.FLOATING if gap.gap_m > 0 else Code.SUNK
        fact = f"It floats {length(distance_m)} above" if gap.gap_m > 0 else f"It is sunk {length(distance_m)} into"
        finding = inspection.finding(code, gap.item, f"{fact} {support or 'the floor'}. {_CAUSES[blame]}")
        yield finding._replace(other=support, distance_m=tidy(round(distance_m, 5)), blame=blame)


def _blame(gap: Gap, inspection: Inspection) -> Blame:
    objects = inspection.scene.objects
    source = inspection.scene.sources[gap.item]
    if source is None:
        return Blame.PLACEMENT
    matrix = objects.matrices[gap.item]
    pivot_heights_m = [matrix[3, 2]]
    if source.root_matrix[3, :3].any():  # the placement may have kept the asset's own root transform
        pivot_heights_m.append((np.linalg.pinv(source.root_matrix) @ matrix)[3, 2])
    surface_z_m = objects.part_boxes[gap.item, 0, 2] - gap.gap_m
    off_surface_m = min(abs(height_m - surface_z_m) for height_m in pivot_heights_m)
    is_on_surface = off_surface_m <= max(inspection.settings.contact_tolerance_m, _ON_SURFACE * abs(gap.gap_m))
    return Blame.PIVOT if is_on_surface else Blame.PLACEMENT
