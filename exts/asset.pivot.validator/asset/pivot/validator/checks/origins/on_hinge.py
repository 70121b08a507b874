"""An origin on or just beside an edge of a door, lid or flap, or on the axis of the joint that it swings on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.names import leaf
from ...geometry.transforms import AXES, Array
from ...model.asset_report import OriginKind
from ...model.rig import Joint, JointKind
from .clues import Clues
from .form import DEEP, NEAR, ON, Form, Match, View, corner_reach, other_axes
from .hints import Nature

_PANEL_THINNESS = 0.25  # thickness over width
_WITH_HANDLES = 0.6
_BESIDE = 0.10  # of the width: how far a named leaf's hinge line may be from its edge
_FILLS_CORNERS = 0.68  # an ellipse reaches 0.71; an L or a T has a thin box too, and reaches less
_ON_JOINT_AXIS = 0.01  # of the largest side
_NAMED_EDGE_ZONE = 0.2  # of a side


def match_hinge(clues: Clues) -> Match | None:
    form, hints = clues.form, clues.hints
    if form.outside_m > 2 * _BESIDE * form.largest:
        return None
    word = hints.suggests(Nature.HINGED)
    if match := _match_joint(clues, word):
        return match
    if form.is_central(DEEP) and min(form.sides) > 0:
        return None  # deep inside the box, so on no edge in any frame
    for view in form.views():
        if (axis := _panel_edge(view, form.slack, is_named=bool(word))) is not None:
            place = f"on the {_direction(axis)} edge of a panel"
            return Match(OriginKind.HINGE, place, axis, word, is_sure=bool(word) or not hints.named)
    if word and (axis := _thick_edge(form)) is not None:
        return Match(OriginKind.HINGE, f"on its {_direction(axis)} edge", axis, word, bool(hints.says(Nature.HINGED)))
    return None


def joints_through_origin(clues: Clues) -> Iterator[tuple[Joint, Array]]:
    """Each revolute joint whose axis passes through the origin, with that axis."""
    for joint in clues.mechanism.joints:
        axis = joint.frames[1, joint.axis, :3]
        position = joint.frames[1, 3, :3]
        off_axis_m = np.linalg.norm(position - (position @ axis) * axis)
        if joint.kind == JointKind.REVOLUTE and off_axis_m <= _ON_JOINT_AXIS * clues.form.largest:
            yield joint, axis


def _match_joint(clues: Clues, word: str | None) -> Match | None:
    """The axis of a bottle's cap or of a swivel chair passes through its middle too, and means nothing."""
    form = clues.form
    for joint, axis in joints_through_origin(clues):
        swings_as_a_whole = None in joint.bodies
        is_central = np.linalg.norm(np.cross(form.center, axis)) <= NEAR * form.largest
        if swings_as_a_whole or not is_central:
            kind = OriginKind.AXLE if is_central else OriginKind.HINGE
            is_sure = swings_as_a_whole or bool(word)
            return Match(kind, f"on the axis of the revolute joint {leaf(joint.prim)}", axis, word, is_sure)
    return None


def _panel_edge(view: View, slack_m: float, is_named: bool) -> Array | None:
    """The direction of the panel's edge that the origin is on, if it is a panel."""
    sides = view.sides
    thin, narrow, long = np.argsort(sides)
    if sides[narrow] <= slack_m or sides[thin] > _WITH_HANDLES * sides[narrow]:
        return None
    is_on_rim = np.abs(view.points[:, long, None] - view.box[:, long]).min(axis=1) <= NEAR * sides[long]
    if not is_on_rim.any() or np.ptp(view.points[is_on_rim, thin]) > _PANEL_THINNESS * sides[narrow]:
        return None
    margins = (_BESIDE if is_named else 1.5 * ON) * sides + slack_m
    margins[thin] = max(sides[thin], margins[narrow]) if is_named else max(sides[thin] / 2, ON * sides[narrow])
    if (view.box[0] > margins).any() or (view.box[1] < -margins).any():
        return None
    flat = (view.points[:, [narrow, long]] - view.box[:, [narrow, long]].mean(axis=0)) / sides[[narrow, long]]
    if corner_reach(flat) < _FILLS_CORNERS and not is_named:
        return None
    is_at_face = np.abs(view.box).min(axis=0) <= margins
    edges = [along for across, along in ((narrow, long), (long, narrow)) if is_at_face[across]]
    return _likeliest(edges, view)


def _thick_edge(form: Form) -> Array | None:
    """A fridge's door or a chest's lid is no thin panel. Its hinge is where two faces meet, or by its narrow end."""
    sides = np.array(form.sides)
    is_at_face = np.abs(form.box).min(axis=0) <= _NAMED_EDGE_ZONE * sides + form.slack
    is_at_face[sides.argmin()] = form.is_within(int(sides.argmin()), _BESIDE)
    edges = [along for along in range(3) if is_at_face[other_axes(along)].all() and along != sides.argmin()]
    return _likeliest(edges, View(AXES, form.points, form.box))


def _likeliest(edges: Sequence[int], view: View) -> Array | None:
    """Of two edges that meet at the origin: the upright one, else the longer."""
    if not edges:
        return None
    return view.axes[max(edges, key=lambda along: (round(abs(view.axes[along, 2]), 1), view.sides[along]))]


def _direction(axis: Array) -> str:
    if abs(axis[2]) > 0.9:
        return "vertical"
    return "horizontal" if abs(axis[2]) < 0.1 else "sloping"
