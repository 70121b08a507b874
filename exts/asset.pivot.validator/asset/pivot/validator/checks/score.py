"""The four checks and the score."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..core.phrases import directions, length
from ..core.settings import Settings
from ..geometry.shapes import Shape
from ..geometry.transforms import BOX_DIRECTIONS, Array
from ..model.asset_report import CHECK_WEIGHTS, Check, Explanation
from ..model.measures import Bounds, as_bounds, tidy

SLACK = 1e-6  # of the largest side, on every limit
_SHARE_WORTH_TELLING = 0.005  # of the height


class Score(NamedTuple):
    value: float
    passed: bool
    bounds_m: Bounds
    checks: dict[str, Check]


def tilt_angles_deg(settings: Settings) -> Array:
    return np.linspace(-settings.tilt_degrees, settings.tilt_degrees, settings.tilt_steps)


def spin_angles_deg(settings: Settings) -> Array:
    return np.arange(settings.spin_steps) * 360 / settings.spin_steps


def score(geometry: Shape, settings: Settings, up_axis: str = "Z") -> Score:
    """Score geometry whose pivot is at the origin. Messages name the axes of a stage with this up axis."""
    probes, turns = _probes(settings.tilt_degrees, settings.tilt_steps, settings.spin_steps)
    reach = geometry.reach(probes)
    low = (-reach[:3]).tolist()
    high = reach[3:6].tolist()
    sides_m = [top - bottom for bottom, top in zip(low, high)]
    height_m = sides_m[2]
    width_m = max(sides_m[:2])
    slack_m = SLACK * max(sides_m)
    x_m = (low[0] + high[0]) / 2
    y_m = (low[1] + high[1]) / 2

    depths_m = reach[6:]
    depths_about_base_m = depths_m - probes[6:] @ (x_m, y_m, low[2])
    orbit = np.array([[x_m, y_m], [y_m, -x_m]]) @ turns
    orbit_m = float((orbit.max(axis=1) - orbit.min(axis=1)).max()) / 2
    bounds_m = as_bounds((low, high))
    checks = {
        "base": _base(-low[2], settings.base_tolerance * height_m, slack_m, bounds_m),
        "centered": _centered(x_m, y_m, settings.centered_tolerance * width_m, slack_m, up_axis),
        "tilt": _tilt(depths_m, depths_about_base_m, settings.tilt_tolerance * height_m, slack_m, settings),
        "spin": _spin(orbit_m, settings.spin_tolerance * width_m, slack_m),
    }
    value = round(sum(CHECK_WEIGHTS[name] for name, check in checks.items() if check.passed), 2)
    return Score(float(value), value >= settings.pass_threshold, bounds_m, checks)


def base_fact(pivot_height_m: float, bounds_m: Bounds) -> str:
    """Whether the asset floats or sinks, in a sentence."""
    sides_m = bounds_m.size
    slack_m = SLACK * max(sides_m)
    gap_m = abs(pivot_height_m)
    if gap_m <= slack_m:
        return "The asset stands on the ground."
    is_worth_telling = sides_m[2] > slack_m and gap_m >= _SHARE_WORTH_TELLING * sides_m[2]
    share = f", {gap_m / sides_m[2]:.0%} of its height" if is_worth_telling else ""
    if pivot_height_m < 0:
        return f"The asset floats {length(gap_m)} above the ground{share}."
    return f"The asset sinks {length(gap_m)} into the ground{share}."


@lru_cache(maxsize=8)
def _probes(tilt_degrees: float, tilt_steps: int, spin_steps: int) -> tuple[Array, Array]:
    """Turning "down" the other way stands in for turning every point."""
    settings = Settings(tilt_degrees=tilt_degrees, tilt_steps=tilt_steps, spin_steps=spin_steps)
    tilt = np.radians(tilt_angles_deg(settings))
    spin = np.radians(spin_angles_deg(settings))
    downs = np.stack([0 * tilt, -np.sin(tilt), -np.cos(tilt)], axis=1)
    return np.vstack([BOX_DIRECTIONS, downs]), np.array([np.cos(spin), -np.sin(spin)])


def _base(pivot_height_m: float, limit_m: float, slack_m: float, bounds_m: Bounds) -> Check:
    passed = abs(pivot_height_m) <= limit_m + slack_m
    return Check(passed, tidy(pivot_height_m), tidy(limit_m), base_fact(pivot_height_m, bounds_m))


def _centered(x_m: float, y_m: float, limit_m: float, slack_m: float, up_axis: str) -> Check:
    distance_m = math.hypot(x_m, y_m)
    passed = distance_m <= limit_m + slack_m
    message = "The pivot is centred." if distance_m <= slack_m else f"The pivot is {length(distance_m)} off centre."
    if not passed:
        message += f" The centre lies {directions((x_m, y_m, 0.0), up_axis)}."
    return Check(passed, tidy(distance_m), tidy(limit_m), message)


def _tilt(depths_m: Array, depths_about_base_m: Array, limit_m: float, slack_m: float, settings: Settings) -> Check:
    depths_m = np.maximum(depths_m, 0)
    deepest_m = float(depths_m.max())
    unavoidable_m = max(float(depths_about_base_m.max()), 0.0)
    allowed_m = limit_m + slack_m
    passed = deepest_m <= allowed_m
    if deepest_m <= slack_m:
        message = "Tilted, it stays above the ground."
    else:
        angle_deg = settings.tilt_degrees * (2 * int(depths_m.argmax()) / (len(depths_m) - 1) - 1)
        message = f"Tilted {angle_deg:+.0f}°, it dips {length(deepest_m)} below the ground."
    is_the_shape = not passed and unavoidable_m > allowed_m and deepest_m <= unavoidable_m + allowed_m
    if is_the_shape:
        message += f" This is the shape, not the pivot: it would dip {length(unavoidable_m)} about its bottom centre."
    elif not passed:
        message += f" With the pivot at bottom centre it would dip {length(unavoidable_m)}."
    return Check(
        passed,
        tidy(deepest_m),
        tidy(limit_m),
        message,
        tidy(unavoidable_m),
        tuple(depths_m.round(9).tolist()),
        Explanation.SHAPE if is_the_shape else None,
    )


def _spin(orbit_m: float, limit_m: float, slack_m: float) -> Check:
    passed = orbit_m <= limit_m + slack_m
    message = "It spins in place." if orbit_m <= slack_m else f"Spun, it orbits the pivot at {length(orbit_m)}."

    return Check(passed, tidy(orbit_m), tidy(limit_m), message)
