"""Restating what is given in a frame whose contents are turned or scaled within it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom

from ....core.errors import FixError
from ....geometry.transforms import Array, apply, box_of, corners, nearest_rotation
from ...read.positions import BOXES, own_positions, wheel_positions
from ..patch import Patch, Value
from ..shifting import present_value

_NORMALS = ("normals", "primvars:normals")
_OF_POINTS = ("velocities", "accelerations")
_OF_A_BODY = ("physics:velocity", "physics:angularVelocity")
_FULL_INERTIA = "newton:inertia"
_TENSOR_ENTRIES = ([0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2])  # xx, yy, zz, xy, xz, yz
_UNKNOWN_PREFIXES = ("physxVehicle", "physxForce", "physxDeformable", "omniphysics:", "skel:", "primvars:skel:")


class Restater:
    """Collects edits in `patch`. A second edit of an attribute builds on the first."""

    def __init__(self, opened: set[Usd.Prim]) -> None:
        self.patch: Patch = {}
        self._opened = opened  # instances that stop being instances

    def change(self, prim: Usd.Prim, name: str, function: Callable[[Any], Any], fallback: Any = None) -> None:
        key = (str(prim.GetPath()), name)
        planned = self.patch.get(key)
        old = planned if isinstance(planned, Value) else present_value(prim, name, fallback=fallback)

        def changed(value: Any) -> Any:
            return value if value is None or isinstance(value, Sdf.ValueBlock) else function(value)

        samples = {time: changed(sample) for time, sample in (old.samples or {}).items()}
        new = Value(old.type_name, changed(old.default), samples)
        if samples or new.default != old.default:
            self.require_editable(prim)
            self.patch[key] = new

    def require_editable(self, prim: Usd.Prim) -> None:
        holder = prim.GetParent()
        while holder and (holder in self._opened or not holder.IsInstance()):
            holder = holder.GetParent()
        if holder:
            raise FixError(f"{prim.GetPath()} has to change, but it lies inside an instance, which cannot be edited.")

    def own_values(self, prim: Usd.Prim, within: Array, turn: Array) -> None:
        """`within` takes a position from the prim's old frame to its new one, and `turn` a direction."""
        unknown = [name for name in prim.GetAuthoredPropertyNames() if name.startswith(_UNKNOWN_PREFIXES)]
        unknown += [position.name for position in wheel_positions(prim)]
        if unknown and prim.GetTypeName() != "SkelRoot":
            raise FixError(f"{prim.GetPath()} has {unknown[0]}, which cannot be converted.")
        for position in own_positions(prim):
            self.change(prim, position.name, partial(_moved_boxes if position.name in BOXES else moved, within=within))
        for name in filter(prim.HasAttribute, _OF_A_BODY):
            self.change(prim, name, lambda value: _like(value, np.array(value) @ turn))
        if any(prim.GetAttribute("physics:diagonalInertia").Get() or ()):
            self.change(prim, "physics:principalAxes", lambda value: turned(value, turn), Gf.Quatf(1))
        if prim.HasAttribute(_FULL_INERTIA):
            self.change(prim, _FULL_INERTIA, partial(_turned_tensor, turn=turn))
        if prim.GetTypeName() == "Mesh":
            self._mesh_values(prim, within[:3, :3])

    def _mesh_values(self, mesh: Usd.Prim, linear: Array) -> None:
        def normals(value: Any) -> Any:
            bent = np.asarray(value).reshape(-1, 3) @ np.linalg.inv(linear).T
            return _like(value, bent / np.linalg.norm(bent, axis=1, keepdims=True).clip(np.finfo(float).tiny))

        for name in filter(mesh.HasAttribute, _NORMALS):
            self.change(mesh, name, normals)
        for name in filter(mesh.HasAttribute, _OF_POINTS):
            self.change(mesh, name, lambda value: _like(value, np.asarray(value).reshape(-1, 3) @ linear))
        if np.linalg.det(linear) < 0:
            left, right = UsdGeom.Tokens.leftHanded, UsdGeom.Tokens.rightHanded
            self.change(mesh, "orientation", lambda value: right if value == left else left)


def turned(quaternion: Any, turn: Array) -> Any:
    """A quaternion of zeros means that none is given."""
    old = Gf.Quatd(quaternion).GetNormalized()
    if np.allclose(turn, np.eye(3)):
        return quaternion
    return type(quaternion)(Gf.Matrix3d(np.array(Gf.Matrix3d(old)) @ turn).ExtractRotation().GetQuat())


def moved(position: Any, within: Array) -> Any:
    """An infinite centre of mass means that none is given."""
    points = np.asarray(position, float)
    return _like(position, apply(points, within)) if points.size and np.isfinite(points).all() else position


def turn_within(old_world: Array, new_world: Array, change: Array) -> Array:
    """What takes a direction from a prim's old frame to its new one, as physics sees frames: without scale."""
    old, new, turn = nearest_rotation(np.array([old_world, new_world, change])[:, :3, :3])
    return old @ turn @ new.T


def _turned_tensor(entries: Any, turn: Array) -> Any:
    if len(entries) != len(_TENSOR_ENTRIES[0]) or np.allclose(turn, np.eye(3)):
        return entries
    tensor = np.zeros((3, 3))
    tensor[_TENSOR_ENTRIES] = tensor[_TENSOR_ENTRIES[::-1]] = entries
    return type(entries)((turn.T @ tensor @ turn)[_TENSOR_ENTRIES].tolist())


def _moved_boxes(value: Any, within: Array) -> Any:
    boxes = np.array(value, float).reshape(-1, 2, 3)
    for box in boxes:
        if (box[0] <= box[1]).all():  # else it is empty
            box[:] = box_of(apply(corners(box), within))
    return _like(value, boxes.reshape(-1, 3))


def _like(value: Any, numbers: Array) -> Any:
    if numbers.ndim == 1:
        return type(value)(*numbers.tolist())
    return type(value).FromNumpy(numbers.astype(np.asarray(value).dtype)) if len(numbers) else value
