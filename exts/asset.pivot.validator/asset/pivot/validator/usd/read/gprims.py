"""One drawable prim to one shape."""

from __future__ import annotations

from collections.abc import Container
from functools import cache, lru_cache
from typing import Any

import numpy as np
from pxr import Usd

from ...core.errors import AssetError
from ...geometry.shapes import Mesh, PointSet, Shape, Solid
from ...geometry.transforms import Array

CURVES = {"BasisCurves", "NurbsCurves", "HermiteCurves"}
POINT_BASED = {"Mesh", "TetMesh", "Points", "NurbsPatch", *CURVES}
# Defaults stand here because older OpenUSD has no schema for the newer types.
_SOLIDS: dict[str, dict[str, float]] = {
    "Cube": {"size": 2},
    "Plane": {"width": 2, "length": 2},
    "Sphere": {"radius": 1},
    "Cone": {"height": 2, "radius": 1},
    "Cylinder": {"height": 2, "radius": 1},
    "Capsule": {"height": 1, "radius": 0.5},
    "Cylinder_1": {"height": 2, "radiusBottom": 1, "radiusTop": 1},
    "Capsule_1": {"height": 1, "radiusBottom": 0.5, "radiusTop": 0.5},
}
SHAPE_TYPES = POINT_BASED | set(_SOLIDS)
SHADING_TYPES = ("Material", "Shader", "NodeGraph")
_MOST_SHARED_INDICES = 10_000
_TET_FACES = [0, 2, 1, 0, 1, 3, 1, 2, 3, 0, 3, 2]


def read_shape(
    prim: Usd.Prim, type_name: str, authored: Container[str], time: Usd.TimeCode, points: Array | None = None
) -> Shape | None:
    """None if the prim draws nothing. `points` replaces the authored ones, for a posed mesh."""
    if type_name in _SOLIDS:
        sizes = tuple(_value(prim, name, authored, time, default) for name, default in _SOLIDS[type_name].items())
        axis = _value(prim, "axis", authored, time, "Z")
        if axis not in ("X", "Y", "Z") or not all(isinstance(size, int | float) for size in sizes):
            raise AssetError(f"{prim.GetPath()} has an axis or a size that makes no sense.")
        return _solid(type_name, "XYZ".index(axis), sizes)
    if points is None:
        points = read_array(prim, "points", time, 3)
    if points is None:
        return None
    if type_name == "Mesh":
        return _mesh(prim, authored, time, points)
    if type_name == "TetMesh":
        tets = read_array(prim, "tetVertexIndices", time, 4)
        faces = tets[:, _TET_FACES] if tets is not None else read_array(prim, "surfaceFaceVertexIndices", time, 3)
        return None if faces is None else Mesh(points, np.full(faces.size // 3, 3, np.int32), faces.ravel())
    return PointSet(points, read_array(prim, "curveVertexCounts", time) if type_name in CURVES else None)


def read_array(prim: Usd.Prim, name: str, time: Usd.TimeCode, width: int = 0) -> Array | None:
    """A view, not a copy, of rows of `width` numbers, or of integers. None if there are none."""
    value = prim.GetAttribute(name).Get(time)
    if value is None:
        return None
    array = np.asarray(value)
    if array.size == 0:
        return None
    if array.ndim != (2 if width else 1) or array.dtype.kind not in "fiu" or (width and array.shape[1] != width):
        raise AssetError(f"{prim.GetPath()}.{name} has the wrong type.")
    return array if width else array.astype(np.int32, copy=False)


@cache
def is_a(type_name: str, schema: str) -> bool:
    registry = Usd.SchemaRegistry
    return bool(type_name) and registry.GetTypeFromSchemaTypeName(type_name).IsA(registry.GetTypeFromName(schema))


@cache
def is_unknown_type(type_name: str) -> bool:
    """Whether this OpenUSD has no schema for it, as usd-core has none for Isaac Sim's sensors."""
    return bool(type_name) and Usd.SchemaRegistry.GetTypeFromSchemaTypeName(type_name).isUnknown


def _mesh(prim: Usd.Prim, authored: Container[str], time: Usd.TimeCode, points: Array) -> Mesh | None:
    counts = read_array(prim, "faceVertexCounts", time)
    indices = read_array(prim, "faceVertexIndices", time)
    if counts is None or indices is None:
        return None
    if len(indices) <= _MOST_SHARED_INDICES:
        counts, indices = _shared(counts.tobytes()), _shared(indices.tobytes())
    mesh = Mesh(points, counts, indices, read_array(prim, "holeIndices", time) if "holeIndices" in authored else None)
    if (mesh.holes is not None or 0 <= counts.item(0) < 3) and not mesh.drawn_faces().any():
        return None
    return mesh


@lru_cache(maxsize=256)
def _shared(integers: bytes) -> Array:
    """Many meshes of an assembly have the same faces, and OpenUSD unpacks them again for each."""
    return np.frombuffer(integers, np.int32)


def _value(prim: Usd.Prim, name: str, authored: Container[str], time: Usd.TimeCode, default: Any) -> Any:
    value = prim.GetAttribute(name).Get(time) if name in authored else None
    return default if value is None else value


@lru_cache(maxsize=1024)
def _solid(type_name: str, axis: int, sizes: tuple[float, ...]) -> Shape:
    if type_name == "Cube":
        return Mesh.cuboid(sizes * 3)
    if type_name == "Plane":
        width, length = sizes
        return Mesh.cuboid([(0, length, width), (width, 0, length), (width, length, 0)][axis])
    if type_name == "Sphere":
        return Solid(axis, 0, sizes[0], sizes[0], rounded=True)
    top_radius = 0 if type_name == "Cone" else sizes[-1]
    return Solid(axis, sizes[0], sizes[1], top_radius, rounded=type_name.startswith("Capsule"))
