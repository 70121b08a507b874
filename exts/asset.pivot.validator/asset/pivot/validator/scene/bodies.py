"""The bulk of objects, along their own level axes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.assembly import Assembly
from ..geometry.transforms import Array, apply, corners

_PANEL_M = 0.25
_PANEL = 0.25  # its thickness over its width and over its height


class Bodies(NamedTuple):
    """An upright box around each object, turned as the object is."""

    axes: Array  # (n, 2, 3): level and of unit length
    centers_m: Array
    sides_m: Array  # (n, 3): along the two axes, and up

    @property
    def is_panel(self) -> Array:
        """A door, a window or a picture."""
        thickness_m, width_m = np.sort(self.sides_m[:, :2], axis=1).T
        return thickness_m <= np.minimum(_PANEL_M, _PANEL * np.minimum(width_m, self.sides_m[:, 2]))


def find_bodies(objects: Assembly) -> Bodies:
    rows = objects.matrices[:, :3, :3]
    level_shares = np.linalg.norm(rows[..., :2], axis=2) / np.linalg.norm(rows, axis=2).clip(1e-300)
    x, y = rows[np.arange(len(rows)), level_shares.argmax(axis=1), :2].T
    headings = np.arctan2(y, x)
    cos, sin, zero = np.cos(headings), np.sin(headings), np.zeros(len(rows))
    axes = np.stack([np.stack([cos, sin, zero], axis=1), np.stack([-sin, cos, zero], axis=1)], axis=1)
    along_m = apply(corners(objects.own_boxes[objects.shape_ids]), objects.matrices) @ axes.swapaxes(1, 2)
    low, high = along_m.min(axis=1), along_m.max(axis=1)
    centers_m = np.einsum("na,nai->ni", (low + high) / 2, axes)
    centers_m[:, 2] = objects.part_boxes[:, :, 2].mean(axis=1)
    return Bodies(axes, centers_m, np.column_stack([high - low, np.ptp(objects.part_boxes[:, :, 2], axis=1)]))
