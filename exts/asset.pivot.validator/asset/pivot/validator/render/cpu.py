"""The renderer that needs no GPU. Each body's tree is built once; rays are turned instead of the body.

One ray serves a block of four pixels, except where neighbouring blocks differ. What is too thin for those rays to find
is drawn from dots.
"""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..geometry.assembly import Assembly
from ..geometry.camera import Camera
from ..geometry.rays import RayTarget
from ..geometry.shapes import thinned
from ..geometry.surface import Surface, spread_out
from ..geometry.transforms import Array, apply, box_of, corners, unit
from .floor import draw_floor
from .shots import TO_LIGHT, Shot

ORANGE, RED, SLATE = (250, 128, 24), (222, 24, 44), (128, 146, 170)
_CELL_PX = 2.0  # vertices closer than this on screen are merged
_SHADOW_PX = 4
_THREADS = 4
_MOST_DOTS = 150_000
_FEW_DOTS = 300  # are drawn larger
_SURE_DOTS = 32  # of every surface, so that it shows from any distance
_DOT_LEAD_PX = 6  # a dot shows in front of a surface only if it is this much nearer

# A pixel's tone is its shade, from 1 to 255, plus _BELOW where it is seen through the floor. 0 is no hit.
_BELOW = 256
_DOT_SHADE = 190
_SAME_SHADE = 7
_SHADOW_LEVEL = 176
_THIN_SHADOW_LEVEL = 205
_SHADOW_DOTS = 3000
_OPAQUE, _GREY = np.uint32(0xFF000000), np.uint32(0x010101)


class Figure(NamedTuple):
    target: RayTarget
    dots: Array  # (4, n): x, y, z from the centre of the box, and 1
    box: Array
    colour: tuple[int, int, int] = ORANGE
    pose: Array = np.eye(4)


