"""Giving a prim a new transform, in the plain ops that every Isaac Sim tool keeps where that is possible."""

from __future__ import annotations

import itertools

import numpy as np
from pxr import Gf, Sdf, Usd

from ....geometry.transforms import Array, nearest_rotation
from ...read.walk import PIVOT_OPS
from ...read.xforms import RESET_OP, Xforms, key_times, ops_of
from ..patch import Patch, Value

_SAME_WITHIN = 1e-9
_SHEAR_WITHIN = 1e-6


def is_same(matrix: Array, other: Array) -> bool:
    sizes = np.abs(other)
    return bool((np.abs(matrix - other) <= _SAME_WITHIN * (sizes + sizes[:3, :3].max())).all())


def is_animated(prim: Usd.Prim) -> bool:
    return any(len(key_times(op.GetAttr())) > 1 for op in ops_of(prim))


def without_ops(prim: Usd.Prim) -> Patch:
    """The values go too: a spawn would bring a scale op back into the order."""
    path = str(prim.GetPath())
    patch: Patch = {(path, "xformOpOrder"): Value(Sdf.ValueTypeNames.TokenArray, [])} if ops_of(prim) else {}
    for op in ops_of(prim):
        patch[path, op.GetAttr().GetName()] = Value(op.GetTypeName(), _neutral(op.GetAttr()))
    return patch


def posed(prim: Usd.Prim, inner: Array, outer: Array, xforms: Xforms, is_body: bool = False) -> Patch:
    """Edits that make the prim's own transform `inner @ present @ outer`."""
    local, resets = xforms.local(prim)
    has_pivot = any(op.GetOpName() in PIVOT_OPS and any(op.Get(xforms.time) or ()) for op in ops_of(prim))
    if is_animated(prim) or (has_pivot and not is_body):
        return _wrapped(prim, inner, outer, resets)
    wanted = inner @ np.array(local) @ outer
    return {} if is_same(wanted, np.array(local)) else _restated(prim, wanted, resets)


def _restated(prim: Usd.Prim, local: Array, resets: bool) -> Patch:
    turn = nearest_rotation(local[:3, :3])
    stretch = local[:3, :3] @ turn.T
    scale = np.diag(stretch)
    values = {
        "xformOp:translate": Gf.Vec3d(*local[3, :3]),
        "xformOp:orient": Gf.Matrix3d(turn).ExtractRotation().GetQuat(),
        "xformOp:scale": Gf.Vec3d(*(float(f"{factor:.12g}") for factor in scale)),
    }
    if np.abs(stretch - np.diag(scale)).max() > _SHEAR_WITHIN * np.abs(scale).max():
        values = {"xformOp:transform": Gf.Matrix4d(local)}
    return _with_order(prim, values, list(values), resets)


def _wrapped(prim: Usd.Prim, inner: Array, outer: Array, resets: bool) -> Patch:
    """Keys and pivots stay as they are, between two matrices."""
    names = (f"xformOp:transform:reshaped{number or ''}" for number in itertools.count())
    free = (name for name in names if not prim.HasAttribute(name))
    order = [op.GetOpName() for op in ops_of(prim)]
    values = {}
    for matrix, is_outer in ((outer, True), (inner, False)):
        if not is_same(matrix, np.eye(4)):
            name = next(free)
            values[name] = Gf.Matrix4d(matrix)
            order.insert(0 if is_outer else len(order), name)
    return _with_order(prim, values, order, resets) if values else {}


def _with_order(prim: Usd.Prim, values: dict[str, object], order: list[str], resets: bool) -> Patch:
    """An attribute that exists keeps its precision."""
    path = str(prim.GetPath())
    patch: Patch = {(path, "xformOpOrder"): Value(Sdf.ValueTypeNames.TokenArray, [RESET_OP] * resets + order)}
    for name, value in values.items():
        type_name = prim.GetAttribute(name).GetTypeName() or Sdf.GetValueTypeNameForValue(value)
        patch[path, name] = Value(type_name, type_name.type.pythonClass(value))
    return patch


def _neutral(op_attribute: Usd.Attribute) -> object:
    kind = op_attribute.GetTypeName().type.pythonClass or float
    op_type = op_attribute.GetName().split(":")[1]
    return kind(1) if op_type.startswith(("scale", "orient", "transform")) else kind(0)
