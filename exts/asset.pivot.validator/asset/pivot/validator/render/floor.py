"""The floor and its grid, drawn once for each camera."""

from __future__ import annotations

import math

import numpy as np
from PIL import Image, ImageDraw

from ..geometry.camera import Camera
from ..geometry.transforms import Array

_FLOOR, _SKY, _LINE, _AXIS = 208, 232, 184, 150
_LINES_EACH_WAY = 100


def grid_spacing_m(camera: Camera) -> float:
    """1, 2 or 5 times a power of ten, some 50 pixels wide."""
    wanted = 60 * camera.pixel_m
    power = 10.0 ** math.floor(math.log10(wanted))
    return power * max(step for step in (1, 2, 5) if step * power <= wanted * 1.001)


def draw_floor(camera: Camera) -> Array:
    """Grey levels, (height, width)."""
    width, height = camera.size
    image = Image.new("L", (2 * width, 2 * height), _FLOOR)
    draw = ImageDraw.Draw(image)
    spacing = grid_spacing_m(camera)
    cells = np.round(camera.target_m[:2] / spacing) + np.arange(-_LINES_EACH_WAY, _LINES_EACH_WAY + 1)[:, None]
    for axis in (0, 1):
        ends = np.zeros((2, len(cells), 3))
        ends[:, :, axis], ends[:, :, 1 - axis] = cells[:, axis] * spacing, cells[[0, -1], 1 - axis, None] * spacing
        for cell, line in zip(cells[:, axis], _in_pixels(camera, ends)):
            if np.isfinite(line).all():
                draw.line((2 * line).tolist(), _AXIS if cell == 0 else _LINE, 2)
    _, per_row, at_top = camera.pixel_to_ray[:, 2]
    if at_top > 0:
        draw.rectangle((0, 0, 2 * width, 2 * at_top / -per_row), _SKY)
    return np.asarray(image.reduce(2))


def _in_pixels(camera: Camera, ends_m: Array) -> Array:
    """(lines, 4), cut where they pass behind the camera; NaN if wholly behind."""
    near = 0.05 * camera.distance_m
    depths = np.array([camera.project(end)[:, 2] for end in ends_m])
    with np.errstate(all="ignore"):
        cut = ends_m[0] + (ends_m[1] - ends_m[0]) * ((near - depths[0]) / (depths[1] - depths[0]))[:, None]
        pixels = np.hstack([camera.project(np.where(d[:, None] < near, cut, e))[:, :2] for e, d in zip(ends_m, depths)])
    pixels[(depths < near).all(axis=0)] = np.nan
    return pixels
