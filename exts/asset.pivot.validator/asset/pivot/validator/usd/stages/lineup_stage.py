"""The stage of a line-up: each asset on its spot, a floor, a light and the cameras."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pxr import Tf, UsdGeom, UsdLux

from ...core.files import PathLike
from ...core.paths import best_relative_path
from ...core.settings import Settings
from ...scene.lineup_layout import LineupLayout
from ..edit.copying import copy_of, export
from ..read.asset_paths import rename_asset_paths
from .layout import aim_camera, define_ground, define_placement, new_stage

ASSETS_PRIM = "/World/Assets"


def write_lineup_stage(
    files: Sequence[str], layout: LineupLayout, settings: Settings, path: PathLike, temporary: Path
) -> list[str]:
    """Write it to `temporary`, which is to become `path`, and return the prim of each file."""
    stage = new_stage()
    UsdGeom.Xform.Define(stage, ASSETS_PRIM)
    prims = []
    for number, (file, position_m) in enumerate(zip(files, layout.positions_m)):
        prim = f"{ASSETS_PRIM}/{Tf.MakeValidIdentifier(Path(file).stem)}"
        if stage.GetPrimAtPath(prim):
            prim = f"{prim}_{number}"
        define_placement(stage, prim, file, position_m, 0.0, settings.for_path(file))
        prims.append(prim)

    define_ground(stage, "/World/Floor", layout.floor_half_sides_m, 0.0)
    UsdLux.DomeLight.Define(stage, "/World/Sky").CreateIntensityAttr(1000)
    UsdGeom.Scope.Define(stage, "/World/Cameras")
    for name, camera in (("TopDown", layout.top), ("Hero", layout.hero)):
        aspect = camera.size[0] / camera.size[1]
        aim_camera(
            stage, f"/World/Cameras/{name}", camera.eye_m.tolist(), camera.target_m.tolist(), camera.fov_deg, aspect
        )

    copy = copy_of(stage.GetRootLayer())
    rename_asset_paths(copy, lambda file: best_relative_path(file, path))
    export(copy, temporary)
    return prims
