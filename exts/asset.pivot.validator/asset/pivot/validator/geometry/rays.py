"""Casting rays at a surface with Embree, for pictures and for the scene audit."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import CaptureError
from .surface import Surface
from .transforms import Array, box_of

_TRIANGLES_AT_ONCE = 100_000  # embreex holds the GIL while it copies them, which would freeze a panel


class Hits(NamedTuple):
    rays: Array  # the numbers of the rays that hit
    distances: Array  # in lengths of each ray's direction
    normals: Array  # not normalised
    triangles: Array  # their numbers in the surface


class RayTarget:
    """The triangles of a surface, for rays to hit. Unless it `is_exact`, a ray along an edge may slip through."""

    def __init__(self, surface: Surface, is_exact: bool = True) -> None:
        try:
            from embreex import mesh_construction, rtcore_scene
        except ImportError as error:
            raise CaptureError(
                f"the embreex ray tracer did not load ({error}). It has no build for Linux on arm64."
            ) from error

        self._scene = rtcore_scene.EmbreeScene(_device(), robust=is_exact)
        # Embree works in float32, so the surface is brought to the origin and to unit size first.
        self.box = box_of(surface.points) if len(surface.points) else np.zeros((2, 3))
        self._center = self.box.mean(axis=0)
        self._size = float(np.ptp(self.box, axis=0).max()) or 1.0
        for start in range(0, len(surface.triangles), _TRIANGLES_AT_ONCE):
            piece = surface.with_only(surface.triangles[start : start + _TRIANGLES_AT_ONCE])
            points = ((piece.points - self._center) / self._size).astype(np.float32)
            mesh_construction.TriangleMesh(self._scene, points, piece.triangles)
        self.blocked(np.zeros((1, 3)), np.ones((1, 3)))  # the first ray builds the tree; threads must not race to

    def cast(self, origins: Array, directions: Array) -> Hits:
        """Either argument may be one row that serves every ray."""
        found = self._scene.run(*self._rays(origins, directions), output=1)
        rays = np.flatnonzero(found["geomID"] >= 0)
        triangles = found["geomID"][rays] * _TRIANGLES_AT_ONCE + found["primID"][rays]
        return Hits(rays, found["tfar"][rays].astype(float) * self._size, found["Ng"].take(rays, axis=0), triangles)

    def shares(self, starts: Array, spans: Array) -> Array:
        """How far along each segment the first hit is, from 0 to 1. Infinity if there is none."""
        limits = np.full(len(starts), 1 / self._size, np.float32)
        found = self._scene.run(*self._rays(starts, spans), dists=limits.copy(), query="DISTANCE")
        return np.where(found < limits, found.astype(float) * self._size, np.inf)

    def blocked(self, origins: Array, directions: Array) -> Array:
        return self._scene.run(*self._rays(origins, directions), query="OCCLUDED") >= 0

    def _rays(self, origins: Array, directions: Array) -> list[Array]:
        centred = np.empty(origins.shape, np.float32)
        for axis in range(3):  # numpy works through rows of three very slowly
            centred[:, axis] = (origins[:, axis] - self._center[axis]) / self._size
        rays = [centred, directions.astype(np.float32, copy=False)]
        total = len(directions) if len(origins) == 1 else len(origins)
        return [rows if len(rows) == total else np.repeat(rows, total, axis=0) for rows in rays]


@cache
def _device() -> Any:
    from embreex import rtcore

    return rtcore.EmbreeDevice()
