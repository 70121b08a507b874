"""Findings that need the measured geometry: units, the default prim's transform, colliders."""

from __future__ import annotations

import numpy as np

from ..core.phrases import length, size
from ..core.settings import Settings
from ..geometry.assembly import Assembly
from ..geometry.transforms import Array, Z
from ..model.asset_report import Bounds, Finding
from .score import Score, score

_TOO_LARGE_M = 1000
_TOO_SMALL_M = 0.003
_COLLIDER_GAP = 0.02  # of the asset's height


def units_findings(bounds_m: Bounds, meters_per_unit: float) -> list[Finding]:
    side_m = max(bounds_m.size)
    if side_m > _TOO_LARGE_M:
        guess = f"If it was modelled in smaller units, it is really {length(side_m / 100)} or {length(side_m / 1000)}."
    elif side_m < _TOO_SMALL_M:
        guess = f"If its units were converted twice, it is really {length(side_m * 100)} or {length(side_m * 1000)}."
    else:
        return []
    message = f"The asset is {length(side_m)} across at {meters_per_unit:g} m per unit. {guess} Check metersPerUnit."
    return [Finding("implausible_units", "warning", None, message)]


def root_transform_findings(
    root: str, transform_m: Array | None, geometry: Assembly, authored: Score, settings: Settings
) -> list[Finding]:
    if transform_m is None or np.linalg.det(transform_m) == 0:
        return []
    spawned = score(geometry.transformed(np.linalg.inv(transform_m)), settings)
    verdict = "passes" if spawned.passed else "does not pass"
    changes = spawned.passed != authored.passed
    resized = not np.allclose(spawned.bounds_m.size, authored.bounds_m.size, rtol=0.01)
    message = (
        "The default prim has a transform, which a spawner such as Isaac Lab overwrites. Without it the asset "
        f"{'' if changes else 'still '}{verdict}, with a score of {spawned.value:.2f}"
        + (f", and measures {size(spawned.bounds_m.size)}, not {size(authored.bounds_m.size)}." if resized else ".")
        + (f" {spawned.checks['base'].fact}" if changes else "")
        + " Put the transform on a prim below it."
    )
    return [Finding("root_transform", "warning" if changes or resized else "info", root, message)]


def collider_findings(colliders: Assembly | None, bounds_m: Bounds) -> list[Finding]:
    if colliders is None:
        return []
    raised_m = -float(colliders.reach(-Z[None])[0]) - bounds_m.min[2]
    if abs(raised_m) <= max(_COLLIDER_GAP * bounds_m.size[2], 1e-3 * max(bounds_m.size)):
        return []
    lowest = colliders.paths[int(colliders.part_boxes[:, 0, 2].argmin())]
    where, effect = ("above", "sink") if raised_m > 0 else ("below", "hover")
    message = f"The lowest collider is {length(abs(raised_m))} {where} the visible bottom: at rest it will {effect}."
    return [Finding("collider_bottom", "warning", lowest, message)]
