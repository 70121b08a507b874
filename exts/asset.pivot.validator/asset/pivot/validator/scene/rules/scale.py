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
    factors, is_in_file = inspection.site.scales
    for number in np.flatnonzero(factors != 1).tolist():
        factor, source = factors[number], scene.sources[number]
        across = length(np.ptp(scene.objects.part_boxes[number], axis=0).max())
        if is_in_file[number]:
            message = f"At {across} across it dwarfs the scene, so it is probably {factor:g} times too large"
            message += f" in its own file. Fix that with --scale {1 / factor:g}." if source else "."
            yield inspection.finding(Code.SCALE, number, message)
            continue
        message = (
            f"It is {max(factor, 1 / factor):.4g} times too {'large' if factor > 1 else 'small'}, at {across} across. "
        )
        if source:
            message += f"Its file has {source.meters_per_unit:g} m per unit and the scene {scene.meters_per_unit:g}. "
        message += f"Multiply its scale by {1 / factor:.4g}."
        yield inspection.finding(Code.SCALE, number, message)._replace(blame=Blame.PLACEMENT)
