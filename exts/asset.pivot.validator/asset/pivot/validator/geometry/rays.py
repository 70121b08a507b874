"""Casting rays at a surface with Embree, for pictures and for the scene audit."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import CaptureError
from .surface import Surface, join
from .transforms import Array, box_of

_DOT = Surface(
    np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / 2,
    np.array([[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]], np.int32),
)
_MAX_DOTS = 150_000
_TRIANGLES_AT_ONCE = 100_000  # embreex holds the GIL while it copies them, which would freeze a panel


class Hits(NamedTuple):
    rays: Array  # the numbers of the rays that hit
    distances: Array  # in lengths of each ray's direction
    normals: Array  # not normalised


class RayTarget:
    """A surface that rays can hit. Its dots become small solids of size `dot_size`."""

    def __init__(self, surface: Surface, dot_size: float = 0.0) -> None:
        try:
            from embreex import mesh_construction, rtcore_scene
        except ImportError as error:
            raise CaptureError(
                f"the embreex ray tracer did not load ({error}). It has no build for Linux on arm64."
            ) from error
        if dot_size and len(surface.dots):
            surface = join([surface, _as_solids(surface.dots, dot_size)])
        self._scene = rtcore_scene.EmbreeScene(_device())
        # Embree works in float32, so the surface is brought to the origin and to unit size first.
        self.box = box_of(surface.points) if len(surface.points) else np.zeros((2, 3))
        self._center, self._size = self.box.mean(axis=0), float(np.ptp(self.box, axis=0).max()) or 1.0
        for start in range(0, len(surface.triangles), _TRIANGLES_AT_ONCE):
            piece = surface.with_only(surface.triangles[start : start + _TRIANGLES_AT_ONCE])
            points = ((piece.points - self._center) / self._size).astype(np.float32)
            mesh_construction.TriangleMesh(self._scene, points, piece.triangles)
        self.blocked(np.zeros((1, 3)), np.ones((1, 3)))  # the first ray builds the tree; threads must not race to

    def cast(self, origins: Array, directions: Array) -> Hits:
        """Either argument may be one row that serves every ray."""
        found = self._scene.run(*self._rays(origins, directions), output=1)
        rays = np.flatnonzero(found["geomID"] >= 0)
        return Hits(rays, found["tfar"][rays].astype(float) * self._size, found["Ng"].take(rays, axis=0))

    def blocked(self, origins: Array, directions: Array) -> Array:
        return self._scene.run(*self._rays(origins, directions), query="OCCLUDED") >= 0

    def _rays(self, origins: Array, directions: Array) -> list[Array]:
        rays = [((origins - self._center) / self._size).astype(np.float32), directions.astype(np.float32, copy=False)]
        total = len(directions) if len(origins) == 1 else len(origins)
        return [rows if len(rows) == total else np.repeat(rows, total, axis=0) for rows in rays]


@cache
def _device() -> Any:
    from embreex import rtcore

    return rtcore.EmbreeDevice()


def _as_solids(dots: Array, size: float) -> Surface:
    while len(dots) > _MAX_DOTS:
        size *= 1.4
        dots = Surface(dots=dots).simplified(size).dots
    firsts = 4 * np.arange(len(dots), dtype=np.int32)
    points = dots[:, None] + _DOT.points * size * 1.3
    return Surface(points.reshape(-1, 3), (firsts[:, None, None] + _DOT.triangles).reshape(-1, 3))
