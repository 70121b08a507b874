"""A stage to an Asset."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pxr import Usd, UsdGeom

from ...core.errors import AssetError
from ...core.names import nearest
from ...core.settings import Settings
from ...geometry.transforms import Array, translation, unit
from ...model.asset import Asset
from ...model.findings import Code, Finding
from ...model.measures import Point, as_point
from .extents import extent_findings, stale_shapes
from .fix_record import stale_fix_findings
from .intent import read_decided, read_intent
from .loading import load_findings
from .opening import find_root
from .rigging import read_bodies, read_joints, read_nodes
from .stage_frame import read_frame, time_code
from .survey import Checkpoint, Survey, no_pause
from .walk import PIVOT_OPS, GeometryReader, Role
from .xforms import IDENTITY, ops_of

log = logging.getLogger(__name__)

_UNMEASURED = ("Volume", "ParticleField", "GenerativeProcedural")
_NOT_PART_OF_A_PREVIEW = ("OmniGraph", "PhysicsScene", "Light", "Light_1", "Joint")
_IDENTITY_WITHIN = 1e-9
_LEVEL_ENOUGH = 0.1  # the share of an axis that must be horizontal for it to give a heading


class Reading(NamedTuple):
    """An asset with the live prims that it came from, for the steps that go back to the stage."""

    stage: Usd.Stage
    asset: Asset
    survey: Survey


def read_asset(
    stage: Usd.Stage, prim_path: str | None, settings: Settings, checkpoint: Checkpoint = no_pause
) -> Reading:
    frame, findings = read_frame(stage, settings)
    root = find_root(stage, prim_path)
    is_named = prim_path is not None
    reader = GeometryReader(time_code(frame), checkpoint)
    survey = reader.survey
    roles = reader.read(root) if root.IsActive() else {}
    checkpoint()
    drawn = reader.finish(roles)
    log.debug("Read %d prims under %s", len(survey.prims), root.GetPath())
    checkpoint()

    root_matrix = np.array(survey.xforms.world(root))
    if not np.isfinite(root_matrix).all():
        raise AssetError(f"{root.GetPath()} has a transform that is NaN or infinite.")
    to_asset_m = translation(-root_matrix[3, :3]) @ frame.to_m if is_named else frame.to_m
    has_transform = not is_named and np.abs(root_matrix - np.eye(4)).max() > _IDENTITY_WITHIN
    joints = read_joints(survey, to_asset_m, checkpoint)
    nodes = [] if joints else read_nodes(root, survey, to_asset_m, checkpoint)

    loading, files = load_findings(root, survey, checkpoint)
    declared, intent_findings = read_intent(root)
    findings += [*loading, *survey.findings, *intent_findings, *_structure_findings(root, survey)]
    findings += stale_fix_findings(root, checkpoint)
    survey.stale_extents = stale_shapes(survey, checkpoint)
    if drawn:
        findings += extent_findings(survey, drawn)
    checkpoint()
    asset = Asset(
        root=str(root.GetPath()),
        is_named=is_named,
        frame=frame,
        to_asset_m=to_asset_m,
        heading_deg=_heading_deg(root_matrix @ frame.to_m) if is_named else 0.0,
        geometry=drawn.transformed(to_asset_m) if drawn else None,
        colliders=roles[Role.COLLIDER].transformed(to_asset_m) if Role.COLLIDER in roles else None,
        root_transform_m=np.linalg.inv(frame.to_m) @ root_matrix @ frame.to_m if has_transform else None,
        root_scale=_root_scale(root, survey),
        pivot_op_m=_pivot_op_m(survey, to_asset_m),
        bodies=read_bodies(survey, to_asset_m),
        joints=joints,
        nodes=nodes,
        declared=declared,
        decided=read_decided(root),
        findings=findings,
        files=files,
        side_effects=_side_effects(survey),
        resets=[path for path in dict.fromkeys(survey.resets) if not survey.prims[path].IsInstanceProxy()],
        borrowed=survey.prototypes,
        prim_count=len(survey.prims),
    )
    return Reading(stage, asset, survey)


def _heading_deg(to_world_m: Array) -> float:
    """How far a prim is turned about the vertical: by its own X, or by its Y where X points up or down."""
    x_axis, y_axis = unit(to_world_m[0, :3]), unit(to_world_m[1, :3])
    if math.hypot(x_axis[0], x_axis[1]) > _LEVEL_ENOUGH:
        return math.degrees(math.atan2(x_axis[1], x_axis[0]))
    return math.degrees(math.atan2(-y_axis[0], y_axis[1]))


def _root_scale(root: Usd.Prim, survey: Survey) -> Point:
    for op in ops_of(root):
        if op.GetOpName() == "xformOp:scale":
            x, y, z = np.diag(op.GetOpTransform(survey.xforms.time))[:3].tolist()
            return x, y, z
    return 1.0, 1.0, 1.0


def _pivot_op_m(survey: Survey, to_asset_m: Array) -> Point | None:
    """The outermost pivot op that is over all that is drawn, or the only one."""
    covering = (path for path in survey.pivot_ops if all(nearest(drawn, {path}) for drawn in survey.drawn))
    path = survey.pivot_ops[0] if len(survey.pivot_ops) == 1 else next(covering, None)
    if path is None:
        return None
    prim = survey.prims[path]
    time = survey.xforms.time
    ops = ops_of(prim)
    to_world = IDENTITY if UsdGeom.Xformable(prim).GetResetXformStack() else survey.xforms.world(prim.GetParent())
    for op in ops:
        to_world = op.GetOpTransform(time) * to_world
        if op.GetOpName() in PIVOT_OPS:
            point_m = (np.array(to_world) @ to_asset_m)[3, :3]
            return as_point(point_m) if np.isfinite(point_m).all() else None
    return None


def _side_effects(survey: Survey) -> list[str]:
    return [
        str(prim.GetPath())
        for type_name, prims in survey.by_type.items()
        if type_name.endswith(_NOT_PART_OF_A_PREVIEW)
        for prim in prims
        if not prim.IsInstanceProxy()
    ]


def _structure_findings(root: Usd.Prim, survey: Survey) -> Iterator[Finding]:
    if root.IsPseudoRoot():
        named = root.GetStage().GetRootLayer().defaultPrim
        cause = f"The default prim {named!r} does not exist" if named else "The file has no default prim"
        advice = "Set defaultPrim, or a plain reference to it will be empty."
        yield Code.NO_DEFAULT_PRIM.at(None, f"{cause}, so every root prim was measured. {advice}")
    if survey.pivot_ops:
        message = "Its pivot op only moves the manipulator: the asset is still placed by the origin of its file."
        if len(survey.pivot_ops) > 1:
            message += f" {len(survey.pivot_ops) - 1:,} more prims have one."
        yield Code.PIVOT_OP.at(survey.pivot_ops[0], message)
    for path in dict.fromkeys(survey.resets):
        yield Code.RESET_XFORM_STACK.at(
            path, "It resets the transform stack, so it stays behind when the asset is placed."
        )
    for type_name, prims in survey.by_type.items():
        if type_name.startswith(_UNMEASURED):
            message = f"A {type_name} has no points to measure, and was left out."
            yield Code.UNMEASURED_GEOMETRY.at(prims[0].GetPath(), message)
    if root == root.GetStage().GetDefaultPrim():
        for instancer in survey.by_type.get("PointInstancer", ()):
            targets = instancer.GetRelationship("prototypes").GetTargets()
            if not all(target.HasPrefix(root.GetPath()) for target in targets):
                message = "Its prototypes lie outside the default prim, so a reference to the file loses them."
                yield Code.PROTOTYPE_OUTSIDE.at(instancer.GetPath(), message)
