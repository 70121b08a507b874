"""An origin on the walking surface of a room, a tile or a terrain."""

from __future__ import annotations

import math

from ...model.asset_report import OriginKind
from .clues import Clues
from .form import NEAR, ON, Match
from .hints import Nature

_ROOM_M = 2.5  # each way
_SMALLEST_TILE_M = 0.25
_SLAB = 0.2  # thickness over the narrower side
_ON_SURFACE_M = 0.03
_RELIEF = 0.06  # of the width: how far cobbles, kerbs or grass may rise above a named tile's nominal surface


def match_floor(clues: Clues) -> Match | None:
    form, hints = clues.form, clues.hints
    word = hints.suggests(Nature.GROUND, Nature.PLACE)
    narrow_m = min(form.sides[:2])
    is_slab = narrow_m >= _SMALLEST_TILE_M and form.height <= _SLAB * narrow_m
    is_inside = form.is_within(0) and form.is_within(1) and form.low[2] < 0 <= form.high[2] + form.gap_allowed_m
    if not (is_inside and (word or is_slab or narrow_m >= _ROOM_M)) or hints.only_stands:
        return None
    height_m = form.walking_height_m
    off_surface_m = math.inf if height_m is None else abs(height_m)
    if off_surface_m <= min(_ON_SURFACE_M, NEAR * form.height) + form.slack:
        return Match(OriginKind.FLOOR, "on the walking surface", word=word)
    if hints.says(Nature.GROUND):
        is_centre_of_slab = form.is_midway(2, ON)
        is_nominal = min(off_surface_m, form.high[2]) <= _RELIEF * form.width and not is_centre_of_slab
        if is_nominal or is_slab:
            return Match(OriginKind.FLOOR, "near the walking surface", word=word, is_sure=is_nominal)
    return None


def is_a_place(clues: Clues) -> bool:
    """A room, a building or a terrain, as against a thing that stands in one."""
    form, hints = clues.form, clues.hints
    if min(form.sides[:2]) < _ROOM_M or hints.only_stands or hints.says(Nature.VEHICLE, Nature.CRAFT):
        return False
    if hints.says(Nature.GROUND, Nature.PLACE):
        return True
    return len(form.geometry) > 2 and form.walking_height_m is not None
