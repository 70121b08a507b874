"""What one camera sees of some figures. Rays are turned instead of the figure, so each tree is built once.

One ray serves a block of four pixels, except where neighbouring blocks differ. What is too thin for those rays to find
is drawn from dots.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..geometry.camera import Camera
from ..geometry.transforms import Array, apply, unit
from .drawing import GREY, OPAQUE, RED, Colour
from .figures import FEW_DOTS, Figure
from .floor import draw_floor
from .shadows import Shadows
from .shots import TO_LIGHT
from .windows import Window

_DOT_LEAD_PX = 6  # a dot shows in front of a surface only if it is this much nearer

# A pixel's tone is its shade, from 1 to 255, plus _BELOW where it is seen through the floor. 0 is no hit.
_BELOW = 256
_DOT_SHADE = 190
_SAME_SHADE = 11
_AMBIENT, _KEY, _FILL = 92, 118, 72  # the shade that each light adds, at most


class CameraView:
    """Both sides of its picture are multiples of four."""

    def __init__(self, camera: Camera, floor_m: float = 0.0, has_shadows: bool = True) -> None:
        self._camera = camera
        self._floor_m = floor_m
        self._floor = draw_floor(camera, floor_m) * GREY | OPAQUE
        self._shadows = Shadows(camera, floor_m) if has_shadows else None
        self._pixel_to_ray = camera.pixel_to_ray
        self._projection = camera.projection
        self._pixel_m = camera.pixel_m
        self._to_lights = np.array([TO_LIGHT, unit(camera.eye_m - camera.target_m)])

    def render(self, bodies: Sequence[Figure], out: Array | None = None) -> Array:
        """(height, width, 4) RGBA."""
        frame = np.empty((*self._floor.shape, 4), np.uint8) if out is None else out
        packed = frame.view(np.uint32)[..., 0]
        packed[:] = self._floor
        for body in bodies:
            if self._shadows:
                self._shadows.cast(body, packed)
        nearest = np.full(packed.shape, np.inf, np.float32) if len(bodies) > 1 else None
        for body in bodies:
            self._draw(body, packed, nearest)
        return frame

    def _draw(self, body: Figure, packed: Array, nearest: Array | None) -> None:
        window = Window.around((body.center_pose @ self._projection).T @ body.hull, self._camera)
        if window is None:
            return
        tones, depths = self._trace(body, window)
        self._add_dots(body, window, tones, depths)
        shown = tones > 0
        if nearest is not None:
            shown &= depths < nearest[window.slices()]
            np.copyto(nearest[window.slices()], depths, where=shown)
        pixels = np.where(shown, _palette(body.colour).take(tones), packed[window.slices()])
        _soften_outline(pixels, shown)
        packed[window.slices()] = pixels

    def _trace(self, body: Figure, window: Window) -> tuple[Array, Array]:
        """The tone and the depth of each pixel of the window."""
        left, top, right, bottom = window
        to_body = np.linalg.inv(body.pose)
        columns, rows = np.arange(left, right, 2, dtype=np.float32), np.arange(top, bottom, 2, dtype=np.float32)
        coarse, coarse_depths = self._shade(body, to_body, np.tile(columns, len(rows)), np.repeat(rows, len(columns)))
        coarse = coarse.reshape(len(rows), len(columns))

        is_edge = np.zeros(coarse.shape, bool)
        is_edge[:, :-1] = np.abs(np.diff(coarse, axis=1)) > _SAME_SHADE
        is_edge[:-1] |= np.abs(np.diff(coarse, axis=0)) > _SAME_SHADE
        is_edge[:-1, :-1] |= np.abs(coarse[1:, 1:] - coarse[:-1, :-1]) > _SAME_SHADE
        row, column = np.divmod(np.flatnonzero(is_edge), len(columns))
        row, column = (2 * row + [[0], [1], [1]]).ravel(), (2 * column + [[1], [0], [1]]).ravel()

        tones, depths = _doubled(coarse), _doubled(coarse_depths.reshape(coarse.shape))
        fine = row * (right - left) + column
        tones.ravel()[fine], depths.ravel()[fine] = self._shade(body, to_body, column + left, row + top)
        return tones, depths

    def _shade(self, body: Figure, to_body: Array, columns: Array, rows: Array) -> tuple[Array, Array]:
        eye = self._camera.eye_m
        grid = np.ones((len(rows), 3), np.float32)
        grid[:, 0], grid[:, 1] = columns + 0.5, rows + 0.5
        rays = grid @ (self._pixel_to_ray @ to_body[:3, :3]).astype(np.float32)
        hits = body.target.cast(apply(eye[None], to_body), rays)
        rays, normals = rays.take(hits.rays, axis=0), hits.normals
        # Light both sides: mirrored and open meshes have no outside to trust.
        ones = np.ones(3, np.float32)
        lengths = np.sqrt((normals * normals) @ ones) + np.float32(1e-30)
        scale = np.copysign(lengths, (normals * rays) @ -ones)
        key, fill = (self._to_lights @ to_body[:3, :3]).astype(np.float32) @ normals.T / scale
        shades = np.minimum(_AMBIENT + _KEY * np.maximum(key, 0) + _FILL * np.abs(fill), 255).astype(np.int16)
        heights = eye[2] + hits.distances * (rays @ body.pose[:3, 2].astype(np.float32))
        tones, depths = np.zeros(len(rows), np.int16), np.full(len(rows), np.inf, np.float32)
        tones[hits.rays] = shades + self._below(heights)
        depths[hits.rays] = hits.distances
        return tones, depths

    def _add_dots(self, body: Figure, window: Window, tones: Array, depths: Array) -> None:
        to_world = body.center_pose
        to_pixel = to_world @ self._projection
        to_pixel[:, :2] -= to_pixel[:, 2:] * (window.left, window.top)
        column, row, depth = to_pixel.T.astype(np.float32) @ body.dots
        with np.errstate(all="ignore"):
            column, row = column / depth, row / depth
        height, width = tones.shape
        inside = np.flatnonzero((depth > 0) & (column >= 0) & (column < width - 1) & (row >= 0) & (row < height - 1))
        pixels = row[inside].astype(np.intp) * width + column[inside].astype(np.intp)
        is_seen = depth[inside] < depths.ravel()[pixels] - _DOT_LEAD_PX * self._pixel_m
        seen, pixels = inside[is_seen], pixels[is_seen]
        dot_tones = _DOT_SHADE + self._below(to_world[:, 2] @ body.dots[:, seen])
        is_sparse = len(depth) <= FEW_DOTS and not tones.any()  # then they are drawn larger
        for offset in (0, 1, width, width + 1) if is_sparse else (0,):
            tones.ravel()[pixels + offset] = dot_tones
            depths.ravel()[pixels + offset] = depth[seen]

    def _below(self, heights_m: Array) -> Array:
        return (heights_m < self._floor_m - 0.05 * self._pixel_m) * np.int16(_BELOW)


def _doubled(image: Array) -> Array:
    doubled = np.empty((len(image), 2, image.shape[1], 2), image.dtype)
    doubled[:, 0, :, 0] = doubled[:, 0, :, 1] = image
    doubled[:, 1] = doubled[:, 0]
    return doubled.reshape(2 * len(image), -1)


@cache
def _palette(colour: Colour) -> Array:
    """Packed RGBA for each tone."""
    shades = np.linspace(0, 1, _BELOW)[:, None]
    rgb = np.vstack([shades * colour, 0.88 * (0.2 + 0.8 * shades) * RED + 24]).astype(np.uint32)
    return rgb[:, 0] | rgb[:, 1] << 8 | rgb[:, 2] << 16 | OPAQUE


def _soften_outline(pixels: Array, shown: Array) -> None:
    width, flat, packed = shown.shape[1], shown.ravel(), pixels.ravel()
    inner = flat[:-width]
    edge = np.flatnonzero((inner != flat[1 : -width + 1]) | (inner != flat[width:]))
    block = packed[edge + np.array([[0], [0], [1], [width]])].view(np.uint8)
    packed[edge] = (block.sum(axis=0, dtype=np.uint16) >> 2).astype(np.uint8).view(np.uint32)
