"""An asset that is meant to stand, and leans or balances on an edge or a rim."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from ...geometry.shapes import thinned
from ...geometry.transforms import Array, Z, box_of, circle, rotation, unit
from ...model.asset_report import NEGLIGIBLE_M, OriginKind
from ...model.findings import Code, Finding
from ..origins.form import Form
from ..origins.hints import Hints, Nature
from ..origins.symmetry import ROUND, folds_about_origin
from .measured import Measured

_STANDING_KINDS = (OriginKind.BASE, OriginKind.CENTER, OriginKind.ARBITRARY)
_STANDING_NATURES = {Nature.HANDHELD, Nature.PROP, Nature.FURNITURE, Nature.VEHICLE, Nature.MODULE}
_VESSELS = {"cup", "mug", "glass", "bowl", "plate", "dish", "pot", "vase", "bucket", "jar", "jug"}
_LIES_FLAT = 0.2  # height over the largest side: a spanner rests as it falls
_CONTACT = 0.004  # of the largest side: nearer the ground than this is on it
_RESTS_ON = 0.1  # of the narrower side: a narrower contact is an edge or a point
_WIDE_FOOT = 0.55  # of the asset, both ways
_ROUND_FOOT = 0.25
_LEAST_LEAN_DEG = 3.0
_MOST_LEAN_DEG = 47.0  # beyond this another face is nearer the ground
_ON_SIDE_DEG = (60.0, 120.0)
_TIGHTER = 0.95  # stood up, its box has at most this share of the volume
_DISH = 0.65  # depth over diameter
_SMALLEST_TURN_DEG = 0.25
_SEARCHED_POINTS = 1024
_COARSE_STEPS_DEG = (8, 8, 8, 4, 4, 2, 2, 1, 0.5, 0.25, 0.12)
_FINE_STEPS_DEG = (1, 0.5, 0.25, 0.12, 0.06, 0.03, 0.015, 0.008)
_ROCKING_WAYS = circle(np.arange(0, 360, 30))
_WIDTH_WAYS = circle(np.arange(0, 180, 3))


def not_upright(measured: Measured) -> Iterator[Finding]:
    asset, (form, hints, mechanism, _), origin, _ = measured
    is_meant_to_stand = origin.kind in _STANDING_KINDS and hints.named.keys() <= _STANDING_NATURES
    if not is_meant_to_stand or mechanism.is_anchored or form.height < _LIES_FLAT * form.largest or _rests(form):
        return
    found = _true_down(form, hints)
    if found is None:
        return
    center = np.array(form.center)
    down = _settled(found[None], lambda downs: form.geometry.reach(downs) - downs @ center, _FINE_STEPS_DEG)[0]
    lean_deg = _lean_deg(down)
    if form.height * math.sin(math.radians(lean_deg)) >= NEGLIGIBLE_M:
        fact = f"leans {lean_deg:.0f}° and stands on an edge" if lean_deg <= _MOST_LEAN_DEG else "balances on its rim"
        mend = f"--turn {_turns(down @ rotation(Z, asset.heading_deg)[:3, :3])}"
        yield Code.NOT_UPRIGHT.at(None, f"The asset {fact}.", mend=mend)


def _rests(form: Form) -> bool:
    return bool(_foot_sides(form.points @ _frame_along(-Z).T, form)[0] >= _RESTS_ON * min(form.sides[:2]))


def _true_down(form: Form, hints: Hints) -> Array | None:
    """The direction of a foot that the asset plainly has, if that is not down."""
    points = thinned(form.points, _SEARCHED_POINTS) - form.center
    starts = np.array([-Z, *form.principal_axes, *-form.principal_axes])
    starts = starts[starts[:, 2] <= -math.cos(math.radians(_ON_SIDE_DEG[1]))]
    rests = _settled(starts, lambda downs: (downs @ points.T).max(axis=1), _COARSE_STEPS_DEG)
    if _lean_deg(rests[0]) < _LEAST_LEAN_DEG:
        return None  # it is at rest as it is, as a ball or a wok is
    rims = []
    for down in sorted(rests, key=_lean_deg):
        stood = points @ _frame_along(down).T
        foot_share = (_foot_sides(stood, form) / _plan_sides(stood[:, :2]).clip(form.slack)).min()
        if foot_share < _ROUND_FOOT:
            continue
        low, high = box_of(stood)
        is_round = folds_about_origin(stood[:, :2] - (low + high)[:2] / 2) == ROUND
        if foot_share < _WIDE_FOOT and not is_round:
            continue
        if _LEAST_LEAN_DEG <= _lean_deg(down) <= _MOST_LEAN_DEG:
            if (high - low).prod() <= _TIGHTER * np.ptp(points, axis=0).prod():
                return down
        elif is_round and _ON_SIDE_DEG[0] <= _lean_deg(down) <= _ON_SIDE_DEG[1]:
            is_dish = (high - low)[2] <= _DISH * (high - low)[0]
            if is_dish or not _VESSELS.isdisjoint(hints.words):  # a log or a pen may lie
                rims.append((foot_share, down))
    return min(rims, key=lambda rim: rim[0])[1] if rims else None  # a bowl's foot is smaller than its mouth


def _settled(downs: Array, height_of: Callable[[Array], Array], steps_deg: tuple[float, ...]) -> Array:
    """Let the asset rock from each of these directions until its centre can get no lower."""
    for step_deg in steps_deg:
        tried = _leaning(step_deg) @ np.array([_frame_along(down) for down in downs])
        heights = height_of(tried.reshape(-1, 3)).reshape(len(downs), -1)
        downs = tried[np.arange(len(downs)), heights.argmin(axis=1)]
    return downs


@cache
def _leaning(degrees: float) -> Array:
    """Z itself, and then directions all around it at this angle."""
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    return np.vstack([Z, np.insert(sin * _ROCKING_WAYS, 2, cos, axis=1)])


def _frame_along(down: Array) -> Array:
    """Rows: two axes across it, by the least turn from the asset's own, and then itself."""
    x, y, z = down.tolist()
    bend = 1 / (1 - z) if z < 1 else 0.0
    return np.array([[1 - x * x * bend, -x * y * bend, x], [-x * y * bend, 1 - y * y * bend, y], [x, y, z]])


def _foot_sides(stood: Array, form: Form) -> Array:
    """The width and the length of what touches the ground. The points' third axis is down."""
    depths = stood[:, 2]
    return _plan_sides(stood[depths >= depths.max() - _CONTACT * form.largest, :2])


def _plan_sides(plan: Array) -> Array:
    """The least and the greatest width, over some headings."""
    along = _WIDTH_WAYS @ plan.T
    widths = along.max(axis=1) - along.min(axis=1)
    return np.array([widths.min(), widths.max()])


def _lean_deg(down: Array) -> float:
    return math.degrees(math.acos(min(max(-down[2], -1), 1)))


def _turns(down: Array) -> str:
    """About X and then about Y, to bring this direction straight down."""
    x, y, z = unit(down).round(4).tolist()
    about = {"x": math.atan2(-y, -z) if y else 0.0, "y": math.atan2(x, math.hypot(y, z) if y else -z)}
    degrees = {axis: round(math.degrees(angle), 1) for axis, angle in about.items()}
    return ",".join(f"{axis}{angle:g}" for axis, angle in degrees.items() if abs(angle) >= _SMALLEST_TURN_DEG)
