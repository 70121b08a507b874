"""The tilt depth against its limit, as a picture, which looks the same in every Kit."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageDraw

from ...core.phrases import length
from ...geometry.transforms import Array
from ...model.asset_report import Check, Tone
from ...render.drawing import write
from .style import CARD_RGB, DIM_RGB, GOOD_RGB, WARN_RGB

_SIZE = (640, 170)
_LEFT = 16
_RIGHT = 624
_TOP = 38
_BOTTOM = 134


def tilt_chart(tilt: Check, tilt_degrees: float) -> Array:
    """Depth grows downwards from the ground line."""
    image = Image.new("RGBA", _SIZE, CARD_RGB)
    draw, depths = ImageDraw.Draw(image), np.array(tilt.depths_m)
    scale = (_BOTTOM - _TOP) / (max(tilt.value_m, tilt.limit_m) or 1.0)
    curve = list(zip(np.linspace(_LEFT, _RIGHT, len(depths)).tolist(), (_TOP + depths * scale).tolist()))
    colour = {Tone.GOOD: GOOD_RGB, Tone.WARN: WARN_RGB, Tone.DIM: DIM_RGB}[tilt.tone]
    limit = _TOP + tilt.limit_m * scale
    draw.polygon([(_LEFT, _TOP), *curve, (_RIGHT, _TOP)], tuple((a + 3 * b) // 4 for a, b in zip(colour, CARD_RGB)))
    draw.line((_LEFT, _TOP, _RIGHT, _TOP), DIM_RGB, 2)
    draw.line(curve, colour, 4, "curve")
    for x in range(_LEFT, _RIGHT, 16):
        draw.line((x, limit, x + 8, limit), GOOD_RGB, 2)
    write(image, f"Depth when tilted, up to {length(tilt.value_m)}", (_LEFT, 19), DIM_RGB, 22)
    write(image, f"limit {length(tilt.limit_m)}", (_RIGHT, 19), GOOD_RGB, 22, align=1)
    for share in (0, 0.5, 1):
        angle = f"{tilt_degrees * (2 * share - 1):+.0f}°".replace("+0", "0")
        write(image, angle, (_LEFT + share * (_RIGHT - _LEFT), 153), DIM_RGB, 22, align=share)
    return np.asarray(image)
