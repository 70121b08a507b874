"""Equipment that is too large for its floor."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...model.audit_report import SceneFinding
from ...model.findings import Code
from ..inspection import Inspection

_TOO_LARGE = 0.30  # of the usable floor
_LEAST_FLOOR_M2 = 50  # a bed may well fill a third of a bedroom
_MAT_M = 0.05


def oversize_findings(inspection: Inspection) -> Iterator[SceneFinding]:
    site = inspection.site
    usable_m2 = max((each.usable_m2 for each in inspection.maps), default=0.0)
    if not site.building.is_shell.any() or usable_m2 < _LEAST_FLOOR_M2:
        return
    shares = site.bodies.sides_m[:, :2].prod(axis=1) / usable_m2
    is_equipment = site.building.is_item & (site.bodies.sides_m[:, 2] > _MAT_M) & ~inspection.support.is_fixed
    for number in np.flatnonzero(is_equipment & (shares > _TOO_LARGE)).tolist():
        message = f"It covers {shares[number]:.0%} of the usable floor; more than {_TOO_LARGE:.0%} is too much."
        yield inspection.finding(Code.TOO_LARGE, number, message)
