"""Named places for a pivot. Left is -X, right +X, front -Y, back +Y, bottom -Z and top +Z."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..core.errors import SettingsError, expect
from ..model.asset_report import Candidate
from ..model.measures import Bounds, Point, as_point, tidy

Target = str | Point  # a name, or metres from the present pivot

_SIDES = {"left": (0, 0), "right": (0, 1), "front": (1, 0), "back": (1, 1), "bottom": (2, 0), "top": (2, 1)}
_OTHER_NAMES = {"base": "bottom", "center": "", "centre": ""}
TARGET_HELP = (
    "base, center, top, a face (left, right, front, back), an edge or corner (bottom-left, top-back-right), "
    "suggested, or a point in metres (0.1,0,-0.5)"
)


class HeadedBox(NamedTuple):
    """A box that is turned about Z, through the pivot."""

    bounds_m: Bounds  # before it is turned
    heading_deg: float = 0.0

    def at(self, fractions: Sequence[float]) -> Point:
        """The point that lies these fractions of the way along each side."""
        x, y, z = (low + part * (high - low) for part, low, high in zip(fractions, *self.bounds_m))
        if not self.heading_deg:
            return x, y, z
        cos = math.cos(math.radians(self.heading_deg))
        sin = math.sin(math.radians(self.heading_deg))
        return x * cos - y * sin, x * sin + y * cos, z


def parse_target(target: Target) -> Target:
    """A point, or a name known to `locate` in lower case."""
    expect("to", target, str | Iterable, "a target's name or a point")
    parts = target.split(",") if isinstance(target, str) else target
    if isinstance(target, str) and len(parts) == 1:
        name = target.strip().lower().replace("_", "-")
        if name != "suggested":
            _fractions(name)
        return name
    try:
        x, y, z = (float(part) for part in parts)
    except (TypeError, ValueError):
        raise _unknown(target) from None
    if not math.isfinite(x + y + z):
        raise _unknown(target)
    return x, y, z


def locate(name: str, box: HeadedBox) -> Point:
    return as_point(box.at(_fractions(name)))


def nearest_candidates(box: HeadedBox, how_many: int = 3) -> tuple[Candidate, ...]:
    """The base, then the nearest other places that a pivot is commonly put."""
    points = {name: box.at(fractions) for name, fractions in _COMMON.items()}
    base = points.pop("base")
    others = sorted((item for item in points.items() if item[1] != base), key=lambda item: math.hypot(*item[1]))
    chosen = [("base", base), *others[: how_many - 1]]
    return tuple(Candidate(name, as_point(point), tidy(math.hypot(*point))) for name, point in chosen)


def _fractions(name: str) -> list[float]:
    fractions = [0.5, 0.5, 0.5]
    for word in name.split("-"):
        side = _OTHER_NAMES.get(word, word or "?")
        if side and (side not in _SIDES or fractions[_SIDES[side][0]] != 0.5):
            raise _unknown(name)
        if side:
            fractions[_SIDES[side][0]] = _SIDES[side][1]
    return fractions


def _unknown(target: object) -> SettingsError:
    return SettingsError(f"{target!r} is not a place for a pivot. Use {TARGET_HELP}.")


_UPRIGHT = ("left", "right", "front", "back")
COMMON_TARGETS = ("base", "center", "top", *_UPRIGHT, *map("-".join, itertools.product(["bottom"], _UPRIGHT)))
_COMMON = {name: _fractions(name) for name in COMMON_TARGETS}
