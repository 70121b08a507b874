"""The names of places for a pivot. Left is -X, right +X, front -Y, back +Y, bottom -Z and top +Z."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache

from ..core.enums import Word
from ..core.errors import SettingsError, expect
from ..model.measures import Point

Target = str | Point  # a name, or metres from the present pivot

TARGET_HELP = (
    "base, center, top, a face (left, right, front, back), an edge or corner (bottom-left, top-back-right), "
    "suggested, foot, floor, pivot-op, keep, or a point in metres (0.1,0,-0.5)"
)
_UPRIGHT = ("left", "right", "front", "back")
BOTTOM_EDGES = tuple(f"bottom-{side}" for side in _UPRIGHT)
BOTTOM_CORNERS = tuple(f"bottom-{y}-{x}" for y in ("front", "back") for x in ("left", "right"))
COMMON_TARGETS = ("base", "center", "top", *_UPRIGHT, *BOTTOM_EDGES)

_SIDES = {"left": (0, 0), "right": (0, 1), "front": (1, 0), "back": (1, 1), "bottom": (2, 0), "top": (2, 1)}
_OTHER_NAMES = {"base": "bottom"}
_CENTER_NAMES = ("center", "centre")
_MIDWAY = 0.5


class Named(Word):
    """The targets that are no point of the box."""

    SUGGESTED = "suggested"  # the advice's
    FOOT = "foot"  # the centre of what it stands on
    FLOOR = "floor"  # straight up or down to the walking surface
    PIVOT_OP = "pivot-op"  # the artist's
    KEEP = "keep"


def default_target(follows_advice: bool) -> str:
    """An asset that is fixed whatever the advice goes to its base."""
    return Named.SUGGESTED if follows_advice else "base"


def parse_target(target: Target) -> Target:
    """A point, or a known name in lower case."""
    expect("to", target, str | Iterable, "a target's name or a point")
    if isinstance(target, str) and "," not in target:
        name = target.strip().lower().replace("_", "-")
        if name not in list(Named):
            box_fractions(name)
        return name
    try:
        x, y, z = map(float, target.split(",") if isinstance(target, str) else target)
    except (TypeError, ValueError):
        raise _unknown(target) from None
    if not math.isfinite(x + y + z):
        raise _unknown(target)
    return x, y, z


@lru_cache(maxsize=64)
def box_fractions(name: str) -> tuple[float, ...]:
    """How far along each side of the box a named point lies."""
    fractions = [_MIDWAY] * 3
    for word in name.split("-"):
        if word in _CENTER_NAMES:
            continue
        axis, fraction = _SIDES.get(_OTHER_NAMES.get(word, word), (None, 0))
        if axis is None or fractions[axis] != _MIDWAY:
            raise _unknown(name)
        fractions[axis] = fraction
    return tuple(fractions)


def _unknown(target: object) -> SettingsError:
    return SettingsError(f"{target!r} is not a place for a pivot. Use {TARGET_HELP}.")
