"""What the share of free floor means."""

from __future__ import annotations

import numpy as np

from ..model.audit_report import FloorUse, Rating, Storey
from .inspection import Inspection
from .occupancy import Occupancy
from .site import Site

_TOO_DENSE_PCT = 40
_WAREHOUSE_PCT = (55, 70)
_WASTED_PCT = 80
_HALL_M2 = 80  # the ratings are a warehouse's. A home, or a ground plane, gets none
_HALL_HEIGHT_M = 3.5
_LAID_OUT = 0.8  # of its length


def free_pct(maps: list[Occupancy]) -> float | None:
    return round(100 * sum(each.free_m2 for each in maps) / sum(each.usable_m2 for each in maps), 1) if maps else None


def floor_use(inspection: Inspection, maps: list[Occupancy]) -> FloorUse:
    share_pct = free_pct(maps)
    if share_pct is None:
        return FloorUse()
    usable_m2 = sum(each.usable_m2 for each in maps)
    rating = _rate(share_pct) if round(usable_m2) >= _HALL_M2 and _is_hall(inspection.site, maps[0]) else None
    floors = f" on {len(maps)} storeys" if len(maps) > 1 else ""
    rated = f": {rating}" if rating else ""
    message = f"{share_pct:.0f}% of {usable_m2:,.1f} m² of usable floor{floors} is free{rated}."
    storeys = tuple(Storey(each.level_m, round(each.usable_m2, 2), free_pct([each])) for each in maps)
    return FloorUse(rating, round(usable_m2, 2), message, storeys=storeys)


def _is_hall(site: Site, ground_floor: Occupancy) -> bool:
    """High walls enclose it, or it is an open slab that is laid out from end to end."""
    building = site.building
    if ground_floor.is_enclosed:
        return bool((building.top_m - building.levels_m[0]) / len(building.levels_m) >= _HALL_HEIGHT_M)
    plans_m = site.prober.boxes[building.is_item, :, :2].reshape(-1, 2)
    length_m = max(ground_floor.grid.shape) * ground_floor.grid.cell_m
    return building.has_floor and len(plans_m) > 0 and bool(np.ptp(plans_m, axis=0).max() >= _LAID_OUT * length_m)


def _rate(share_pct: float) -> Rating:
    if share_pct < _TOO_DENSE_PCT:
        return Rating.TOO_DENSE
    if share_pct < _WAREHOUSE_PCT[0]:
        return Rating.DENSE
    if share_pct <= _WAREHOUSE_PCT[1]:
        return Rating.SUITS_A_WAREHOUSE
    return Rating.SPARSE if share_pct <= _WASTED_PCT else Rating.WASTED
