"""A click on a surface, snapped to a vertex, the centre of a flat face or the centre of a hole."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.enums import Word
from .assembly import Assembly
from .camera import Camera
from .rays import Hits, RayTarget
from .transforms import Array, apply, circle, unit

_NEAR_PX = (2, 5, 9)  # how far a click may miss the surface
_AROUND_HOLE_PX = (*_NEAR_PX, 14, 22, 32, 48, 72, 108, 160)
_BESIDE_HOLE_PX = 14
_RING = circle(np.arange(0, 360, 22.5))
_MOST_PLANES = 8
_FLAT = 2e-5  # of the asset's size: the distance from a plane, and between vertices that are one


class Snap(Word):
    VERTEX = "vertex"
    FACE = "face centre"
    HOLE = "hole centre"
    SURFACE = "surface"


class Sight(NamedTuple):
    """Three rays, a row each: through the click, through the pixel beside it, and through the one below it."""

    origins_m: Array
    directions: Array

    @classmethod
    def through(cls, camera: Camera, column: float, row: float) -> Sight:
        pixels = np.array([(column, row, 1), (column + 1, row, 1), (column, row + 1, 1)])
        return cls(np.tile(camera.eye_m, (3, 1)), pixels @ camera.pixel_to_ray)

    def transformed(self, matrix: Array) -> Sight:
        return Sight(apply(self.origins_m, matrix), self.directions @ matrix[:3, :3])

    def rays(self, radii_px: tuple[int, ...]) -> tuple[Array, Array]:
        """The click's own ray, then rings around it, from the inside."""
        offsets = np.vstack([(0, 0), *(radius * _RING for radius in radii_px)])
        scale = 1 / np.linalg.norm(self.directions[0])
        origins, directions = (rows[0] + offsets @ (rows[1:] - rows[0]) for rows in self)
        return origins, directions * scale

    def miss_px(self, points_m: Array) -> Array:
        """How far each point appears from the click."""
        origin, direction = self.origins_m[0], self.directions[0]
        along = (points_m - origin) @ direction / (direction @ direction)
        on_ray, beside = (self.origins_m[ray] + along[:, None] * self.directions[ray] for ray in (0, 1))
        return np.linalg.norm(points_m - on_ray, axis=1) / np.linalg.norm(beside - on_ray, axis=1)


class _Loop(NamedTuple):
    """A closed edge of a flat face."""

    points_m: Array
    flat: Array  # (n, 2), in the face's plane
    area_m2: float
    center_m: Array

    def holds(self, flat_point: Array) -> bool:
        (x, y), (next_x, next_y) = (self.flat - flat_point).T, (np.roll(self.flat, -1, axis=0) - flat_point).T
        crosses = (y > 0) != (next_y > 0)
        return bool((crosses & ((x * next_y - next_x * y > 0) == (next_y > y))).sum() % 2)


