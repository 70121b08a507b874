"""An asset's shape as the tests for each kind of origin see it. The origin is at (0, 0, 0)."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...geometry.assembly import Assembly
from ...geometry.transforms import AXES, Array, Z, box_of, circle, rotation
from ...model.asset_report import GAP_SHARE, NEGLIGIBLE_M, OriginKind
from ...model.measures import Bounds
from .walking import find_walking_height

NEAR = 0.10  # of a side: "at the centre", as in the score
ON = 0.03  # of a side: "on" a face or an edge

DEEP = 0.25  # of a side, from the centre: well inside the box
_CORNERS = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
_SLACK = 1e-5  # of the largest side
_SAMPLE = 4096
_END_SAMPLE = 16_384
_TIGHTER = 0.9  # the volume of a turned box that makes it the better fit


class View(NamedTuple):
    """The shape in a frame that it may be square to."""

    axes: Array  # (3, 3), a row each
    points: Array
    box: Array

    @property
    def sides(self) -> Array:
        return self.box[1] - self.box[0]


class Match(NamedTuple):
    """An origin of some kind, as one test sees it."""

    kind: OriginKind
    place: str  # completes "The origin is"
    axis: Array | None = None
    word: str | None = None  # of a name that agrees
    is_sure: bool = True  # if not, a person should look


class Form:
    def __init__(self, geometry: Assembly, bounds_m: Bounds) -> None:
        self.geometry = geometry
        self.box = np.array(bounds_m, float)
        self.low, self.high = bounds_m
        self.sides = bounds_m.size
        self.center = bounds_m.center
        self.largest = max(self.sides)
        self.width = max(self.sides[:2])
        self.height = self.sides[2]
        self.slack = _SLACK * self.largest
        self.outside_m = math.hypot(*(max(low, -high, 0.0) for low, high in zip(*bounds_m)))
        self.gap_allowed_m = max(GAP_SHARE * self.height, min(NEGLIGIBLE_M, NEAR * self.largest)) + self.slack
        self._ends: dict[tuple[int, int], Array] = {}

    @property
    def is_on_ground(self) -> bool:
        return abs(self.low[2]) <= self.gap_allowed_m

    @property
    def is_over_centre(self) -> bool:
        return math.hypot(*self.center[:2]) <= NEAR * self.width + self.slack

    def is_midway(self, axis: int, share: float = NEAR) -> bool:
        return abs(self.center[axis]) <= share * self.sides[axis] + self.slack

    def is_central(self, share: float) -> bool:
        return all(self.is_midway(axis, share) for axis in range(3))

    def is_within(self, axis: int, share: float = ON) -> bool:
        """Whether the origin lies between the two faces across an axis, give or take a share of the largest side."""
        margin_m = share * self.largest
        return self.low[axis] - margin_m <= 0 <= self.high[axis] + margin_m

    @cached_property
    def points(self) -> Array:
        return self.geometry.sample(_SAMPLE)

    @cached_property
    def walking_height_m(self) -> float | None:
        return find_walking_height(self.geometry, self.box, self.gap_allowed_m)

    def end(self, axis: int, side: int, depth_share: float = ON) -> Array:
        """The box of whatever reaches one face of the asset's box, such as its feet."""
        if (axis, side) not in self._ends:
            centers, halves = self.geometry.loose_boxes[:, :, axis].T
            gaps = (np.abs(centers - self.box[side, axis]) - halves).clip(0)
            reaches = gaps <= gaps.min() + NEAR * self.sides[axis] + self.slack
            parts = self.geometry if reaches.all() else self.geometry.select(np.flatnonzero(reaches))
            self._ends[axis, side] = parts.sample(_END_SAMPLE)
        points = self._ends[axis, side]
        depths = np.abs(points[:, axis] - self.box[side, axis])
        return box_of(points[depths <= depths.min() + depth_share * self.sides[axis] + self.slack])

    def parts_around_origin(self, limit: int = 16) -> list[Assembly]:
        """The largest parts whose own boxes hold the origin, or nearly."""
        if len(self.geometry) == 1:
            return []
        centers, halves = self.geometry.loose_boxes.swapaxes(0, 1)
        around = np.flatnonzero((np.abs(centers) <= halves + ON * self.largest).all(axis=1))
        largest_first = around[np.argsort(-halves[around].sum(axis=1))][:limit]
        return [self.geometry.select(np.array([part])) for part in largest_first]

    def views(self) -> Iterator[View]:
        """The asset's own frame, then turned ones that fit it better, as for a door that was modelled ajar."""
        yield View(AXES, self.points, self.box)
        yield from self._turned_views

    @cached_property
    def principal_axes(self) -> Array:
        """A row each, from the direction in which the points spread least."""
        centred = self.points - self.points.mean(axis=0)
        return np.linalg.eigh(centred.T @ centred)[1].T

    @cached_property
    def _turned_views(self) -> list[View]:
        views = []
        for axes in (_tightest_heading(self.points), self.principal_axes):
            points = self.points @ axes.T
            view = View(axes, points, box_of(points))
            if (view.sides + self.slack).prod() < _TIGHTER * (np.array(self.sides) + self.slack).prod():
                views.append(view)
        return views


def is_centred_in(box: Array, axes: Sequence[int], slack_m: float, share: float = NEAR) -> bool:
    """Whether the origin is at the middle of a box along these axes."""
    return all(abs(box[0, a] + box[1, a]) / 2 <= share * (box[1, a] - box[0, a]) + slack_m for a in axes)


def corner_reach(shares: Array) -> float:
    """How far (n, 2) points reach into the emptiest corner of their box, in shares of its sides. A rectangle has 1."""
    return float((_CORNERS @ shares.T).max(axis=1).min())


def other_axes(axis: int) -> list[int]:
    return [other for other in range(3) if other != axis]


def _tightest_heading(points: Array) -> Array:
    """The upright frame in which the points cover the least floor: a coarse search, then a fine one."""
    ground = points[:, :2].T
    heading = 0.0
    for spread in (45, 45 / 8):
        headings = heading + spread * np.arange(-8, 8) / 8
        along, across = circle(headings) @ ground, circle(headings + 90) @ ground
        heading = headings[(np.ptp(along, axis=1) * np.ptp(across, axis=1)).argmin()]
    return rotation(Z, heading)[:3, :3]
