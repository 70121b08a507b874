"""The floor and its grid, drawn once for each camera."""

from __future__ import annotations

import math

import numpy as np
from PIL import Image, ImageDraw

from ..geometry.camera import Camera
from ..geometry.transforms import Array

_FLOOR = 208
_SKY = 232
_LINE = 184
_AXIS = 150
_LINES_EACH_WAY = 60
_CELLS_ACROSS = 10.7  # at the least


def grid_spacing_m(camera: Camera) -> float:
    """1, 2 or 5 times a power of ten."""
    wanted = camera.size[0] * camera.pixel_m / _CELLS_ACROSS
    power = 10.0 ** math.floor(math.log10(wanted))
    return power * max(step for step in (1, 2, 5) if step * power <= wanted * 1.001)


def draw_floor(camera: Camera, height_m: float = 0.0) -> Array:
    """Grey levels, (height, width). It is drawn at twice the size, to smooth the lines."""
    width, height = camera.size
    image = Image.new("L", (2 * width, 2 * height), _FLOOR)
    draw = ImageDraw.Draw(image)
    spacing = grid_spacing_m(camera)
    cells = np.round(camera.target_m[:2] / spacing) + np.arange(-_LINES_EACH_WAY, _LINES_EACH_WAY + 1)[:, None]
    for axis in (0, 1):
        ends = np.full((2, len(cells), 3), height_m)
        ends[:, :, axis] = cells[:, axis] * spacing
        ends[:, :, 1 - axis] = cells[[0, -1], 1 - axis, None] * spacing
        lines, is_seen = _in_pixels(camera, ends)
        there = 2 * lines[is_seen]
        there_and_back = np.hstack([there, there[:, [2, 3, 0, 1]] + 1])  # quicker than one wide line
        for cell, line in zip(cells[is_seen, axis].tolist(), there_and_back.tolist()):
            draw.line(line, _AXIS if cell == 0 else _LINE)
    _, per_row, at_top = camera.pixel_to_ray[:, 2]
    if at_top > 0:
        draw.rectangle((0, 0, 2 * width, 2 * at_top / -per_row), _SKY)
    return np.asarray(image.reduce(2))


def _in_pixels(camera: Camera, ends_m: Array) -> tuple[Array, Array]:
    """(lines, 4), cut to the picture, and whether anything is left of each."""
    width, height = camera.size
    start, end = (ends_m - camera.eye_m) @ camera.projection[:3]
    inward = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, width], [0, -1, height]]).T  # each side of the view
    at_start, at_end = start @ inward, end @ inward
    with np.errstate(all="ignore"):
        crossing = at_start / (at_start - at_end)
        first = np.where(at_start < 0, crossing, 0).max(axis=1, keepdims=True)
        last = np.where(at_end < 0, crossing, 1).min(axis=1, keepdims=True)
        cut = [start + (end - start) * share for share in (first, last)]
        lines = np.hstack([point[:, :2] / point[:, 2:] for point in cut])
    is_outside = ((at_start < 0) & (at_end < 0)).any(axis=1)
    return lines, (first < last)[:, 0] & ~is_outside & np.isfinite(lines).all(axis=1)
