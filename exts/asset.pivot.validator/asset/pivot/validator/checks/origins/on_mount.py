"""An origin on the face, flange or hook by which a thing is mounted."""

from __future__ import annotations

import numpy as np

from ...geometry.assembly import Assembly
from ...model.asset_report import OriginKind
from ...model.measures import as_bounds
from .clues import Clues
from .form import ON, Form, Match, is_centred_in, other_axes
from .hints import Hints, Nature

_FACES = {(2, 1): "top", (0, 0): "left", (0, 1): "right", (1, 0): "front", (1, 1): "back"}
_STEM = 0.5  # of the asset's own extent: a narrower end is a rod, a bracket or a hook
_HUGS_WALL = 0.5  # depth over the larger side of the face
_NAMED_REACH = 0.12  # of the largest side: how far from the face a named thing's origin may lie
_CENTRING_SLACK = 0.002  # of the largest side
_MOUNTING_HEIGHT_M = 0.5
_FITTING_END = 0.3  # of its length: a lever turns about a point this near one end


def match_attachment(clues: Clues) -> Match | None:
    form, hints = clues.form, clues.hints
    word = hints.suggests(Nature.MOUNTED, Nature.MOUNTABLE, Nature.FITTING)
    matches = [_match_face(form, hints, word, *face) for face in _FACES]
    matches += [_match_lever(form, hints), _match_below_on_wall(form, hints)]
    return max(filter(None, matches), key=lambda match: match.is_sure, default=None)


def _match_lever(form: Form, hints: Hints) -> Match | None:
    word = "valve" if "valve" in hints.words else hints.says(Nature.FITTING)
    long = int(np.argmax(form.sides))
    is_near_an_end = np.abs(form.box[:, long]).min() <= _FITTING_END * form.largest
    is_lever = form.largest > 2 * sorted(form.sides)[1]
    if word and is_lever and is_near_an_end and form.outside_m <= form.slack:
        return Match(OriginKind.ATTACHMENT, "near the end by which it is held", word=word)
    return None


def _match_face(form: Form, hints: Hints, word: str | None, axis: int, side: int) -> Match | None:
    across = other_axes(axis)
    off_face_m = abs(form.box[side, axis])
    is_on_face = off_face_m <= ON * form.sides[axis] + form.slack
    is_by_face = is_on_face or (off_face_m <= _NAMED_REACH * form.sides[axis] and word)
    if not (is_by_face and all(map(form.is_within, across))):
        return None
    face = _FACES[axis, side]
    ends = [
        form.end(axis, side),
        *(Form(part, as_bounds(part.box)).end(axis, side) for part in _parts_at(form, axis, side)),
    ]
    slack_m = _CENTRING_SLACK * form.largest
    centred_end = next((end for end in ends if is_centred_in(end, across, slack_m)), None)
    face_size_m = max(form.sides[other] for other in across)
    is_stem = centred_end is not None and np.ptp(centred_end[:, across], axis=0).max() <= _STEM * face_size_m
    is_centred = centred_end is not None or is_centred_in(form.box, across, slack_m)
    hugs_wall = axis != 2 and form.sides[axis] <= _HUGS_WALL * face_size_m

    if is_stem:
        place = f"at the end of a part that reaches the {face}"
    else:
        place = f"{'at the centre of' if is_centred else 'on'} the {face} face"
    if word:
        return Match(OriginKind.ATTACHMENT, place, word=word)
    if is_centred:
        return Match(OriginKind.ATTACHMENT, place, is_sure=(is_stem or hugs_wall) and not hints.named)
    is_deliberate = any(form.is_midway(a) for a in across) and not hints.says(Nature.PROP)
    return Match(OriginKind.ATTACHMENT, place, is_sure=False) if is_deliberate else None


def _parts_at(form: Form, axis: int, side: int) -> list[Assembly]:
    margin_m = ON * form.sides[axis] + form.slack
    return [part for part in form.parts_around_origin() if abs(part.box[side, axis] - form.box[side, axis]) <= margin_m]


def _match_below_on_wall(form: Form, hints: Hints) -> Match | None:
    """Kits model a wall cabinet or a banner at its height, with the origin on the floor at the wall."""
    if form.low[2] <= form.height / 2 or hints.says(Nature.PROP):
        return None
    word = hints.suggests(Nature.MOUNTED, Nature.MOUNTABLE)
    for back, along in ((0, 1), (1, 0)):
        is_in_back_plane = np.abs(form.box[:, back]).min() <= ON * form.sides[back] + form.slack
        is_at_an_end = np.abs(form.box[:, along]).min() <= ON * form.sides[along]
        is_lined_up = form.is_midway(along) or (is_at_an_end and (word or hints.suggests(Nature.FURNITURE)))
        if is_lined_up and (is_in_back_plane or (word and form.low[2] > _MOUNTING_HEIGHT_M)):
            place = "on the floor below it, as for a thing on a wall"
            return Match(OriginKind.ATTACHMENT, place, word=word, is_sure=False)
    return None