class _Window(NamedTuple):
    """A rectangle of pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)


def make_figure(geometry: Assembly, pixel_m: float, colour: tuple[int, int, int] = ORANGE) -> Figure:
    return figure_of(geometry.surface(_CELL_PX * pixel_m), pixel_m, colour)


def figure_of(surface: Surface, pixel_m: float, colour: tuple[int, int, int]) -> Figure:
    slivers = surface.sliver_dots(_CELL_PX * pixel_m, pixel_m)
    dots = spread_out(np.concatenate([surface.dots, slivers, thinned(surface.points, _SURE_DOTS)]), pixel_m)
    box = box_of(np.concatenate([surface.points, dots]))
    columns = np.ones((4, min(len(dots), _MOST_DOTS)), np.float32)
    columns[:3] = (thinned(dots, _MOST_DOTS) - box.mean(axis=0)).T
    return Figure(RayTarget(surface), columns, box, colour)


class CpuRenderer:
    """Films the shots of one asset."""

    def __init__(self, geometry: Assembly) -> None:
        self._geometry = geometry
        self._whole: Figure | None = None
        self._whole_pixel_m = np.inf

    def figure(self, pixel_m: float) -> Figure:
        """The whole asset. It is made again only where much more detail is needed."""
        if self._whole is None or pixel_m < self._whole_pixel_m / 2:
            self._whole = make_figure(self._geometry, pixel_m)
            self._whole_pixel_m = pixel_m
        return self._whole

    def frames(self, shot: Shot) -> list[Array]:
        pixel_m = shot.camera.pixel_m
        if shot.moving_parts is None:
            moving, still = [self.figure(pixel_m)], []
        else:
            follows = np.isin(np.arange(len(self._geometry)), shot.moving_parts)
            moving, still = (
                [make_figure(self._geometry.select(np.flatnonzero(chosen)), pixel_m, colour)] if chosen.any() else []
                for chosen, colour in ((follows, ORANGE), (~follows, SLATE))
            )
        view = CameraView(shot.camera)
        scenes = [still + [body._replace(pose=shot.pose(step)) for body in moving] for step in shot.captured_steps]
        with ThreadPoolExecutor(_THREADS) as threads:
            return list(threads.map(view.render, scenes))


class CameraView:
    """What one camera sees, as (height, width, 4) RGBA. Both sides of its picture are multiples of four."""

    def __init__(self, camera: Camera, floor_m: float = 0.0) -> None:
        self._camera = camera
        self._floor_m = floor_m
        self._grey = draw_floor(camera, floor_m)
        self._floor = self._grey * _GREY | _OPAQUE
        self._pixel_to_ray = camera.pixel_to_ray
        self._projection = camera.projection
        self._pixel_m = camera.pixel_m
        self._to_fill = unit(camera.eye_m - camera.target_m)

    def render(self, bodies: Sequence[Figure], casts_shadows: bool = True) -> Array:
        packed = self._floor.copy()
        for body in bodies if casts_shadows else ():
            self._cast_shadow(body, packed)
        nearest = np.full(packed.shape, np.inf, np.float32) if len(bodies) > 1 else None
        for body in bodies:
            window = self._window(apply(corners(body.box), body.pose))
            if window is None:
                continue
            tones, depths = self._trace(body, window)
            self._add_dots(body, window, tones, depths)
            shown = tones > 0
            if nearest is not None:
                shown &= depths < nearest[window.slices]
                np.copyto(nearest[window.slices], depths, where=shown)
            pixels = np.where(shown, _palette(body.colour).take(tones), packed[window.slices])
            _soften_outline(pixels, shown)
            packed[window.slices] = pixels
        return packed.view(np.uint8).reshape(*packed.shape, 4)

    def _trace(self, body: Figure, window: _Window) -> tuple[Array, Array]:
        """The tone and the depth of each pixel of the window."""
        left, top, right, bottom = window
        columns, rows = np.arange(left, right, 2, dtype=np.float32), np.arange(top, bottom, 2, dtype=np.float32)
        coarse, coarse_depths = self._shade(body, np.tile(columns, len(rows)), np.repeat(rows, len(columns)))
        coarse = coarse.reshape(len(rows), len(columns))

        is_edge = np.zeros(coarse.shape, bool)
        is_edge[:, :-1] = np.abs(np.diff(coarse, axis=1)) > _SAME_SHADE
        is_edge[:-1] |= np.abs(np.diff(coarse, axis=0)) > _SAME_SHADE
        is_edge[:-1, :-1] |= np.abs(coarse[1:, 1:] - coarse[:-1, :-1]) > _SAME_SHADE
        row, column = np.divmod(np.flatnonzero(is_edge), len(columns))
        row, column = (2 * row + [[0], [1], [1]]).ravel(), (2 * column + [[1], [0], [1]]).ravel()

        tones, depths = _doubled(coarse), _doubled(coarse_depths.reshape(coarse.shape))
        fine = row * (right - left) + column
        tones.ravel()[fine], depths.ravel()[fine] = self._shade(body, column + left, row + top)
        return tones, depths

    def _shade(self, body: Figure, columns: Array, rows: Array) -> tuple[Array, Array]:
        to_body, eye = np.linalg.inv(body.pose), self._camera.eye_m
        grid = np.ones((len(rows), 3), np.float32)
        grid[:, 0], grid[:, 1] = columns + 0.5, rows + 0.5
        rays = grid @ (self._pixel_to_ray @ to_body[:3, :3]).astype(np.float32)
        hits = body.target.cast(apply(eye[None], to_body), rays)
        rays, normals = rays.take(hits.rays, axis=0), hits.normals
        # Light both sides: mirrored and open meshes have no outside to trust.
        lengths = np.sqrt(np.einsum("ij,ij->i", normals, normals)) + np.float32(1e-30)
        scale = np.copysign(lengths, -np.einsum("ij,ij->i", normals, rays))
        key, fill = (np.array([TO_LIGHT, self._to_fill]) @ to_body[:3, :3]).astype(np.float32) @ normals.T / scale
        shades = np.minimum(92 + 118 * np.maximum(key, 0) + 72 * np.abs(fill), 255).astype(np.int16)
        heights = eye[2] + hits.distances * (rays @ body.pose[:3, 2].astype(np.float32))
        tones, depths = np.zeros(len(rows), np.int16), np.full(len(rows), np.inf, np.float32)
        tones[hits.rays] = shades + self._below(heights)
        depths[hits.rays] = hits.distances
        return tones, depths

    def _add_dots(self, body: Figure, window: _Window, tones: Array, depths: Array) -> None:
        to_world = body.pose.copy()
        to_world[3, :3] = apply(body.box.mean(axis=0), body.pose)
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
        is_sparse = len(depth) <= _FEW_DOTS and not tones.any()
        for offset in (0, 1, width, width + 1) if is_sparse else (0,):
            tones.ravel()[pixels + offset] = dot_tones
            depths.ravel()[pixels + offset] = depth[seen]

    def _below(self, heights_m: Array) -> Array:
        return (heights_m < self._floor_m - 0.05 * self._pixel_m) * np.int16(_BELOW)

    def _cast_shadow(self, body: Figure, packed: Array) -> None:
        box = apply(corners(body.box), body.pose)
        heights = (box[:, 2] - self._floor_m).clip(0)
        box[:, 2] = heights + self._floor_m
        window = self._window(box - np.outer(heights / TO_LIGHT[2], TO_LIGHT))
        if window is None or not heights.any():
            return
        left, top, right, bottom = window
        rows, columns = np.mgrid[top:bottom:_SHADOW_PX, left:right:_SHADOW_PX] + _SHADOW_PX / 2
        rays = np.stack([columns.ravel(), rows.ravel(), np.ones(rows.size)], axis=1) @ self._pixel_to_ray
        down, eye = np.flatnonzero(rays[:, 2] < 0), self._camera.eye_m
        floor = rays[down] * ((self._floor_m - eye[2]) / rays[down, 2:]) + eye
        to_body = np.linalg.inv(body.pose)
        light = np.full(rows.shape, 255, np.uint8)
        is_shaded = body.target.blocked(apply(floor, to_body), (TO_LIGHT @ to_body[:3, :3])[None])
        light.ravel()[down[is_shaded]] = _SHADOW_LEVEL
        dots_m = apply(body.dots[:3, :: body.dots.shape[1] // _SHADOW_DOTS + 1].T + body.box.mean(axis=0), body.pose)
        dots_m = dots_m[dots_m[:, 2] > self._floor_m] if len(dots_m) > _FEW_DOTS else dots_m[:0]
        fallen = self._camera.project(dots_m - np.outer((dots_m[:, 2] - self._floor_m) / TO_LIGHT[2], TO_LIGHT))
        column, row = (
            ((fallen[:, :2] - (left, top)) // _SHADOW_PX).clip(0, np.array(light.shape[::-1]) - 1).astype(int).T
        )
        light[row, column] = np.minimum(light[row, column], _THIN_SHADOW_LEVEL)
        soft = np.asarray(Image.fromarray(light).resize((right - left, bottom - top), Image.Resampling.BILINEAR))
        pixels = packed[window.slices]
        pixels[:] = ((pixels & np.uint32(255)) * (soft + np.uint32(1)) >> 8) * _GREY | _OPAQUE

    def _window(self, corners_m: Array) -> _Window | None:
        """Around these points, on the shadow's grid. None if they are out of view."""
        projected = self._camera.project(corners_m)
        size = np.array(self._camera.size)
        if projected[:, 2].min() <= 0.01 * self._camera.distance_m:
            return _Window(0, 0, *self._camera.size)
        low = (projected[:, :2].min(axis=0) - 2).clip(0, size) // _SHADOW_PX * _SHADOW_PX
        high = -(-(projected[:, :2].max(axis=0) + 3).clip(0, size) // _SHADOW_PX) * _SHADOW_PX
        return _Window(*map(int, low), *map(int, high)) if (low < high).all() else None


def _doubled(image: Array) -> Array:
    return image.repeat(2, axis=1).repeat(2, axis=0)


@cache
def _palette(colour: tuple[int, int, int]) -> Array:
    """Packed RGBA for each tone."""
    shades = np.linspace(0, 1, _BELOW)[:, None]
    rgb = np.vstack([shades * colour, 0.88 * (0.2 + 0.8 * shades) * RED + 24]).astype(np.uint32)
    return rgb[:, 0] | rgb[:, 1] << 8 | rgb[:, 2] << 16 | _OPAQUE


def _soften_outline(pixels: Array, shown: Array) -> None:
    width, flat, packed = shown.shape[1], shown.ravel(), pixels.ravel()
    inner = flat[:-width]
    edge = np.flatnonzero((inner != flat[1 : -width + 1]) | (inner != flat[width:]))
    block = packed[edge + np.array([[0], [0], [1], [width]])].view(np.uint8)
    packed[edge] = (block.sum(axis=0, dtype=np.uint16) >> 2).astype(np.uint8).view(np.uint32)
