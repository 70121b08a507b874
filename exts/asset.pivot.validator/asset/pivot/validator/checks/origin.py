"""What the origin sits on. Every tolerance is a share of the asset's size, so scale and units do not matter."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.enums import Intent
from ..core.names import leaf, words
from ..core.phrases import length
from ..geometry.assembly import Assembly
from ..geometry.transforms import AXES, Array, box_of, unit
from ..model.asset_report import Origin, OriginKind
from ..model.measures import Bounds, as_point
from ..model.rig import Joint
from .targets import HeadedBox, nearest_candidates

_NEAR = 0.10  # of a side: "at the centre", as in the score
_ON = 0.03  # of a side: "on" a face or an edge
_PANEL_THINNESS = 0.25
_SAMPLE = 4096
_FACES = {(2, 1): "top", (0, 0): "left", (0, 1): "right", (1, 0): "front", (1, 1): "back"}
_HINTS = {
    "hinge": {"door", "gate", "lid", "flap", "hatch", "shutter", "hinge"},
    "axle": {"wheel", "tire", "tyre", "gear", "rotor", "propeller", "pulley", "roller", "axle"},
    "attachment": {"ceiling", "wall", "pendant", "sconce", "sign", "picture", "mount", "bracket", "hanging", "shelf"},
}
_TURN = np.radians(np.arange(0, 360, 3))
_CIRCLE = np.array([np.cos(_TURN), np.sin(_TURN)]).T


class _Match(NamedTuple):
    evidence: str
    axis: Array | None = None


def classify_origin(
    geometry: Assembly, bounds_m: Bounds, joints: Sequence[Joint] = (), name: str = "", declared: Intent | None = None
) -> Origin:
    """Classify the origin. A declared intent or a name only chooses among the kinds that the geometry supports."""
    form = _Form(geometry, bounds_m, joints)
    tests: dict[str, Callable[[], _Match | None]] = {
        "base": form.base,
        "hinge": form.hinge,
        "axle": form.axle,
        "attachment": form.attachment,
    }
    hints = {kind: word for word in words(name) for kind, known in _HINTS.items() if word in known}
    order = [kind for kind in dict.fromkeys([declared, "base", *hints, *tests]) if kind in tests]
    kind, match = next(((kind, found) for kind in order if (found := tests[kind]())), ("arbitrary", None))
    candidates = nearest_candidates(HeadedBox(bounds_m))
    if match is None:
        closest = min(candidates, key=lambda candidate: candidate.distance_m)
        evidence = (
            "The origin is on no base, hinge, axle or mounting point. "
            f"The nearest usual place is {closest.name}, {length(closest.distance_m)} away."
        )
    else:
        evidence = f"The origin is {match.evidence}." + (f' The name "{hints[kind]}" agrees.' if kind in hints else "")
    axis = as_point(_upward(match.axis)) if match and match.axis is not None else None
    return Origin(
        OriginKind(kind), evidence, axis, declared, declared in (kind, "keep") if declared else None, candidates
    )


class _Form:
    def __init__(self, geometry: Assembly, bounds_m: Bounds, joints: Sequence[Joint]) -> None:
        self._geometry, self._joints = geometry, joints
        self._box = np.array(bounds_m)
        self._sides = self._box[1] - self._box[0]
        self._largest = float(self._sides.max())
        self._slack = 1e-5 * self._largest

    def base(self) -> _Match | None:
        if abs(self._box[0, 2]) > _NEAR * self._sides[2] + self._slack:
            return None
        if np.hypot(*(self._box[0, :2] + self._box[1, :2]) / 2) <= _NEAR * self._sides[:2].max() + self._slack:
            return _Match("at the bottom centre: a base")
        footprint = self._touching(2, 0)[:1]
        sides = np.ptp(footprint[0, :, :2], axis=0)
        if sides.min() >= 0.15 * sides.max() and self._centres_end(2, footprint):  # an edge is nothing to stand on
            return _Match("at the centre of what the asset stands on: a base")
        return None

    def hinge(self) -> _Match | None:
        for joint in self._joints:
            axis, position = joint.frames[1, joint.axis, :3], joint.frames[1, 3, :3]
            if joint.kind == "Revolute" and self._holds_origin(self._box):
                off_axis = np.linalg.norm(position - (position @ axis) * axis)
                if off_axis <= 0.01 * self._largest:
                    return _Match(f"on the axis of the revolute joint {leaf(joint.prim)}: a hinge", axis)
        return next(filter(None, (self._panel_edge(*view) for view in self._views())), None)

    def axle(self) -> _Match | None:
        for frame, points, box in self._views():
            for axis in np.argsort(box[1] - box[0]):
                if _is_midway(box[:, axis], self._slack) and (shape := _symmetry(points, box, axis)):
                    return _Match(f"at the centre of {shape}: an axle", frame[axis])
        if len(self._geometry) > 1 and self._holds_origin(self._box):
            main = self._geometry.select(self._geometry.loose_boxes[:, 1].prod(axis=1).argmax()[None])
            points = main.sample(_SAMPLE)
            box = box_of(points)
            for axis in range(3):
                across = np.delete(box[1] - box[0], axis).min() >= 0.7 * np.delete(self._sides, axis).max()
                if across and _is_midway(box[:, axis], self._slack) and _symmetry(points, box, axis):
                    return _Match(f"at the centre of the round part {leaf(main.paths[0])}: an axle", AXES[axis])
        if all(_is_midway(self._box[:, axis], self._slack) for axis in range(3)):
            return _Match("at the centre of the box: an axle, or a modelling tool's default")
        return None

    def attachment(self) -> _Match | None:
        for (axis, side), face in _FACES.items():
            if abs(self._box[side, axis]) > _ON * self._sides[axis] + self._slack:
                continue
            if self._centres_end(axis, self._box[None]):
                return _Match(f"at the centre of the {face} face: an attachment")
            if self._centres_end(axis, self._touching(axis, side)):
                return _Match(f"at the centre of the end of a part that reaches the {face}: an attachment")
        return None

    @cached_property
    def _points(self) -> Array:
        return self._geometry.sample(_SAMPLE)

    def _holds_origin(self, box: Array) -> bool:
        margin = _NEAR * self._largest
        return bool((box[0] <= margin).all() and (box[1] >= -margin).all())

    def _views(self) -> Iterator[tuple[Array, Array, Array]]:
        """Frames that the shape may be square to, each with the points and their box in it."""
        if self._holds_origin(self._box):
            yield AXES, self._points, self._box
            yield from self._turned_views

    @cached_property
    def _turned_views(self) -> list[tuple[Array, Array, Array]]:
        ground = self._points[:, :2].T
        yaw = 0.0
        for spread in (np.pi / 4, np.pi / 32):  # the heading with the smallest footprint, coarse then fine
            yaws = yaw + spread * np.arange(-8, 8) / 8
            along, across = (np.array([np.cos(turn), np.sin(turn)]).T @ ground for turn in (yaws, yaws + np.pi / 2))
            yaw = yaws[(np.ptp(along, axis=1) * np.ptp(across, axis=1)).argmin()]
        upright = np.array([[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
        centred = self._points - self._points.mean(axis=0)
        views = []
        for frame in (upright, np.linalg.eigh(centred.T @ centred)[1].T):
            points = self._points @ frame.T
            box = box_of(points)
            if (box[1] - box[0] + self._slack).prod() < 0.9 * (self._sides + self._slack).prod():
                views.append((frame, points, box))
        return views

    def _panel_edge(self, frame: Array, points: Array, box: Array) -> _Match | None:
        sides = box[1] - box[0]
        thin, *wide = np.argsort(sides)
        if not self._slack < sides[wide[0]] >= sides[thin] / _PANEL_THINNESS:
            return None
        margin = _ON * sides + self._slack
        margin[thin] = max(sides[thin] / 2, margin[wide[0]] / 2)
        if (box[0] > margin).any() or (box[1] < -margin).any():
            return None
        # An L or a T has a thin box too; a panel also fills its corners, at least as well as an ellipse does.
        flat = (points[:, wide] - box[:, wide].mean(axis=0)) / sides[wide]
        if (np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) @ flat.T).max(axis=1).min() < 0.68:
            return None
        gaps = np.abs(box).min(axis=0)
        edges = [along for across, along in (wide, wide[::-1]) if gaps[across] <= 1.5 * margin[across]]
        if not edges:
            return None
        axis = frame[max(edges, key=lambda along: (round(abs(frame[along, 2]), 1), sides[along]))]
        direction = "vertical" if abs(axis[2]) > 0.9 else "horizontal" if abs(axis[2]) < 0.1 else "sloping"
        return _Match(f"on the {direction} edge of a thin panel: a hinge", axis)

    def _touching(self, axis: int, side: int) -> Array:
        """Boxes of what reaches a face: first of all of it together, then of the end of each part."""
        depth = _ON * self._sides[axis] + self._slack

        def end_of(points: Array) -> list[Array]:
            near = points[np.abs(points[:, axis] - self._box[side, axis]) <= depth]
            return [box_of(near)] if len(near) else []

        centers, halves = self._geometry.loose_boxes.swapaxes(0, 1)
        around_origin = np.flatnonzero((np.abs(centers) <= halves + depth).all(axis=1))[:16]
        ends = end_of(self._points) or [self._box]
        for part in around_origin:
            ends += end_of(self._geometry.select(np.array([part])).sample(_SAMPLE))
        return np.array(ends)

    def _centres_end(self, axis: int, boxes: Array) -> bool:
        across = np.delete(boxes, axis, axis=2)
        off_centre = np.abs(across.mean(axis=1))
        return bool((off_centre <= _NEAR * (across[:, 1] - across[:, 0]) + 0.002 * self._largest).all(axis=1).any())


def _is_midway(span: Array, slack: float) -> bool:
    return bool(abs(span[0] + span[1]) / 2 <= _NEAR * (span[1] - span[0]) + slack)


def _symmetry(points: Array, box: Array, axis: int) -> str | None:
    """Whether the outline repeats when turned about an axis through the origin. A square does not count."""
    across = [other for other in range(3) if other != axis]
    extents = np.abs(box[:, across])
    if box[0, across].max() >= 0 or extents.min() < 0.45 * extents.max():
        return None
    radii = (_CIRCLE @ points[:, across].T).max(axis=1)
    if radii.min() >= 0.91 * radii.max() > 0:
        return "a body of revolution"
    for blades in (3, 5, 6):
        if np.abs(radii - np.roll(radii, len(radii) // blades)).max() <= 0.03 * radii.max():
            return f"a shape with {blades}-fold symmetry"
    return None


def _upward(axis: Array) -> Array:
    """One sign for both directions of an axis."""
    return unit(axis * np.sign(axis[np.abs(axis).argmax()]))
