"""Grids of cells on a floor, and what is done with them. They are indexed [x, y]."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.transforms import Array

_CELL_M = 0.05  # Nav2's usual
_MOST_CELLS = 1_000_000
_BORDER_CELLS = 2


class Grid(NamedTuple):
    corner_m: Array
    cell_m: float
    shape: tuple[int, int]

    @classmethod
    def over(cls, low_m: Array, high_m: Array) -> Grid:
        sides_m = high_m - low_m
        coarseness = max(math.sqrt(sides_m.prod() / _MOST_CELLS), 4 * sides_m.max() / _MOST_CELLS) / _CELL_M
        cell_m = round(_CELL_M * max(math.ceil(coarseness), 1), 2)
        first = np.floor(low_m / cell_m + 1e-6) - _BORDER_CELLS
        columns, rows = (np.ceil(high_m / cell_m - 1e-6) + _BORDER_CELLS - first).astype(int).tolist()
        return cls((first * cell_m).round(6), cell_m, (columns, rows))

    def cells(self, length_m: float) -> int:
        return round(length_m / self.cell_m)

    def centers_m(self, cells: Array) -> Array:
        return self.corner_m + (cells + 0.5) * self.cell_m

    def mark(self, mask: Array, points_m: Array) -> None:
        """Set the cells that hold (2, n) points."""
        x, y = np.floor((points_m - self.corner_m[:, None]) / self.cell_m)
        is_inside = (x >= 0) & (y >= 0) & (x < self.shape[0]) & (y < self.shape[1])
        mask.put((x * self.shape[1] + y)[is_inside].astype(np.intp), True)


def grown(mask: Array, cells: int) -> Array:
    """Every cell that is within that many of a set one, along each axis."""
    for _ in range(2):
        sums = np.pad(mask, ((cells + 1, cells), (0, 0))).cumsum(axis=0, dtype=np.int32)
        mask = (sums[2 * cells + 1 :] > sums[: len(mask)]).T
    return mask


def regions(mask: Array) -> Array:
    """A number from 1 for each region of set cells that share edges, and 0 elsewhere."""
    is_start = mask.copy()
    is_start[:, 1:] &= ~mask[:, :-1]
    runs = is_start.cumsum(dtype=np.int32).reshape(mask.shape) * mask
    is_link = mask[:-1] & mask[1:] & (is_start[:-1] | is_start[1:])
    first, second = runs[:-1][is_link], runs[1:][is_link]
    roots = np.arange(runs.max(initial=0) + 1)
    while (roots[first] != roots[second]).any():
        np.minimum.at(roots, np.maximum(roots[first], roots[second]), np.minimum(roots[first], roots[second]))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return np.unique(roots, return_inverse=True)[1].astype(np.int32)[runs]
