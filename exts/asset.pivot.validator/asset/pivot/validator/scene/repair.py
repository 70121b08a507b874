"""How far each object has to go to stand on what is beneath it."""

from __future__ import annotations

import numpy as np

from ..geometry.transforms import Array
from .inspection import Inspection
from .support import drops_m

_ROUNDS = 4  # what comes down may land on something that has come up


def settle(inspection: Inspection, is_chosen: Array, is_forced: bool = False) -> Array:
    """The drop of each object, if the chosen ones are set down. Unless `is_forced`, only those that are loose."""
    scene, support = inspection.scene, inspection.support
    may_drop = inspection.site.building.is_item if is_forced else support.is_loose & ~support.lacks_ceiling
    is_dropped = is_chosen & may_drop
    totals_m = np.zeros(len(is_chosen))
    for _ in range(_ROUNDS):
        more_m = drops_m(support, is_dropped)
        if not more_m.any():
            break
        totals_m += more_m
        moves = np.tile(np.eye(4), (len(totals_m), 1, 1))
        moves[:, 3, 2] = -totals_m
        support = Inspection(scene._replace(objects=scene.objects.transformed(moves)), inspection.settings).support
        is_dropped = (totals_m != 0) & support.is_loose & ~support.lacks_ceiling
    return totals_m.round(7)
