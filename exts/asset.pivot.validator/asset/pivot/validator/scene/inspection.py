"""Measuring a scene once, for all the rules of an audit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.settings import Settings
from ..geometry.transforms import Array
from ..model.audit_report import SceneFinding
from ..model.findings import Code
from ..model.placed import Scene
from .building import Building, find_building
from .clashes import find_clashes
from .hanging import find_hanging
from .occupancy import Occupancy, map_occupancy
from .probing import Prober, neighbours
from .scales import unit_factors
from .support import Contacts, Gap, find_gaps


class Inspection(NamedTuple):
    scene: Scene
    settings: Settings
    unit_factors: Array  # how many times too large each object is
    building: Building
    occupancy: Occupancy
    clashes: Array  # (n, 2): the items that share volume
    gaps: list[Gap]

    def finding(self, code: Code, number: int, message: str) -> SceneFinding:
        """A finding about one object."""
        source = self.scene.sources[number]
        return SceneFinding(
            code, code.severity, self.scene.objects.paths[number], message, asset=source and source.path
        )


def inspect_scene(scene: Scene, settings: Settings) -> Inspection:
    objects = scene.objects
    tolerance_m = settings.contact_tolerance_m
    prober = Prober(objects)
    factors = unit_factors(scene)
    # An object at the wrong scale floats, clashes and spills because of it; one finding says it all.
    is_counted = factors == 1
    building = find_building(scene, is_counted)
    counted = np.flatnonzero(is_counted)
    pairs = counted[neighbours(objects.part_boxes[counted], 2 * tolerance_m)]
    clashes = find_clashes(objects, prober, pairs[building.is_item[pairs].all(axis=1)], tolerance_m)
    contacts = Contacts(prober, np.vstack([pairs, pairs[:, ::-1]]), clashes, tolerance_m)
    gaps = find_gaps(objects, building, contacts)
    hanging = find_hanging([gap.item for gap in gaps], scene, building, contacts, settings)
    gaps = [gap for gap in gaps if gap.item not in hanging]
    return Inspection(scene, settings, factors, building, map_occupancy(objects, building, prober), clashes, gaps)
