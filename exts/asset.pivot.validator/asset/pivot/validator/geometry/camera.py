"""A pinhole camera in a Z-up world."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .transforms import Array, box_of, unit


def aim_rotation(eye: ArrayLike, target: ArrayLike) -> tuple[float, float, float]:
    """The rotateXYZ, in degrees, that makes a Z-up camera at `eye` look at `target`."""
    dx, dy, dz = (np.asarray(target, float) - np.asarray(eye, float)).tolist()
    return math.degrees(math.atan2(math.hypot(dx, dy), -dz)), 0.0, math.degrees(math.atan2(0.0 - dx, dy + 0.0))


class Camera(NamedTuple):
    eye_m: Array
    target_m: Array
    fov_deg: float = 36.0  # across the width
    size: tuple[int, int] = (640, 480)

    @classmethod
    def framing(
        cls, points_m: Array, toward_eye: ArrayLike, size: tuple[int, int] = (640, 480), margin_px: float = 46
    ) -> Camera:
        """The nearest camera in that direction that sees every point, with room for captions."""
        camera = cls(unit(toward_eye), np.zeros(3), size=size)
        basis = camera.matrix[:3, :3]
        local = points_m @ basis.T
        # Each side of the view is a plane that just touches the points; opposite planes meet at the eye.
        slopes = np.array([0.46 * size[0], 0.5 * size[1] - margin_px]) / camera.focal_px
        high = (local[:, :2] + slopes * local[:, 2:]).max(axis=0)
        low = (local[:, :2] - slopes * local[:, 2:]).min(axis=0)
        box = box_of(local)
        depth = max(((high - low) / 2 / slopes).max(), box[1, 2] + 0.2 * (np.ptp(box, axis=0).max() or 1.0))
        x, y = (high + low) / 2
        return camera._replace(eye_m=(x, y, depth) @ basis, target_m=(x, y, box[:, 2].mean()) @ basis)

    @property
    def matrix(self) -> Array:
        """From the camera's frame, which looks along -Z, to the world."""
        pitch, _, heading = aim_rotation(self.eye_m, self.target_m)
        cos_p, sin_p = math.cos(math.radians(pitch)), math.sin(math.radians(pitch))
        cos_h, sin_h = math.cos(math.radians(heading)), math.sin(math.radians(heading))
        right = (cos_h, sin_h, 0, 0)
        up = (-cos_p * sin_h, cos_p * cos_h, sin_p, 0)
        back = (sin_p * sin_h, -sin_p * cos_h, cos_p, 0)
        return np.array([right, up, back, (*self.eye_m, 1)])

    @property
    def focal_px(self) -> float:
        return self.size[0] / 2 / math.tan(math.radians(self.fov_deg / 2))

    @property
    def distance_m(self) -> float:
        return math.dist(self.eye_m, self.target_m)

    @property
    def pixel_m(self) -> float:
        """What one pixel spans at the target."""
        return self.distance_m / self.focal_px

    @property
    def projection(self) -> Array:
        """(4, 3): takes (x, y, z, 1) to column and row, each times the depth, and the depth."""
        focal, (width, height) = self.focal_px, self.size
        linear = self.matrix[:3, :3].T @ [[focal, 0, 0], [0, -focal, 0], [-width / 2, -height / 2, -1]]
        return np.vstack([linear, -self.eye_m @ linear])

    def project(self, points_m: Array) -> Array:
        """(n, 3): pixel column, pixel row and depth. Points behind the camera have no useful pixel."""
        projected = (points_m - self.eye_m) @ self.projection[:3]
        projected[:, :2] /= np.maximum(projected[:, 2:], 1e-6 * self.distance_m)
        return projected

    @property
    def pixel_to_ray(self) -> Array:
        """Turns (column, row, 1) into a direction in the world."""
        focal, (width, height) = self.focal_px, self.size
        return np.array([[1, 0, 0], [0, -1, 0], [-width / 2, height / 2, -focal]]) / focal @ self.matrix[:3, :3]
