"""Authoring placements, cameras and motion. Positions are metres on a Z-up stage of any units."""

from __future__ import annotations

import math
import os
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from pxr import Gf, Sdf, Usd, UsdGeom

from ...core.errors import SettingsError, about
from ...core.files import PathLike
from ...core.paths import relative_to
from ...core.settings import Settings
from ...geometry.camera import aim_rotation
from ..read.console import usd_session
from ..read.opening import open_stage
from ..read.stage_frame import read_axis_and_units, read_frame

APERTURE = 36.0
_WORLD = Sdf.Path("/World")


class Waypoint(NamedTuple):
    time: float  # a time code
    position_m: Sequence[float] = (0, 0, 0)
    rotation_deg: Sequence[float] = (0, 0, 0)  # rotateXYZ


def new_stage(layer: Sdf.Layer | None = None) -> Usd.Stage:
    """A Z-up stage in metres, on an empty layer or in memory. Its default prim is /World."""
    stage = empty_stage(layer)
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, _WORLD).GetPrim())
    return stage


def empty_stage(layer: Sdf.Layer | None = None) -> Usd.Stage:
    stage = Usd.Stage.Open(layer or Sdf.Layer.CreateAnonymous())
    UsdGeom.SetStageUpAxis(stage, "Z")
    UsdGeom.SetStageMetersPerUnit(stage, 1.0)
    return stage


def define_placement(
    stage: Usd.Stage,
    prim_path: str,
    asset_path: PathLike,
    position_m: Sequence[float],
    heading_deg: float,
    settings: Settings,
) -> Usd.Prim:
    with about(os.fspath(asset_path)), usd_session():
        source = open_stage(os.fspath(asset_path))
        frame, _ = read_frame(source, settings)
    units_per_m = _units_per_m(stage)
    holder = UsdGeom.Xform.Define(stage, prim_path)
    default = stage.GetDefaultPrim()
    if default and default != holder.GetPrim() and default.GetPath() == _WORLD and not default.GetChildren():
        stage.ClearDefaultPrim()  # the layout is being built elsewhere, and an empty default prim would hide it
    holder.ClearXformOpOrder()
    holder.AddTranslateOp().Set(Gf.Vec3d(*map(float, position_m)) * units_per_m)
    holder.AddRotateXYZOp().Set((0, 0, heading_deg))
    # The conversion has its own prim, so that moving or animating the holder cannot undo it.
    converter = UsdGeom.Xform.Define(stage, holder.GetPath().AppendChild("Units"))
    converter.ClearXformOpOrder()
    converter.AddRotateXOp().Set(90 if frame.up_axis == "Y" else 0)
    converter.AddScaleOp(UsdGeom.XformOp.PrecisionDouble).Set(Gf.Vec3d(frame.meters_per_unit * units_per_m))
    target = stage.GetEditTarget()
    path = target.MapToSpecPath(converter.GetPath().AppendChild("Asset"))
    with usd_session():
        reference_asset(target.GetLayer(), path, source, relative_to(asset_path, target.GetLayer().realPath))
    return holder.GetPrim()


def reference_asset(
    layer: Sdf.Layer,
    path: Sdf.Path,
    source: Usd.Stage,
    identifier: str,
    root: str | None = None,
    retiming: Sdf.LayerOffset | None = None,
    only: Container[str] | None = None,
) -> None:
    """Reference one prim of a stage at `path`, or below it the root prims (`only` those of these names)."""
    prim = source.GetPrimAtPath(root) if root else source.GetDefaultPrim() or source.GetPseudoRoot()
    targets = {path: prim}
    if prim.IsPseudoRoot():
        children = [child for child in prim.GetChildren() if only is None or child.GetName() in only]
        targets = {path.AppendChild(child.GetName()): child for child in children}
    with Sdf.ChangeBlock():
        Sdf.CreatePrimInLayer(layer, path).specifier = Sdf.SpecifierDef
        for where, target in targets.items():
            spec = Sdf.CreatePrimInLayer(layer, where)
            spec.specifier = Sdf.SpecifierDef
            inner = Sdf.Path() if target == source.GetDefaultPrim() else target.GetPath()
            spec.referenceList.prependedItems = [Sdf.Reference(identifier, inner, retiming or Sdf.LayerOffset())]


