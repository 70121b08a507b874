"""Which objects really share volume."""

from __future__ import annotations

import numpy as np

from ..geometry.assembly import Assembly
from ..geometry.transforms import AXES, Array
from .probing import Prober, spread

_LINES = 32  # along each axis, through the box that two objects share
_PAIRS_AT_ONCE = 2048


def find_clashes(objects: Assembly, prober: Prober, pairs: Array, tolerance_m: float) -> Array:
    """The pairs that interpenetrate by about the tolerance or more. Touching does not count."""
    boxes = objects.part_boxes
    shared = np.stack([boxes[pairs, 0].max(axis=1), boxes[pairs, 1].min(axis=1)], axis=1)
    deep = (shared[:, 1] - shared[:, 0] > tolerance_m).all(axis=1)
    pairs, shared = pairs[deep], shared[deep]
    # Shelves are stocked alike, so one answer serves every pair with the same shapes in the same relative pose.
    relative = objects.matrices[pairs[:, 0]] @ prober.to_own[pairs[:, 1]]
    scales = np.linalg.norm(objects.matrices[pairs[:, 1], :3, :3], axis=2)
    poses = np.hstack([objects.shape_ids[pairs], (relative[:, :, :3] * scales[:, None]).reshape(-1, 12), scales])
    rounded = np.ascontiguousarray(np.round(poses * 1e4).astype(np.int64))
    _, distinct, copies = np.unique(rounded.view(f"V{rounded.shape[1] * 8}").ravel(), True, True)
    clash = np.zeros(len(distinct), bool)
    for start in range(0, len(distinct), _PAIRS_AT_ONCE):
        some = distinct[start : start + _PAIRS_AT_ONCE]
        clash[start : start + _PAIRS_AT_ONCE] = _interpenetrate(prober, pairs[some], shared[some], tolerance_m / 3)
    return pairs[clash[copies]]


def _interpenetrate(prober: Prober, pairs: Array, shared: Array, clearance: float) -> Array:
    """Look just behind where lines enter either object, for a point that is inside both."""
    found = np.zeros(len(pairs), bool)
    square = spread(_LINES)
    for axis in (2, 0, 1):
        for side, sign in enumerate((1, -1)):
            rows = np.flatnonzero(~found)
            fractions = np.insert(np.abs(side - square), axis, side, axis=1)
            direction, sides = sign * AXES[axis], shared[rows, 1] - shared[rows, 0]
            starts = shared[rows, :1] + fractions * sides[:, None] - clearance * direction
            entries = np.array([prober.cast(pairs[rows, member], starts, direction) for member in (0, 1)])
            # Inside an object, a line meets that object again; so both must be met.
            for member in (0, 1):
                row, line = np.nonzero((entries[member] < sides[:, axis, None]) & np.isfinite(entries[1 - member]))
                points = starts[row, line] + (entries[member, row, line, None] + 1.5 * clearance) * direction
                for tested in (1 - member, member):
                    inside = prober.inside(pairs[rows[row], tested], points, clearance)
                    row, points = row[inside], points[inside]
                found[rows[row]] = True
    return found
