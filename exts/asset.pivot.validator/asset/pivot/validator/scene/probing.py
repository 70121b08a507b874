"""Questions about real surfaces, asked of many objects at once."""

from __future__ import annotations

import numpy as np

from ..geometry.assembly import Assembly
from ..geometry.atlas import Atlas
from ..geometry.surface import Surface
from ..geometry.transforms import BOX_DIRECTIONS, Array, Z, apply, batches, boxes_of_runs, corners, groups

TIPS = 6

_MAX_CROSSINGS = 12
_MAX_PATCHES = 256
_RAYS_AT_ONCE = 1 << 15
_POINTS_AT_ONCE = 1 << 19
_TRIANGLES_AT_ONCE = 2_000_000
_TIP = 1e-3  # of an object's height: points this near its end are tips
_INWARDS = 1e-3  # so that a crate on a crate of the same size does not stand on its very edge


class Prober:
    """Rays are carried into each object's own frame, so copies of a shape cost nothing."""

    def __init__(self, objects: Assembly) -> None:
        self.objects = objects
        self.boxes = objects.part_boxes
        self.atlas = Atlas(objects.shapes, objects.own_boxes)
        self.triangle_counts = self.atlas.triangle_counts[objects.shape_ids]  # of each object
        matrices = objects.matrices.copy()
        flat = np.abs(np.linalg.det(matrices)) < 1e-30
        matrices[flat, :3, :3] += 1e-7 * np.eye(3)
        self.to_own = np.linalg.inv(matrices)
        self._known_patches: dict[int, Array] = {}

    def cast(self, objects: Array, origins: Array, directions: Array) -> Array:
        """How far each of (n, k, 3) rays goes before it meets object n; infinity if it never does."""
        directions = directions if directions.ndim == 3 else directions[None, None]
        distances = np.empty(origins.shape[:2])
        step = max(_RAYS_AT_ONCE // max(origins.shape[1], 1), 1)
        for start in range(0, len(objects), step):
            some = slice(start, start + step)
            to_own = self.to_own[objects[some]]
            own_origins = origins[some] @ to_own[:, :3, :3] + to_own[:, 3:, :3]
            own_directions = (directions if len(directions) == 1 else directions[some]) @ to_own[:, :3, :3]
            distances[some] = self.atlas.cast(self.objects.shape_ids[objects[some]], own_origins, own_directions)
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

    def may_cross(self, objects: Array, boxes_m: Array) -> Array:
        """Whether each object's surface might pass through its (2, 3) box."""
        own = apply(corners(boxes_m), self.to_own[objects])
        low, high, result = own.min(axis=1), own.max(axis=1), np.zeros(len(objects), bool)
        for shape_id, rows in groups(self.objects.shape_ids[objects]):
            patches = self._patches(shape_id)
            meets = np.ones((len(rows), patches.shape[1]), bool)
            for axis in range(3):
                meets &= (low[rows, axis, None] < patches[1, :, axis]) & (high[rows, axis, None] > patches[0, :, axis])
            result[rows] = meets.any(axis=1)
        return result

    def _patches(self, shape_id: int) -> Array:
        """(2, n, 3): boxes that stand for runs of a shape's triangles."""
        if shape_id not in self._known_patches:
            first, total = self.atlas.first_triangles[shape_id], self.atlas.triangle_counts[shape_id]
            points = self.atlas.points[self.atlas.triangles[first : first + total].ravel()]
            self._known_patches[shape_id] = boxes_of_runs(
                points, np.arange(0, 3 * total, 3 * (total // _MAX_PATCHES + 1))
            )
        return self._known_patches[shape_id]

    def surface(self, objects: Array, cell_m: float = 0.0) -> Surface:
        """Of these objects, in the world. Where that is very much, detail finer than the cell may go."""
        triangle_counts = self.triangle_counts[objects]
        if triangle_counts.sum() > _TRIANGLES_AT_ONCE or not triangle_counts.all():
            return self.objects.select(objects).surface(2 * cell_m)
        return self.triangles(objects)

    def triangles(self, objects: Array) -> Surface:
        """All of these objects' triangles, in the world, in the objects' order."""
        shape_ids = self.objects.shape_ids[objects]
        counts = self.atlas.point_counts[shape_ids]
        own = self.atlas.points_of(shape_ids)
        matrices = self.objects.matrices[objects, :, :3]
        points_m = matrices[:, 3].repeat(counts, axis=0)
        for axis in range(3):
            points_m += own[:, axis, None] * matrices[:, axis].repeat(counts, axis=0)
        return Surface(points_m, self.atlas.corners_among(shape_ids))

    def samples(self, objects: Array, count: int) -> Array:
        """(n, count, 3) points on each object's surface."""
        return apply(self.atlas.samples(self.objects.shape_ids[objects], count), self.objects.matrices[objects])

    def tips(self, objects: Array, sign: int) -> Array:
        """(n, TIPS, 3): some of each object's lowest (-1) or highest (1) points."""
        ups = sign * self.objects.matrices[objects, :3, 2]
        ups = np.round(ups / np.abs(ups).max(axis=1, keepdims=True).clip(1e-30), 4)
        shape_ids = self.objects.shape_ids[objects]
        leaders, kinds = alike(np.column_stack([shape_ids, ups]))  # copies that stand the same way up share the search
        own = np.empty((len(leaders), TIPS, 3))
        for some in batches(self.atlas.point_counts[shape_ids[leaders]], _POINTS_AT_ONCE):
            own[some] = self._own_tips(shape_ids[leaders[some]], ups[leaders[some]])
        own += _INWARDS * (own.mean(axis=1, keepdims=True) - own)
        return apply(own[kinds], self.objects.matrices[objects])

    def _own_tips(self, shape_ids: Array, ups: Array) -> Array:
        points, counts = self.atlas.points_of(shape_ids), self.atlas.point_counts[shape_ids]
        starts = counts.cumsum() - counts
        heights = np.einsum("ij,ij->i", points, ups.repeat(counts, axis=0))
        highest, lowest = np.maximum.reduceat(heights, starts), np.minimum.reduceat(heights, starts)
        is_tip = heights >= (highest - _TIP * (highest - lowest)).repeat(counts)
        totals = np.add.reduceat(is_tip, starts, dtype=int)
        picks = (totals.cumsum() - totals)[:, None] + np.arange(TIPS) * totals[:, None] // TIPS
        return points[np.flatnonzero(is_tip)[picks]]


def alike(rows: Array) -> tuple[Array, Array]:
    """The number of one row of each kind, and the kind of each row."""
    order = np.lexsort(rows.T)
    is_first = np.ones(len(rows), bool)
    is_first[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    kinds = np.empty(len(rows), int)
    kinds[order] = is_first.cumsum() - 1
    return order[is_first], kinds


def spread(count: int) -> Array:
    """(count, 2) points that cover the unit square evenly without lining up, so thin things are hit too."""
    return (0.5 + np.arange(count)[:, None] * (0.7548776662466927, 0.5698402909980532)) % 1
