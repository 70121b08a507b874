"""Objects that are too large or too small by a unit factor."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.phrases import length
from ...model.audit_report import Blame, SceneFinding
from ...model.findings import Code
from ..inspection import Inspection


def scale_findings(inspection: Inspection) -> Iterator[SceneFinding]:
    scene = inspection.scene
    for number in np.flatnonzero(inspection.unit_factors != 1).tolist():
        factor = inspection.unit_factors[number]
        source = scene.sources[number]
        assert source
        across_m = np.ptp(scene.objects.part_boxes[number], axis=0).max()
        message = (
            f"It is {max(factor, 1 / factor):.4g} times too {'large' if factor > 1 else 'small'}, at "
            f"{length(across_m)} across. Its file has {source.meters_per_unit:g} m "
            f"per unit and the scene {scene.meters_per_unit:g}: multiply its scale by {1 / factor:.4g}."
        )
        yield inspection.finding(Code.SCALE, number, message)._replace(blame=Blame.PLACEMENT)
