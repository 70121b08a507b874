"""The map of each storey: which floor can be used, and which of that is free for a robot."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.rays import RayTarget
from ..geometry.transforms import Array, Z
from .building import ROOM_M, WALL_HEIGHT_M
from .neighbours import neighbours
from .outlines import Band, outlines
from .probing import Prober, spread
from .raster import Grid, grown, regions
from .site import SLIGHT_M, Site

_STEP_M = 0.15  # a floor this near its storey's level belongs to it
_DRIVEN_OVER_M = 0.03  # markings and mats
_WIDEST_DOOR_M = 5.0
_NARROWEST_ROOM_M = 1.2  # anything narrower that walls close in is the inside of a wall
_LEAST_FREE_M2 = 1.0
_SPOTS = 8  # that tell the inside of a cupboard from a room
_OPEN_GROUND_M = 1.0  # around the objects, where there is no building
_FLOOR_RAYS = 200_000


class Occupancy(NamedTuple):
    level_m: float
    grid: Grid
    usable: Array
    free: Array
    solid: Array  # a surface passes through the cell
    is_enclosed: bool  # by walls

    @property
    def usable_m2(self) -> float:
        return float(self.usable.sum()) * self.grid.cell_m**2

    @property
    def free_m2(self) -> float:
        return float((self.free & self.usable).sum()) * self.grid.cell_m**2


def map_storeys(site: Site, robot_height_m: float) -> list[Occupancy]:
    building = site.building
    if not (building.is_item | building.is_shell).any():
        return []
    storeys = building.storeys_of(site.prober.boxes)
    maps = [
        _map_storey(site, level_m, np.flatnonzero(building.is_item & (storeys == number)), robot_height_m)
        for number, level_m in enumerate(building.levels_m.tolist())
    ]
    return [occupancy for occupancy in maps if occupancy.usable.any()]


def _map_storey(site: Site, level_m: float, items: Array, robot_height_m: float) -> Occupancy:
    """Within the walls where they enclose the objects; else over the floor, or over what the objects span."""
    prober, building = site.prober, site.building
    boxes = prober.boxes
    shell = np.flatnonzero(
        building.is_shell & (boxes[:, 0, 2] < level_m + WALL_HEIGHT_M) & (boxes[:, 1, 2] > level_m - _STEP_M)
    )
    walls = shell[boxes[shell, 1, 2] > level_m + WALL_HEIGHT_M / 2]
    middles_m = boxes[items, :, :2].mean(axis=1)
    is_enclosed = False
    if len(walls):
        grid = _grid_over(boxes[walls], 0.0)
        usable, interior = _rooms(site, shell, grid, level_m)
        usable &= interior
        is_enclosed = _holds_most(grid, usable, middles_m)
    if not is_enclosed:
        spanning = boxes[shell] if building.has_floor else boxes[building.is_item | building.is_shell]
        grid = _grid_over(spanning, 0.0 if building.has_floor else _OPEN_GROUND_M)
        usable, _ = _rooms(site, shell, grid, level_m)

    counted = np.flatnonzero(building.is_item | building.is_shell)
    solid = outlines(prober, counted, grid, Band(level_m + _DRIVEN_OVER_M, level_m + robot_height_m))
    free = _open_regions(site, regions(usable & ~solid), grid, level_m, robot_height_m)
    return Occupancy(level_m, grid, usable, free, solid, is_enclosed)


def _grid_over(boxes: Array, margin_m: float) -> Grid:
    return Grid.over(boxes[:, 0, :2].min(axis=0) - margin_m, boxes[:, 1, :2].max(axis=0) + margin_m)


def _rooms(site: Site, shell: Array, grid: Grid, level_m: float) -> tuple[Array, Array]:
    """The floor that no wall stands on, and the cells that are indoors."""
    walls = outlines(site.prober, shell, grid, Band(level_m + _STEP_M, level_m + WALL_HEIGHT_M))
    floor = _floor(site, shell, grid, level_m)
    if not walls.any():
        return floor, np.zeros(grid.shape, bool)
    rooms = regions(~walls)
    is_roomy = np.zeros(rooms.max() + 1, bool)
    is_roomy[rooms[~grown(walls, grid.cells(_NARROWEST_ROOM_M / 2))]] = True

    # Outdoors is where something too wide for any door can go.
    reach = grid.cells(_WIDEST_DOOR_M / 2)
    areas = regions(~grown(np.pad(walls, reach + 1), reach))
    outdoors = grown(areas == areas[0, 0], reach)[reach + 1 : -reach - 1, reach + 1 : -reach - 1]
    return floor & is_roomy[rooms], ~outdoors


def _floor(site: Site, shell: Array, grid: Grid, level_m: float) -> Array:
    if not site.building.has_floor:
        return np.ones(grid.shape, bool)
    stride = int(np.sqrt(np.prod(grid.shape) / _FLOOR_RAYS)) + 1
    cells = np.mgrid[: grid.shape[0] : stride, : grid.shape[1] : stride].transpose(1, 2, 0)
    starts_m = np.insert(grid.centers_m(cells.reshape(-1, 2) + (stride - 1) / 2), 2, level_m + _STEP_M, axis=1)
    target = RayTarget(site.prober.surface(shell))
    is_floor = np.isfinite(target.shares(starts_m, -2 * _STEP_M * Z[None])).reshape(cells.shape[:2])
    return is_floor.repeat(stride, axis=0).repeat(stride, axis=1)[: grid.shape[0], : grid.shape[1]]


def _holds_most(grid: Grid, usable: Array, middles_m: Array) -> bool:
    """Columns and partitions enclose scraps; an interior is roomy, and holds most of the objects."""
    x, y = np.floor((middles_m - grid.corner_m) / grid.cell_m).clip(0, np.array(grid.shape) - 1).astype(int).T
    is_held = grown(usable, 1)[x, y]
    return bool(usable.sum() * grid.cell_m**2 >= ROOM_M**2 / 2 and 2 * is_held.sum() >= len(is_held))


def _open_regions(site: Site, areas: Array, grid: Grid, level_m: float, robot_height_m: float) -> Array:
    """The regions between the outlines that are floor, not the inside of an object or the space under its top."""
    is_open = np.bincount(areas.ravel()) * grid.cell_m**2 >= _LEAST_FREE_M2
    is_open[0] = False
    spots_m = np.insert(grid.centers_m(_spots_in(areas, is_open)), 2, level_m + SLIGHT_M, axis=1)
    bottoms_m, tops_m = (site.prober.boxes[:, :, 2] - level_m).T
    obstacles = np.flatnonzero(site.building.is_item & (bottoms_m < robot_height_m) & (tops_m > _DRIVEN_OVER_M))
    is_covered = _are_under(site.prober, obstacles, spots_m, grid.cell_m)
    is_open[is_open] = ~is_covered.reshape(-1, _SPOTS).all(axis=1)
    return is_open[areas]


def _spots_in(areas: Array, is_chosen: Array) -> Array:
    """(n, 2): a few cells of each chosen region in turn, spread over it."""
    cells = np.flatnonzero(is_chosen[areas])
    cells = cells[np.argsort(areas.ravel()[cells], kind="stable")]
    sizes = np.bincount(areas.ravel())[is_chosen, None]
    firsts = sizes.cumsum(axis=0) - sizes
    picks = (firsts + spread(_SPOTS)[:, 0] * sizes).astype(int)
    return np.stack(np.unravel_index(cells[picks.ravel()], areas.shape), axis=1)


def _are_under(prober: Prober, objects: Array, spots_m: Array, margin_m: float) -> Array:
    """For each spot: whether any of these objects is straight above it."""
    pairs = neighbours(np.vstack([prober.boxes[objects], np.stack([spots_m, spots_m], axis=1)]), margin_m)
    pairs = pairs[(pairs[:, 0] < len(objects)) & (pairs[:, 1] >= len(objects))]
    spots = pairs[:, 1] - len(objects)
    is_hit = np.isfinite(prober.cast(objects[pairs[:, 0]], spots_m[spots, None], Z)[:, 0])
    return np.isin(np.arange(len(spots_m)), spots[is_hit])
