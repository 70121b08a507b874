"""Laying things out in rows."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..model.measures import Bounds, Point, as_point


def grid_columns(count: int) -> int:
    return min(8, math.ceil(math.sqrt(1.5 * count)))


def grid_positions(bounds_m: Sequence[Bounds], columns: int | None = None, gap_m: float | None = None) -> list[Point]:
    """A pivot position for each box, in rows along X, centred on the origin, with no two boxes overlapping.

    Pivots line up in rows and columns, so an off-centre asset shows. The default gap is the median size.
    """
    if not bounds_m:
        return []
    columns = columns or grid_columns(len(bounds_m))
    boxes = np.array(bounds_m, float)
    gap_m = float(np.median(np.ptp(boxes, axis=1).max(axis=1))) if gap_m is None else gap_m
    row, column = np.divmod(np.arange(len(boxes)), columns)
    positions = np.zeros((len(boxes), 3))
    for axis, lane in enumerate((column, row)):
        before, after = np.zeros((2, lane.max() + 1))
        np.maximum.at(before, lane, -boxes[:, 0, axis])
        np.maximum.at(after, lane, boxes[:, 1, axis])
        ends = np.cumsum(before + after + gap_m) - gap_m
        positions[:, axis] = (ends - after - ends[-1] / 2)[lane]
    return [as_point(position) for position in positions]
