"""Findings that need the measured geometry. Each check is a function in SANITY_CHECKS."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.phrases import length, size
from ..core.settings import Settings
from ..geometry.transforms import Z
from ..model.asset import Asset
from ..model.asset_report import Origin
from ..model.findings import Code, Finding, Severity
from .origins.clues import Clues
from .score import Score, base_fact, score

_TOO_LARGE_M = 1000
_TOO_SMALL_M = 0.003
_RESIZED = 0.01  # of a side
_COLLIDER_GAP = 0.02  # of the asset's height
_FLAT_COLLIDER_GAP = 1e-3  # of its largest side, for one that has no height


class Measured(NamedTuple):
    asset: Asset
    score: Score
    clues: Clues
    origin: Origin
    settings: Settings


def _units(measured: Measured) -> Iterator[Finding]:
    side_m = max(measured.score.bounds_m.size)
    if side_m > _TOO_LARGE_M:
        guess = f"If it was modelled in smaller units, it is really {length(side_m / 100)} or {length(side_m / 1000)}."
    elif side_m < _TOO_SMALL_M:
        guess = f"If its units were converted twice, it is really {length(side_m * 100)} or {length(side_m * 1000)}."
    else:
        return
    fact = f"The asset is {length(side_m)} across at {measured.asset.frame.meters_per_unit:g} m per unit."
    yield Code.IMPLAUSIBLE_UNITS.at(None, f"{fact} {guess} Check metersPerUnit.")


def _root_transform(measured: Measured) -> Iterator[Finding]:
    asset, authored, _, _, settings = measured
    if asset.root_transform_m is None or asset.geometry is None or np.linalg.det(asset.root_transform_m) == 0:
        return
    spawned = score(asset.geometry.transformed(np.linalg.inv(asset.root_transform_m)), settings)
    changes_verdict = spawned.passed != authored.passed
    is_resized = not np.allclose(spawned.bounds_m.size, authored.bounds_m.size, rtol=_RESIZED)
    verdict = "passes" if spawned.passed else "does not pass"
    message = "The default prim has a transform, which a spawner such as Isaac Lab overwrites. Without it the asset "
    message += f"{'' if changes_verdict else 'still '}{verdict}, with a score of {spawned.value:.2f}"
    if is_resized:
        message += f", and measures {size(spawned.bounds_m.size)}, not {size(authored.bounds_m.size)}"
    message += "."
    if changes_verdict:
        message += f" {base_fact(spawned.checks['base'].value_m, spawned.bounds_m)}"
    severity = Severity.WARNING if changes_verdict or is_resized else Severity.INFO
    yield Code.ROOT_TRANSFORM.at(asset.root, f"{message} Put the transform on a prim below it.", severity)


def _collider_bottom(measured: Measured) -> Iterator[Finding]:
    colliders = measured.asset.colliders
    bounds_m = measured.score.bounds_m
    if colliders is None:
        return
    raised_m = -float(colliders.reach(-Z[None])[0]) - bounds_m.min[2]
    if abs(raised_m) <= max(_COLLIDER_GAP * bounds_m.size[2], _FLAT_COLLIDER_GAP * max(bounds_m.size)):
        return
    lowest = colliders.paths[int(colliders.part_boxes[:, 0, 2].argmin())]
    where, effect = ("above", "sink") if raised_m > 0 else ("below", "hover")
    message = f"The lowest collider is {length(abs(raised_m))} {where} the visible bottom: at rest it will {effect}."
    yield Code.COLLIDER_BOTTOM.at(lowest, message)


def _intent(measured: Measured) -> Iterator[Finding]:
    origin = measured.origin
    if origin.confirmed is False:
        message = f"The declared intent is {origin.declared}, but the geometry disagrees. {origin.evidence}"
        yield Code.INTENT_UNCONFIRMED.at(measured.asset.root, message)


SANITY_CHECKS = (_units, _root_transform, _collider_bottom, _intent)
