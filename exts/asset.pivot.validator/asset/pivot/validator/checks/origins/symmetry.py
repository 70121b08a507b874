"""Whether an outline repeats when it is turned about an axis."""

from __future__ import annotations

import numpy as np

from ...geometry.transforms import Array, circle
from .form import Form

_CIRCLE = circle(np.arange(0, 360, 3))
_ROUND = 0.91  # the shortest reach over the longest: an octagon has 0.92, a hexagon 0.87
_REPEATS_WITHIN = 0.04  # of the longest reach
_FOLDS = (3, 5, 6, 4, 2)  # the most telling first; every square has four, and every plank two
ROUND = 0  # in place of a number of folds


def folds_about_origin(plane_points: Array) -> int | None:
    """ROUND, or how many times the outline of (n, 2) points repeats in one turn, or None."""
    reach = (_CIRCLE @ plane_points.T).max(axis=1)
    if reach.min() <= 0:
        return None
    if reach.min() >= _ROUND * reach.max():
        return ROUND
    for folds in _FOLDS:
        if np.abs(reach - np.roll(reach, len(reach) // folds)).max() <= _REPEATS_WITHIN * reach.max():
            return folds
    return None


def is_round_about_own_centre(form: Form) -> bool:
    """Seen from above."""
    if min(form.sides[:2]) < _ROUND * form.width:
        return False
    return folds_about_origin(form.points[:, :2] - form.center[:2]) == ROUND
