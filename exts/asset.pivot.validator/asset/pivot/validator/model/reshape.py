"""What a fix does to an asset before it moves the pivot: convert it, turn it and scale it."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, NamedTuple

from ..core.errors import SettingsError, expect
from ..core.phrases import listed

if TYPE_CHECKING:
    from ..geometry.transforms import Array

QUARTER_TURNS = ("x90", "x-90", "y90", "y-90", "x180")  # each puts another side of the box at the bottom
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

    @classmethod
    def of_flags(cls, flags: str) -> Reshape:
        """From a finding's `mend`."""
        flag, _, value = flags.partition(" ")
        return cls.parse(
            flag == "--normalize", value if flag == "--turn" else None, float(value) if flag == "--scale" else None
        )

    def then(self, more: Reshape) -> Reshape:
        """Turns about one axis in a row become one."""
        turns = list(self.turns)
        for axis, degrees in more.turns:
            if turns and turns[-1].axis == axis:
                degrees = 180 - (180 - turns.pop().degrees - degrees) % 360
            if degrees:
                turns.append(Turn(axis, degrees))
        return Reshape(self.normalize or more.normalize, tuple(turns), float(f"{self.scale * more.scale:.12g}"))

    @property
    def is_wanted(self) -> bool:
        return self != Reshape()

    @property
    def matrix_m(self) -> Array:
        """The turns and the scale, in the report's frame. Quarter turns come out exact."""
        from ..geometry.transforms import AXES, rotation, translation  # the command line starts without numpy

        matrix = translation(0)
        for axis, degrees in self.turns:
            matrix = matrix @ rotation(AXES["xyz".index(axis)], degrees).round(15)
        matrix[:3, :3] *= self.scale
        return matrix

    @property
    def phrase(self) -> str:
        """To follow "It is" or "It would be"."""
        steps = [f"turned {degrees:g}° about {axis.upper()}" for axis, degrees in self.turns]
        if self.scale != 1:
            steps.append(f"scaled by {self.scale:g}")
        if self.normalize:
            steps.append("written Z up, in metres, with a plain root")
        return listed(steps)
