"""Where the assets, the floor and the cameras of a line-up go."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.camera import Camera
from ..geometry.transforms import Array, Z, corners
from ..model.measures import Bounds
from .grid import grid_positions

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


def lay_out(bounds_m: Sequence[Bounds]) -> LineupLayout:
    positions_m = np.array(grid_positions(bounds_m))
    boxes = np.array(bounds_m) + positions_m[:, None]
    half_x, half_y, _ = np.abs(np.vstack([*boxes, positions_m])).max(axis=0)
    bottom = min(boxes[:, 0, 2].min(), 0)
    top = max(boxes[:, 1, 2].max(), 0)
    whole = corners(np.array([[-half_x, -half_y, bottom], [half_x, half_y, top]]))
    from_above = Camera.framing(whole * (_TOP_MARGIN, _TOP_MARGIN, 1), Z, _PICTURE_PX)

    eye_m = np.array([0, -half_y - max(0.8 * half_x, top, _HERO_NEAREST_M), _HERO_HEIGHT_M])
    target_m = np.array([0, 0, min((bottom + top) / 4, 2.0)])
    hero = _zoomed_to_fit(Camera(eye_m, target_m, 90.0, _PICTURE_PX), boxes)
    return LineupLayout(positions_m, (half_x + _HERO_INSET_M, _HERO_INSET_M - eye_m[1]), from_above, hero)


def _zoomed_to_fit(camera: Camera, boxes: Array) -> Camera:
    """`camera` sees 90°, so half of its picture is one focal length wide."""
    off_centre = camera.project(corners(boxes).reshape(-1, 3))[:, :2] / _PICTURE_PX - 0.5
    fov_deg = 2 * math.degrees(math.atan(2.4 * np.abs(off_centre).max()))
    return camera._replace(fov_deg=min(fov_deg, _HERO_WIDEST_DEG))
