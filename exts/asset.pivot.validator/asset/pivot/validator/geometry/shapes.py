"""The shapes that get drawn, each in its own frame."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .surface import Surface, dots_along, triangulate
from .transforms import BOX_DIRECTIONS, BOX_FACES, Array, box_from_reach, box_of, boxes_of_runs, corners

_BLOCK = 512  # points under one box of a large set
_CHUNK = 1 << 16  # values worked on at once, to stay in cache
_NAN_FAULT = "has points that are NaN or infinite"


class Shape:
    """Anything that can say how far it reaches. Every check is built on that one question."""

    box: Array  # (2, 3): low and high corner
    count = 1  # drawn shapes, with instancing multiplied out
    fault: str | None = None

    def reach(self, directions: Array) -> Array:
        """For each of (k, 3) directions, the exact maximum of point . direction."""
        raise NotImplementedError

    def ceiling(self, directions: Array) -> Array:
        """A cheap bound on `reach`: exact for a box, and 13% over at most for a ball.

        Reach is convex, and any direction is a sum of those to a face, an edge and a corner of a cube.
        """
        sizes, steps = np.abs(directions), np.sign(directions).astype(int) * (9, 3, 1)
        order = np.argsort(-sizes, axis=1)
        weights = -np.diff(np.take_along_axis(sizes, order, axis=1), append=0)
        return (weights * self._lattice_reach[13 + np.take_along_axis(steps, order, axis=1).cumsum(axis=1)]).sum(axis=1)

    @cached_property
    def _lattice_reach(self) -> Array:
        return self.reach(np.indices((3, 3, 3)).reshape(3, -1).T - 1.0)

    def surface(self, cell: float = 0.0) -> Surface:
        """Triangles. Detail finer than `cell` may go."""
        raise NotImplementedError

    def sample(self, limit: int) -> Array:
        """About `limit` of the shape's points at most."""
        raise NotImplementedError


class PointSet(Shape):
    """A point cloud or, with `counts`, the control points of curves."""

    def __init__(self, points: Array, counts: Array | None = None) -> None:
        self.points = points
        self._curve_counts = counts
        self.box = box_of(points)
        self.fault = None if np.isfinite(self.box).all() else _NAN_FAULT

    def reach(self, directions: Array) -> Array:
        if len(self.points) <= 32 * _BLOCK:
            return _reach(self.points, directions)
        # Neighbours in a file are mostly neighbours in space, so few blocks can hold an extreme point.
        low, high = self._block_boxes
        ceilings = high @ np.maximum(directions, 0).T + low @ np.minimum(directions, 0).T
        likely = np.zeros(len(low), bool)
        likely[ceilings.argmax(axis=0)] = True
        best = _reach(self._in_blocks(likely), directions)
        possible = (ceilings > best).any(axis=1) & ~likely
        return np.maximum(best, _reach(self._in_blocks(possible), directions))

    def surface(self, cell: float = 0.0) -> Surface:
        dots, counts = self.points, self._curve_counts
        if cell > 0 and counts is not None and counts.sum() == len(dots) and (counts > 0).all():
            starts = np.delete(np.arange(len(dots)), np.cumsum(counts) - 1)
            dots = np.concatenate([dots, dots_along(dots[starts], dots[starts + 1], cell / 2)])
        return Surface(dots=dots).simplified(cell)

    def sample(self, limit: int) -> Array:
        return thinned(self.points, limit)

    @cached_property
    def _block_boxes(self) -> Array:
        return boxes_of_runs(self.points, np.arange(0, len(self.points), _BLOCK))

    def _in_blocks(self, chosen: Array) -> Array:
        if chosen.mean() > 0.5:
            return self.points
        rows = (np.flatnonzero(chosen)[:, None] * _BLOCK + np.arange(_BLOCK)).ravel()
        return self.points.take(rows, axis=0, mode="clip")


class Mesh(PointSet):
    """Polygons. `settle` must see a mesh before anything else does."""

    def __init__(self, points: Array, counts: Array, indices: Array, holes: Array | None = None) -> None:
        self.points = points
        self.counts = counts
        self.indices = indices
        self.holes = holes
        self.trimmed = False  # whether undrawn points or faces were dropped

    @classmethod
    def cuboid(cls, sides: Sequence[float]) -> Mesh:
        half = np.abs(sides) / 2
        mesh = cls(corners(np.array([-half, half])), np.full(6, 4, np.int32), BOX_FACES.ravel())
        settle([mesh])
        return mesh

    def surface(self, cell: float = 0.0) -> Surface:
        return Surface(self.points, triangulate(self.counts, self.indices)).simplified(cell)

    def drawn_faces(self) -> Array:
        drawn = self.counts >= 3
        return drawn if self.holes is None else drawn & ~np.isin(np.arange(len(drawn)), self.holes)

    def _keep_drawn_only(self) -> None:
        drawn = self.drawn_faces()
        if not drawn.all():
            self.indices, self.counts = self.indices[np.repeat(drawn, self.counts)], self.counts[drawn]
        used = _used(self.indices, len(self.points))
        self.points, self.indices = self.points[used], (np.cumsum(used, dtype=np.int32) - 1)[self.indices]
        self.box = box_of(self.points)
        self.trimmed = True


