"""Marks and captions, drawn over any renderer's frames."""

from __future__ import annotations

from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..checks.score import base_fact
from ..core.phrases import length
from ..geometry.transforms import Array, apply, rotation
from ..model.asset_report import AssetReport
from .floor import grid_spacing_m
from .shots import Shot

Colour = tuple[int, int, int]
INK = (31, 33, 36)
WHITE = (255, 255, 255)
BLUE = (20, 110, 235)
GOOD = (140, 205, 60)
BAD = (255, 120, 110)
DIM = (175, 178, 182)
BAR_PX = 32


def annotate(frame: Array, shot: Shot, step: int, report: AssetReport) -> Array:
    assert report.bounds_m
    image = Image.fromarray(frame).copy()
    draw, camera, (width, height) = ImageDraw.Draw(image), shot.camera, image.size
    pivot, base = camera.project(shot.pivot_m[None])[0, :2], report.checks["base"]
    if shot.name == "spin":
        center = np.array([report.bounds_m.center])
        turn = np.array([rotation(shot.axis, angle) for angle in range(0, 361, 10)])
        draw.line(camera.project(apply(center, turn)[:, 0])[:, :2].ravel().tolist(), BLUE, 2, "curve")
        now = camera.project(apply(center, shot.pose(step)))[0, :2]
        draw.ellipse((*(now - 4), *(now + 4)), WHITE, BLUE, 2)
    if shot.name in ("tilt", "spin") and not base.passed:
        bottom = camera.project(apply(np.array([[0, 0, report.bounds_m.min[2]]]), shot.pose(step)))[0, :2]
        draw.line((*pivot, *bottom), INK, 2)
        draw.ellipse((*(bottom - 3), *(bottom + 3)), INK)
    mark_pivot(image, pivot)

    reading, is_fine = shot.readings[step]
    draw.rectangle((0, 0, width, BAR_PX), INK)
    draw.rectangle((0, height - BAR_PX, width, height), INK)
    angle = f"{shot.angles_deg[step]:{'+' if shot.angles_deg[0] < 0 else ''}.0f}°"
    write(image, f"{shot.title}  {angle}", (12, BAR_PX / 2), WHITE, 18)
    write(image, reading, (width - 12, BAR_PX / 2), GOOD if is_fine else BAD, 18, align=1)
    write(image, base_fact(base.value_m, report.bounds_m), (12, height - BAR_PX / 2), BAD if base.is_fault else DIM, 15)
    write(image, f"grid {length(grid_spacing_m(camera))}", (width - 12, height - BAR_PX / 2), DIM, 15, align=1)
    return np.asarray(image)


def mark_pivot(image: Image.Image, pixel: Array, size: int = 26) -> None:
    image.alpha_composite(_marker(size), tuple(int(value - size / 2 + 0.5) for value in pixel))


def write(
    image: Image.Image, text: str, at: tuple[float, float], colour: Colour, size: int, align: float = 0.0
) -> None:
    """Write text centred on a row; `align` is 0 for left, 0.5 for centre and 1 for right."""
    mask = lettering(text, size)
    image.paste((*colour, 255), (int(at[0] - align * mask.width), int(at[1] - mask.height / 2)), mask)


@lru_cache(maxsize=256)
def lettering(text: str, size: int) -> Image.Image:
    font = _font(size)
    mask = Image.new("L", (int(font.getlength(text)) + 2, int(size * 1.4)))
    ImageDraw.Draw(mask).text((0, mask.height / 2), text, 255, font, anchor="lm")
    return mask


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@cache
def _marker(size: int) -> Image.Image:
    image = Image.new("RGBA", (104, 104), (*WHITE, 0))
    draw = ImageDraw.Draw(image)
    for colour, grow in ((WHITE, 4), (BLUE, 0)):
        draw.ellipse((22 - grow, 22 - grow, 82 + grow, 82 + grow), outline=colour, width=8 + 2 * grow)
        draw.line((4 - grow, 52, 100 + grow, 52), colour, 7 + 2 * grow)
        draw.line((52, 4 - grow, 52, 100 + grow), colour, 7 + 2 * grow)
    return image.resize((size, size), Image.Resampling.LANCZOS)