class SurfacePicker:
    """It holds every triangle, so that what is picked is exact."""

    def __init__(self, geometry: Assembly) -> None:
        surface = geometry.surface()
        self._points = surface.points.astype(float)
        self._triangles = surface.triangles
        self._target = RayTarget(surface)
        self._tolerance_m = _FLAT * float(np.ptp(geometry.box, axis=0).max())

    def pick(self, sight: Sight, snap: Snap) -> Array | None:
        """None where nothing of that kind is near the click."""
        origins, directions = sight.rays(_AROUND_HOLE_PX if snap == Snap.HOLE else _NEAR_PX)
        hits = self._target.cast(origins, directions)
        if not len(hits.rays):
            return None
        if snap == Snap.HOLE:
            return self._hole_center(sight, hits)
        if snap == Snap.VERTEX:
            vertices = self._points[self._triangles[hits.triangles].ravel()]
            return vertices[sight.miss_px(vertices).argmin()]
        point_m = origins[hits.rays[0]] + hits.distances[0] * directions[hits.rays[0]]
        return point_m if snap == Snap.SURFACE else self._face_center(int(hits.triangles[0]), point_m)

    def _face_center(self, triangle: int, point_m: Array) -> Array:
        """Of the face's outline, so that a hole in it does not shift the centre."""
        axes = self._axes_of(triangle)
        around = [loop for loop in self._loops(triangle, axes) if loop.holds(axes[:2] @ point_m)]
        if not around:
            return self._points[self._triangles[triangle]].mean(axis=0)
        return min(around, key=lambda loop: loop.area_m2).center_m

    def _hole_center(self, sight: Sight, hits: Hits) -> Array | None:
        """The hole that the click goes through, or else the one whose rim is nearest."""
        origin, direction = sight.origins_m[0], sight.directions[0]
        found = []
        for triangle in self._planes_among(hits):
            axes = self._axes_of(triangle)
            loops = list(self._loops(triangle, axes))
            for loop in loops:
                if not sum(other.holds(loop.flat[0]) for other in loops if other.area_m2 > loop.area_m2) % 2:
                    continue  # an outline
                along = (loop.center_m - origin) @ axes[2] / (direction @ axes[2] or np.inf)
                is_through = loop.holds(axes[:2] @ (origin + along * direction))
                miss_px = 0.0 if is_through else float(sight.miss_px(loop.points_m).min())
                if miss_px <= _BESIDE_HOLE_PX:
                    found.append((miss_px, along, loop.center_m))
        return min(found, key=lambda hole: hole[:2])[2] if found else None

    def _planes_among(self, hits: Hits) -> list[int]:
        """A triangle for each of the planes that most rays hit."""
        normals = hits.normals / np.linalg.norm(hits.normals, axis=1, keepdims=True)
        offsets = np.einsum("ij,ij->i", normals, self._points[self._triangles[hits.triangles, 0]] - self._points[0])
        keys = list(map(tuple, np.column_stack([normals * 100, offsets / (100 * self._tolerance_m)]).round().tolist()))
        return [int(hits.triangles[keys.index(key)]) for key, _ in Counter(keys).most_common(_MOST_PLANES)]

    def _axes_of(self, triangle: int) -> Array:
        """Rows: two axes in its plane, and its normal."""
        first, second, third = self._points[self._triangles[triangle]]
        along, normal = unit(second - first), unit(np.cross(second - first, third - first))
        return np.array([along, np.cross(normal, along), normal])

    def _loops(self, triangle: int, axes: Array) -> Iterator[_Loop]:
        """The edges of everything that lies in the triangle's plane."""
        heights = (self._points - self._points[self._triangles[triangle, 0]]) @ axes[2]
        corners = self._points[self._triangles[(np.abs(heights) <= self._tolerance_m)[self._triangles].all(axis=1)]]
        # Exporters split vertices along seams, and some write each face twice.
        cells = (corners.reshape(-1, 3) / self._tolerance_m).round()
        _, firsts, welded = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        triangles = np.unique(np.sort(welded.reshape(-1, 3)), axis=0)
        edges, uses = np.unique(triangles[:, [0, 1, 1, 2, 0, 2]].reshape(-1, 2), axis=0, return_counts=True)
        for chain in _chains(edges[(uses % 2 == 1) & (edges[:, 0] != edges[:, 1])]):
            points_m = corners.reshape(-1, 3)[firsts[chain]]
            here = points_m - points_m[0]
            following = np.roll(here, -1, axis=0)
            areas = np.cross(here, following) @ axes[2] / 2
            if abs(areas.sum()) > self._tolerance_m**2:
                center_m = points_m[0] + areas @ (here + following) / (3 * areas.sum())
                yield _Loop(points_m, points_m @ axes[:2].T, abs(areas.sum()), center_m)


def _chains(edges: Array) -> Iterator[list[int]]:
    neighbours = defaultdict(set)
    for first, second in edges.tolist():
        neighbours[first].add(second)
        neighbours[second].add(first)
    for start in list(neighbours):
        while neighbours[start]:
            chain = [start]
            while neighbours[chain[-1]] and (len(chain) == 1 or chain[-1] != start):
                chain.append(neighbours[chain[-1]].pop())
                neighbours[chain[-1]].discard(chain[-2])
            yield chain