class Solid(Shape):
    """The hull of two discs, or of two balls, on one axis: a cylinder, cone, sphere or capsule."""

    def __init__(self, axis: int, height: float, bottom_radius: float, top_radius: float, rounded: bool) -> None:
        self._order = [(axis + 1) % 3, (axis + 2) % 3, axis]
        self._half = height / 2
        self._radii = (abs(bottom_radius), abs(top_radius))
        self._rounded = rounded
        with np.errstate(invalid="ignore"):
            self.box = box_from_reach(self.reach(BOX_DIRECTIONS))
        self.fault = None if np.isfinite(self.box).all() else "has a size that is NaN or infinite"

    def reach(self, directions: Array) -> Array:
        u, v, along = directions.T[self._order]
        across = np.sqrt(u * u + v * v + self._rounded * along * along)
        return np.maximum(self._radii[0] * across - self._half * along, self._radii[1] * across + self._half * along)

    def surface(self, cell: float = 0.0) -> Surface:
        small = cell > 0 and max(self._radii) < 4 * cell
        return self._tessellate(12) if small else self._fine

    def sample(self, limit: int) -> Array:
        return thinned(self._fine.points, limit)

    @cached_property
    def _fine(self) -> Surface:
        return self._tessellate(48)

    def _tessellate(self, segments: int) -> Surface:
        (bottom, top), half = self._radii, self._half
        if self._rounded:
            arc = np.linspace(0, np.pi / 2, segments // 4 + 1)
            radii = np.r_[bottom * np.sin(arc), top * np.cos(arc)]
            heights = np.r_[-half - bottom * np.cos(arc), half + top * np.sin(arc)]
        else:
            radii, heights = np.array([0, bottom, top, 0]), np.array([-half, -half, half, half])
        points, quads = revolve(radii, heights, segments)
        return Surface(points[:, np.argsort(self._order)], triangulate(np.full(len(quads), 4), quads.ravel()))


def revolve(radii: Array, heights: Array, segments: int) -> tuple[Array, Array]:
    """Points and quads of a profile turned about Z."""
    turn = np.linspace(0, 2 * np.pi, segments, endpoint=False)
    points = np.stack([np.outer(radii, np.cos(turn)), np.outer(radii, np.sin(turn)), np.outer(heights, turn * 0 + 1)])
    here = np.arange(len(radii) * segments, dtype=np.int32).reshape(-1, segments)
    beside = np.roll(here, -1, axis=1)
    return points.reshape(3, -1).T, np.stack([here[:-1], beside[:-1], beside[1:], here[1:]], axis=-1).reshape(-1, 4)


def settle(meshes: Sequence[Mesh]) -> None:
    """Check topology, drop what is not drawn and find boxes, for many meshes in a few array operations."""
    points, point_starts, point_totals = _end_to_end([mesh.points for mesh in meshes])
    counts, face_starts, _ = _end_to_end([mesh.counts for mesh in meshes])
    indices, index_starts, index_totals = _end_to_end([mesh.indices for mesh in meshes])
    fewest_corners = np.minimum.reduceat(counts, face_starts)
    corner_totals = np.add.reduceat(counts, face_starts, dtype=np.int64) if len(meshes) > 1 else counts.sum()
    miscounted = (corner_totals != index_totals) | (fewest_corners < 0)
    out_of_range = np.maximum.reduceat(indices.view(np.uint32), index_starts) >= point_totals
    if out_of_range.any():
        indices = np.where(np.repeat(out_of_range, index_totals), 0, indices)
    if len(meshes) > 1:
        indices = indices + np.repeat(point_starts.astype(np.int32), index_totals)
    whole = np.logical_and.reduceat(_used(indices, len(points)), point_starts) & (fewest_corners >= 3)
    boxes = boxes_of_runs(points, point_starts).swapaxes(0, 1)
    clean = whole & ~miscounted & ~out_of_range & np.isfinite(boxes).all(axis=(1, 2))
    for number, (mesh, box, is_clean) in enumerate(zip(meshes, boxes, clean.tolist())):
        mesh.box = box
        if is_clean and mesh.holes is None:
            continue
        if miscounted[number]:
            mesh.fault = f"has face vertex counts that do not add up to its {len(mesh.indices):,} indices"
        elif out_of_range[number]:
            mesh.fault = f"has face indices out of range for its {len(mesh.points):,} points"
        else:
            mesh._keep_drawn_only()
            if not np.isfinite(mesh.box).all():
                mesh.fault = _NAN_FAULT


def thinned(rows: Array, limit: int) -> Array:
    """At most `limit` rows. Golden-ratio steps do not fall into step with a mesh's rings, as a stride would."""
    if len(rows) <= limit:
        return rows
    return rows[(np.arange(limit) * 0.6180339887498949 % 1 * len(rows)).astype(int)]


def _reach(points: Array, directions: Array) -> Array:
    if 0 < len(points) * len(directions) <= _CHUNK:
        return np.maximum.reduce(directions @ points.T, axis=1)
    best = np.full(len(directions), -np.inf)
    rows = _CHUNK // min(len(directions), 64)
    for start in range(0, len(points), rows):
        columns = points[start : start + rows].T.astype(float, order="C")
        step = max(64, _CHUNK // columns.shape[1])
        for first in range(0, len(directions), step):
            some = slice(first, first + step)
            np.maximum(best[some], (directions[some] @ columns).max(axis=1), out=best[some])
    return best


def _used(indices: Array, point_total: int) -> Array:
    used = np.zeros(point_total, bool)
    for start in range(0, len(indices), _CHUNK):
        used[indices[start : start + _CHUNK].astype(np.intp)] = True
    return used


def _end_to_end(arrays: list[Array]) -> tuple[Array, Array, Array]:
    lengths = np.array([len(array) for array in arrays])
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays), lengths.cumsum() - lengths, lengths
