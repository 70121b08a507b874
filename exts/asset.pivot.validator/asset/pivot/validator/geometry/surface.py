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
_FEW_TRIANGLES = 12
_FEW_POINTS = 30_000  # are sorted more quickly than a table of all cells is made
_LONG = 4  # cells
_LINE_DOTS = 300_000


class Surface(NamedTuple):
    """Triangles, and dots for whatever has no area at the scale asked for."""

    points: Array = NO_POINTS
    triangles: Array = NO_TRIANGLES
    dots: Array = NO_POINTS

    def corners(self) -> Array:
        """(triangles, 3, 3)."""
        return self.points.take(self.triangles, axis=0)

    def repeated(self, matrices: Array) -> Surface:
        """A copy under each matrix."""
        firsts = np.arange(len(matrices), dtype=np.int32) * len(self.points)
        triangles = self.triangles + firsts[:, None, None]
        points, dots = apply(self.points, matrices), apply(self.dots, matrices)
        return Surface(points.reshape(-1, 3), triangles.reshape(-1, 3), dots.reshape(-1, 3))

    def simplified(self, cell: float) -> Surface:
        """Merge the vertices that share a grid cell. What that flattens to a line becomes dots. 0 keeps everything."""
        if cell <= 0:
            return self
        if len(self.triangles) <= _FEW_TRIANGLES:
            return self._replace(dots=spread_out(self.dots, cell / 2))
        leaders = _cell_leaders(self.points, cell)
        kept = []
        lines = []
        for start in range(0, len(self.triangles), _CHUNK):
            merged = leaders.take(self.triangles[start : start + _CHUNK])
            a, b, c = merged.T
            distinct = (a != b).astype(np.int8) + (b != c) + (a != c)
            kept.append(merged[distinct == 3])
            lines.append(merged[distinct == 2])
        triangles = np.concatenate(kept)
        dots = self._lost_lines(np.concatenate(lines), triangles, cell)
        return self._replace(dots=spread_out(np.concatenate([self.dots, dots]), cell / 2)).with_only(triangles)

    def sliver_dots(self, width: float, spacing: float) -> Array:
        """Dots along the long triangles that are narrower than `width`, between which rays could pass."""
        corners = self.points[self._longer_than(_LONG * width)]
        edges = corners[:, [1, 2, 0]] - corners
        squares = np.einsum("nij,nij->ni", edges, edges)
        normals = np.cross(edges[:, 0], edges[:, 1])
        slivers = np.flatnonzero(np.einsum("ni,ni->n", normals, normals) < width**2 * squares.max(axis=1))
        longest = squares[slivers].argmax(axis=1)
        starts = corners[slivers, longest]
        return dots_along(starts, starts + edges[slivers, longest], spacing, _LINE_DOTS)

    def _longer_than(self, length: float) -> Array:
        """The triangles that have such an edge."""
        columns = np.ascontiguousarray(self.points.T)
        long = [NO_TRIANGLES]
        for start in range(0, len(self.triangles), _CHUNK // 8):
            triangles = self.triangles[start : start + _CHUNK // 8]
            corners = columns.take(triangles.T, axis=1)
            edges = corners - np.roll(corners, 1, axis=1)
            long.append(triangles[(edges * edges).sum(axis=0).max(axis=0) > length**2])
        return np.concatenate(long)

    def _lost_lines(self, flattened: Array, triangles: Array, cell: float) -> Array:
        """Dots along the flattened triangles that no triangle still covers: long ones, and loose ones."""
        used = np.zeros(len(self.points), bool)
        used[triangles] = True
        first = flattened[:, 0]
        second = np.where(flattened[:, 1] == first, flattened[:, 2], flattened[:, 1])
        spans = self.points.take(second, axis=0) - self.points.take(first, axis=0)
        is_lost = ~(used[first] & used[second]) | (np.einsum("ij,ij->i", spans, spans) > (_LONG * cell) ** 2)
        ends = np.sort(np.stack([first[is_lost], second[is_lost]], axis=1).astype(np.int64))
        first, second = np.divmod(np.unique(ends @ [len(self.points), 1]), len(self.points))
        dots = dots_along(self.points[first], self.points[second], cell / 2, _LINE_DOTS)
        return dots if len(dots) or len(triangles) else self.points[:1]

    def with_only(self, triangles: Array) -> Surface:
        """These triangles, and just the points that they use."""
        used = np.zeros(len(self.points), bool)
        used[triangles] = True
        return Surface(self.points[used], (np.cumsum(used, dtype=np.int32) - 1)[triangles], self.dots)


def join(surfaces: Sequence[Surface]) -> Surface:
    if len(surfaces) <= 1:
        return surfaces[0] if surfaces else Surface()
    points, triangles, dots = zip(*surfaces)
    counts = np.array(list(map(len, points)), np.int32)
    joined = np.concatenate(triangles)
    joined += (counts.cumsum(dtype=np.int32) - counts).repeat(list(map(len, triangles)))[:, None]
    return Surface(np.concatenate(points), joined, np.concatenate(dots))


def join_placed(surfaces: Sequence[Surface], matrices: Array) -> Surface:
    """Surfaces without dots, each under its own matrix."""
    turned = [Surface(each.points @ linear, each.triangles) for each, linear in zip(surfaces, matrices[:, :3, :3])]
    whole = join(turned)
    offsets = matrices[:, 3, :3].repeat([len(each.points) for each in turned], axis=0)
    return whole._replace(points=whole.points + offsets)


def spread_out(dots: Array, cell: float) -> Array:
    """One dot for each grid cell."""
    return dots[_cell_leaders(dots, cell) == np.arange(len(dots))] if len(dots) else dots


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
    if len(points) < _FEW_POINTS:
        _, last, which = np.unique(cells[::-1], return_index=True, return_inverse=True)
        return (len(points) - 1 - last[which[::-1]]).astype(np.int32)
    leader_of_cell = np.empty(shape.prod(), np.int32)  # only the pages that are touched cost memory
    leader_of_cell[cells] = np.arange(len(points), dtype=np.int32)
    return leader_of_cell[cells]
