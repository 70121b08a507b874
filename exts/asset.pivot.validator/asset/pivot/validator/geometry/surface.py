"""Triangles for pictures and ray casts. Scores never come from these."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .transforms import Array, apply, box_of, ramps

NO_POINTS = np.zeros((0, 3), np.float32)
NO_TRIANGLES = np.zeros((0, 3), np.int32)
_MAX_CELLS_PER_SIDE = 400
_CHUNK = 1 << 16


class Surface(NamedTuple):
    """Triangles, and dots for whatever has no area at the scale asked for."""

    points: Array = NO_POINTS
    triangles: Array = NO_TRIANGLES
    dots: Array = NO_POINTS

    def repeated(self, matrices: Array) -> Surface:
        """A copy under each matrix."""
        firsts = np.arange(len(matrices), dtype=np.int32) * len(self.points)
        triangles = self.triangles + firsts[:, None, None]
        points, dots = apply(self.points, matrices), apply(self.dots, matrices)
        return Surface(points.reshape(-1, 3), triangles.reshape(-1, 3), dots.reshape(-1, 3))

    def simplified(self, cell: float) -> Surface:
        """Merge the vertices that share a grid cell. A cell of 0 keeps everything."""
        if cell <= 0:
            return self
        dots = self.dots[_cell_leaders(self.dots, cell) == np.arange(len(self.dots))] if len(self.dots) else self.dots
        if len(self.triangles) <= 12:
            return self._replace(dots=dots)
        leaders = _cell_leaders(self.points, cell)
        kept = []
        for start in range(0, len(self.triangles), _CHUNK):
            merged = leaders.take(self.triangles[start : start + _CHUNK])
            a, b, c = merged.T
            kept.append(merged[(a != b) & (b != c) & (a != c)])
        return self._replace(dots=dots).with_only(np.concatenate(kept))

    def with_only(self, triangles: Array) -> Surface:
        """These triangles, and just the points that they use."""
        used = np.zeros(len(self.points), bool)
        used[triangles] = True
        return Surface(self.points[used], (np.cumsum(used, dtype=np.int32) - 1)[triangles], self.dots)


def join(surfaces: Sequence[Surface]) -> Surface:
    if len(surfaces) <= 1:
        return surfaces[0] if surfaces else Surface()
    firsts = np.cumsum([0] + [len(surface.points) for surface in surfaces]).tolist()
    return Surface(
        np.concatenate([surface.points for surface in surfaces]),
        np.concatenate([surface.triangles + first for surface, first in zip(surfaces, firsts)]),
        np.concatenate([surface.dots for surface in surfaces]),
    )


def triangulate(counts: Array, indices: Array) -> Array:
    """Fans, as Hydra draws them. Every face has three corners or more."""
    if len(indices) == 3 * len(counts):
        return indices.reshape(-1, 3)
    if len(indices) == 4 * len(counts) and counts.max() == 4:
        return indices.reshape(-1, 4).take([0, 1, 2, 0, 2, 3], axis=1).reshape(-1, 3)
    first = np.repeat(np.cumsum(counts) - counts, counts - 2)
    second = first + ramps(counts - 2) + 1
    return np.stack([indices[first], indices[second], indices[second + 1]], axis=1)


def dots_along(starts: Array, ends: Array, spacing: float, budget: int = 1_000_000) -> Array:
    """Dots on line segments, wider apart where the budget demands it."""
    spans = ends - starts
    lengths = np.sqrt(np.einsum("ij,ij->i", spans, spans))
    steps = (lengths / max(spacing, lengths.sum() / budget, 1e-30)).astype(int) + 1
    segment = np.repeat(np.arange(len(starts)), steps)
    return starts[segment] + spans[segment] * ((ramps(steps) + 0.5) / steps[segment])[:, None]


def _cell_leaders(points: Array, cell: float) -> Array:
    """For each point, the one point that stands for its cell. It lies on the surface, unlike a mean."""
    low, high = box_of(points)
    cell = max(cell, float((high - low).max()) / _MAX_CELLS_PER_SIDE)
    shape = ((high - low) / cell).astype(int) + 2
    cells = np.zeros(len(points), np.int32)
    for axis in range(3):
        cells *= int(shape[axis])
        cells += ((points[:, axis] - float(low[axis])) * (1 / cell)).astype(np.int32)
    leader_of_cell = np.empty(shape.prod(), np.int32)  # only the pages that are touched cost memory
    leader_of_cell[cells] = np.arange(len(points), dtype=np.int32)
    return leader_of_cell[cells]
