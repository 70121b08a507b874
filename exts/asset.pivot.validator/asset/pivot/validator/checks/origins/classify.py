"""Choosing among the kinds of origin that an asset's shape, names and physics allow."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.enums import Intent
from ...geometry.transforms import Array, unit
from ...model.asset_report import Origin, OriginKind
from ...model.measures import as_point
from .clues import Clues
from .form import NEAR, Match
from .hints import Nature
from .on_axle import match_axle
from .on_base import match_base
from .on_body import match_body
from .on_floor import match_floor
from .on_hinge import joints_through_origin, match_hinge
from .on_mount import match_attachment

# In the order of trial. A test returns None where its kind is ruled out.
_TESTS: dict[OriginKind, Callable[[Clues], Match | None]] = {
    OriginKind.BASE: match_base,
    OriginKind.BODY: match_body,
    OriginKind.FLOOR: match_floor,
    OriginKind.HINGE: match_hinge,
    OriginKind.AXLE: match_axle,
    OriginKind.ATTACHMENT: match_attachment,
}
_KIND_OF_NATURE = {
    Nature.HINGED: OriginKind.HINGE,
    Nature.MOUNTED: OriginKind.ATTACHMENT,
    Nature.TURNS: OriginKind.AXLE,
}
# How far outside the box, in its largest sides, an origin plainly cannot be what it is declared to be.
_RULED_OUT_BEYOND = {
    Intent.BASE: 1.0,
    Intent.FLOOR: 1.0,
    Intent.HINGE: 0.5,
    Intent.AXLE: 1.0,
    Intent.ATTACHMENT: 2.0,
    Intent.BODY: 0.5,
}
_MIDDLE = 0.15  # of each side, from the centre


class Classified(NamedTuple):
    origin: Origin
    match: Match | None  # None for an origin in the middle, or at no place that means anything


def classify_origin(clues: Clues, declared: Intent | None = None) -> Classified:
    form = clues.form
    match = _best_match(clues, declared)
    if match:
        kind = match.kind
        evidence = f"The origin is {match.place}." + (f' The name "{match.word}" agrees.' if match.word else "")
    elif form.is_central(_MIDDLE):
        kind = OriginKind.CENTER
        evidence = "The origin is in the middle, where modelling tools put it."
    else:
        kind = OriginKind.ARBITRARY
        evidence = "The origin is on no base, floor, hinge, shaft or mounting point."
    confirmed = None if declared is None else kind == declared or not _is_ruled_out(declared, clues)
    if confirmed and declared not in (kind, Intent.KEEP):
        kind = OriginKind(declared)
        evidence = f"The origin is declared as {declared}, and nothing rules that out."
        match = None
    axis = as_point(_upward(match.axis)) if match and match.axis is not None else None
    return Classified(Origin(kind, evidence, axis, declared, confirmed), match)


def _best_match(clues: Clues, declared: Intent | None) -> Match | None:
    """The first that is sure, else the first in doubt. A declaration or a name only changes the order of trial."""
    form = clues.form

    if declared is None and form.is_on_ground and form.is_over_centre:
        return match_base(clues)  # most assets, at no cost
    preferred = [OriginKind(declared)] if declared and declared != Intent.KEEP else []
    preferred += [kind for nature, kind in _KIND_OF_NATURE.items() if clues.hints.suggests(nature)]
    if not (clues.hints.named or clues.hints.hinted):  # the edge of a panel says more than the edge of a box
        preferred += [OriginKind.FLOOR, OriginKind.HINGE]
    in_doubt = None
    for kind in dict.fromkeys([*preferred, *_TESTS]):
        match = _TESTS[kind](clues)
        if match and (match.is_sure or match.kind == declared):
            return match
        in_doubt = in_doubt or match
    return in_doubt


def _is_ruled_out(declared: Intent, clues: Clues) -> bool:
    """The author knows more than we do, so only what is plainly impossible counts."""
    form = clues.form
    if declared == Intent.KEEP:
        return False
    if form.outside_m > _RULED_OUT_BEYOND[declared] * form.largest:
        return True
    if declared == Intent.BASE:
        return abs(form.low[2]) > NEAR * form.height + form.gap_allowed_m
    if declared == Intent.FLOOR:
        return not form.is_within(2, NEAR)
    if declared == Intent.HINGE:
        return form.is_central(_MIDDLE) and next(joints_through_origin(clues), None) is None
    if declared == Intent.AXLE:  # no line through the origin, square to the box, meets the asset
        return sum(not form.is_within(axis) for axis in range(3)) > 1
    return False


def _upward(axis: Array) -> Array:
    """One sign for both directions of an axis."""
    return unit(axis * np.sign(axis[np.abs(axis).argmax()]))
