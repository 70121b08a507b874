"""Many shapes in one ray tree. A tree for each would cost more to make than all the rays of an audit."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .rays import RayTarget
from .shapes import Shape
from .surface import Surface, join
from .transforms import Array, groups, ramps

_PITCH = 1.25  # from one cell to the next; a shape fills a unit cube
_MARGIN = 0.05
_NO_TREE = -1
_NEVER_ZERO = 1e-100  # added to a step, so that a ray along a cell's side can be divided by it
_FLATTEST = 1e-3  # of a shape's longest side: what a flat side is taken to measure


class Atlas:
    """Each shape is stretched into a cell of its own, and each ray is cut to that cell.

    Most shapes of a scene are never asked about, so those that are get a tree together when the first ray comes.
    """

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
        self._trees: list[RayTarget] = []
        self._tree_of_shape = np.full(len(shapes), _NO_TREE)

    def cast(self, shape_ids: Array, origins: Array, directions: Array) -> Array:
        """How far each of (n, k, 3) rays, in the own frame of shape n, goes to meet it. Infinity if it never does."""
        scales = self._scales[shape_ids, None]
        starts = (origins - self._centers[shape_ids, None]) * scales
        scaled = directions * scales
        steps = np.broadcast_to(scaled, starts.shape)
        steps_back = np.broadcast_to(-1 / (scaled + _NEVER_ZERO), starts.shape)
        sides = np.copysign(0.5 + _MARGIN, steps_back)
        enters = (starts - sides) * steps_back
        leaves = (starts + sides) * steps_back
        enters = np.maximum(np.maximum(enters[..., 0], enters[..., 1]), enters[..., 2].clip(0))
        leaves = np.minimum(np.minimum(leaves[..., 0], leaves[..., 1]), leaves[..., 2])

        rows, columns = passing = np.nonzero(enters < leaves)
        spans = (leaves - enters)[passing]
        steps = steps[passing]
        starts = starts[passing] + enters[passing][:, None] * steps + self._cells[shape_ids[rows]]
        distances = np.full(enters.shape, np.inf)
        shares = self._shares(shape_ids[rows], starts, steps * spans[:, None])
        distances[rows, columns] = enters[passing] + spans * shares
        return distances

    def _shares(self, shape_ids: Array, starts: Array, spans: Array) -> Array:
        """How far along each segment, in the cell of its shape, the first hit is."""
        unplanted = np.unique(shape_ids[self._tree_of_shape[shape_ids] == _NO_TREE])
        if len(unplanted):
            self._plant(unplanted)
        shares = np.empty(len(starts))
        for tree, rays in groups(self._tree_of_shape[shape_ids]):
            shares[rays] = self._trees[tree].shares(starts.take(rays, axis=0), spans.take(rays, axis=0))
        return shares

    def _plant(self, shape_ids: Array) -> None:
        counts = self.point_counts[shape_ids]
        scales = self._scales[shape_ids]
        packed = self.points_of(shape_ids) * scales.repeat(counts, axis=0)
        packed += (self._cells[shape_ids] - self._centers[shape_ids] * scales).repeat(counts, axis=0)
        self._trees.append(RayTarget(Surface(packed, self.corners_among(shape_ids))))
        self._tree_of_shape[shape_ids] = len(self._trees) - 1

    def points_of(self, shape_ids: Array) -> Array:
        """The points of these shapes, end to end."""
        counts = self.point_counts[shape_ids]
        return self.points.take(self.first_points[shape_ids].repeat(counts) + ramps(counts), axis=0)

    def corners_among(self, shape_ids: Array) -> Array:
        """(n, 3): the triangles of these shapes, end to end, as numbers of the points that `points_of` gives."""
        point_counts = self.point_counts[shape_ids]
        offsets = (point_counts.cumsum() - point_counts - self.first_points[shape_ids]).astype(np.int32)
        return self._corners_of(shape_ids) + offsets.repeat(self.triangle_counts[shape_ids])[:, None]

    def _corners_of(self, shape_ids: Array) -> Array:
        counts = self.triangle_counts[shape_ids]
        return self.triangles.take(self.first_triangles[shape_ids].repeat(counts) + ramps(counts), axis=0)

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
