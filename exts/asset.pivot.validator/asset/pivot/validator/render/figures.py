"""Geometry made ready for the CPU renderer: a ray tree, and dots for what is too thin for rays to find."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.assembly import Assembly
from ..geometry.rays import RayTarget
from ..geometry.shapes import thinned
from ..geometry.surface import Surface, spread_out
from ..geometry.transforms import Array, box_of, boxes_of_runs, corners, translation
from .drawing import ORANGE, Colour

FEW_DOTS = 300
_CELL_PX = 2.0  # vertices closer than this on screen are merged
_MOST_DOTS = 150_000
_SURE_DOTS = 32  # of every surface, so that it shows from any distance
_MOST_HULL_POINTS = 2048


class Figure(NamedTuple):
    """Dots and hull are (4, n): x, y, z from the figure's centre, and 1."""

    target: RayTarget
    dots: Array
    hull: Array  # points that enclose all of it
    center_m: Array
    colour: Colour = ORANGE
    pose: Array = np.eye(4)

    @property
    def center_pose(self) -> Array:
        """Takes dots and hull to the world."""
        return translation(self.center_m) @ self.pose


def make_figure(geometry: Assembly, pixel_m: float, colour: Colour = ORANGE) -> Figure:
    return figure_of(geometry.surface(_CELL_PX * pixel_m), pixel_m, colour)


def figure_of(surface: Surface, pixel_m: float, colour: Colour) -> Figure:
    slivers = surface.sliver_dots(_CELL_PX * pixel_m, pixel_m)
    dots = spread_out(np.concatenate([surface.dots, slivers, thinned(surface.points, _SURE_DOTS)]), pixel_m)
    hull = _hull(np.concatenate([surface.points, surface.dots]))
    center_m = box_of(hull).mean(axis=0)
    dots = _as_columns(thinned(dots, _MOST_DOTS) - center_m)
    return Figure(RayTarget(surface, is_exact=False), dots, _as_columns(hull - center_m), center_m, colour)


def _hull(points: Array) -> Array:
    """The points, or if they are many the corners of boxes around runs of them."""
    if len(points) <= _MOST_HULL_POINTS:
        return points
    starts = np.arange(0, len(points), 8 * len(points) // _MOST_HULL_POINTS)
    return corners(boxes_of_runs(points, starts).swapaxes(0, 1)).reshape(-1, 3)


def _as_columns(points: Array) -> Array:
    columns = np.ones((4, len(points)), np.float32)
    columns[:3] = points.T
    return columns
