"""Still pictures: a labelled line-up, the occupancy map, and the preview of a fix."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..core.phrases import length
from ..core.settings import Zone
from ..geometry.camera import Camera
from ..geometry.transforms import Array
from ..model.library_report import Mark
from ..scene.occupancy import Occupancy
from .cpu import RED, SLATE
from .drawing import BAR_PX, BLUE, DIM, INK, WHITE, lettering, write
from .floor import grid_spacing_m

_MAP_PX = 1000
_MAX_MARKS = 500


def marks_in(camera: Camera, subjects: Sequence[str], points_m: Array) -> tuple[Mark, ...]:
    """Those of the points that are in view."""
    projected = camera.project(points_m.reshape(-1, 3))
    shares = (projected[:, :2] / camera.size).round(4)
    is_seen = (projected[:, 2] > 0) & ((shares >= 0) & (shares <= 1)).all(axis=1)
    return tuple(Mark(subjects[number], *shares[number].tolist()) for number in np.flatnonzero(is_seen).tolist())


def add_caption(image: Image.Image, caption: str, camera: Camera) -> None:
    _caption(image, caption, f"grid {length(grid_spacing_m(camera))}")


def occupancy_map(occupancy: Occupancy, zones: Sequence[Zone], faults_m: Array, caption: str) -> Image.Image:
    """Seen from above, with +Y up. `faults_m` holds the boxes of objects with a finding."""
    palette = np.array([INK, (90, 94, 99), (226, 229, 226), SLATE], np.uint8)
    levels = occupancy.floor.astype(int) + occupancy.usable + (occupancy.usable & occupancy.occupied)
    zoom = _MAP_PX / max(levels.shape)
    size = (max(round(levels.shape[0] * zoom), 1), max(round(levels.shape[1] * zoom), 1))
    image = Image.new("RGBA", (max(size[0], 640) + 32, size[1] + 2 * BAR_PX + 24), INK)
    image.paste(Image.fromarray(palette[levels.T[::-1]]).resize(size, Image.Resampling.NEAREST), (16, BAR_PX + 12))
    draw = ImageDraw.Draw(image)

    def rectangle(low_m: Sequence[float], high_m: Sequence[float], grow: int) -> tuple[float, float, float, float]:
        pixels = (np.array([low_m[:2], high_m[:2]]) - occupancy.corner_m) / occupancy.cell_m * zoom
        (left, bottom), (right, top) = pixels.clip(-10, np.array(size) + 10)
        return (
            16 + left - grow,
            BAR_PX + 12 + size[1] - top - grow,
            16 + right + grow,
            BAR_PX + 12 + size[1] - bottom + grow,
        )

    for zone in zones:
        box = rectangle(zone.min, zone.max, 0)
        draw.rectangle(box, outline=BLUE, width=2)
        write(image, zone.name, (box[0] + 6, box[1] + 13), BLUE, 16)
    for low, high in faults_m[:_MAX_MARKS]:
        middle, half = (low + high) / 2, np.minimum((high - low) / 2, 2.0)  # a giant would frame the whole map
        draw.rectangle(rectangle(middle - half, middle + half, 3), outline=RED, width=2)
    _caption(image, caption, " x ".join(length(cells * occupancy.cell_m) for cells in levels.shape))
    x = 16.0
    for name, colour in (("free", (226, 229, 226)), ("occupied", SLATE), ("zone", BLUE), ("finding", RED)):
        draw.rectangle((x, image.height - 24, x + 14, image.height - 10), colour)
        write(image, name, (x + 20, image.height - 17), DIM, 15)
        x += lettering(name, 15).width + 44
    return image


def _caption(image: Image.Image, left: str, right: str) -> None:
    ImageDraw.Draw(image).rectangle((0, 0, image.width, BAR_PX), INK)
    write(image, left, (16, BAR_PX / 2), WHITE, 17)
    write(image, right, (image.width - 16, BAR_PX / 2), DIM, 15, align=1)
