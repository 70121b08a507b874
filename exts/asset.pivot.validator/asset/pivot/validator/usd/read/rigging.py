"""Joints, and prims that might be links, as plain data."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import islice

import numpy as np
from pxr import Gf, Usd, UsdGeom

from ...core.names import ancestors, leaf, nearest, parent
from ...geometry.transforms import AXES, Array, apply, unit
from ...model.findings import Code
from ...model.link_names import might_name_link
from ...model.rig import Body, Joint, JointKind, Node
from .gprims import SHAPE_TYPES, is_a
from .survey import Checkpoint, Survey
from .xforms import Xforms

_MOTION_SAMPLES = 9
_FRAME_DEPTH = 3  # how far above a mesh its link's Xform may be
_CONTAINER_TYPES = ("Xform", "Scope", "", "GeomSubset")
_Op = UsdGeom.XformOp
_SINGLE_AXIS = {_Op.TypeRotateX: 0, _Op.TypeRotateY: 1, _Op.TypeRotateZ: 2}


def is_joint_type(type_name: str) -> bool:
    return type_name.endswith("Joint") and type_name.startswith(("Physics", "Physx"))


def joint_prims(survey: Survey) -> list[Usd.Prim]:
    return [prim for type_name, prims in survey.by_type.items() if is_joint_type(type_name) for prim in prims]


def joint_target(joint: Usd.Prim, side: int) -> Usd.Prim | None:
    """The prim in whose frame one side of a joint is given; None for the world."""
    return first_target(joint, f"physics:body{side}")


def first_target(prim: Usd.Prim, relationship_name: str) -> Usd.Prim | None:
    relationship = prim.GetRelationship(relationship_name)
    targets = relationship.GetTargets() if relationship else []
    return (prim.GetStage().GetPrimAtPath(targets[0]) or None) if targets else None


def joint_frame(joint: Usd.Prim, side: int, xforms: Xforms) -> Gf.Matrix4d:
    """In the stage's frame. A body's scale stretches the position, not the rotation."""
    body = xforms.world(joint_target(joint, side))
    position = joint.GetAttribute(f"physics:localPos{side}").Get(xforms.time) or (0, 0, 0)
    turn = joint.GetAttribute(f"physics:localRot{side}").Get(xforms.time) or Gf.Quatf(1)
    size = abs(body.GetDeterminant3()) ** (1 / 3) or 1.0
    body_turn = (Gf.Matrix4d().SetScale(1 / size) * body).RemoveScaleShear()  # which leaves a tiny scale in place
    frame = Gf.Matrix4d().SetRotate(Gf.Quatd(turn).GetNormalized()) * body_turn
    return frame.SetTranslateOnly(body.Transform(Gf.Vec3d(*position)))


def read_joints(survey: Survey, to_asset_m: Array, checkpoint: Checkpoint) -> list[Joint]:
    joints = []
    bodies = set(survey.bodies)
    for prim in joint_prims(survey):
        checkpoint()
        kind = JointKind.of_type(prim.GetTypeName())
        frames = np.array([joint_frame(prim, side, survey.xforms) for side in (0, 1)]) @ to_asset_m
        frames[:, :3, :3] /= np.linalg.norm(to_asset_m[0, :3])
        if not np.isfinite(frames).all():
            survey.findings.append(Code.BROKEN_GEOMETRY.at(prim.GetPath(), "It has a frame that is NaN or infinite."))
            continue
        first, second = (_body_of(joint_target(prim, side), bodies) for side in (0, 1))
        axis = max("XYZ".find(prim.GetAttribute("physics:axis").Get() or "X"), 0)
        enabled = prim.GetAttribute("physics:jointEnabled").Get() is not False
        locked = tuple(enabled and _is_locked(prim, kind, axis, along) for along in range(3))
        joints.append(Joint(str(prim.GetPath()), kind, (first, second), frames, axis, locked))
    return joints


def read_bodies(survey: Survey, to_asset_m: Array) -> list[Body]:
    bodies = []
    for path in dict.fromkeys(survey.bodies):
        prim = survey.prims[path]
        frame_m = np.array(survey.xforms.world(prim)) @ to_asset_m
        center = prim.GetAttribute("physics:centerOfMass").Get(survey.xforms.time)
        is_authored = isinstance(center, Gf.Vec3f | Gf.Vec3d) and math.isfinite(sum(center))
        is_switched_off = prim.GetAttribute("physics:rigidBodyEnabled").Get() is False
        body = Body(
            prim=path,
            frame_m=frame_m,
            is_articulation_root="PhysicsArticulationRootAPI" in prim.GetAppliedSchemas(),
            is_kinematic=is_switched_off or bool(prim.GetAttribute("physics:kinematicEnabled").Get()),
            center_of_mass_m=apply(np.array(center), frame_m) if is_authored else None,
        )
        if np.isfinite(frame_m).all():
            bodies.append(body)
    return bodies


def read_nodes(root: Usd.Prim, survey: Survey, to_asset_m: Array, checkpoint: Checkpoint) -> list[Node]:
    """Prims that a name, an animation or a run of nested transforms marks as possible links, in stage order."""
    has_keys = any(layer.ListAllTimeSamples() for layer in root.GetStage().GetUsedLayers())
    nested = _nested_runs(str(prim.GetPath()) for prim in survey.by_type.get("Xform", ()))
    named = [path for path in survey.prims if might_name_link(leaf(path))]
    # A mesh named "thigh" is moved by an Xform above it, whatever that is called.
    marked = {above for path in named for above in islice(ancestors(path), _FRAME_DEPTH + 1)} | nested
    nodes = []
    for path, prim in survey.prims.items():
        checkpoint()
        is_marked = path in marked
        if not (is_marked or has_keys) or prim == root:
            continue
        type_name = prim.GetTypeName()
        if type_name not in SHAPE_TYPES and type_name not in _CONTAINER_TYPES:
            continue
        xformable = UsdGeom.Xformable(prim) if is_a(type_name, "UsdGeomXformable") else None
        is_animated = has_keys and xformable is not None and xformable.TransformMightBeTimeVarying()
        if not (is_marked or is_animated):
            continue
        if np.isfinite(survey.xforms.world(prim)).all():
            nodes.append(_node(prim, xformable, is_animated, survey.xforms, to_asset_m))
        else:
            survey.findings.append(Code.BROKEN_GEOMETRY.at(path, "It has a transform that is NaN or infinite."))
    return nodes


def _body_of(target: Usd.Prim | None, bodies: set[str]) -> str | None:
    if target is None:
        return None
    return nearest(str(target.GetPath()), bodies) if bodies else str(target.GetPath())


def _is_locked(joint: Usd.Prim, kind: JointKind, axis: int, along: int) -> bool:
    """Whether the joint cannot slide along one of its axes."""
    if kind == JointKind.GENERIC:  # it locks an axis by a limit whose low is above its high
        low, high = (joint.GetAttribute(f"limit:trans{'XYZ'[along]}:physics:{end}").Get() for end in ("low", "high"))
        return low is not None and high is not None and low > high
    if kind == JointKind.PRISMATIC:
        return along != axis
    return kind in (JointKind.REVOLUTE, JointKind.FIXED, JointKind.SPHERICAL)


def _nested_runs(xform_paths: Iterable[str]) -> set[str]:
    """Xforms in runs of three or more below the top one, where each has just one Xform child."""
    paths = list(xform_paths)
    children: dict[str, list[str]] = {path: [] for path in paths}
    for path in paths:
        children.get(parent(path), []).append(path)
    only_child = {path: below[0] for path, below in children.items() if len(below) == 1}
    runs = [(path, middle, only_child[middle]) for path, middle in only_child.items() if middle in only_child]
    return {path for run in runs for path in run}


def _node(
    prim: Usd.Prim, xformable: UsdGeom.Xformable | None, animated: bool, xforms: Xforms, to_asset_m: Array
) -> Node:
    time = xforms.time
    world = np.array(xforms.world(prim)) @ to_asset_m
    ops = xformable.GetOrderedXformOps() if xformable else []
    first = next((n for n, op in enumerate(ops) if op.GetOpName().startswith(("xformOp:rot", "xformOp:ori"))), None)
    turns_about, axis, moves_late = world[3, :3], None, False
    if xformable and first is not None:
        above = Gf.Matrix4d(1) if xformable.GetResetXformStack() else xforms.world(prim.GetParent())
        for op in ops[:first]:
            above = op.GetOpTransform(time) * above
        frame = np.array(above) @ to_asset_m
        turns_about = frame[3, :3]
        if ops[first].GetOpType() in _SINGLE_AXIS:
            axis = unit(AXES[_SINGLE_AXIS[ops[first].GetOpType()]] @ frame[:3, :3])
        moves_late = any(_is_real_move(op, time) for op in ops[first:])
    motion = _motion(xformable, to_asset_m) if xformable and animated else None
    type_name = prim.GetTypeName()
    return Node(
        prim=str(prim.GetPath()),
        type_name=type_name,
        is_xformable=xformable is not None,
        is_shape=type_name in SHAPE_TYPES,
        origin_m=world[3, :3],
        turns_about_m=turns_about,
        axis=axis,
        has_rotation=first is not None,
        rotates_after_moving=moves_late,
        motion=motion,
    )


def _is_real_move(op: UsdGeom.XformOp, time: Usd.TimeCode) -> bool:
    is_translate = op.GetOpType() == _Op.TypeTranslate and not op.IsInverseOp()
    return is_translate and "pivot" not in op.GetOpName().lower() and any(op.Get(time) or ())


def _motion(xformable: UsdGeom.Xformable, to_asset_m: Array) -> Array | None:
    """Every node is sampled at its own keys; keys that all hold one pose are no motion."""
    keys = xformable.GetTimeSamples()
    if len(keys) < 2:
        return None
    times = np.linspace(keys[0], keys[-1], _MOTION_SAMPLES).tolist()
    local = np.array([xformable.GetLocalTransformation(time) for time in times])
    if np.allclose(local, local[0]) or not np.isfinite(local).all():
        return None
    motion = np.array([xformable.ComputeLocalToWorldTransform(time) for time in times]) @ to_asset_m
    return motion if np.isfinite(motion).all() else None
