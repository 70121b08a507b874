"""The sweeps to film: what turns, about what, and from where it is seen."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..checks.chain import links_following, parts_following
from ..checks.score import spin_angles_deg, tilt_angles_deg
from ..core.errors import SettingsError
from ..core.names import leaf
from ..core.phrases import length
from ..core.settings import Settings
from ..geometry.assembly import Assembly
from ..geometry.camera import Camera
from ..geometry.transforms import Array, X, Z, apply, corners, rotation
from ..model.asset_report import AssetReport, Check
from ..model.measures import Point

STEPS_PER_SECOND = 12
TO_LIGHT = np.array([0.1, -0.6, 0.8]) / math.hypot(0.1, 0.6, 0.8)
_ORIGIN = np.zeros(3)
_FULL_TURN_DEG = 359.99


class Shot(NamedTuple):
    name: str  # tilt, spin, axis or link
    title: str
    axis: Array
    pivot_m: Array
    angles_deg: Array  # every step
    capture_every: int
    camera: Camera
    readings: tuple[tuple[str, bool], ...]  # for each step: what to say, and whether it is within the limit
    moving_parts: tuple[int, ...] | None = None  # None: the whole asset
    moving_prims: tuple[str, ...] = ()

    @property
    def captured_steps(self) -> range:
        return range(0, len(self.angles_deg), self.capture_every)

    @property
    def swings(self) -> bool:
        """Whether it goes there and back. A full turn just goes on."""
        has_room = np.ptp(self.angles_deg) + self.angles_deg[1] - self.angles_deg[0] < _FULL_TURN_DEG
        return bool(has_room or self.angles_deg[0] < 0)

    def pose(self, step: float) -> Array:
        """The pose at a step, or between two."""
        angle = np.interp(step, np.arange(len(self.angles_deg)), self.angles_deg)
        return rotation(self.axis, float(angle), self.pivot_m)


def plan_shots(geometry: Assembly, report: AssetReport, settings: Settings) -> list[Shot]:
    """Tilt and spin, and a sweep about the origin's own axis if it is a hinge or an axle."""
    tilt, spin = report.checks["tilt"], report.checks["spin"]
    depths = [_reading("dips", depth_m, tilt) for depth_m in tilt.depths_m or ()]
    orbit = [_reading("orbits at", spin.value_m, spin)]
    turn = spin_angles_deg(settings)
    shots = [
        _shot("tilt", "Tilt", X, tilt_angles_deg(settings), (-20, 17), depths, geometry, settings),
        _shot("spin", "Spin", Z, turn, (-32, 28), orbit, geometry, settings),
    ]
    if report.origin.axis:
        kind, axis = report.origin.kind, np.array(report.origin.axis)
        angles = turn if kind == "axle" else np.linspace(0, 90, len(turn))
        reading = [(f"about its own {kind}", True)]
        shots.append(_shot("axis", kind.title(), axis, angles, _view_along(axis), reading, geometry, settings))
    return shots


def link_shot(geometry: Assembly, report: AssetReport, prim: str, settings: Settings) -> Shot:
    """Swing one link, and with it whatever would really follow."""
    link = next((link for link in report.chain.links if prim in (link.prim, leaf(link.prim))), None)
    if link is None:
        known = ", ".join(leaf(link.prim) for link in report.chain.links[:12]) or "none"
        raise SettingsError(f"{report.path} has no link {prim}. Its links are: {known}.")
    parts, prims = parts_following(link, report.chain, geometry), links_following(link, report.chain)
    axis, angles = np.array(link.axis), np.linspace(-45, 45, settings.tilt_steps)
    reading = [(f"moves {len(parts)} of {len(geometry)} parts", True)]
    shot = _shot("link", leaf(link.prim), axis, angles, _view_along(axis), reading, geometry, settings, link.pivot_m)
    return shot._replace(moving_parts=tuple(parts), moving_prims=tuple(prims))


def _reading(verb: str, value_m: float, check: Check) -> tuple[str, bool]:
    """A limit is shown only where it counts: a door rightly swings wide of its hinge."""
    if check.explained_by:
        return f"{verb} {length(value_m)}, which is no fault", True
    return f"{verb} {length(value_m)}, limit {length(check.limit_m)}", check.passed or value_m <= check.limit_m


def _shot(
    name: str,
    title: str,
    axis: Array,
    angles_deg: Array,
    view_deg: tuple[float, float],
    readings: list[tuple[str, bool]],
    geometry: Assembly,
    settings: Settings,
    pivot_m: Array | Point = _ORIGIN,
) -> Shot:
    box = corners(geometry.box)
    poses = np.array([rotation(axis, angle, pivot_m) for angle in angles_deg[:: max(len(angles_deg) // 15, 1)]])
    seen = np.vstack([apply(box, poses).reshape(-1, 3), box, box * (1, 1, 0), _ORIGIN, pivot_m])
    heading = math.radians(view_deg[0])
    for elevation in np.radians(np.arange(view_deg[1], 80, 8)):  # climb until the eye is well above the floor
        camera = Camera.framing(seen, (math.cos(heading), math.sin(heading), math.tan(elevation)))
        if camera.eye_m[2] > 0.2 * camera.distance_m:
            break
    each_step = tuple(readings * (len(angles_deg) // len(readings)))
    return Shot(name, title, axis, np.array(pivot_m), angles_deg, settings.capture_every, camera, each_step)


def _view_along(axis: Array) -> tuple[float, float]:
    return (-32, 28) if abs(axis[2]) > 0.7 else (math.degrees(math.atan2(-axis[1], -axis[0])) + 30, 17)
