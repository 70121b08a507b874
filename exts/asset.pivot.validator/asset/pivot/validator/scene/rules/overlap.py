"""Objects that share volume, with each other or with a wall."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.phrases import length
from ...model.audit_report import Blame, SceneFinding
from ...model.findings import Code, Severity
from ..clashes import find_wall_clashes
from ..inspection import Inspection
from ..site import SLIGHT_M

_JOINT = 0.1  # of the smaller one's size: how far two fittings may reach into each other


def overlap_findings(inspection: Inspection) -> Iterator[SceneFinding]:
    """One that is sunk into the other already has its finding."""
    site, support = inspection.site, inspection.support
    is_sunk = support.is_loose & (support.standing.gaps_m < 0)
    is_fitted = site.is_fitting | support.is_fixed
    for pair, depth_m in zip(inspection.clashes.pairs.tolist(), inspection.clashes.depths_m.tolist()):
        if any(is_sunk[one] and support.standing.beneath[one] == other for one, other in (pair, pair[::-1])):
            continue
        is_joint = is_fitted[pair].all() and depth_m <= _JOINT * site.bodies.sides_m[pair].max(axis=1).min()
        finding = _finding(inspection, pair, depth_m, "It overlaps {other} by up to {depth}.")
        yield finding._replace(severity=Severity.INFO) if is_joint or depth_m < SLIGHT_M else finding

    in_walls = find_wall_clashes(site, ~support.is_hung)
    for pair, depth_m in zip(in_walls.pairs.tolist(), in_walls.depths_m.tolist()):
        yield _finding(inspection, pair, depth_m, "It reaches {depth} into {other}, which is part of the building.")


def _finding(inspection: Inspection, pair: list[int], depth_m: float, template: str) -> SceneFinding:
    other = inspection.scene.objects.paths[pair[1]]
    finding = inspection.finding(Code.OVERLAP, pair[0], template.format(other=other, depth=length(depth_m)))
    return finding._replace(other=other, distance_m=round(depth_m, 4), blame=Blame.PLACEMENT)
