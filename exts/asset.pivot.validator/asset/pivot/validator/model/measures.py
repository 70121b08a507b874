"""Points and boxes as they stand in a report."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

Point = tuple[float, float, float]


class Bounds(NamedTuple):
    min: Point
    max: Point

    @property
    def size(self) -> Point:
        return as_point([high - low for low, high in zip(self.min, self.max)])

    @property
    def center(self) -> Point:
        return as_point([(high + low) / 2 for low, high in zip(self.min, self.max)])


def as_bounds(box: Any) -> Bounds:
    return Bounds(as_point(box[0]), as_point(box[1]))


def as_point(values: Any) -> Point:
    x, y, z = values
    return tidy(x), tidy(y), tidy(z)


def tidy(metres: float) -> float:
    """Round to a nanometre, which drops float noise and the sign of zero.

    JSON has no NaN, so one that got this far must fail its own asset, and not later the whole report.
    """
    if not math.isfinite(metres):
        raise ValueError(f"a measurement is {metres}")
    return round(float(metres), 9) + 0.0
