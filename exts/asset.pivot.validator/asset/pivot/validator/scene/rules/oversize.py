"""Equipment that is too large for its floor."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...geometry.assembly import Assembly
from ...geometry.transforms import Array
from ...model.audit_report import SceneFinding
from ...model.findings import Code
from ..inspection import Inspection

_TOO_LARGE = 0.30  # of the usable floor


def oversize_findings(inspection: Inspection) -> Iterator[SceneFinding]:
    usable_m2 = inspection.occupancy.usable_m2
    if not (inspection.building.is_shell.any() and usable_m2):
        return
    shares = _footprints_m2(inspection.scene.objects) / usable_m2
    for number in np.flatnonzero(inspection.building.is_item & (shares > _TOO_LARGE)).tolist():
        message = f"It covers {shares[number]:.0%} of the usable floor; more than {_TOO_LARGE:.0%} is too much."
        yield inspection.finding(Code.TOO_LARGE, number, message)


def _footprints_m2(objects: Assembly) -> Array:
    """The ground that each object's own box covers, however it is turned."""
    edges = np.ptp(objects.own_boxes, axis=1)[objects.shape_ids, :, None] * objects.matrices[:, :3, :2]
    following = np.roll(edges, 1, axis=1)
    return np.abs(edges[..., 0] * following[..., 1] - edges[..., 1] * following[..., 0]).sum(axis=1)
