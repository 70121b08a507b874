"""Still pictures: a labelled line-up, the occupancy map, and the preview of a fix."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ..core.files import PathLike, replacing
from ..core.phrases import length
from ..core.settings import Zone
from ..geometry.assembly import Assembly
from ..geometry.camera import Camera
from ..geometry.transforms import Array, box_of, corners, translation
from ..scene.occupancy import Occupancy
from .captions import BAD, BAR_PX, BLUE, DIM, GOOD, INK, WHITE, lettering, mark_pivot, write
from .cpu import RED, SLATE, CameraView, Figure, make_figure
from .floor import grid_spacing_m

_MAP_PX = 1000
_MAX_MARKS = 500


class Label(NamedTuple):
    pivot_m: Array
    box_m: Array
    name: str
    detail: str
    is_fine: bool


def labelled_picture(bodies: Sequence[Figure], camera: Camera, labels: Sequence[Label], caption: str) -> Image.Image:
    """Labels come in order of importance: one that would cover another is left out."""
    image = Image.fromarray(CameraView(camera).render(bodies)).copy()
    draw = ImageDraw.Draw(image)
    taken: list[tuple[float, ...]] = []
    pixels = camera.project(np.array([label.pivot_m for label in labels]).reshape(-1, 3))
    shown = [(label, x, y) for label, (x, y, depth) in zip(labels[:_MAX_MARKS], pixels) if depth > 0]
    for _, x, y in shown:
        if 10 < x < image.width - 10 and 10 < y < image.height - 10:
            mark_pivot(image, np.array([x, y]), 16)
    outlines = [box_of(camera.project(corners(label.box_m)))[:, :2].ravel() for label, _, _ in shown]
    for (label, x, y), outline in zip(shown, outlines):
        half = max(lettering(label.name, 15).width, lettering(label.detail, 13).width) / 2 + 5
        below, above = max(outline[3], y + 8) + 4, min(outline[1], y - 8) - 41
        places = [(x - half, top, x + half, top + 37) for top in (below, above, below + 40, above - 40, y + 12)]
        free = [box for box in places if BAR_PX < box[1] < image.height - 37 and not _covers(box, taken)]
        if free:
            taken.append(box := min(free, key=lambda box: _covers(box, outlines)))
            draw.line((x, y, x, box[1]), INK)
            draw.rounded_rectangle(box, 4, INK)
            write(image, label.name, (x, box[1] + 10), WHITE, 15, align=0.5)
            write(image, label.detail, (x, box[1] + 27), GOOD if label.is_fine else BAD, 13, align=0.5)
    _caption(image, caption, f"grid {length(grid_spacing_m(camera))}")
    return image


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


def before_and_after(geometry: Assembly, offset_m: Sequence[float]) -> Array:
    """The asset on the floor as it is, and beside that as a fix would leave it, through one camera."""
    box = corners(geometry.box)
    camera = Camera.framing(np.vstack([box, box + offset_m, (0, 0, 0)]), (0.8, -0.5, 0.42), (320, 320))
    body, view, halves = make_figure(geometry, camera.pixel_m), CameraView(camera), []
    for caption, pose in (("Before", np.eye(4)), ("After", translation(offset_m))):
        halves.append(Image.fromarray(view.render([body._replace(pose=pose)])).copy())
        mark_pivot(halves[-1], camera.project(np.zeros((1, 3)))[0, :2])
        write(halves[-1], caption, (12, 20), INK, 22)
    return np.hstack(halves)


def save_picture(image: Image.Image, path: PathLike) -> None:
    with replacing(path) as temporary:
        image.convert("RGB").save(temporary, compress_level=3)


def _covers(box: Sequence[float], others: Sequence[Any]) -> bool:
    return any(box[0] < o[2] and o[0] < box[2] and box[1] < o[3] and o[1] < box[3] for o in others)


def _caption(image: Image.Image, left: str, right: str) -> None:
    ImageDraw.Draw(image).rectangle((0, 0, image.width, BAR_PX), INK)
    write(image, left, (16, BAR_PX / 2), WHITE, 17)
    write(image, right, (image.width - 16, BAR_PX / 2), DIM, 15, align=1)
