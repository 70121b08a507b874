"""Objects that share volume."""

from __future__ import annotations

from collections.abc import Iterator

from ...model.audit_report import Blame, SceneFinding
from ...model.findings import Code
from ..inspection import Inspection


def overlap_findings(inspection: Inspection) -> Iterator[SceneFinding]:
    """One that is sunk into the other already has its finding."""
    sunk = {frozenset((gap.item, gap.support)) for gap in inspection.gaps if gap.gap_m < 0}
    for first, second in sorted(map(sorted, inspection.clashes.tolist())):
        if frozenset((first, second)) not in sunk:
            other = inspection.scene.objects.paths[first]
            finding = inspection.finding(Code.OVERLAP, second, f"It overlaps {other}.")
            yield finding._replace(other=other, blame=Blame.PLACEMENT)
