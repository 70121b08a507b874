"""The edits that move a pivot, for one choice of variants.

Each prim's frame either travels with the geometry or is an anchor: the asset's root, or its only rigid body, whose
frame must end on the new pivot. An op changes only where a frame moves differently from its parent's, and what is
given in an anchor's frame (points, centre of mass, joint frames, extents) is shifted to make up the difference.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, Vt

from ...core.errors import FixError
from ...core.names import nearest, parent
from ...geometry.transforms import Array
from ..read.extents import stale_containers, stale_shapes
from ..read.gprims import POINT_BASED, SHAPE_TYPES, is_a
from ..read.instancers import instance_matrices
from ..read.reading import Asset
from ..read.rigging import is_joint_type, joint_prims, joint_target
from ..read.survey import Checkpoint, Survey
from .patch import Field, Patch, Value

_TRANSLATE, _TRANSFORM = "xformOp:translate", "xformOp:transform"
_ZERO = Gf.Vec3d(0)
_DEFAULT = Usd.TimeCode.Default()
_DEFINED = Usd.PrimIsDefined & ~Usd.PrimIsAbstract  # inactive prims too: someone may switch them on
_BOXES = ("extent", "extentsHint")
_MAX_BAKED_FRAMES = 5000


class MovePlanner:
    """`offset_m` is how far the geometry moves relative to the pivot. In a scene it stays; the origin moves."""

    def __init__(self, stage: Usd.Stage, asset: Asset, survey: Survey, offset_m: Array, in_scene: bool) -> None:
        self.patch: Patch = {}
        self.notes: list[str] = []
        self._stage, self._asset, self._survey, self._xforms = stage, asset, survey, survey.xforms
        self._time, self._root = asset.frame.time, stage.GetPrimAtPath(asset.root)
        self._to_stage = np.linalg.inv(asset.to_asset_m)
        offset = Gf.Vec3d(*offset_m @ self._to_stage[:3, :3])
        self._in_scene, self._travel = in_scene, _ZERO if in_scene else offset
        self._new_pivot = self._origin(self._root) - offset if in_scene else _ZERO
        size_m = np.ptp(asset.geometry.box, axis=0).max() if asset.geometry else 0.0
        self._slack = 1e-6 * size_m / asset.frame.meters_per_unit
        self._frame_moves: dict[str, Gf.Vec3d] = {}
        self._op_moves: dict[Sdf.Path, Gf.Vec3d] = {}
        self._sample_times: dict[Usd.Prim, list[float]] = {}

    def plan(self, checkpoint: Checkpoint) -> Patch:
        self._refresh_stale_extents()
        self._move_frames(self._anchors(), checkpoint)
        self._keep_instances_in_step()
        for joint in self._joints():
            checkpoint()
            for side in (0, 1):
                target = joint_target(joint, side)
                moved = nearest(str(target.GetPath()), self._frame_moves) if target else None
                lag = self._travel - (self._frame_moves[moved] if moved else _ZERO)
                self._shift(joint, f"physics:localPos{side}", lag, target, fallback=Gf.Vec3f(0))
        return self.patch

    def _anchors(self) -> dict[str, Gf.Vec3d]:
        """How far each anchor's frame moves."""
        anchors, root = {}, self._root
        if root.IsPseudoRoot() and self._asset.geometry:  # a lone root prim is the default prim in waiting
            tops = {"/" + path.split("/")[1] for path in self._asset.geometry.paths}
            top = self._stage.GetPrimAtPath(tops.pop())
            root = top if not tops and top.GetTypeName() not in SHAPE_TYPES and not top.IsInstance() else root
        if self._in_scene:
            if not _is_xformable(root):
                raise FixError(f"{root.GetPath()} is not an Xformable, so it has no origin of its own to move.")
            anchors[str(root.GetPath())] = self._new_pivot - self._origin(root)
        elif _is_xformable(root):
            anchors[str(root.GetPath())] = -self._origin(root) if self._is_plainly_translated(root) else _ZERO
        bodies = set(self._survey.bodies)
        if len(bodies) == 1 and (path := bodies.pop()) not in anchors:
            body = self._survey.prims[path]
            if body.IsInstanceProxy() or body.IsInstance() or not _can_shift_contents(body) or not _is_xformable(body):
                self.notes.append(f"The rigid body {path} is an instance or a solid, so its own frame moved with it.")
            else:
                anchors[path] = self._new_pivot - self._origin(body)
        return anchors

    def _is_plainly_translated(self, root: Usd.Prim) -> bool:
        """Whether its own translation can be handed down, so that a spawner which overwrites it changes nothing."""
        xformable = UsdGeom.Xformable(root)
        ops = xformable.GetOrderedXformOps()
        if not ops or ops[0].GetOpName() not in (_TRANSLATE, _TRANSFORM) or xformable.TransformMightBeTimeVarying():
            return False
        return self._is_nil(ops[0].GetOpTransform(self._time).ExtractTranslation() - self._origin(root))

    def _move_frames(self, anchors: dict[str, Gf.Vec3d], checkpoint: Checkpoint) -> None:
        resets = set(self._survey.resets)
        on_the_way = {
            str(above) for path in [*anchors, *resets] for above in Sdf.Path(parent(path) or "/").GetPrefixes()
        }
        pending = [(self._root, _ZERO)]
        while pending:
            checkpoint()
            prim, move = pending.pop()
            path, type_name = str(prim.GetPath()), prim.GetTypeName()
            is_xformable = _is_xformable(prim)
            if not is_xformable and prim != self._root and prim.IsInstance() and not self._is_nil(self._travel - move):
                self.patch[path, "typeName"] = Field("Xform")  # its contents are shared, so it must carry the offset
                is_xformable = True
            if is_xformable:
                inherited, move = move, anchors.get(path, self._travel)
                self._move_frame(prim, move - (_ZERO if path in resets else inherited), path in resets)
            if not prim.IsPseudoRoot():
                self._frame_moves[path] = move
            lag = self._travel - move
            if not self._is_nil(lag):
                self._shift_contents(prim, lag)
            if type_name != "PointInstancer" and (path in on_the_way or prim.IsPseudoRoot() or not self._is_nil(lag)):
                below = prim.GetFilteredChildren(Usd.TraverseInstanceProxies(_DEFINED))
                pending += [(child, move) for child in below if not is_a(child.GetTypeName(), "UsdShadeNodeGraph")]

    def _move_frame(self, prim: Usd.Prim, move: Gf.Vec3d, resets: bool) -> None:
        """Add to the prim's plain translate, the one op that every Isaac Sim tool keeps."""
        if self._is_nil(move):
            return
        order = [*(prim.GetAttribute("xformOpOrder").Get() or ())]
        first = len(order) - order[::-1].index("!resetXformStack!") if resets else 0
        ops, frame = order[first:], None if resets else prim.GetParent()
        if f"!invert!{_TRANSLATE}" in ops:
            raise FixError(f"{prim.GetPath()} uses its translate op as a pivot, so it cannot take an offset.")
        if _TRANSLATE in ops:
            outer = (
                UsdGeom.Xformable(prim).GetOrderedXformOps()[: ops.index(_TRANSLATE)] if ops[0] != _TRANSLATE else []
            )
            self._shift(prim, _TRANSLATE, move, frame, outer, fallback=_ZERO)
        elif ops[:1] == [_TRANSFORM]:
            self._shift(prim, _TRANSFORM, move, frame, fallback=Gf.Matrix4d(1))
        else:
            path = str(prim.GetPath())
            type_name = prim.GetAttribute(_TRANSLATE).GetTypeName() or Sdf.ValueTypeNames.Double3
            self.patch[path, _TRANSLATE] = Value(type_name, type_name.defaultValue)
            self._shift(prim, _TRANSLATE, move, frame)
            self.patch[path, "xformOpOrder"] = Value(Sdf.ValueTypeNames.TokenArray, [*order[:first], _TRANSLATE, *ops])
        self._op_moves[prim.GetPath()] = self._in_frame(move, frame, (), self._time)

    def _shift_contents(self, prim: Usd.Prim, lag: Gf.Vec3d) -> None:
        if not _can_shift_contents(prim):
            raise FixError(
                f"{prim.GetPath()} is a {prim.GetTypeName()}, which is always centred on its own origin. "
                "Put it under an Xform, and make that the asset's root."
            )
        if prim.IsInstance() and prim == self._root:
            self.patch[str(prim.GetPath()), "instanceable"] = Field(False)
            self.notes.append(f"{prim.GetPath()} is no longer instanceable, because its children had to move.")
        if is_joint_type(prim.GetTypeName()):
            return
        for attribute in prim.GetAuthoredAttributes():
            name = attribute.GetName()
            is_position = name in (*_BOXES, "points", "positions", "physics:centerOfMass")
            if is_position or (attribute.GetRoleName() == "Point" and not name.startswith(("primvars:", "xformOp:"))):
                self._shift(prim, name, lag, prim)

    def _keep_instances_in_step(self) -> None:
        """A prototype that is also drawn in place has just moved; its instances must not move twice."""
        for prim in self._survey.by_type.get("PointInstancer", ()):
            instancer = UsdGeom.PointInstancer(prim)
            moves = np.array([self._op_moves.get(path, _ZERO) for path in instancer.GetPrototypesRel().GetTargets()])
            if moves.any():

                def back(time: Usd.TimeCode, instancer: Any = instancer, moves: Array = moves) -> Array:
                    time = self._time if time.IsDefault() else time
                    chosen = moves[np.asarray(instancer.GetProtoIndicesAttr().Get(time))]
                    return -np.einsum("ni,nij->nj", chosen, instance_matrices(instancer, time)[:, :3, :3])

                self._add(prim, "positions", back, [])

    def _refresh_stale_extents(self) -> None:
        stale = {(path, "extent"): box for path, box in stale_shapes(self._survey).items()}
        if self._asset.geometry:
            stale |= stale_containers(self._survey, self._asset.geometry.transformed(self._to_stage))
        for (path, name), box in stale.items():
            prim = self._survey.prims[path]
            if prim.IsInstanceProxy():  # it can only be corrected where it is authored
                spec = prim.GetAttribute(name).GetPropertyStack(self._time)[0]
                if spec.layer != self._stage.GetRootLayer():
                    self.notes.append(f"A stale extent remains in {spec.layer.GetDisplayName()}, which is instanced.")
                    continue
                path = str(spec.path.GetPrimOrPrimVariantSelectionPath())
            times = prim.GetAttribute("points").GetTimeSamples() if name == "extent" else []
            samples = {
                time: UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(prim), time) for time in times
            }
            self.patch[path, name] = Value(Sdf.ValueTypeNames.Float3Array, Vt.Vec3fArray.FromNumpy(box), samples)

    def _joints(self) -> list[Usd.Prim]:
        """The asset's joints, and those elsewhere on the stage that hold a part of it."""
        joints = dict.fromkeys(joint_prims(self._survey))
        prims = iter(self._stage.Traverse())
        for prim in prims if not self._root.IsPseudoRoot() else ():
            if prim == self._root:
                prims.PruneChildren()
            elif is_joint_type(prim.GetTypeName()):
                targets = filter(None, (joint_target(prim, side) for side in (0, 1)))
                if any(target.GetPath().HasPrefix(self._root.GetPath()) for target in targets):
                    joints[prim] = None
        return list(joints)

    def _shift(
        self,
        prim: Usd.Prim,
        name: str,
        move: Gf.Vec3d,
        frame: Usd.Prim | None,
        outer_ops: Sequence[UsdGeom.XformOp] = (),
        fallback: Any = None,
    ) -> None:
        """Move the positions that an attribute gives in some frame by `move` in the world."""
        if self._is_nil(move):
            return
        now = self._in_frame(move, frame, outer_ops, self._time)
        times = sorted({*self._times_of(frame), *(time for op in outer_ops for time in op.GetTimeSamples())})
        if all(self._is_nil(self._in_frame(move, frame, outer_ops, time) - now) for time in times):
            self._add(prim, name, lambda _: now, [], fallback)
            return
        # The frame turns, so the same move in the world is a different one in it on every frame.
        times += range(int(times[0]) + 1, min(int(times[-1]), int(times[0]) + _MAX_BAKED_FRAMES))
        self._add(prim, name, lambda time: self._in_frame(move, frame, outer_ops, time), times, fallback)

    def _add(
        self, prim: Usd.Prim, name: str, amount: Callable[[Any], Any], times: Sequence[float], fallback: Any = None
    ) -> None:
        key, attribute = (str(prim.GetPath()), name), prim.GetAttribute(name)
        if prim.IsInstanceProxy() and _instance_holding(prim) != self._root:
            raise FixError(f"{key[0]} has to move, but it lies inside an instance, which cannot be edited.")
        planned = self.patch.get(key)
        if isinstance(planned, Value):
            type_name, default, samples = planned.type_name, planned.default, dict(planned.samples or {})
        else:
            type_name, default = (
                attribute.GetTypeName() or Sdf.GetValueTypeNameForValue(fallback),
                attribute.Get(_DEFAULT),
            )
            own_times = attribute.GetTimeSamples()
            samples = {time: attribute.Get(time) for time in [*own_times, *(times if own_times else ())]}
            default = fallback if default is None and not samples else default
        if times and not samples:
            samples = dict.fromkeys(times, default)
        self.patch[key] = Value(
            type_name,
            _plus(default, amount(_DEFAULT)),
            {
                float(time): _plus(value, amount(Usd.TimeCode(time)))
                for time, value in samples.items()
                if value is not None
            },
        )

    def _in_frame(self, move: Gf.Vec3d, frame: Usd.Prim | None, ops: Sequence[UsdGeom.XformOp], time: Any) -> Gf.Vec3d:
        time = self._time if time == _DEFAULT else time
        xforms = self._xforms if time is self._time else UsdGeom.XformCache(time)
        matrix = xforms.GetLocalToWorldTransform(frame) if frame else Gf.Matrix4d(1)
        for op in ops:
            matrix = op.GetOpTransform(time) * matrix
        return matrix.GetInverse().TransformDir(move) if matrix.GetDeterminant3() else _ZERO

    def _times_of(self, prim: Usd.Prim | None) -> list[float]:
        """When the prim's place in the world is keyed."""
        if not prim or prim.IsPseudoRoot():
            return []
        if prim not in self._sample_times:
            own = UsdGeom.Xformable(prim).GetTimeSamples() if _is_xformable(prim) else []
            self._sample_times[prim] = [*own, *self._times_of(prim.GetParent())]
        return self._sample_times[prim]

    def _origin(self, prim: Usd.Prim) -> Gf.Vec3d:
        return self._xforms.GetLocalToWorldTransform(prim).ExtractTranslation()

    def _is_nil(self, move: Gf.Vec3d) -> bool:
        return bool(move.GetLength() <= self._slack)


def _is_xformable(prim: Usd.Prim) -> bool:
    return prim.GetTypeName() in SHAPE_TYPES or is_a(prim.GetTypeName(), "UsdGeomXformable")


def _instance_holding(prim: Usd.Prim) -> Usd.Prim:
    while not (prim := prim.GetParent()).IsInstance():
        pass
    return prim


def _can_shift_contents(prim: Usd.Prim) -> bool:
    return prim.GetTypeName() in POINT_BASED or prim.GetTypeName() not in SHAPE_TYPES


def _plus(value: Any, move: Any) -> Any:
    """A position, a matrix or an array of positions, moved, in the type that it came in."""
    if value is None:
        return None
    if isinstance(value, Gf.Matrix4d):
        return Gf.Matrix4d(value).SetTranslateOnly(value.ExtractTranslation() + move)
    if isinstance(value, Gf.Vec3d | Gf.Vec3f | Gf.Vec3h):
        return type(value)(Gf.Vec3d(value) + move)
    rows = np.asarray(value)
    return type(value).FromNumpy((rows + np.asarray(move)).astype(rows.dtype)) if len(rows) else value
