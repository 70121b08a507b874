"""What large still pictures share: a caption, and marks that a page links to its rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..core.phrases import length
from ..geometry.camera import Camera
from ..geometry.transforms import Array
from ..model.library_report import Mark
from .drawing import BAR_PX, DIM, INK, WHITE, write
from .floor import grid_spacing_m


def marks_in(camera: Camera, subjects: Sequence[str], points_m: Array) -> tuple[Mark, ...]:
    """Those of the points that are in view."""
    projected = camera.project(points_m.reshape(-1, 3))
    shares = (projected[:, :2] / camera.size).round(4)
    is_seen = (projected[:, 2] > 0) & ((shares >= 0) & (shares <= 1)).all(axis=1)
    return tuple(Mark(subjects[number], *shares[number].tolist()) for number in np.flatnonzero(is_seen).tolist())


def add_caption(image: Image.Image, caption: str, camera: Camera) -> None:
    add_bar(image, caption, f"grid {length(grid_spacing_m(camera))}")


def add_bar(image: Image.Image, left: str, right: str) -> None:
    ImageDraw.Draw(image).rectangle((0, 0, image.width, BAR_PX), INK)
    write(image, left, (16, BAR_PX / 2), WHITE, 17)
    write(image, right, (image.width - 16, BAR_PX / 2), DIM, 15, align=1)
