"""What every measurement of a scene starts from."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.transforms import Array
from ..model.placed import Scene
from .bodies import Bodies, find_bodies
from .building import Building, find_building
from .naming import Named, read_names
from .neighbours import neighbours
from .probing import Prober
from .scales import Scales, find_scales

SLIGHT_M = 0.02  # a smaller gap or overlap is only worth a note
BRACKET_M = 0.12  # how far from its wall a mounted thing may be; the bracket is often not modelled


class Site(NamedTuple):
    prober: Prober
    names: Array
    scales: Scales
    building: Building
    bodies: Bodies
    floors_m: Array  # for each object, the floor of its storey
    pairs: Array  # (n, 2): each item with each object that is near it, seen from above
    tolerance_m: float

    @property
    def is_fitting(self) -> Array:
        """What may be set into a wall."""
        return self.bodies.is_panel | (self.names == Named.FITTING)


def survey_site(scene: Scene, tolerance_m: float) -> Site:
    prober = Prober(scene.objects)
    names = read_names(scene)
    scales = find_scales(scene, names)
    # An object at the wrong scale floats, clashes and spills because of it; one finding says it all.
    is_counted = scales.factors == 1
    building = find_building(prober, names, is_counted)
    counted = np.flatnonzero(is_counted)
    pairs = counted[neighbours(prober.boxes[counted], max(BRACKET_M / 2, tolerance_m))]
    pairs = np.vstack([pairs, pairs[:, ::-1]])
    pairs = pairs[building.is_item[pairs[:, 0]]]
    floors_m = building.levels_m[building.storeys_of(prober.boxes)]
    return Site(prober, names, scales, building, find_bodies(scene.objects), floors_m, pairs, tolerance_m)
