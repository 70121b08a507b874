"""An origin at the bottom: under the centre, under the foot, or on the edge by which a thing is lined up."""

from __future__ import annotations

import math

import numpy as np

from ...model.asset_report import OriginKind
from .clues import Clues
from .form import NEAR, ON, Form, Match, corner_reach, is_centred_in
from .hints import Nature
from .on_body import stands_on_limbs
from .symmetry import is_round_about_own_centre

_FOOT_DEPTHS = (0.005, ON, NEAR)  # of the height: a sole, a foot, a plinth
_AT_FOOT_CENTRE = 0.15  # of the foot
_NARROWEST_FOOT = 0.15  # of its length; an edge is nothing to stand on
_A_LITTLE_OFF = 0.2  # of the width
_OFF_ITS_AXIS = 0.15  # of the width, for a round thing, whose one right place is plain to see
_FILLS_CORNER = 0.15  # of a side: how near a module's geometry comes to the corners of its plan
_SLIGHT_GAP = 0.05  # of the height
_PLANTED_DEPTH = 0.35  # of the height


def match_base(clues: Clues) -> Match | None:
    form = clues.form
    if form.is_on_ground:
        return match_plan(clues) or _match_elsewhere_below(clues)
    if why := _why_gap_may_be_meant(clues):
        plan = match_plan(clues)
        return plan and Match(OriginKind.BASE, f"near the bottom, and {why}", is_sure=False)
    return None


def match_plan(clues: Clues) -> Match | None:
    """Whether the origin would be a base if it were at the height of the bottom."""
    form = clues.form
    if form.is_over_centre:
        return Match(OriginKind.BASE, "at the bottom centre")
    if not (form.is_within(0) and form.is_within(1)):
        return None
    if is_over_foot(form):
        return Match(OriginKind.BASE, "at the centre of what the asset stands on")
    return _match_edge(clues)


def is_over_foot(form: Form) -> bool:
    feet = [form.end(2, 0, depth) for depth in _FOOT_DEPTHS]
    feet += [part.box for part in form.parts_around_origin() if part.box[0, 2] <= form.low[2] + form.gap_allowed_m]
    for foot in feet:
        sides = foot[1, :2] - foot[0, :2]
        is_an_area = sides.min() >= _NARROWEST_FOOT * sides.max()
        if is_an_area and is_centred_in(foot, (0, 1), 0.01 * form.width, _AT_FOOT_CENTRE):
            return True
    return False


def _match_edge(clues: Clues) -> Match | None:
    """On a corner of the plan, or at the middle of one of its edges. Handles may stick out beyond the carcass."""
    form, hints = clues.form, clues.hints
    for plan in (form.box, form.end(2, 0, NEAR)):
        margins = ON * (plan[1] - plan[0]) + 0.005 * form.width
        on_edge = [bool(np.abs(plan[:, axis]).min() <= margins[axis]) for axis in (0, 1)]
        if not any(on_edge) or not all(on_edge[axis] or is_centred_in(plan, [axis], form.slack) for axis in (0, 1)):
            continue
        place = "on a bottom corner" if all(on_edge) else "at the middle of a bottom edge"
        word = hints.suggests(
            Nature.MODULE, Nature.FURNITURE, Nature.GROUND, Nature.PLACE, Nature.MOUNTABLE, Nature.MOUNTED
        )
        if word or (_has_square_plan(form) and not hints.says(Nature.PROP)):
            return Match(OriginKind.BASE, f"{place}, by which it is lined up", word=word)
        return Match(OriginKind.BASE, f"{place} of its box, where an exporter may have left it", is_sure=False)
    return None


def _match_elsewhere_below(clues: Clues) -> Match | None:
    form, hints = clues.form, clues.hints
    off_centre = math.hypot(*form.center[:2]) / form.width
    if not (form.is_within(0) and form.is_within(1)):
        word = hints.says(Nature.MODULE, Nature.GROUND)
        if word and form.outside_m <= form.width:
            return Match(OriginKind.BASE, "on the ground beside it, perhaps on a grid", word=word, is_sure=False)
        return None
    if is_round_about_own_centre(form) and off_centre > _OFF_ITS_AXIS:
        return None
    if off_centre <= _A_LITTLE_OFF:
        return Match(OriginKind.BASE, "at the bottom, near the centre")
    word = hints.suggests(Nature.VEHICLE, Nature.CRAFT)
    if (form.is_midway(0) or form.is_midway(1)) and (word or stands_on_limbs(clues)):
        return Match(OriginKind.BASE, "on the ground under its centre line, as under an axle", word=word)
    return Match(OriginKind.BASE, "at the bottom, but well off the centre", is_sure=False)


def _why_gap_may_be_meant(clues: Clues) -> str | None:
    form = clues.form
    depth_m = -form.low[2]
    if (word := clues.hints.says(Nature.PLANTED, Nature.PLACE)) and 0 < depth_m <= _PLANTED_DEPTH * form.height:
        return f'a "{word}" is often sunk on purpose'
    if abs(depth_m) > _SLIGHT_GAP * form.height:
        return None
    if clues.colliders and abs(clues.colliders.box[0, 2]) <= form.gap_allowed_m:
        return "its colliders stand on the ground"
    if len(form.geometry) > 1 and depth_m > 0:
        may_be_large = 2 * form.geometry.loose_boxes[:, 1].max(axis=1) >= form.largest / 4
        boxes = form.geometry.select(np.flatnonzero(may_be_large)).part_boxes
        is_large = (boxes[:, 1] - boxes[:, 0]).max(axis=1) >= form.largest / 4
        if (is_large & (np.abs(boxes[:, 0, 2]) <= form.gap_allowed_m)).any():
            return "some of its main parts stand on the ground"
    return None


def _has_square_plan(form: Form) -> bool:
    """Whether it reaches into all four corners, seen from above."""
    if min(form.sides[:2]) <= form.slack:
        return True
    plan = (form.points[:, :2] - form.center[:2]) / form.sides[:2]
    return corner_reach(plan) >= 1 - _FILLS_CORNER