def aim_camera(
    stage: Usd.Stage,
    prim_path: str,
    eye_m: Sequence[float],
    target_m: Sequence[float],
    fov_deg: float = 60.0,
    aspect: float = 4 / 3,
) -> UsdGeom.Camera:
    """Define a camera at `eye_m` that looks at `target_m`. The field of view is across the width."""
    units_per_m, distance_m = _units_per_m(stage), math.dist(eye_m, target_m)
    if distance_m == 0:
        raise SettingsError("A camera cannot look at the point where it stands.")
    camera = define_camera(stage, prim_path, fov_deg, aspect, distance_m * units_per_m)
    camera.ClearXformOpOrder()
    camera.AddTranslateOp().Set(Gf.Vec3d(*map(float, eye_m)) * units_per_m)
    camera.AddRotateXYZOp().Set(aim_rotation(eye_m, target_m))
    return camera


def define_camera(stage: Usd.Stage, prim_path: str, fov_deg: float, aspect: float, distance: float) -> UsdGeom.Camera:
    """A lens for a subject `distance` stage units away."""
    camera = UsdGeom.Camera.Define(stage, prim_path)
    camera.CreateHorizontalApertureAttr(APERTURE)
    camera.CreateVerticalApertureAttr(APERTURE / aspect)
    camera.CreateFocalLengthAttr(APERTURE / 2 / math.tan(math.radians(fov_deg / 2)))
    camera.CreateClippingRangeAttr((distance / 100, distance * 100))
    return camera


def define_ground(stage: Usd.Stage, prim_path: str, half_sides: Sequence[float], z: float) -> UsdGeom.Mesh:
    corners = [(x * half_sides[0], y * half_sides[1], z) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    ground = UsdGeom.Mesh.Define(stage, prim_path)
    ground.CreatePointsAttr(corners)
    ground.CreateExtentAttr(corners[::2])
    ground.CreateFaceVertexCountsAttr([4])
    ground.CreateFaceVertexIndicesAttr([0, 1, 2, 3])
    ground.CreateSubdivisionSchemeAttr("none")
    return ground


def bake_waypoints(prim: Usd.Prim, waypoints: Iterable[Waypoint]) -> None:
    """Replace a prim's position and rotation with time samples, keep its scale, and widen the stage's range."""
    waypoints, stage = list(waypoints), prim.GetStage()
    if not waypoints:
        raise SettingsError(f"{prim.GetPath()}: there are no waypoints to bake.")
    xformable, units_per_m = UsdGeom.Xformable(prim), _units_per_m(stage)
    scales = [op for op in xformable.GetOrderedXformOps() if op.GetOpType() == UsdGeom.XformOp.TypeScale]
    ops = []
    for name, type_name in (("translate", Sdf.ValueTypeNames.Double3), ("rotateXYZ", Sdf.ValueTypeNames.Float3)):
        attribute = prim.GetAttribute(f"xformOp:{name}") or prim.CreateAttribute(f"xformOp:{name}", type_name, False)
        ops.append(UsdGeom.XformOp(attribute))
    move, turn = ops
    for op in ops:
        op.GetAttr().Clear()
    xformable.SetXformOpOrder([move, turn, *scales])
    for waypoint in waypoints:
        move.Set(tuple(float(value) * units_per_m for value in waypoint.position_m), waypoint.time)
        turn.Set(tuple(map(float, waypoint.rotation_deg)), waypoint.time)
    times = [waypoint.time for waypoint in waypoints]
    if stage.HasAuthoredTimeCodeRange():
        times += [stage.GetStartTimeCode(), stage.GetEndTimeCode()]
    stage.SetStartTimeCode(min(times))
    stage.SetEndTimeCode(max(times))


def _units_per_m(stage: Usd.Stage) -> float:
    up_axis, meters_per_unit = read_axis_and_units(stage, Settings())
    if up_axis != "Z":
        raise SettingsError("Layouts are Z up, and this stage is Y up. Call UsdGeom.SetStageUpAxis(stage, 'Z') first.")
    return 1 / meters_per_unit
