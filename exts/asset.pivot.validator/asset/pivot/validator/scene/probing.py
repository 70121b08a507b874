"""Questions about real surfaces, asked of many objects at once."""

from __future__ import annotations

import numpy as np

from ..core.errors import AssetError
from ..core.limits import MAX_AUDIT_PAIRS
from ..geometry.assembly import Assembly
from ..geometry.rays import RayTarget
from ..geometry.transforms import BOX_DIRECTIONS, Array, Z, apply, boxes_of_runs, groups, ramps

_MAX_CROSSINGS = 12
_MAX_PATCHES = 256  # boxes that stand for a shape's triangles


class Prober:
    """One tree for each distinct shape; rays are carried into each object's own frame."""

    def __init__(self, objects: Assembly) -> None:
        self._objects = objects
        self._targets: dict[int, RayTarget] = {}
        self._patches: dict[int, Array] = {}
        matrices = objects.matrices.copy()
        flat = np.abs(np.linalg.det(matrices)) < 1e-30
        matrices[flat, :3, :3] += 1e-7 * np.eye(3)
        self.to_own = np.linalg.inv(matrices)

    def cast(self, objects: Array, origins: Array, directions: Array) -> Array:
        """How far each of (n, k, 3) rays goes before it meets object n; infinity if it never does."""
        linear = self.to_own[objects, :3, :3]
        starts = origins @ linear + self.to_own[objects, 3:, :3]
        own = np.broadcast_to((directions if directions.ndim == 3 else directions[None, None]) @ linear, starts.shape)
        distances = np.empty(origins.shape[:2])
        for shape_id, rows in groups(self._objects.shape_ids[objects]):
            hits = self._target(shape_id).cast(starts[rows].reshape(-1, 3), own[rows].reshape(-1, 3))
            found = np.full(len(rows) * origins.shape[1], np.inf)
            found[hits.rays] = hits.distances
            distances[rows] = found.reshape(len(rows), -1)
        return distances

    def inside(self, objects: Array, points: Array, clearance: float) -> Array:
        """Whether each of (n, 3) points lies in its object's material, clear of its surface.

        Crossings are counted, since real meshes are not wound consistently. Faces that coincide spoil a count, so
        half of the six directions suffice. A mesh may be open underneath.
        """
        rows = np.flatnonzero(np.isfinite(self.cast(objects, points[:, None], Z)[:, 0]))  # this settles most
        distances = self.cast(objects[rows], np.repeat(points[rows, None], 6, axis=1), BOX_DIRECTIONS[None])
        is_enclosed = ((distances >= clearance) & (np.isfinite(distances) | (BOX_DIRECTIONS[:, 2] < 0))).all(axis=1)
        rows, distances = rows[is_enclosed], distances[is_enclosed]
        odd = np.isfinite(distances)
        row, side = np.nonzero(odd)
        starts, steps = points[rows[row]], distances[row, side]
        for _ in range(_MAX_CROSSINGS):
            starts = starts + (steps[:, None] + clearance / 20) * BOX_DIRECTIONS[side]
            steps = self.cast(objects[rows[row]], starts[:, None], BOX_DIRECTIONS[side, None])[:, 0]
            hit = np.isfinite(steps)
            row, side, starts, steps = row[hit], side[hit], starts[hit], steps[hit]
            odd[row, side] ^= True
        result = np.zeros(len(points), bool)
        result[rows[odd.sum(axis=1) >= 3]] = True
        return result

    def may_cross(self, objects: Array, corners_m: Array) -> Array:
        """Whether each object's surface might pass through the box with those (n, 8, 3) corners."""
        own = apply(corners_m, self.to_own[objects])
        low, high, result = own.min(axis=1), own.max(axis=1), np.zeros(len(objects), bool)
        for shape_id, rows in groups(self._objects.shape_ids[objects]):
            self._target(shape_id)
            patches = self._patches[shape_id]
            meets = np.ones((len(rows), patches.shape[1]), bool)
            for axis in range(3):
                meets &= (low[rows, axis, None] < patches[1, :, axis]) & (high[rows, axis, None] > patches[0, :, axis])
            result[rows] = meets.any(axis=1)
        return result

    def _target(self, shape_id: int) -> RayTarget:
        if shape_id not in self._targets:
            surface = self._objects.shapes[shape_id].surface()
            self._targets[shape_id] = RayTarget(surface)
            total = len(surface.triangles)
            starts = 3 * np.arange(0, total, total // _MAX_PATCHES + 1)
            self._patches[shape_id] = boxes_of_runs(surface.points[surface.triangles.ravel()], starts)
        return self._targets[shape_id]


def neighbours(boxes: Array, margin: float) -> Array:
    """(pairs, 2): each two boxes that overlap seen from above, once."""
    if len(boxes) < 2:
        return np.zeros((0, 2), int)
    low, high = boxes[:, 0, :2] - margin, boxes[:, 1, :2] + margin
    # Clamping keeps every overlap, and stops a ground plane or a stray object from setting the grid's size.
    start, stop = np.quantile(low, 0.01, axis=0, method="higher"), np.quantile(high, 0.99, axis=0, method="lower")
    cell = float(np.median((high - low).max(axis=1)))
    while True:
        first, last = (((np.clip(end, start, stop) - start) / cell).astype(np.int64) for end in (low, high))
        if (last - first + 1.0).prod(axis=1).sum() <= 16 * len(boxes):
            break
        cell *= 2
    owners, cells = cells_under(first, last)
    keys = cells[:, 0] * (cells[:, 1].max() + 1) + cells[:, 1]
    order = np.argsort(keys, kind="stable")
    owners, cells, keys = owners[order], cells[order], keys[order]
    later = np.searchsorted(keys, keys, side="right") - np.arange(len(keys)) - 1
    if later.sum() > MAX_AUDIT_PAIRS:
        raise AssetError(f"its objects are so piled up that over {MAX_AUDIT_PAIRS:,} pairs would need comparing.")
    here = np.repeat(np.arange(len(keys)), later)
    a, b = owners[here], owners[here + ramps(later) + 1]
    keep = np.ones(len(a), bool)
    for axis in (0, 1):  # a pair belongs to the cell where its overlap starts
        keep &= np.maximum(first[a, axis], first[b, axis]) == cells[here, axis]
        keep &= (low[a, axis] <= high[b, axis]) & (low[b, axis] <= high[a, axis])
    return np.stack([a[keep], b[keep]], axis=1)


def cells_under(first: Array, last: Array) -> tuple[Array, Array]:
    """For rectangles of cells with these (n, 2) corners, both included: the number of the rectangle, and the cell."""
    spans = np.maximum(last - first + 1, 0)
    totals = spans.prod(axis=1)
    owners, within = np.repeat(np.arange(len(first)), totals), ramps(totals)
    return owners, first[owners] + np.stack(np.divmod(within, spans[owners, 1]), axis=1)


def spread(count: int) -> Array:
    """(count, 2) points that cover the unit square evenly without lining up, so thin things are hit too."""
    return (0.5 + np.arange(count)[:, None] * (0.7548776662466927, 0.5698402909980532)) % 1
