"""The four checks and the score."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..core.phrases import length
from ..core.settings import Settings
from ..geometry.shapes import Shape
from ..geometry.transforms import BOX_DIRECTIONS, Array
from ..model.asset_report import CHECK_WEIGHTS, Bounds, Check, as_point, tidy

SLACK = 1e-6  # of the largest side, on every limit


class Score(NamedTuple):
    value: float
    passed: bool
    bounds_m: Bounds
    checks: dict[str, Check]

    @property
    def faults(self) -> list[Check]:
        """The failed checks worth telling first: tilt and spin only follow from the other two."""
        failed = [self.checks[name] for name in ("base", "centered") if not self.checks[name].passed]
        return failed if failed or self.passed else [check for check in self.checks.values() if not check.passed]


def tilt_angles_deg(settings: Settings) -> Array:
    return np.linspace(-settings.tilt_degrees, settings.tilt_degrees, settings.tilt_steps)


def spin_angles_deg(settings: Settings) -> Array:
    return np.arange(settings.spin_steps) * 360 / settings.spin_steps


def score(geometry: Shape, settings: Settings) -> Score:
    """Score geometry whose pivot is at the origin."""
    directions, turns = _probes(settings.tilt_degrees, settings.tilt_steps, settings.spin_steps)
    reach = geometry.reach(directions)
    low, high = (-reach[:3]).tolist(), reach[3:6].tolist()
    sides = [b - a for a, b in zip(low, high)]
    height, width, slack = sides[2], max(sides[:2]), SLACK * max(sides)
    x, y = (low[0] + high[0]) / 2, (low[1] + high[1]) / 2
    orbit = np.array([[x, y], [y, -x]]) @ turns
    checks = {
        "base": _base(-low[2], settings.base_tolerance * height, slack, height),
        "centered": _centered(x, y, settings.centered_tolerance * width, slack),
        "tilt": _tilt(
            reach[6:], reach[6:] - directions[6:] @ (x, y, low[2]), settings.tilt_tolerance * height, slack, settings
        ),
        "spin": _spin(float((orbit.max(axis=1) - orbit.min(axis=1)).max()) / 2, settings.spin_tolerance * width, slack),
    }
    value = round(sum(CHECK_WEIGHTS[name] for name, check in checks.items() if check.passed), 2)
    return Score(float(value), value >= settings.pass_threshold, Bounds(as_point(low), as_point(high)), checks)


@lru_cache(maxsize=8)
def _probes(tilt_degrees: float, tilt_steps: int, spin_steps: int) -> tuple[Array, Array]:
    """Turning "down" the other way stands in for turning every point."""
    settings = Settings(tilt_degrees=tilt_degrees, tilt_steps=tilt_steps, spin_steps=spin_steps)
    tilt, spin = np.radians(tilt_angles_deg(settings)), np.radians(spin_angles_deg(settings))
    downs = np.stack([0 * tilt, -np.sin(tilt), -np.cos(tilt)], axis=1)
    return np.vstack([BOX_DIRECTIONS, downs]), np.array([np.cos(spin), -np.sin(spin)])


def _base(value: float, limit: float, slack: float, height: float) -> Check:
    passed, gap = abs(value) <= limit + slack, length(abs(value))
    share = f", {abs(value) / height:.0%} of its height" if height > slack and abs(value) >= 0.005 * height else ""
    if abs(value) <= slack:
        message = "The asset stands on the ground."
    elif value < 0:
        message = f"The asset floats {gap} above the ground{share}."
    else:
        message = f"The asset sinks {gap} into the ground{share}."
    if not passed:
        message += f" Move the pivot {gap} {'up' if value < 0 else 'down'}, to its base."
    return Check(passed, tidy(value), tidy(limit), message)


def _centered(x: float, y: float, limit: float, slack: float) -> Check:
    value = math.hypot(x, y)
    passed = value <= limit + slack
    message = "The pivot is centred." if value <= slack else f"The pivot is {length(value)} off centre."
    if not passed:
        moves = [f"{length(step)} along {axis}" for axis, step in (("X", x), ("Y", y)) if abs(step) > value / 100]
        message += f" Move it {' and '.join(moves)}."
    return Check(passed, tidy(value), tidy(limit), message)


def _tilt(depths: Array, ideal_depths: Array, limit: float, slack: float, settings: Settings) -> Check:
    depths = np.maximum(depths, 0)
    value, unavoidable = float(depths.max()), max(float(ideal_depths.max()), 0.0)
    passed = value <= limit + slack
    if value <= slack:
        message = "Tilted, it stays above the ground."
    else:
        angle = settings.tilt_degrees * (2 * int(depths.argmax()) / (len(depths) - 1) - 1)
        message = f"Tilted {angle:+.0f}°, it dips {length(value)} below the ground."
    if not passed and unavoidable > limit + slack and value <= unavoidable + limit + slack:
        message += f" This is the shape, not the pivot: it would dip {length(unavoidable)} about its bottom centre."
    elif not passed:
        message += f" With the pivot at bottom centre it would dip {length(unavoidable)}."
    return Check(passed, tidy(value), tidy(limit), message, tidy(unavoidable), tuple(depths.round(9).tolist()))


def _spin(value: float, limit: float, slack: float) -> Check:
    passed = value <= limit + slack
    message = "It spins in place." if value <= slack else f"Spun, it orbits the pivot at {length(value)}."
    return Check(passed, tidy(value), tidy(limit), message + ("" if passed else " Centre the pivot."))
