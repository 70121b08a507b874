"""Marks and captions, drawn over any renderer's frames."""

from __future__ import annotations

import os
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..checks.score import base_fact
from ..core.phrases import length
from ..geometry.transforms import Array, apply, circle
from ..model.asset_report import Action, AssetReport
from .drawing import BAD, BAR_PX, BLUE, DIM, GOOD, GREEN, INK, WHITE, canvas, draw_axes, fitted, mark_pivot, write
from .floor import grid_spacing_m
from .shots import Shot

_ORBIT = circle(np.arange(0, 361, 10))
_NAME_PX = 300
_INSET_MARGIN_PX = 8


def captioned(frames: Sequence[Array], shot: Shot, report: AssetReport, inset: Image.Image | None) -> list[Array]:
    """It draws on the frames themselves. `inset` is a close-up, for an asset that is a speck."""
    bars = _bars(shot, report)
    return [_caption(frame, shot, step, report, bars, inset) for frame, step in zip(frames, shot.captured_steps)]


def _caption(
    frame: Array, shot: Shot, step: int, report: AssetReport, bars: Sequence[Image.Image], inset: Image.Image | None
) -> Array:
    frame = np.require(frame, requirements=["C", "W"])
    image = canvas(frame)
    if shot.moving_parts is None:
        _mark_asset(image, shot, step, report, inset)
    mark_pivot(image, shot.camera.project(shot.pivot_m[None])[0, :2])
    draw_axes(image, shot.camera, report.up_axis, (38, image.height - BAR_PX - 32))
    image.paste(bars[0])
    image.paste(bars[1], (0, image.height - BAR_PX))
    reading, is_fine = shot.readings[step]
    write(image, reading, (image.width - 12, BAR_PX / 2), GOOD if is_fine else BAD, 18, align=1)
    angle = f"{shot.angles_deg[step]:{'+' if shot.angles_deg[0] < 0 else ''}.0f}°"
    write(image, f"{fitted(shot.title, 18, _NAME_PX)}  {angle}", (12, BAR_PX + 16), INK, 18)
    return frame


def _mark_asset(image: Image.Image, shot: Shot, step: int, report: AssetReport, inset: Image.Image | None) -> None:
    assert report.bounds_m and report.advice
    draw, camera = ImageDraw.Draw(image), shot.camera
    x_m, y_m, z_m = report.bounds_m.center
    carried_m = np.array([(x_m, y_m, z_m), (0, 0, report.bounds_m.min[2]), report.advice.point_m, (0, 0, 0)])
    center, bottom, advised, pivot = camera.project(apply(carried_m, shot.pose(step)))[:, :2]
    if shot.name == "spin":
        orbit_m = _ORBIT @ [(x_m, y_m, 0), (-y_m, x_m, 0)] + (0, 0, z_m)
        draw.line(camera.project(orbit_m)[:, :2].ravel().tolist(), BLUE, 2)
        if inset is None:
            draw.ellipse((*(center - 4), *(center + 4)), WHITE, BLUE, 2)
    if report.checks["base"].is_fault:
        draw.line((*pivot, *bottom), INK, 2)
        draw.ellipse((*(bottom - 3), *(bottom + 3)), INK)
    if inset:
        left, top = image.width - inset.width - _INSET_MARGIN_PX, BAR_PX + _INSET_MARGIN_PX
        draw.line((left, top + inset.height, *center), INK)
        draw.ellipse((*(center - 14), *(center + 14)), outline=INK)
        image.paste(inset, (left, top))
        draw.rectangle((left, top, left + inset.width, top + inset.height), outline=INK, width=2)
    elif report.action == Action.MOVE:
        mark_pivot(image, advised, 20, GREEN)


def _bars(shot: Shot, report: AssetReport) -> list[Image.Image]:
    """What stays the same along the top and the bottom."""
    assert report.bounds_m
    width, middle = shot.camera.size[0], BAR_PX / 2
    top, bottom = (Image.new("RGBA", (width, BAR_PX), INK) for _ in range(2))
    write(top, fitted(report.prim or os.path.basename(report.path), 18, _NAME_PX), (12, middle), WHITE, 18)
    base = report.checks["base"]
    write(bottom, base_fact(base.value_m, report.bounds_m), (12, middle), BAD if base.is_fault else DIM, 15)
    write(bottom, f"grid {length(grid_spacing_m(shot.camera))}", (width - 12, middle), DIM, 15, align=1)
    if report.action == Action.MOVE:
        mark_pivot(bottom, np.array([width - 184, middle]), 20, GREEN)
        write(bottom, "advised", (width - 170, middle), DIM, 15)
    return [top, bottom]
