"""Matrices for row vectors: `a @ b` applies `a` first."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

AXES = np.eye(3)
X, _, Z = AXES
BOX_DIRECTIONS = np.vstack([-AXES, AXES])
BOX_FACES = np.array([[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]], np.int32)
_CORNER_SIDES = np.array([[(corner >> axis) & 1 for axis in range(3)] for corner in range(8)])


def translation(offset: ArrayLike) -> Array:
    matrix = np.eye(4)
    matrix[3, :3] = offset
    return matrix


def rotation(axis: ArrayLike, degrees: float, about: ArrayLike | None = None) -> Array:
    """A right-handed turn about an axis through a point."""
    x, y, z = direction = unit(axis)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    across = np.array([[0, z, -y], [-z, 0, x], [y, -x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] = cos * AXES + sin * across + (1 - cos) * direction[:, None] * direction
    if about is not None:
        matrix[3, :3] = about - np.asarray(about) @ matrix[:3, :3]
    return matrix


def nearest_rotation(linear: Array) -> Array:
    """(..., 3, 3) matrices without their scale and shear. A mirror is taken for a negative scale on every axis."""
    left, _, right = np.linalg.svd(linear)
    turn = left @ right
    return turn * np.sign(np.linalg.det(turn))[..., None, None]


def turn_deg(turn: Array) -> float:
    return math.degrees(math.acos(np.clip((np.trace(turn) - 1) / 2, -1, 1)))


def angles_xyz_deg(turn: Array) -> tuple[float, float, float]:
    """About X, then Y, then Z."""
    about_y = math.atan2(-turn[0, 2], math.hypot(turn[0, 0], turn[0, 1]))
    if math.hypot(turn[0, 0], turn[0, 1]) < 1e-9:  # X and Z are one axis
        return math.degrees(math.atan2(-turn[2, 1], turn[1, 1])), math.degrees(about_y), 0.0
    about_x, about_z = math.atan2(turn[1, 2], turn[2, 2]), math.atan2(turn[0, 1], turn[0, 0])
    return math.degrees(about_x), math.degrees(about_y), math.degrees(about_z)


def to_metres_z_up(up_axis: str, meters_per_unit: float) -> Array:
    """From a stage's frame to the frame of every result."""
    matrix = np.eye(4)
    turn = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) if up_axis == "Y" else AXES
    matrix[:3, :3] = turn * meters_per_unit
    return matrix


def apply(points: Array, matrix: Array) -> Array:
    """Transform (n, 3) points by one matrix, or by a stack of m into (m, n, 3)."""
    offset = matrix[3, :3] if matrix.ndim == 2 else matrix[:, 3:, :3]
    return points @ matrix[..., :3, :3] + offset


def unit(vector: ArrayLike) -> Array:
    values = np.asarray(vector, float)
    return values / (np.linalg.norm(values) or 1.0)


def circle(angles_deg: Array) -> Array:
    """(n, 2): the direction at each angle."""
    return np.column_stack([np.cos(np.radians(angles_deg)), np.sin(np.radians(angles_deg))])


def corners(box: Array) -> Array:
    """The eight corners of (..., 2, 3) boxes; bit n of the index picks the high side of axis n."""
    return box[..., _CORNER_SIDES, [0, 1, 2]]


def box_of(points: Array) -> Array:
    columns = np.ascontiguousarray(points.T)  # numpy reduces rows of three very slowly
    return np.array([columns.min(axis=1), columns.max(axis=1)], float)


def boxes_of_runs(points: Array, starts: Array) -> Array:
    """(2, runs, 3): the box of each run of points."""
    columns = np.ascontiguousarray(points.T)
    with np.errstate(invalid="ignore"):
        return np.array([pick.reduceat(columns, starts, axis=1).T for pick in (np.minimum, np.maximum)], float)


def box_from_reach(reach: Array) -> Array:
    """Boxes (..., 2, 3) from the reach along BOX_DIRECTIONS."""
    return np.stack([-reach[..., :3], reach[..., 3:6]], axis=-2)


def groups(labels: Array) -> list[tuple[int, Array]]:
    """Each label with the positions that hold it."""
    if len(labels) == 0:
        return []
    order = np.argsort(labels, kind="stable")
    edges = [0, *(np.flatnonzero(np.diff(labels[order])) + 1).tolist(), len(labels)]
    return [(int(labels[order[start]]), order[start:stop]) for start, stop in pairwise(edges)]


def ramps(lengths: Array) -> Array:
    """0, 1, ... n - 1 for each n, end to end."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def batches(sizes: Array, limit: int) -> list[Array]:
    """The numbers of things of these sizes, in runs of about that total."""
    if len(sizes) == 0:
        return []
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(sizes.cumsum() // limit)) + 1)
