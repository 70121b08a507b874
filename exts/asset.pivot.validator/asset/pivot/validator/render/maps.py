"""A storey's map: as a picture for people, and as the pair of files that Nav2 and Isaac Sim load."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..core.phrases import length
from ..core.settings import Zone
from ..geometry.transforms import Array
from ..scene.occupancy import Occupancy
from .drawing import BAR_PX, BLUE, DIM, INK, RED, SLATE, lettering, write
from .pictures import add_bar

_MAP_PX = 1000
_MARGIN_PX = 16
_FREE = (226, 229, 226)
_WALL = (90, 94, 99)
_LARGEST_MARK_M = 4.0  # a giant would frame the whole map
_FREE_GREY, _UNKNOWN_GREY, _OCCUPIED_GREY = 254, 205, 0  # as ROS saves its maps


def nav_image(occupancy: Occupancy) -> Image.Image:
    is_occupied = occupancy.solid | (occupancy.usable & ~occupancy.free)
    greys = np.select([occupancy.free, is_occupied], [_FREE_GREY, _OCCUPIED_GREY], _UNKNOWN_GREY)
    return Image.fromarray(_as_rows(greys).astype(np.uint8))


def nav_yaml(occupancy: Occupancy, image_name: str) -> str:
    x, y = occupancy.grid.corner_m + 0.0
    return (
        f"image: {image_name}\n"
        "mode: trinary\n"
        f"resolution: {occupancy.grid.cell_m:.6f}\n"
        f"origin: [{x:.6f}, {y:.6f}, 0.0]\n"
        "negate: 0\n"
        "occupied_thresh: 0.65\n"
        "free_thresh: 0.196\n"
    )


def map_picture(occupancy: Occupancy, zones: Sequence[Zone], faults_m: Array, caption: str) -> Image.Image:
    """Seen from above, with +Y up. `faults_m` holds the boxes of objects with a finding."""
    grid = occupancy.grid
    colours = np.select([occupancy.free, occupancy.usable, occupancy.solid], [3, 2, 1], 0)
    zoom = _MAP_PX / max(grid.shape)
    width, height = (max(round(cells * zoom), 1) for cells in grid.shape)
    plan = Image.fromarray(np.array([INK, _WALL, SLATE, _FREE], np.uint8)[_as_rows(colours)])
    image = Image.new("RGBA", (max(width, 640) + 2 * _MARGIN_PX, height + 2 * (BAR_PX + _MARGIN_PX)), INK)
    image.paste(plan.resize((width, height), Image.Resampling.NEAREST), (_MARGIN_PX, BAR_PX + _MARGIN_PX))
    draw = ImageDraw.Draw(image)

    def rectangle(low_m: Sequence[float], high_m: Sequence[float], grow: int) -> tuple[float, float, float, float]:
        pixels = (np.array([low_m[:2], high_m[:2]]) - grid.corner_m) / grid.cell_m * zoom
        (left, bottom), (right, top) = pixels.clip(-10, (width + 10, height + 10))
        base = BAR_PX + _MARGIN_PX + height
        return _MARGIN_PX + left - grow, base - top - grow, _MARGIN_PX + right + grow, base - bottom + grow

    for zone in zones:
        box = rectangle(zone.min, zone.max, 0)
        draw.rectangle(box, outline=BLUE, width=2)
        write(image, zone.name, (box[0] + 6, box[1] + 13), BLUE, 16)
    for low, high in faults_m:
        middle, half = (low + high) / 2, np.minimum(high - low, _LARGEST_MARK_M) / 2
        draw.rectangle(rectangle(middle - half, middle + half, 3), outline=RED, width=2)
    add_bar(image, caption, " x ".join(length(cells * grid.cell_m) for cells in grid.shape))
    x = float(_MARGIN_PX)
    for name, colour in (("free", _FREE), ("occupied", SLATE), ("wall", _WALL), ("zone", BLUE), ("finding", RED)):
        draw.rectangle((x, image.height - 24, x + 14, image.height - 10), colour)
        write(image, name, (x + 20, image.height - 17), DIM, 15)
        x += lettering(name, 15).width + 44
    return image


def _as_rows(cells: Array) -> Array:
    """An image's first row is the one with the greatest Y."""
    return cells.T[::-1]
