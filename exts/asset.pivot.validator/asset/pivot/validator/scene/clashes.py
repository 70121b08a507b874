"""Which objects really share volume."""

from __future__ import annotations

import numpy as np

from ..geometry.assembly import Assembly
from ..geometry.transforms import BOX_DIRECTIONS, Array, apply, corners
from .probing import Prober, spread

_LINES = 32  # from each side, through the box that two objects share
_PAIRS_AT_ONCE = 2048


def find_clashes(objects: Assembly, prober: Prober, pairs: Array, tolerance_m: float) -> Array:
    """The pairs that interpenetrate by about the tolerance or more. Touching does not count."""
    boxes = objects.part_boxes
    shared = np.stack([boxes[pairs, 0].max(axis=1), boxes[pairs, 1].min(axis=1)], axis=1)
    deep = (shared[:, 1] - shared[:, 0] > tolerance_m).all(axis=1)
    pairs, shared = pairs[deep], shared[deep]
    clash = np.zeros(len(pairs), bool)
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        some = slice(start, start + _PAIRS_AT_ONCE)
        rows = start + np.flatnonzero(_may_clash(objects, prober, pairs[some], tolerance_m / 3))
        clash[rows] = _interpenetrate(prober, pairs[rows], shared[rows], tolerance_m / 3)
    return pairs[clash]


def _may_clash(objects: Assembly, prober: Prober, pairs: Array, clearance: float) -> Array:
    """A crate in a rack is cleared cheaply: its box meets none of the rack's surface, and is not inside it."""
    order = np.argsort(np.ptp(objects.part_boxes[pairs], axis=2).prod(axis=2), axis=1)
    small, large = np.take_along_axis(pairs, order, axis=1).T
    own, matrices = objects.own_boxes[objects.shape_ids[small]], objects.matrices[small]
    inset = np.minimum(clearance / np.linalg.norm(matrices[:, :3, :3], axis=2).clip(1e-30), np.ptp(own, axis=1) / 2)
    box = apply(corners(own + inset[:, None] * [[1], [-1]]), matrices)
    return prober.may_cross(large, box) | prober.inside(large, box.mean(axis=1), clearance)


def _interpenetrate(prober: Prober, pairs: Array, shared: Array, clearance: float) -> Array:
    """Look just behind where lines enter either object, for a point that is inside both."""
    found = np.zeros(len(pairs), bool)
    for square in np.split(spread(_LINES), [3]):  # a few lines find most clashes
        rows = np.flatnonzero(~found)
        fractions = np.vstack(
            [np.insert(np.abs(end - square), axis, end, axis=1) for end in (1, 0) for axis in range(3)]
        )
        directions, sides = np.repeat(BOX_DIRECTIONS, len(square), axis=0), shared[rows, 1] - shared[rows, 0]
        starts = shared[rows, :1] + fractions * sides[:, None] - clearance * directions
        members = pairs[rows].T
        entries = prober.cast(members.ravel(), np.vstack([starts, starts]), directions[None])
        entries = entries.reshape(2, len(rows), len(directions))
        # Inside an object, a line meets that object again; so both must be met.
        entered, row, line = np.nonzero((entries < sides @ np.abs(directions).T) & np.isfinite(entries[::-1]))
        points = starts[row, line] + (entries[entered, row, line, None] + 1.5 * clearance) * directions[line]
        both = np.flatnonzero(prober.inside(members[1 - entered, row], points, clearance))
        both = both[prober.inside(members[entered[both], row[both]], points[both], clearance)]
        found[rows[row[both]]] = True
    return found
