"""Geometry that does not belong to the asset: a stray piece, or a ground plane that was exported with it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.names import leaf, parent, words
from ...core.phrases import length, size
from ...geometry.assembly import Assembly
from ...geometry.shapes import Mesh
from ...geometry.transforms import Array, apply, box_of, boxes_of_runs, groups
from ...model.asset_report import NEGLIGIBLE_M
from ...model.findings import Code, Finding
from ..origins.form import NEAR, Form
from ..origins.hints import Nature
from .bodies import owners_of
from .measured import Measured

_SMALL = 0.15  # of the rest of the asset
_DETACHED = 0.25  # the gap, over the size of the rest
_FAR_FROM_LINK = 1.5
_MOST_PARTS = 5000  # more make a scene
_FEW_PARTS = 4  # whose faces are looked at
_MOST_INDICES = 1_000_000
_OUTLYING = 0.2  # of the largest side: a stretch between the box's face and nearly all points
_OUTLIERS = 0.05  # of the points
_GROUND_WORDS = {"floor", "ground", "groundplane", "plane"}
_GROUND_THINNESS = 0.03  # of its width
_GROUND_SPAN = 3.0  # over the rest's, if it is named as ground
_UNNAMED_GROUND_SPAN = 6.0
_SMALLEST_GROUND_M = 1.0


class _Stray(NamedTuple):
    piece: int
    size_m: float
    gap_m: float
    rest_m: float


def stray_part(measured: Measured) -> Iterator[Finding]:
    asset, (form, hints, mechanism, _), _, _ = measured
    geometry = form.geometry
    if len(geometry) > _MOST_PARTS or hints.says(Nature.PLACE, Nature.GROUND) or mechanism.loose_groups > 1:
        return
    hides_pieces = len(geometry) <= _FEW_PARTS and _has_outliers(form)
    if len(geometry) == 1 and not hides_pieces:
        return
    boxes, parts = _faces(geometry) if hides_pieces else (geometry.part_boxes, np.arange(len(geometry)))
    for stray in _detached(boxes):
        if stray.size_m <= _SMALL * stray.rest_m and stray.gap_m >= _DETACHED * stray.rest_m:
            fact = (
                f"A piece {length(stray.size_m)} across lies {length(stray.gap_m)} from the rest, and decides the box."
            )
            yield Code.STRAY_PART.at(geometry.paths[int(parts[stray.piece])], f"{fact} Remove it, or put it back.")
            return
    if not mechanism.joints:
        return
    for owner, members in groups(owners_of(geometry, asset.bodies)):
        for stray in _detached(geometry.part_boxes[members]) if owner >= 0 else ():
            if stray.size_m <= _SMALL * form.largest and stray.gap_m >= _FAR_FROM_LINK * stray.rest_m:
                link = leaf(asset.bodies[owner].prim)
                message = f"It lies {length(stray.gap_m)} from the rest of its link, {link}, and will swing with it."
                yield Code.STRAY_PART.at(geometry.paths[members[stray.piece]], f"{message} Check its transform.")
                break


def embedded_ground(measured: Measured) -> Iterator[Finding]:
    form, hints, _, _ = measured.clues
    geometry = form.geometry
    narrow_m = min(form.sides[:2])
    if not 1 < len(geometry) <= _MOST_PARTS or narrow_m < _SMALLEST_GROUND_M or hints.says(Nature.PLACE, Nature.GROUND):
        return
    centers, halves = geometry.loose_boxes.swapaxes(0, 1)
    is_ground = (2 * halves[:, :2].min(axis=1) >= narrow_m / 2) & (2 * halves[:, 2] <= _GROUND_THINNESS * narrow_m)
    if is_ground.all() or not is_ground.any():
        return
    part = int(is_ground.argmax())
    path = geometry.paths[part]
    low, high = box_of(np.vstack([(centers - halves)[~is_ground], (centers + halves)[~is_ground]]))
    is_named = not _GROUND_WORDS.isdisjoint([*words(leaf(path)), *words(leaf(parent(path)))])
    is_a_sheet = halves[part, 2] <= form.slack
    dwarfs_rest = narrow_m >= (_GROUND_SPAN if is_named else _UNNAMED_GROUND_SPAN) * (high - low)[:2].max()
    is_beneath = centers[part, 2] <= (low[2] + high[2]) / 2 + NEAR * (high - low)[2]
    if (is_named or is_a_sheet) and dwarfs_rest and is_beneath:
        gap_m = low[2] - centers[part, 2] - halves[part, 2]
        message = f"This ground plane, {length(narrow_m)} wide, decides the score. The rest is {size(high - low)}"
        if abs(gap_m) >= NEGLIGIBLE_M:
            message += f" and {'floats' if gap_m > 0 else 'sinks'} {length(abs(gap_m))}"
        yield Code.EMBEDDED_GROUND.at(path, f"{message}. Remove the plane, or move it out of the default prim.")


def _faces(geometry: Assembly) -> tuple[Array, Array]:
    """The box of each face, and the part that it is of."""
    boxes = [_face_boxes(geometry, part) for part in range(len(geometry))]
    return np.concatenate(boxes), np.repeat(np.arange(len(geometry)), [len(some) for some in boxes])


def _has_outliers(form: Form) -> bool:
    """Whether much of the box holds hardly a point. This is cheap, and true of any low-polygon cone as well."""
    ordered = np.sort(form.points, axis=0)
    few = int(_OUTLIERS * len(ordered)) + 3
    if len(ordered) <= 2 * few:
        return False
    margins = np.maximum(ordered[few] - form.box[0], form.box[1] - ordered[-few - 1])
    return bool((margins >= _OUTLYING * form.largest).any())


def _face_boxes(geometry: Assembly, part: int) -> Array:
    mesh = geometry.shapes[geometry.shape_ids[part]]
    if not isinstance(mesh, Mesh) or len(mesh.indices) > _MOST_INDICES or mesh.counts.min() < 3:
        return geometry.part_boxes[part, None]
    corners = apply(mesh.points, geometry.matrices[part])[mesh.indices]
    return boxes_of_runs(corners, np.cumsum(mesh.counts) - mesh.counts).swapaxes(0, 1)


def _detached(boxes: Array) -> Iterator[_Stray]:
    """The smaller side of each outermost gap that a level or an upright plane passes through."""
    for axis in range(3) if len(boxes) > 1 else ():
        order = np.argsort(boxes[:, 0, axis])
        gaps = boxes[order[1:], 0, axis] - np.maximum.accumulate(boxes[order[:-1], 1, axis])
        open_at = np.flatnonzero(gaps >= NEGLIGIBLE_M).tolist()
        for cut in {*open_at[:1], *open_at[-1:]}:
            sides = [order[: cut + 1], order[cut + 1 :]]
            sizes = [float(np.ptp(boxes[side].reshape(-1, 3), axis=0).max()) for side in sides]
            smaller = int(np.argmin(sizes))
            yield _Stray(int(sides[smaller][0]), min(sizes), float(gaps[cut]), max(sizes))
