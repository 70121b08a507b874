"""Rectangles of a picture, so that work is done only where there is something to draw."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.camera import Camera
from ..geometry.transforms import Array

BLOCK_PX = 4  # every window's sides lie on a grid of this size
_MARGIN_PX = 3
_TOO_NEAR = 0.01  # of the camera's distance


class Window(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, projected: Array, camera: Camera, margin_px: int = _MARGIN_PX) -> Window | None:
        """`projected` is (3, n), as the camera's projection gives it. None if the points are out of view."""
        if projected[2].min() <= _TOO_NEAR * camera.distance_m:
            return cls(0, 0, *camera.size)
        pixels = projected[:2] / projected[2]
        left, top = np.floor((pixels.min(axis=1) - margin_px).clip(0, camera.size) / BLOCK_PX).astype(int).tolist()
        right, bottom = np.ceil((pixels.max(axis=1) + margin_px).clip(0, camera.size) / BLOCK_PX).astype(int).tolist()
        is_seen = left < right and top < bottom
        return cls(left * BLOCK_PX, top * BLOCK_PX, right * BLOCK_PX, bottom * BLOCK_PX) if is_seen else None

    @property
    def size(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    def slices(self, block_px: int = 1) -> tuple[slice, slice]:
        """For an image that has one value for each block of that size."""
        return slice(self.top // block_px, self.bottom // block_px), slice(
            self.left // block_px, self.right // block_px
        )
