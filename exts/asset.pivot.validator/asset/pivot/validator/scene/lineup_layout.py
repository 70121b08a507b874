"""Where the assets, the floor and the cameras of a line-up go."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.camera import Camera
from ..geometry.transforms import Array, Z, box_of, corners
from ..model.measures import Bounds
from .grid import grid_positions

ODD_SIZE = 20  # times the median, either way
_PICTURE_PX = (1600, 1000)
_HERO_INSET_M = 3.0  # from the floor's edge
_HERO_HEIGHT_M = 2.5
_HERO_NEAREST_M = 2.0  # to the front row
_HERO_WIDEST_DEG = 100.0
_TOP_MARGIN = 1.08


class LineupLayout(NamedTuple):
    positions_m: Array
    floor_half_sides_m: tuple[float, float]
    top: Camera
    hero: Camera


def size_ratios(bounds_m: Sequence[Bounds]) -> Array:
    """Each asset's largest side over the median of them."""
    sizes_m = np.array([max(bounds.size) for bounds in bounds_m])
    return sizes_m / (np.median(sizes_m) or 1.0)


def lay_out(bounds_m: Sequence[Bounds]) -> LineupLayout:
    """Giants stand behind the grid, and the hero camera looks at the rest."""
    own_boxes = np.array(bounds_m)
    is_giant = size_ratios(bounds_m) > ODD_SIZE
    positions_m = np.zeros((len(bounds_m), 3))
    for chosen in (~is_giant, is_giant):
        positions_m[chosen] = np.reshape(
            grid_positions([bounds_m[n] for n in np.flatnonzero(chosen).tolist()]), (-1, 3)
        )
    if is_giant.any():
        boxes = own_boxes + positions_m[:, None]
        positions_m[is_giant, 1] += 1.5 * boxes[~is_giant, 1, 1].max() - boxes[is_giant, 0, 1].min()
    boxes = own_boxes + positions_m[:, None]

    whole = box_of(np.vstack([*boxes, positions_m]))
    middle = whole.mean(axis=0) * (1, 1, 0)
    from_above = Camera.framing(middle + (corners(whole) - middle) * (_TOP_MARGIN, _TOP_MARGIN, 1), Z, _PICTURE_PX)
    low, high = box_of(np.vstack([*boxes[~is_giant], positions_m[~is_giant]]))
    eye_m = np.array([0, low[1] - max(0.4 * (high[0] - low[0]), high[2], _HERO_NEAREST_M), _HERO_HEIGHT_M])
    target_m = np.array([0, 0, min((low[2] + high[2]) / 4, 2.0)])
    hero = _zoomed_to_fit(Camera(eye_m, target_m, 90.0, _PICTURE_PX), boxes[~is_giant])
    half_x, half_y, _ = np.abs(whole).max(axis=0)
    return LineupLayout(positions_m, (half_x + _HERO_INSET_M, max(half_y, -eye_m[1]) + _HERO_INSET_M), from_above, hero)


def _zoomed_to_fit(camera: Camera, boxes: Array) -> Camera:
    """`camera` sees 90°, so half of its picture is one focal length wide."""
    off_centre = camera.project(corners(boxes).reshape(-1, 3))[:, :2] / _PICTURE_PX - 0.5
    fov_deg = 2 * math.degrees(math.atan(2.4 * np.abs(off_centre).max()))
    return camera._replace(fov_deg=min(fov_deg, _HERO_WIDEST_DEG))
