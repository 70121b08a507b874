"""The renderer that needs no GPU. Each body's tree is built once; rays are turned instead of the body."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ..geometry.assembly import Assembly
from ..geometry.camera import Camera
from ..geometry.rays import RayTarget
from ..geometry.transforms import BOX_FACES, Array, apply, corners, unit
from .floor import draw_floor
from .shots import TO_LIGHT, Shot

ORANGE, RED, SLATE = (250, 128, 24), (222, 24, 44), (128, 146, 170)
_CELL_PX = 2.0  # vertices closer than this on screen are merged
_SHADOW_PX = 2
_THREADS = 4
_OPAQUE, _GREY = np.uint32(0xFF000000), np.uint32(0x010101)


class Figure(NamedTuple):
    target: RayTarget
    colour: tuple[int, int, int] = ORANGE
    pose: Array = np.eye(4)


def make_figure(geometry: Assembly, pixel_m: float, colour: tuple[int, int, int] = ORANGE) -> Figure:
    return Figure(RayTarget(geometry.surface(_CELL_PX * pixel_m), _CELL_PX * pixel_m), colour)


class CpuRenderer:
    """Films the shots of one asset."""

    def __init__(self, geometry: Assembly) -> None:
        self._geometry = geometry
        self._whole: Figure | None = None

    def frames(self, shot: Shot) -> list[Array]:
        pixel_m = shot.camera.pixel_m
        if shot.moving_parts is None:
            self._whole = self._whole or make_figure(self._geometry, pixel_m)
            moving, still = [self._whole], []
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
    """What one camera sees, as (height, width, 4) RGBA."""

    def __init__(self, camera: Camera) -> None:
        self._camera, self._floor = camera, draw_floor(camera)
        self._pixel_to_ray = camera.pixel_to_ray
        self._to_fill = unit(camera.eye_m - camera.target_m)

    def render(self, bodies: Sequence[Figure]) -> Array:
        grey = self._floor.copy()
        for body in bodies:
            self._cast_shadow(body, grey)
        packed = (grey * _GREY | _OPAQUE).ravel()
        depths = np.full(len(packed), np.inf, np.float32) if len(bodies) > 1 else None
        covered = np.zeros(grey.shape, bool)
        for body in bodies:
            pixels, distances, colours = self._trace(body)
            if depths is not None:
                nearer = distances < depths[pixels]
                pixels, colours = pixels[nearer], colours[nearer]
                depths[pixels] = distances[nearer]
            packed[pixels] = colours
            covered.ravel()[pixels] = True
        _soften_outline(packed, covered)
        return packed.view(np.uint8).reshape(*grey.shape, 4)

    def _trace(self, body: Figure) -> tuple[Array, Array, Array]:
        """The pixels that a body covers, with their depths and colours."""
        to_body, eye = np.linalg.inv(body.pose), self._camera.eye_m
        pixels, grid = self._pixels_within(apply(corners(body.target.box), body.pose), 1)
        rays = grid @ (self._pixel_to_ray @ to_body[:3, :3]).astype(np.float32)
        hits = body.target.cast(apply(eye[None], to_body), rays)
        rays, normals = rays.take(hits.rays, axis=0), hits.normals
        # Light both sides: mirrored and open meshes have no outside to trust.
        scale = np.copysign(
            np.sqrt(np.einsum("ij,ij->i", normals, normals)) + 1e-30, -np.einsum("ij,ij->i", normals, rays)
        )
        key, fill = (np.array([TO_LIGHT, self._to_fill]) @ to_body[:3, :3]).astype(np.float32) @ normals.T / scale
        shade = np.minimum(92 + 118 * np.maximum(key, 0) + 72 * np.abs(fill), 255).astype(np.intp)
        heights = eye[2] + hits.distances * (rays @ body.pose[:3, 2].astype(np.float32))
        is_below = heights < -0.05 * self._camera.pixel_m
        return pixels[hits.rays], hits.distances, _palette(body.colour)[shade + 256 * is_below]

    def _cast_shadow(self, body: Figure, grey: Array) -> None:
        box = apply(corners(body.target.box), body.pose)
        if box[:, 2].max() <= 0:
            return
        pixels, grid = self._pixels_within(box - np.outer(box[:, 2] / TO_LIGHT[2], TO_LIGHT), _SHADOW_PX)
        rays, eye = grid @ self._pixel_to_ray, self._camera.eye_m
        down = rays[:, 2] < 0
        floor = rays[down] * (-eye[2] / rays[down, 2:]) + eye
        to_body = np.linalg.inv(body.pose)
        shaded = pixels[down][body.target.blocked(apply(floor, to_body), (TO_LIGHT @ to_body[:3, :3])[None])]
        if len(shaded):
            light = np.full(np.array(grey.shape) // _SHADOW_PX, 255, np.uint8)
            light.ravel()[shaded] = 176
            top, bottom = max(shaded[0] // light.shape[1] - 1, 0), shaded[-1] // light.shape[1] + 2
            rows = grey[top * _SHADOW_PX : bottom * _SHADOW_PX]
            soft = Image.fromarray(light[top:bottom]).resize(rows.shape[::-1], Image.Resampling.BILINEAR)
            rows[:] = (rows * (np.asarray(soft) + np.uint16(1))) >> 8

    def _pixels_within(self, corners_m: Array, step: int) -> tuple[Array, Array]:
        """Every `step`th pixel that a box covers: numbers in that coarser image, and rows of (column, row, 1)."""
        width, height = (side // step for side in self._camera.size)
        projected = self._camera.project(corners_m)
        mask = Image.new("1", (width, height), bool(projected[:, 2].min() <= 0.01 * self._camera.distance_m))
        draw = ImageDraw.Draw(mask)
        for face in np.clip(projected[BOX_FACES, :2] / step, -1e5, 1e5).reshape(6, 8).tolist():
            draw.polygon(face, 1)
            draw.line(face + face[:2], 1, 3)
        pixels = np.flatnonzero(np.asarray(mask))
        grid = np.ones((len(pixels), 3), np.float32)
        rows = pixels // width
        grid[:, 0], grid[:, 1] = (pixels - rows * width + 0.5) * step, (rows + 0.5) * step
        return pixels, grid


def _palette(colour: tuple[int, int, int]) -> Array:
    """Packed RGBA for 256 shades above the floor, then for 256 seen through it."""
    shades = np.linspace(0, 1, 256)[:, None]
    rgb = np.vstack([shades * colour, 0.88 * (0.2 + 0.8 * shades) * RED + 24]).astype(np.uint32)
    return rgb[:, 0] | rgb[:, 1] << 8 | rgb[:, 2] << 16 | _OPAQUE


def _soften_outline(packed: Array, covered: Array) -> None:
    width, flat = covered.shape[1], covered.ravel()
    inner = flat[width:-width]
    edge = np.flatnonzero((inner != flat[width + 1 : -width + 1]) | (inner != flat[2 * width :])) + width
    block = packed[edge + np.array([[0], [0], [1], [width]])].view(np.uint8)
    packed[edge] = (block.sum(axis=0, dtype=np.uint16) >> 2).astype(np.uint8).view(np.uint32)
