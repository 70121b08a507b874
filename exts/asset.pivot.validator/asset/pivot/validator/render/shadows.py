"""Shadows on the floor. One ray serves a block of pixels, and a blur hides the blocks."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageFilter

from ..geometry.camera import Camera
from ..geometry.transforms import Array
from .drawing import GREY, OPAQUE
from .figures import FEW_DOTS, Figure
from .shots import TO_LIGHT
from .windows import BLOCK_PX, Window

_LIT = 255
_SHADED = 176
_THINLY_SHADED = 190
_MOST_DOTS = 3000
_BLUR = ImageFilter.BoxBlur(0.7)
_MARGIN_PX = 2 * BLOCK_PX


class Shadows:
    def __init__(self, camera: Camera, floor_m: float) -> None:
        self._camera = camera
        self._floor_m = floor_m
        self._projection = camera.projection
        rows, columns = np.mgrid[: camera.size[1] : BLOCK_PX, : camera.size[0] : BLOCK_PX] + BLOCK_PX / 2
        to_ray = camera.pixel_to_ray[..., None, None]
        rays = columns * to_ray[0] + rows * to_ray[1] + to_ray[2]
        self._is_floor = rays[2] < 0
        reaches = (floor_m - camera.eye_m[2]) / np.where(self._is_floor, rays[2], -1)
        self._spots_m = np.dstack([*(rays * reaches + camera.eye_m[:, None, None]), np.ones(rows.shape)])

    def cast(self, body: Figure, pixels: Array) -> None:
        """Darken the packed pixels of a grey floor."""
        to_world = body.center_pose.T
        hull_m = to_world @ body.hull
        if hull_m[2].max() <= self._floor_m:
            return
        window = Window.around(self._fallen(hull_m), self._camera, _MARGIN_PX)
        if window is None:
            return
        blocks = window.slices(BLOCK_PX)
        to_body = np.linalg.inv(body.pose)
        spots_m = self._spots_m[blocks]
        is_shaded = body.target.blocked(spots_m.reshape(-1, 4) @ to_body[:, :3], TO_LIGHT[None] @ to_body[:3, :3])
        is_shaded = is_shaded.reshape(spots_m.shape[:2]) & self._is_floor[blocks]
        light = np.where(is_shaded, np.uint8(_SHADED), np.uint8(_LIT))
        if body.dots.shape[1] > FEW_DOTS:
            self._add_dots(to_world @ body.dots[:, :: body.dots.shape[1] // _MOST_DOTS + 1], window, light)
        soft = Image.fromarray(light).filter(_BLUR).resize(window.size, Image.Resampling.BILINEAR)
        _darken(pixels[window.slices()], np.asarray(soft))

    def _fallen(self, points_m: Array) -> Array:
        """Where the light takes (4, n) points to on the floor, projected."""
        fallen_m = points_m.copy()
        fallen_m[:3] -= np.outer(TO_LIGHT / TO_LIGHT[2], points_m[2] - self._floor_m)
        return self._projection.T @ fallen_m

    def _add_dots(self, dots_m: Array, window: Window, light: Array) -> None:
        x, y, depths = self._fallen(dots_m[:, dots_m[2] > self._floor_m])
        depths = depths.clip(1e-30)
        columns = ((x / depths - window.left) / BLOCK_PX).clip(0, light.shape[1] - 1).astype(int)
        rows = ((y / depths - window.top) / BLOCK_PX).clip(0, light.shape[0] - 1).astype(int)
        light[rows, columns] = np.minimum(light[rows, columns], _THINLY_SHADED)


def _darken(pixels: Array, light: Array) -> None:
    greys = pixels.astype(np.uint8) * (light.astype(np.uint16) + 1)
    np.multiply(greys >> 8, GREY, out=pixels, dtype=np.uint32)
    pixels |= OPAQUE
