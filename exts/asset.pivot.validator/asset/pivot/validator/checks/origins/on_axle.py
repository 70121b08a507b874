"""An origin on the shaft line of something that turns. Being round does not make a can an axle."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...geometry.assembly import Assembly
from ...geometry.transforms import AXES, Array, box_of, unit
from ...model.asset_report import OriginKind
from .clues import Clues
from .form import DEEP, ON, Form, Match, other_axes
from .hints import Hints, Nature
from .symmetry import ROUND, folds_about_origin

_DISC = 0.65  # thickness over diameter: a wheel, not a drum
_FLAT_DISC = 0.5
_OFF_HUB = 0.2  # of the diameter: how far along the shaft, beyond the part, the origin may lie
_BESIDE_HUB = 0.04  # of the diameter: how far from the true shaft line
_LEVEL = 0.5  # the upward share of a shaft that still counts as horizontal
_BLADES_FILL = 0.38  # of the disc that they sweep; a triangular plate fills 0.41
_SLENDER = 0.3  # width over length
_NAMED_SLENDER = 0.45
_SQUARE = 0.99  # the share of a direction along one axis, for it to be that axis
_MAIN_PART = 0.7  # of the asset's width
_HUB = 0.3  # of the radius

_TWIST = 0.3  # a propeller's blades are pitched opposite ways; a plank's ends are not


class _Shaft(NamedTuple):
    axis: Array
    folds: int | None
    thickness: float  # over the diameter
    beyond: float  # how far the origin lies past the part along the shaft, over the diameter
    points: Array  # (n, 3): across, across, along
    geometry: Assembly


def match_axle(clues: Clues) -> Match | None:
    form, hints = clues.form, clues.hints
    if form.outside_m > form.largest:
        return None
    word = hints.suggests(Nature.TURNS)
    matches = [match for shaft in _shafts(form, bool(word)) if (match := _judge(shaft, hints, word))]
    if not any(match.is_sure for match in matches) and (match := _match_main_part(form, hints, word)):
        matches.append(match)
    if word and form.outside_m <= ON * form.largest:
        matches.append(
            Match(OriginKind.AXLE, "inside it, but on no shaft line that its shape shows", None, word, False)
        )
    return max(matches, key=lambda match: match.is_sure, default=None)


def _shafts(form: Form, is_named: bool) -> Iterator[_Shaft]:
    """Lines through the origin that the shape may turn about, the likeliest first."""
    axes = [axis for axis in np.argsort(form.sides).tolist() if _may_turn_about(form, axis, is_named)]
    for axis in axes:
        yield _shaft(form.geometry, form.points, np.roll(AXES, 2 - axis, axis=0))
    if form.is_central(DEEP):
        thinnest, *others = form.principal_axes
        if np.abs(thinnest).max() < _SQUARE:  # askew, as a cambered wheel is
            yield _shaft(form.geometry, form.points, np.array([*others, thinnest]))


def _may_turn_about(form: Form, axis: int, is_named: bool) -> bool:
    across = other_axes(axis)
    if not all(form.low[other] < 0 < form.high[other] for other in across):
        return False
    return is_named or form.sides[axis] <= _DISC * max(form.sides[other] for other in across)


def _shaft(geometry: Assembly, points: Array, frame: Array) -> _Shaft:
    """The last row of the frame is the shaft."""
    local = points @ frame.T
    diameter_m = 2 * math.sqrt((local[:, 0] ** 2 + local[:, 1] ** 2).max()) or 1.0
    start_m, end_m = local[:, 2].min(), local[:, 2].max()
    beyond_m = max(start_m, -end_m, 0.0)
    folds = folds_about_origin(local[:, :2])
    middle_m = box_of(local)[:, :2].mean(axis=0)
    if folds is None and np.linalg.norm(middle_m) <= _BESIDE_HUB * diameter_m:
        folds = folds_about_origin(local[:, :2] - middle_m)
    return _Shaft(frame[2], folds, (end_m - start_m) / diameter_m, beyond_m / diameter_m, local, geometry)


def _judge(shaft: _Shaft, hints: Hints, word: str | None) -> Match | None:
    def match(place: str, is_sure: bool) -> Match:
        if shaft.beyond > _OFF_HUB:
            return Match(OriginKind.AXLE, f"{place}, but well away from it", shaft.axis, word, is_sure=False)
        return Match(OriginKind.AXLE, place, shaft.axis, word, is_sure)

    if shaft.folds is None:
        return None
    is_level = abs(shaft.axis[2]) < _LEVEL
    if shaft.folds == ROUND:
        if word:
            return match("on the shaft line of a round part", True)
        if shaft.thickness > _DISC or shaft.beyond > _OFF_HUB:
            return None
        if is_level:
            return match("on the shaft line of an upright disc", not hints.named)
        # A plate or a wheel that lies flat: only a name can tell.
        is_in_doubt = shaft.thickness <= _FLAT_DISC and not hints.named and shaft.beyond == 0
        return match("on the axis of a disc that lies flat", False) if is_in_doubt else None
    # "Prop" is any object to a game artist, so it counts only beside blades.
    may_have_blades = shaft.thickness <= _DISC and (word or not hints.named)
    if may_have_blades and _has_blades(shaft, is_named=bool(word) or "prop" in hints.words):
        return match(f"on the shaft line of {shaft.folds} blades", True)
    is_a_plank_too = shaft.folds == 2
    return match("on the line that its outline repeats about", not is_a_plank_too) if word else None


def _has_blades(shaft: _Shaft, is_named: bool) -> bool:
    if shaft.folds == 2:
        return _has_two_blades(shaft, is_named)
    if shaft.thickness > _SLENDER:
        return False
    surface = shaft.geometry.surface(0.0)
    corners = surface.corners()
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) @ shaft.axis / 2
    disc = np.pi * (shaft.points[:, :2] ** 2).sum(axis=1).max()
    return bool(max(areas[areas > 0].sum(), -areas[areas < 0].sum()) <= _BLADES_FILL * disc)


def _has_two_blades(shaft: _Shaft, is_named: bool) -> bool:
    across = shaft.points[:, :2]
    span = unit(across[np.hypot(*across.T).argmax()])
    along_blade = across @ span
    along_chord = across @ (-span[1], span[0])
    if np.ptp(along_chord) > (_NAMED_SLENDER if is_named else _SLENDER) * np.ptp(along_blade):
        return False
    has_hub = (np.abs(along_blade) <= _HUB * np.abs(along_blade).max()).any()  # a plain bar has points at its ends only
    return bool(is_named and has_hub) or _twist(along_blade, along_chord, shaft) >= _TWIST


def _twist(along_blade: Array, along_chord: Array, shaft: _Shaft) -> float:
    """How strongly the two blades slope opposite ways, from 0 to 1."""
    outer = np.abs(along_blade) >= _HUB * np.abs(along_blade).max()
    chord = along_chord[outer] * np.sign(along_blade[outer])
    rise = shaft.points[outer, 2]
    spread = chord.std() * rise.std()
    return abs(float(((chord - chord.mean()) * (rise - rise.mean())).mean() / spread)) if spread > 0 else 0.0


def _match_main_part(form: Form, hints: Hints, word: str | None) -> Match | None:
    """A wheel with a shaft or a crank beside it is round only in its largest part."""
    for part in form.parts_around_origin(limit=1):
        sides = part.box[1] - part.box[0]
        axis = int(sides.argmin())
        across = other_axes(axis)
        if sides[across].min() >= _MAIN_PART * max(form.sides[other] for other in across):
            match = _judge(_shaft(part, part.sample(1024), np.roll(AXES, 2 - axis, axis=0)), hints, word)
            return match if match and (word or abs(AXES[axis, 2]) < _LEVEL) else None
    return None
