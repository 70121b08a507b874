"""Colliders and centres of mass that disagree with what is drawn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.names import nearest
from ...core.phrases import length, size
from ...geometry.assembly import Assembly
from ...geometry.transforms import Array, Z, apply, box_of, groups, nearest_rotation
from ...model.asset_report import GAP_SHARE, NEGLIGIBLE_M
from ...model.findings import Code, Finding
from ...model.rig import Body
from .measured import Measured

_ALIKE = 0.2  # of the largest side: how far a rough collider's sides differ from the drawn ones
_TURNED = 0.35
_SHIFTED = 0.25  # of the side along which they are shifted
_UNIT_RATIO = 8  # between what is drawn and what collides
_SAME_SHAPE = 1.5  # how far that ratio may vary from side to side
_OUTSIDE = 0.05  # of the body's largest side


def collider_bottom(measured: Measured) -> Iterator[Finding]:
    colliders, form = measured.asset.colliders, measured.clues.form
    if colliders is None:
        return
    raised_m = -float(colliders.reach(-Z[None])[0]) - form.low[2]
    if abs(raised_m) <= max(GAP_SHARE * form.height, NEGLIGIBLE_M):
        return
    lowest = colliders.paths[int(colliders.part_boxes[:, 0, 2].argmin())]
    where, effect = ("above", "sink") if raised_m > 0 else ("below", "hover")
    message = f"The lowest collider is {length(abs(raised_m))} {where} the visible bottom: at rest it will {effect}."
    yield Code.COLLIDER_BOTTOM.at(lowest, message)


def collider_mismatch(measured: Measured) -> Iterator[Finding]:
    asset = measured.asset
    if not (asset.geometry and asset.colliders) or asset.geometry.paths == asset.colliders.paths:
        return
    drawn = _boxes_by_body(asset.geometry, asset.bodies)
    colliding = _boxes_by_body(asset.colliders, asset.bodies)
    if unit_ratio(asset.geometry.box, asset.colliders.box):
        return  # that is said of the whole asset
    for owner in sorted(drawn.keys() & colliding.keys()):
        prim = asset.bodies[owner].prim if owner >= 0 else asset.root
        if ratio := unit_ratio(drawn[owner], colliding[owner]):
            message = f"Its colliders are {ratio:.3g} times the size of what is drawn. One of them is in other units."
            if ratio > 1:  # a small collider may be a foot or a fingertip
                yield Code.IMPLAUSIBLE_UNITS.at(prim, message)
        elif fault := _mismatch(drawn[owner], colliding[owner]):
            yield Code.COLLIDER_MISMATCH.at(prim, f"Its colliders are {fault}, so it will not touch where it seems to.")


def center_of_mass(measured: Measured) -> Iterator[Finding]:
    asset = measured.asset
    if all(body.center_of_mass_m is None for body in asset.bodies):
        return
    all_boxes = [_boxes_by_body(parts, asset.bodies) for parts in (asset.geometry, asset.colliders) if parts]
    to_bodies = _to_bodies(asset.bodies)
    mechanism = measured.clues.mechanism
    for owner, body in enumerate(asset.bodies):
        is_held = body.is_kinematic or (mechanism.is_anchored and body.prim in mechanism.frame)
        boxes = [boxes[owner] for boxes in all_boxes if owner in boxes]
        if body.center_of_mass_m is None or is_held or not boxes:
            continue
        low, high = box_of(np.vstack(boxes))
        center_m = apply(body.center_of_mass_m, to_bodies[owner])
        outside_m = float(np.linalg.norm(center_m - np.clip(center_m, low, high)))
        if outside_m > max(_OUTSIDE * (high - low).max(), NEGLIGIBLE_M):
            message = f"Its centre of mass lies {length(outside_m)} outside it, so it will topple or swing by itself."
            yield Code.CENTER_OF_MASS.at(body.prim, f"{message} Correct or clear physics:centerOfMass.")


def unit_ratio(drawn_m: Array, colliding_m: Array) -> float | None:
    """The size of the second box over the first, if they are one shape at very different sizes."""
    drawn, colliding = (np.sort(box[1] - box[0])[1:] for box in (drawn_m, colliding_m))
    if not (drawn.all() and colliding.all()):
        return None
    ratios = colliding / drawn
    is_far = not 1 / _UNIT_RATIO < ratios[-1] < _UNIT_RATIO
    return float(ratios[-1]) if is_far and ratios.max() <= _SAME_SHAPE * ratios.min() else None


def owners_of(parts: Assembly, bodies: Sequence[Body]) -> Array:
    """The number of the body that each part moves with, or -1."""
    numbers = {body.prim: number for number, body in enumerate(bodies)}
    if not numbers:
        return np.full(len(parts), -1)
    return np.array([numbers.get(nearest(path, numbers) or "", -1) for path in parts.paths])


def _to_bodies(bodies: Sequence[Body]) -> Array:
    """Into each body's frame, still in metres. The last is for parts of no body."""
    poses = np.array([*(body.frame_m for body in bodies), np.eye(4)])
    poses[:, :3, :3] = nearest_rotation(poses[:, :3, :3])
    return np.linalg.inv(poses)


def _boxes_by_body(parts: Assembly, bodies: Sequence[Body]) -> dict[int, Array]:
    """Each in the body's own frame."""
    owners = owners_of(parts, bodies)
    boxes = parts.transformed(_to_bodies(bodies)[owners]).part_boxes
    return {owner: box_of(boxes[members].reshape(-1, 3)) for owner, members in groups(owners)}


def _mismatch(drawn: Array, colliding: Array) -> str | None:
    """Rough colliders are normal, so only those of about the drawn shape count as turned or shifted."""
    drawn_sides, colliding_sides = drawn[1] - drawn[0], colliding[1] - colliding[0]
    largest_m = drawn_sides.max()
    if np.abs(np.sort(drawn_sides) - np.sort(colliding_sides)).max() > _ALIKE * largest_m:
        return None
    if np.abs(drawn_sides - colliding_sides).max() > max(_TURNED * largest_m, NEGLIGIBLE_M):
        return f"turned against what is drawn: {size(colliding_sides)} for {size(drawn_sides)}"
    shift_m = np.abs(drawn.mean(axis=0) - colliding.mean(axis=0))
    slack_m = np.abs(drawn_sides - colliding_sides) / 2
    if (shift_m - slack_m > np.maximum(_SHIFTED * drawn_sides, max(_OUTSIDE * largest_m, NEGLIGIBLE_M))).any():
        return f"{length(float(np.linalg.norm(shift_m)))} from what is drawn"
    return None
