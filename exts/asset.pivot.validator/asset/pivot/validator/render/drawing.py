"""The colours, lettering and marks that all pictures share."""

from __future__ import annotations

import unicodedata
from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..core.files import PathLike, replacing
from ..geometry.camera import Camera
from ..geometry.transforms import Array, to_metres_z_up

Colour = tuple[int, int, int]
INK = (31, 33, 36)
WHITE = (255, 255, 255)
BLUE = (20, 110, 235)
GREEN = (20, 150, 60)
GOOD = (140, 205, 60)
BAD = (255, 120, 110)
DIM = (175, 178, 182)
ORANGE = (250, 128, 24)
RED = (222, 24, 44)
SLATE = (128, 146, 170)
BAR_PX = 32

# A pixel packed into one number is a grey level times GREY, with OPAQUE.
GREY = np.uint32(0x010101)
OPAQUE = np.uint32(0xFF000000)

_AXIS_COLOURS = {"X": (200, 40, 40), "Y": GREEN, "Z": BLUE}
_AXIS_PX = 20


def canvas(pixels: Array) -> Image.Image:
    """An image that draws straight into these contiguous RGBA pixels."""
    image = Image.fromarray(pixels)
    image.readonly = False
    return image


def mark_pivot(image: Image.Image, pixel: Array, size: int = 26, colour: Colour = BLUE) -> None:
    """Nothing is drawn for a pixel far outside the picture."""
    if np.abs(pixel).max() < 2 * max(image.size):
        colours, mask = _marker(size, colour)
        left, top = (int(value - size / 2 + 0.5) for value in pixel)
        image.paste(colours, (left, top), mask)


def draw_axes(image: Image.Image, camera: Camera, up_axis: str | None, at: tuple[float, float]) -> None:
    """The stage's own axes, as this camera sees them."""
    on_screen = to_metres_z_up(up_axis or "Z", 1)[:3, :3] @ camera.matrix[:2, :3].T * (1, -1)
    draw = ImageDraw.Draw(image)
    for (name, colour), (x, y) in zip(_AXIS_COLOURS.items(), (on_screen * _AXIS_PX).tolist()):
        draw.line((*at, at[0] + x, at[1] + y), colour, 2)
        reach = 1 + 8 / max(np.hypot(x, y), 1)
        write(image, name, (at[0] + x * reach, at[1] + y * reach), colour, 13, align=0.5)


def write(
    image: Image.Image, text: str, at: tuple[float, float], colour: Colour, size: int, align: float = 0.0
) -> None:
    """Write text centred on a row; `align` is 0 for left, 0.5 for centre and 1 for right."""
    mask = lettering(text, size)
    image.paste((*colour, 255), (int(at[0] - align * mask.width), int(at[1] - mask.height / 2)), mask)


@lru_cache(maxsize=64)
def fitted(name: str, size: int, width_px: int) -> str:
    """A user's name for something, cut from the front to fit. The font has only ASCII, so the rest becomes "?"."""
    letters = (letter for letter in unicodedata.normalize("NFKD", name[-200:]) if not unicodedata.combining(letter))
    text = "".join(letter if " " <= letter <= "~" else "?" for letter in letters)
    while _font(size).getlength(text) > width_px:
        text = "..." + text[4:]
    return text


@lru_cache(maxsize=512)
def lettering(text: str, size: int) -> Image.Image:
    """Set from single letters: FreeType takes as long over a line as the renderer over a tenth of a frame."""
    glyphs = [_glyph(letter, size) for letter in text]
    mask = Image.new("L", (int(sum(advance for _, advance in glyphs)) + 2, int(size * 1.4)))
    x = 0.0
    for glyph, advance in glyphs:
        mask.paste(255, (round(x), 0), glyph)
        x += advance
    return mask


def save_picture(image: Image.Image, path: PathLike) -> None:
    """As PNG, JPEG or PGM, by its name."""
    with replacing(path) as temporary:
        image.convert("L" if image.mode == "L" else "RGB").save(temporary, compress_level=3, quality=85)


@cache
def _glyph(letter: str, size: int) -> tuple[Image.Image, float]:
    advance = _font(size).getlength(letter)
    mask = Image.new("L", (int(advance) + 3, int(size * 1.4)))
    ImageDraw.Draw(mask).text((0, mask.height / 2), letter, 255, _font(size), anchor="lm")
    return mask, advance


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@cache
def _marker(size: int, colour: Colour) -> tuple[Image.Image, Image.Image]:
    """Opaque, and its mask."""
    image = Image.new("RGBA", (104, 104), (*WHITE, 0))
    draw = ImageDraw.Draw(image)
    for ink, grow in ((WHITE, 4), (colour, 0)):
        draw.ellipse((22 - grow, 22 - grow, 82 + grow, 82 + grow), outline=ink, width=8 + 2 * grow)
        draw.line((4 - grow, 52, 100 + grow, 52), ink, 7 + 2 * grow)
        draw.line((52, 4 - grow, 52, 100 + grow), ink, 7 + 2 * grow)
    image = image.resize((size, size), Image.Resampling.LANCZOS)
    return image.convert("RGB").convert("RGBA"), image
