"""Authored extents against real geometry. They are reported, never trusted."""

from __future__ import annotations

import numpy as np
from pxr import Usd, UsdGeom, Vt

from ...geometry.assembly import Assembly
from ...geometry.shapes import Mesh, PointSet
from ...geometry.transforms import Array
from ...model.findings import Code, Finding
from .survey import Checkpoint, Survey
from .xforms import Xforms

_TOLERANCE = 0.01  # of the largest side
_PADDING = 0.75  # exporters pad the extent of what moves
_OUTWARDS = np.array([[-1], [1]])
_CONTAINERS_CHECKED = 8  # outermost first; each costs a pass over its parts


def stale_shapes(survey: Survey, checkpoint: Checkpoint) -> dict[str, Array]:
    """The true box of each shape whose extent is wrong."""
    shapes = survey.with_extents
    extents = {}
    for path in shapes:
        checkpoint()
        extents[path] = survey.prims[path].GetAttribute("extent").Get(survey.xforms.time)
    paths = [path for path, extent in extents.items() if _is_pair(extent) and not shapes[path].fault]
    if not paths:
        return {}
    true = np.array([shapes[path].box for path in paths])
    excess = (np.array([np.asarray(extents[path]) for path in paths]) - true) * _OUTWARDS
    tolerance = _TOLERANCE * (true[:, 1] - true[:, 0]).max(axis=1)
    too_small = ~(excess.min(axis=(1, 2)) >= -tolerance)
    too_large = excess.max(axis=(1, 2)) > tolerance
    stale = {}
    for number in np.flatnonzero(too_small | too_large):
        shape = shapes[paths[number]]
        # Widths and unused points rightly make an extent larger.
        may_be_larger = shape.trimmed if isinstance(shape, Mesh) else isinstance(shape, PointSet)
        if too_small[number] or not may_be_larger:
            stale[paths[number]] = shape.box
    return stale


def stale_containers(survey: Survey, drawn_world: Assembly, at_most: int | None = None) -> dict[tuple[str, str], Array]:
    """The true box for each wrong extentsHint, and each wrong extent of a SkelRoot or an instancer."""
    containers = [(survey.prims[path], "extentsHint") for path in survey.hinted]
    containers += [(prim, "extent") for kind in ("SkelRoot", "PointInstancer") for prim in survey.by_type.get(kind, ())]
    stale = {}
    for prim, name in containers[:at_most]:
        value = prim.GetAttribute(name).Get(survey.xforms.time)
        true = _box_in_frame_of(prim, drawn_world, survey.xforms) if value and np.size(value) % 6 == 0 else None
        if true is None:
            continue
        excess = (_drawn_part(value) - true) * _OUTWARDS / (np.ptp(true, axis=0).max() or 1.0)
        is_too_large = excess.max() > (_TOLERANCE if name == "extentsHint" else _PADDING)
        if not excess.min() >= -_TOLERANCE or (is_too_large and not _is_box_of_boxes(prim, value, survey)):
            stale[str(prim.GetPath()), name] = true
    return stale


def extent_findings(survey: Survey, drawn_world: Assembly) -> list[Finding]:
    stale = [(path, "extent") for path in survey.stale_extents]
    stale += stale_containers(survey, drawn_world, _CONTAINERS_CHECKED)
    advice = "Tools that trust it will misplace or cull the asset. A fix refreshes it."
    return [Code.STALE_EXTENT.at(path, f"Its {name} does not match its geometry. {advice}") for path, name in stale]


def _is_pair(extent: object) -> bool:
    return isinstance(extent, (Vt.Vec3fArray, Vt.Vec3dArray)) and len(extent) == 2


def _box_in_frame_of(prim: Usd.Prim, drawn_world: Assembly, xforms: Xforms) -> Array | None:
    path = str(prim.GetPath())
    prefix = path + "/"
    parts = [part for part, other in enumerate(drawn_world.paths) if other.startswith(prefix) or other == path]
    matrix = xforms.world(prim)
    if not parts or matrix.GetDeterminant3() == 0:
        return None
    return drawn_world.select(np.array(parts)).transformed(np.array(matrix.GetInverse())).box


def _drawn_part(extent: Vt.Vec3fArray) -> Array:
    """A hint holds a box for each purpose: default, render, proxy, guide."""
    boxes = np.asarray(extent, float).reshape(-1, 2, 3)
    boxes = boxes[:2] if (boxes[:2, 0] <= boxes[:2, 1]).any() else boxes[:3]
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])


def _is_box_of_boxes(prim: Usd.Prim, extent: Vt.Vec3fArray, survey: Survey) -> bool:
    """OpenUSD builds hints from its parts' boxes, which is rightly loose where parts are turned."""
    cache = UsdGeom.BBoxCache(survey.xforms.time, UsdGeom.Imageable.GetOrderedPurposeTokens())
    usual, authored = _drawn_part(UsdGeom.ModelAPI(prim).ComputeExtentsHint(cache)), _drawn_part(extent)
    return np.abs(usual - authored).max() <= _TOLERANCE * np.ptp(authored, axis=0).max() and not survey.stale_extents
