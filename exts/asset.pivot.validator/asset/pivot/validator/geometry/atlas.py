"""Many shapes in one ray tree. A tree for each would cost more to make than all the rays of an audit."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .rays import RayTarget
from .shapes import Shape
from .surface import Surface, join
from .transforms import Array, ramps

_PITCH = 1.25  # from one cell to the next; a shape fills a unit cube
_MARGIN = 0.05
_FLATTEST = 1e-3  # of a shape's longest side: what a flat side is taken to measure


class Atlas:
    """Each shape is stretched into a cell of its own, and each ray is cut to that cell."""

    def __init__(self, shapes: Sequence[Shape], boxes: Array) -> None:
        surfaces = [_with_dots_as_points(shape.surface()) for shape in shapes]
        self.point_counts = np.array([len(surface.points) for surface in surfaces])
        self.triangle_counts = np.array([len(surface.triangles) for surface in surfaces])
        self.points, self.triangles, _ = join(surfaces)
        self.first_points = self.point_counts.cumsum() - self.point_counts
        self.first_triangles = self.triangle_counts.cumsum() - self.triangle_counts

        sides = boxes[:, 1] - boxes[:, 0]
        self._centers = boxes.mean(axis=1)
        self._scales = 1 / np.maximum(sides, _FLATTEST * sides.max(axis=1, keepdims=True)).clip(1e-30)
        per_side = math.ceil(len(shapes) ** (1 / 3)) + 1
        self._cells = _PITCH * np.stack(np.unravel_index(np.arange(len(shapes)), (per_side,) * 3), axis=1)
        packed = self.points * self._scales.repeat(self.point_counts, axis=0)
        packed += (self._cells - self._centers * self._scales).repeat(self.point_counts, axis=0)
        self._target = RayTarget(Surface(packed, self.triangles))

    def cast(self, shape_ids: Array, origins: Array, directions: Array) -> Array:
        """How far each of (n, k, 3) rays, in the own frame of shape n, goes to meet it. Infinity if it never does."""
        scales = self._scales[shape_ids, None]
        starts = (origins - self._centers[shape_ids, None]) * scales
        steps = np.broadcast_to(directions * scales, starts.shape)
        steps_back = np.broadcast_to(-1 / (directions * scales + 1e-100), starts.shape)
        sides = np.copysign(0.5 + _MARGIN, steps_back)
        enters, leaves = (starts - sides) * steps_back, (starts + sides) * steps_back
        enters = np.maximum(np.maximum(enters[..., 0], enters[..., 1]), enters[..., 2].clip(0))
        leaves = np.minimum(np.minimum(leaves[..., 0], leaves[..., 1]), leaves[..., 2])

        rows, columns = passing = np.nonzero(enters < leaves)
        spans = (leaves - enters)[passing]
        steps = steps[passing]
        starts = starts[passing] + enters[passing][:, None] * steps + self._cells[shape_ids[rows]]
        distances = np.full(enters.shape, np.inf)
        distances[rows, columns] = enters[passing] + spans * self._target.shares(starts, steps * spans[:, None])
        return distances

    def points_of(self, shape_ids: Array) -> Array:
        """The points of these shapes, end to end."""
        counts = self.point_counts[shape_ids]
        return self.points[self.first_points[shape_ids].repeat(counts) + ramps(counts)]

    def corners_of(self, shape_ids: Array) -> Array:
        """(n, 3): the triangles of these shapes, end to end, as numbers of points."""
        counts = self.triangle_counts[shape_ids]
        return self.triangles[self.first_triangles[shape_ids].repeat(counts) + ramps(counts)]

    def triangles_of(self, shape_ids: Array) -> Array:
        """(n, 3, 3): the same, as points."""
        return self.points[self.corners_of(shape_ids)]

    def samples(self, shape_ids: Array, count: int) -> Array:
        """(n, count, 3): the middles of some triangles of each shape. NaN if it has none."""
        totals = self.triangle_counts[shape_ids]
        samples = np.full((len(shape_ids), count, 3), np.nan)
        rows = np.flatnonzero(totals)
        picks = (np.arange(count) + 0.5) / count * totals[rows, None]
        samples[rows] = self.points[
            self.triangles[self.first_triangles[shape_ids[rows], None] + picks.astype(int)]
        ].mean(axis=2)
        return samples


def _with_dots_as_points(surface: Surface) -> Surface:
    return Surface(np.concatenate([surface.points, surface.dots]), surface.triangles) if len(surface.dots) else surface
