"""Keep, move or review. This is the one place that decides; every front end obeys it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..core.errors import PivotError
from ..core.phrases import directions, in_stage_axes, length, plain_number
from ..model.asset import Asset, StageFrame
from ..model.asset_report import Action, Advice, Candidate
from ..model.findings import Code, Finding
from ..model.measures import Point, as_point
from .origins.classify import Classified
from .origins.clues import Clues
from .origins.form import Form, Match
from .origins.hints import Nature
from .origins.on_base import match_plan
from .origins.on_body import is_a_robot
from .origins.on_floor import is_a_place
from .places import Places
from .targets import BOTTOM_CORNERS, BOTTOM_EDGES, COMMON_TARGETS, Named, parse_target

_CANDIDATES = 3
_FAR = 3.0  # largest sides from the asset: nothing is mounted there, whatever its name
# Findings that put the size or the stance in doubt, with what a person should check first.
_DOUBTS = {
    Code.IMPLAUSIBLE_UNITS: "its size is in doubt",
    Code.NOT_UPRIGHT: "it does not stand upright",
    Code.EMBEDDED_GROUND: "a ground plane decides its box",
    Code.STRAY_PART: "it has a stray piece",
}
_PURPOSES = {
    Nature.HINGED: "is on none of its edges",
    Nature.TURNS: "is on no shaft line",
    Nature.MOUNTED: "is on no mounting face",
    Nature.CRAFT: "is neither in its body nor under it",
    Nature.GROUND: "is not on its surface",
}
_LIKELY_TARGETS = {
    Nature.HINGED: (*BOTTOM_EDGES, *BOTTOM_CORNERS),
    Nature.TURNS: ("center",),
    Nature.MOUNTED: ("top", "back", "front", "left", "right"),
}
_TARGET_WORDS = {"base": "its base", "foot": "the centre of its foot", "floor": "the walking surface"}


class Advised(NamedTuple):
    advice: Advice
    candidates: tuple[Candidate, ...]  # best first


def advise(asset: Asset, clues: Clues, classified: Classified, places: Places, findings: Sequence[Finding]) -> Advised:
    origin, match = classified
    if origin.declared:
        return _keep(f"it is declared as {origin.declared}", places)
    doubt = _doubt(clues, findings)
    if _is_as_decided(asset, places) and not (match and match.is_sure and not doubt):
        return _keep("it is where it was decided to be", places)
    if match and match.is_sure:
        if doubt:
            return _review(f"it is {match.place}, but {doubt}", [Named.KEEP], asset, places)
        return _keep(f"it is {match.place}", places)

    fault = _fault(clues.form)
    if match:
        reason = f"it is {match.place}{_agreeing(match)}; as it is, the asset {fault}"
        return _review(reason, _likely(asset, clues, places), asset, places)
    if why := doubt or _why_not_moved(clues):
        return _review(f"the asset {fault}, but {why}", _likely(asset, clues, places), asset, places)
    return _move(fault, _smallest_move(clues, places), asset, places)


def _is_as_decided(asset: Asset, places: Places) -> bool:
    """A decided point cannot be found again, but a named one can, in case the geometry has changed since."""
    if not (asset.decided and asset.decided.to):
        return False
    try:
        target = parse_target(asset.decided.to)
        is_named = isinstance(target, str) and target not in (Named.SUGGESTED, Named.PIVOT_OP)
        return not is_named or math.hypot(*places.locate(str(target))) <= places.form.gap_allowed_m
    except PivotError:
        return False


def _move(fault: str, best: str, asset: Asset, places: Places) -> Advised:
    candidates = _candidates([best], asset, places)
    target, point_m, _ = candidates[0]
    why = f"Move the pivot to {_TARGET_WORDS.get(target, target)}, {_way(point_m, asset.frame)}: the asset {fault}."
    return Advised(Advice(Action.MOVE, target, point_m, why, _in_stage(point_m, asset.frame), fault), candidates)


def _keep(reason: str, places: Places) -> Advised:
    here = (0.0, 0.0, 0.0)
    others = places.nearest_on_box(COMMON_TARGETS[1:])[: _CANDIDATES - 1]
    candidates = tuple(map(places.candidate, ["base", *others]))
    return Advised(Advice(Action.KEEP, Named.KEEP.value, here, f"Keep the pivot: {reason}.", here, reason), candidates)


def _review(reason: str, likely: Sequence[str], asset: Asset, places: Places) -> Advised:
    candidates = _candidates(likely, asset, places)
    target, point_m, _ = candidates[0]
    why = f"Review the pivot: {reason}."
    return Advised(Advice(Action.REVIEW, target, point_m, why, _in_stage(point_m, asset.frame), reason), candidates)


def _doubt(clues: Clues, findings: Sequence[Finding]) -> str | None:
    """What a person should settle before any place for the pivot can be trusted."""
    for finding in findings:
        if finding.code in _DOUBTS and finding.needs_attention:
            return _DOUBTS[finding.code]
    groups = clues.mechanism.loose_groups
    if groups > 1 and not clues.form.is_over_centre and not is_a_place(clues):
        return f"the file holds {groups} separate objects"
    return None


def _why_not_moved(clues: Clues) -> str | None:
    """What speaks against moving an origin that is at no place that means anything."""
    form, hints, _, _ = clues
    if is_a_place(clues):
        return "this is a scene, and what stands in it would move too"
    is_far = form.outside_m > _FAR * form.largest
    if not is_far and is_a_robot(clues):
        return "it is a robot, which is placed by its root link"
    for nature, miss in _PURPOSES.items():
        # A wheel or a rudder may be modelled in the frame of what it belongs to, however far off that is.
        if (word := hints.says(nature)) and (not is_far or nature in (Nature.HINGED, Nature.TURNS)):
            return f'its name says "{word}" and the origin {miss}'
    return None


def _smallest_move(clues: Clues, places: Places) -> str:
    """The target that makes a base of the origin and is nearest to it."""
    targets = ["base", Named.FOOT] if places.has_own_foot() else ["base"]
    plan = match_plan(clues)
    if plan and plan.is_sure and plan.word:  # it is lined up by an edge, and only its height is wrong
        targets += [*BOTTOM_EDGES, *BOTTOM_CORNERS]
    return min(targets, key=lambda name: math.hypot(*places.locate(name)))


def _likely(asset: Asset, clues: Clues, places: Places) -> list[str]:
    """The targets that a person should consider first."""
    targets: list[str] = [Named.PIVOT_OP] if asset.pivot_op_m else []
    if (clues.hints.says(Nature.GROUND) or is_a_place(clues)) and clues.form.walking_height_m is not None:
        targets.append(Named.FLOOR)
    for nature, names in _LIKELY_TARGETS.items():
        if clues.hints.says(nature):
            targets += places.nearest_on_box(names)[:1]
    return [*targets, _smallest_move(clues, places)]


def _candidates(best: Sequence[str], asset: Asset, places: Places) -> tuple[Candidate, ...]:
    """These targets, the artist's pivot and the base, then the nearest others. Each place comes once."""
    wanted = dict.fromkeys([*best, *([Named.PIVOT_OP] if asset.pivot_op_m else []), "base"])
    by_point: dict[Point, Candidate] = {}
    for name in [*wanted, *places.nearest_on_box(COMMON_TARGETS[1:])]:
        if name in wanted or len(by_point) < _CANDIDATES:
            candidate = places.candidate(name)
            by_point.setdefault(candidate.point_m, candidate)
    return tuple(by_point.values())


def _agreeing(match: Match) -> str:
    return f', and its name says "{match.word}"' if match.word else ""


def _fault(form: Form) -> str:
    """What happens when the asset is placed, to follow "the asset"."""
    faults = []
    if not form.is_on_ground:
        faults.append(f"{'floats' if form.low[2] > 0 else 'sinks'} {length(abs(form.low[2]))}")
    if not form.is_over_centre:
        faults.append(f"lands {length(math.hypot(*form.center[:2]))} to one side")
    return " and ".join(faults)


def _in_stage(point_m: Point, frame: StageFrame) -> Point:
    return as_point([value / frame.meters_per_unit for value in in_stage_axes(point_m, frame.up_axis)])


def _way(point_m: Point, frame: StageFrame) -> str:
    """Along the stage's own axes, and in its units too where those are not metres."""
    way = directions(point_m, frame.up_axis)
    if frame.meters_per_unit == 1:
        return way
    steps = ", ".join(plain_number(round(step, 4), 4) for step in _in_stage(point_m, frame))
    return f"{way}, which is ({steps}) in stage units"
