"""How much of the floor can be used, and how much of that is free."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.assembly import Assembly
from ..geometry.transforms import BOX_DIRECTIONS, Array, box_of
from ..model.audit_report import FloorUse, Rating
from .building import ROOM_M, Building
from .probing import Prober, cells_under

WAIST_M = 1.0  # above the floor; what crosses this height is a wall

_TOO_DENSE_PCT = 40
_WAREHOUSE_PCT = (55, 70)
_WASTED_PCT = 80
_PASSAGE_M = 1.2  # narrower gaps between the building's faces are the insides of walls
_HEADROOM_M = 2.0
_DRIVEN_OVER_M = 0.02  # markings and mats
_MAP_CELLS = 400  # along the longer side
_ENCLOSING_SIDES = 3  # the fourth may be a doorway
_INTERIOR_FILL = 0.3  # of the rectangle around it
_HAIR = 1e-9


class Occupancy(NamedTuple):
    """Grids are [x, y]."""

    corner_m: Array
    cell_m: float
    floor: Array
    usable: Array
    occupied: Array

    @property
    def usable_m2(self) -> float:
        return float(self.usable.sum()) * self.cell_m**2

    @property
    def free_pct(self) -> float | None:
        if not self.usable.any():
            return None
        return round(100 * float((self.usable & ~self.occupied).sum() / self.usable.sum()), 1)


def map_occupancy(objects: Assembly, building: Building, prober: Prober) -> Occupancy:
    """Within the walls where they enclose the objects; else over the floor, or over what the objects span."""
    boxes = objects.part_boxes
    waist_z_m = building.floor_z_m + WAIST_M
    is_wall = building.is_shell & (boxes[:, 0, 2] < waist_z_m) & (boxes[:, 1, 2] > waist_z_m)
    grid = _map_floor(boxes[is_wall], building, must_be_enclosed=True) if is_wall.any() else None
    if grid is None or not _is_interior(grid, boxes[building.is_item]):
        is_spanning = building.is_shell if building.has_floor else building.is_shell | building.is_item
        grid = _map_floor(boxes[is_spanning], building, must_be_enclosed=False)
    return grid._replace(occupied=_covered_cells(grid, objects, building, prober))


def floor_use(occupancy: Occupancy) -> FloorUse:
    free_pct = occupancy.free_pct
    if free_pct is None:
        return FloorUse()
    rating = rate(free_pct)
    message = f"{free_pct:.0f}% of {occupancy.usable_m2:,.1f} m² of usable floor is free: {rating}."
    return FloorUse(rating, round(occupancy.usable_m2, 2), message)


def rate(free_pct: float) -> Rating:
    if free_pct < _TOO_DENSE_PCT:
        return Rating.TOO_DENSE
    if free_pct < _WAREHOUSE_PCT[0]:
        return Rating.DENSE
    if free_pct <= _WAREHOUSE_PCT[1]:
        return Rating.SUITS_A_WAREHOUSE
    return Rating.SPARSE if free_pct <= _WASTED_PCT else Rating.WASTED


def _map_floor(spanning_boxes: Array, building: Building, must_be_enclosed: bool) -> Occupancy:
    """A grid over these boxes, with nothing on it yet."""
    plans = spanning_boxes[:, :, :2] if len(spanning_boxes) else np.zeros((1, 2, 2))
    corner_m = plans[:, 0].min(axis=0)
    sides_m = plans[:, 1].max(axis=0) - corner_m
    cell_m = max(float(sides_m.max()), 1e-3) / _MAP_CELLS
    shape = np.maximum(np.round(sides_m / cell_m).astype(int), 1)
    centers = corner_m + (np.indices(shape.tolist()).reshape(2, -1).T + 0.5) * cell_m
    points = np.insert(centers, 2, building.floor_z_m + WAIST_M, axis=1)

    def distance_to_shell(direction: Array) -> Array:
        distances = np.full(len(points), np.inf)
        if building.target:
            hits = building.target.cast(points, direction[None])
            distances[hits.rays] = hits.distances
        return distances

    west, south, down, east, north = map(distance_to_shell, BOX_DIRECTIONS[:5])
    floor = np.isfinite(down) | (not building.has_floor)
    usable = floor & (west + east > _PASSAGE_M) & (south + north > _PASSAGE_M)
    if must_be_enclosed:
        usable &= np.isfinite(np.stack([west, south, east, north])).sum(axis=0) >= _ENCLOSING_SIDES
    return Occupancy(corner_m, cell_m, floor.reshape(shape), usable.reshape(shape), np.zeros(shape, bool))


def _is_interior(grid: Occupancy, item_boxes: Array) -> bool:
    """Columns and partitions enclose scraps; an interior is roomy, and holds most of the objects."""
    if grid.usable_m2 < ROOM_M**2:
        return False
    cells = box_of(np.argwhere(grid.usable))
    low, high = grid.corner_m + cells * grid.cell_m
    centers = item_boxes[:, :, :2].mean(axis=1)
    is_held = ((centers >= low) & (centers <= high)).all(axis=1)
    fills_its_rectangle = grid.usable.sum() >= _INTERIOR_FILL * np.ptp(cells, axis=0).prod()
    return bool(fills_its_rectangle and 2 * is_held.sum() >= len(is_held))


def _covered_cells(grid: Occupancy, objects: Assembly, building: Building, prober: Prober) -> Array:
    """The cells whose centres lie under an object's own box, however that is turned."""
    boxes = objects.part_boxes
    heights_m = boxes[:, :, 2] - building.floor_z_m
    items = np.flatnonzero(building.is_item & (heights_m[:, 0] < _HEADROOM_M) & (heights_m[:, 1] > _DRIVEN_OVER_M))
    spans = (boxes[items, :, :2] - grid.corner_m) / grid.cell_m - 0.5
    first = np.maximum(np.ceil(spans[:, 0]), 0).astype(int)
    last = np.minimum(np.floor(spans[:, 1]), np.array(grid.floor.shape) - 1).astype(int)
    numbers, cells = cells_under(first, last)
    owners = items[numbers]
    points = np.column_stack([grid.corner_m + (cells + 0.5) * grid.cell_m, boxes[:, :, 2].mean(axis=1)[owners]])
    in_own_frame = np.einsum("ni,nij->nj", points, prober.to_own[owners, :3, :3]) + prober.to_own[owners, 3, :3]
    own_boxes = objects.own_boxes[objects.shape_ids[owners]]
    is_under = ((in_own_frame >= own_boxes[:, 0] - _HAIR) & (in_own_frame <= own_boxes[:, 1] + _HAIR)).all(axis=1)
    covered = np.zeros(grid.floor.shape, bool)
    covered[cells[is_under, 0], cells[is_under, 1]] = True
    return covered
