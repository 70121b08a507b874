"""What a fix does to an asset before it moves the pivot: convert it, turn it and scale it."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from ..core.errors import SettingsError, expect
from ..core.phrases import listed

_TURN = re.compile(r"\s*([xyz])\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*", re.IGNORECASE)
_SCALES = (1e-9, 1e9)


class Turn(NamedTuple):
    axis: str  # of the report's frame, through the pivot
    degrees: float


class Reshape(NamedTuple):
    normalize: bool = False
    turns: tuple[Turn, ...] = ()  # in order
    scale: float = 1.0

    @classmethod
    def parse(cls, normalize: bool = False, turn: str | None = None, scale: float | None = None) -> Reshape:
        expect("turn", turn, str | None, "text such as 'x90' or 'x90,z-45'")
        expect("scale", scale, int | float | None, "a number")
        if scale is not None and not _SCALES[0] <= scale <= _SCALES[1]:
            raise SettingsError(f"A scale is a number from {_SCALES[0]:g} to {_SCALES[1]:g}, not {scale:g}.")
        turns = []
        for text in [] if turn is None else turn.split(","):
            match = _TURN.fullmatch(text)
            if not (match and math.isfinite(float(match[2]))):
                raise SettingsError(f"{text!r} is not a turn. Give an axis and degrees, such as x90 or y-12.")
            turns.append(Turn(match[1].lower(), float(match[2])))
        return cls(bool(normalize), tuple(turns), float(scale or 1))

    @property
    def is_wanted(self) -> bool:
        return self != Reshape()

    @property
    def phrase(self) -> str:
        """To follow "It is" or "It would be"."""
        steps = [f"turned {degrees:g}° about {axis.upper()}" for axis, degrees in self.turns]
        if self.scale != 1:
            steps.append(f"scaled by {self.scale:g}")
        if self.normalize:
            steps.append("written Z up, in metres, with a plain root")
        return listed(steps)
