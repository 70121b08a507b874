"""The scratch stage: ground, lights, camera and the asset in orange, under an Xform that the sweeps turn."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdLux, UsdShade, Vt

from ...core.files import PathLike
from ...core.names import nearest, parent
from ...core.paths import best_relative_path
from ...geometry.camera import Camera, aim_rotation
from ...geometry.surface import Surface
from ...geometry.transforms import Array, to_metres_z_up
from ...model.asset import Asset
from ...render.floor import grid_spacing_m
from ...render.shots import STEPS_PER_SECOND, TO_LIGHT, Shot
from ..edit.copying import export
from ..read.asset_paths import rename_asset_paths
from ..read.stage_frame import time_code
from .layout import Waypoint, bake_waypoints, define_camera, define_ground, empty_stage, reference_asset

_GROUND_RGB = (0.8, 0.8, 0.8)
_GRID_RGB = (0.45, 0.45, 0.45)
_GRID_LINES_EACH_WAY = 20
_SEEN_THROUGH = 0.35
_ASSET_RGB = (0.9, 0.2, 0.0)
_MARKER_RGB = (0.02, 0.15, 0.9)
_SUN_INTENSITY = 3000
_SKY_INTENSITY = 150
_SLOW = 1e6  # slows the asset's own animation to a standstill
_EXTRA_OP = "xformOp:transform:pivotValidator"


class Scratch:
    """A layer that works as a stage of its own, or inside a stage with the given up axis and units."""

    def __init__(
        self, asset: Asset, shots: Sequence[Shot], root: str = "/World", up_axis: str = "Z", meters_per_unit: float = 1
    ) -> None:
        self._asset = asset
        self._shots = shots
        self.layer = Sdf.Layer.CreateAnonymous()
        self.to_host = np.linalg.inv(to_metres_z_up(up_axis, meters_per_unit))
        self._stage = empty_stage(self.layer)
        self.root = root
        self.camera_path = f"{root}/Camera"
        self._scene = f"{root}/Scene"
        self._sweep = f"{self._scene}/Sweep"
        self.asset_path = f"{self._sweep}/Frame/Asset"
        self._parents_m: dict[str, Array] = {}
        self._stage.SetDefaultPrim(UsdGeom.Xform.Define(self._stage, root).GetPrim())
        self._build(shots[0].camera, 1 / meters_per_unit)

    def bake(self) -> None:
        """Store tilt, then spin, as time samples: one time code for each step."""
        poses: list[Waypoint] = []
        views: list[Waypoint] = []
        for shot in self._shots[:2]:
            view = shot.camera.eye_m.tolist(), aim_rotation(shot.camera.eye_m, shot.camera.target_m)
            for angle in shot.angles_deg:
                poses.append(Waypoint(len(poses), rotation_deg=shot.axis * angle))
                views.append(Waypoint(len(views), *view))
        for path, waypoints in ((self._sweep, poses), (self.camera_path, views)):
            prim = self._stage.GetPrimAtPath(path)
            prim.RemoveProperty("xformOp:transform")
            bake_waypoints(prim, waypoints)
        self._stage.SetTimeCodesPerSecond(STEPS_PER_SECOND)
        self._stage.SetFramesPerSecond(STEPS_PER_SECOND)

    def move_into(self, layer: Sdf.Layer) -> None:
        """Carry on in another layer. The private stage closes, or it would compose the asset a second time."""
        Sdf.CopySpec(self.layer, self.root, layer, self.root)
        self.layer = layer
        self._stage = None

    def add_asset(self, source: Usd.Stage, identifier: str) -> None:
        """Reference the asset from the layer `identifier`, which must compose like `source`, and is never edited."""
        asset = self._asset
        time = time_code(asset.frame)
        assert asset.geometry
        rate = self.layer.timeCodesPerSecond / source.GetTimeCodesPerSecond()  # OpenUSD applies this on top
        retiming = Sdf.LayerOffset(1e9 if time.IsEarliestTime() else -time.GetValue() * _SLOW * rate, _SLOW)
        xforms = UsdGeom.XformCache(time)
        tops = {path.split("/")[1] for path in asset.geometry.paths}
        copied = {f"/{name}" for name in tops} if asset.root == "/" else {asset.root}
        with Sdf.ChangeBlock():
            reference_asset(self.layer, Sdf.Path(self.asset_path), source, identifier, asset.root, retiming, tops)
            above = xforms.GetLocalToWorldTransform(source.GetPrimAtPath(parent(asset.root) or "/"))
            self._set(f"{self._sweep}/Frame", "xformOp:transform", np.array(above) @ asset.to_asset_m)
            for path in asset.side_effects:
                if nearest(parent(path), copied):
                    Sdf.CreatePrimInLayer(self.layer, self._copy_of(path)).active = False
            for path in asset.resets:  # they would stay behind in the sweeps
                if nearest(path, copied):
                    prim = source.GetPrimAtPath(path)
                    self._add_op(prim, np.linalg.pinv(np.array(xforms.GetParentToWorldTransform(prim))))

    def add_stand_in(self, surface: Surface, dot_size_m: float) -> None:
        """Draw the measured geometry, in place of an asset whose prims would take too long to compose."""
        types = Sdf.ValueTypeNames
        mesh = {
            "points": (types.Point3fArray, Vt.Vec3fArray.FromNumpy(surface.points)),
            "faceVertexCounts": (types.IntArray, Vt.IntArray.FromNumpy(np.full(len(surface.triangles), 3, np.int32))),
            "faceVertexIndices": (types.IntArray, Vt.IntArray.FromNumpy(surface.triangles.ravel())),
            "subdivisionScheme": (types.Token, "none"),
            "doubleSided": (types.Bool, True),
        }
        dots = {
            "points": (types.Point3fArray, Vt.Vec3fArray.FromNumpy(surface.dots)),
            "widths": (types.FloatArray, Vt.FloatArray(len(surface.dots), [dot_size_m])),
        }
        with Sdf.ChangeBlock():
            for type_name, attributes in (("Mesh", mesh), ("Points", dots)):
                spec = Sdf.PrimSpec(
                    self.layer.GetPrimAtPath(f"{self._sweep}/Frame"), type_name, Sdf.SpecifierDef, type_name
                )
                for name, (value_type, value) in attributes.items():
                    Sdf.AttributeSpec(spec, name, value_type).default = value

    def free_links(self, source: Usd.Stage, shot: Shot) -> None:
        """Prepare the prims that a link's sweep moves. Those nested in another follow by themselves."""
        xforms = UsdGeom.XformCache(time_code(self._asset.frame))
        for path in shot.moving_prims:
            prim = source.GetPrimAtPath(path)
            is_free = prim and prim.IsA(UsdGeom.Xformable) and not prim.IsInstanceProxy()
            if is_free and path not in self._parents_m and path not in self._asset.resets:
                self._parents_m[path] = np.array(xforms.GetParentToWorldTransform(prim)) @ self._asset.to_asset_m
                self._add_op(prim, np.eye(4))

    def show(self, shot: Shot, step: float | None) -> None:
        """Pose the asset at a step of a shot, or at rest, and see it through that shot's camera."""
        rest = np.eye(4)
        pose = rest if step is None else shot.pose(step)
        camera = shot.camera.matrix @ self.to_host
        camera[:3, :3] /= np.linalg.norm(camera[0, :3])
        with Sdf.ChangeBlock():
            self._set(self.camera_path, "xformOp:transform", camera)
            self._set(self._sweep, "xformOp:transform", pose if shot.moving_parts is None else rest)
            for path, above in self._parents_m.items():
                leads = path in shot.moving_prims and not nearest(parent(path), shot.moving_prims)
                self._set(self._copy_of(path), _EXTRA_OP, above @ pose @ np.linalg.pinv(above) if leads else rest)

    def export(self, source: Usd.Stage, is_on_disk: bool, path: PathLike, temporary: Path) -> None:
        """Write a stage that any USD viewer can scrub to `temporary`, which is to become `path`.

        An asset that is as its files hold it is referenced; any other is stored in the stage.
        """
        self.bake()
        self._stage = None
        if is_on_disk:
            self.add_asset(source, best_relative_path(source.GetRootLayer().realPath, path))
            export(self.layer, temporary)
            return
        asset_copy = source.Flatten(addSourceFileComment=False)
        self.add_asset(source, asset_copy.identifier)
        whole = Usd.Stage.Open(self.layer).Flatten(addSourceFileComment=False)
        rename_asset_paths(whole, lambda file: best_relative_path(file, path) if os.path.isabs(file) else file)
        export(whole, temporary)

    def _build(self, camera: Camera, units_per_m: float) -> None:
        stage, scene, reach_m = self._stage, self._scene, 20 * camera.distance_m
        for path in (scene, self._sweep, f"{self._sweep}/Frame"):
            UsdGeom.Xform.Define(stage, path).AddTransformOp().Set(Gf.Matrix4d(1))
        self._set(scene, "xformOp:transform", self.to_host)
        aspect = camera.size[0] / camera.size[1]
        define_camera(stage, self.camera_path, camera.fov_deg, aspect, camera.distance_m * units_per_m).AddTransformOp()
        self.show(self._shots[0], None)

        # A little below zero, or a rug would flicker against it.
        ground = define_ground(stage, f"{scene}/Ground", (reach_m, reach_m), -0.1 * camera.pixel_m)
        assert self._asset.geometry
        is_buried = self._asset.geometry.box[0, 2] < -2 * camera.pixel_m  # an opaque ground would hide that
        self._paint(ground.GetPrim(), "Ground", _GROUND_RGB, _SEEN_THROUGH if is_buried else 1.0)
        self._paint(self._define_grid(camera).GetPrim(), "Grid", _GRID_RGB)

        marker = UsdGeom.Sphere.Define(stage, f"{scene}/Pivot")
        marker.AddScaleOp().Set(Gf.Vec3f(4 * camera.pixel_m))
        self._paint(marker.GetPrim(), "Pivot", _MARKER_RGB)
        self._paint(stage.GetPrimAtPath(self._sweep), "Orange", _ASSET_RGB)

        sun = UsdLux.DistantLight.Define(stage, f"{scene}/Sun")
        sun.CreateIntensityAttr(_SUN_INTENSITY)
        sun.AddRotateXYZOp().Set(aim_rotation(TO_LIGHT, (0, 0, 0)))
        UsdLux.DomeLight.Define(stage, f"{scene}/Sky").CreateIntensityAttr(_SKY_INTENSITY)

    def _define_grid(self, camera: Camera) -> UsdGeom.Mesh:
        """Narrow strips, which every renderer draws. They show where the floor is, however clear the ground."""
        spacing_m = grid_spacing_m(camera)
        reach_m = _GRID_LINES_EACH_WAY * spacing_m
        strip = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * (reach_m, camera.pixel_m / 2, 0)
        along_x = strip + np.arange(-_GRID_LINES_EACH_WAY, _GRID_LINES_EACH_WAY + 1)[:, None, None] * (0, spacing_m, 0)
        points = np.concatenate([along_x, along_x[..., [1, 0, 2]] * (-1, 1, 1)]).reshape(-1, 3)
        grid = UsdGeom.Mesh.Define(self._stage, f"{self._scene}/Grid")
        grid.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(points.astype(np.float32)))
        grid.CreateFaceVertexCountsAttr([4] * (len(points) // 4))
        grid.CreateFaceVertexIndicesAttr(list(range(len(points))))
        grid.CreateSubdivisionSchemeAttr("none")
        return grid

    def _paint(self, prim: Usd.Prim, name: str, colour: tuple[float, float, float], opacity: float = 1.0) -> None:
        UsdGeom.Scope.Define(self._stage, f"{self.root}/Looks")
        material = UsdShade.Material.Define(self._stage, f"{self.root}/Looks/{name}")
        shader = UsdShade.Shader.Define(self._stage, f"{self.root}/Looks/{name}/Surface")
        shader.CreateIdAttr("UsdPreviewSurface")
        shader.CreateInput("diffuseColor", Sdf.ValueTypeNames.Color3f).Set(colour)
        for input_name, value in (("roughness", 1.0), ("metallic", 0.0), ("opacity", opacity)):
            shader.CreateInput(input_name, Sdf.ValueTypeNames.Float).Set(value)
        material.CreateSurfaceOutput().ConnectToSource(shader.CreateOutput("surface", Sdf.ValueTypeNames.Token))
        binding = UsdShade.MaterialBindingAPI.Apply(prim)
        # Only an ancestor's binding reaches into instances, and a purpose's own binding beats a general one.
        for purpose in ("", "preview", "full"):
            binding.Bind(material, UsdShade.Tokens.strongerThanDescendants, purpose)

    def _copy_of(self, path: str) -> str:
        return self.asset_path + (path if self._asset.root == "/" else path[len(self._asset.root) :])

    def _add_op(self, prim: Usd.Prim, matrix: Array) -> None:
        """Give a prim's copy an outermost op."""
        copy = self._copy_of(str(prim.GetPath()))
        order = [op.GetOpName() for op in UsdGeom.Xformable(prim).GetOrderedXformOps()]
        self._set(copy, _EXTRA_OP, matrix)
        spec = Sdf.CreatePrimInLayer(self.layer, copy)
        Sdf.AttributeSpec(spec, "xformOpOrder", Sdf.ValueTypeNames.TokenArray).default = [_EXTRA_OP, *order]

    def _set(self, path: str, name: str, matrix: Any) -> None:
        spec = self.layer.GetAttributeAtPath(f"{path}.{name}") or Sdf.AttributeSpec(
            Sdf.CreatePrimInLayer(self.layer, path), name, Sdf.ValueTypeNames.Matrix4d
        )
        spec.default = Gf.Matrix4d(matrix.tolist())
