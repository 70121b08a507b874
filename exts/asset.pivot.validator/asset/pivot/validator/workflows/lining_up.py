"""Standing a library side by side at true scale."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from pxr import Sdf, Tf, Usd, UsdGeom, UsdLux, UsdUtils

from ..core.errors import CaptureError
from ..core.files import PathLike, replacing, write_text
from ..core.names import nearest
from ..core.phrases import count, length
from ..core.settings import Settings
from ..geometry.camera import Camera
from ..geometry.transforms import Array, Z, corners
from ..model.asset_report import Bounds
from ..render.cpu import ORANGE, SLATE, make_body
from ..render.pictures import Label, labelled_picture, save_picture
from ..report.document import to_json
from ..report.entries import Entry, is_accepted
from ..report.page import validation_page, write_page
from ..scene.grid import grid_positions
from ..usd.read.opening import usd_session
from ..usd.read.reading import read_asset
from ..usd.stages.layout import aim_camera, define_ground, new_stage, place_asset, relative_to
from .library import Progress, validate_library

_PICTURE_PX = (1600, 1000)
_HERO_INSET_M, _HERO_HEIGHT_M = 3.0, 2.5
_ODD_SIZE = 20  # times the median, either way


def line_up(
    paths: Iterable[PathLike] | PathLike,
    out: PathLike,
    settings: Settings | None = None,
    *,
    progress: Progress = lambda phase, done, total: None,
) -> dict[str, Any]:
    """Write lineup.usda, top.png, hero.png, lineup.json and lineup.html to `out`, and return the assets' report."""
    settings, stage_path = settings or Settings(), os.path.join(out, "lineup.usda")
    report = validate_library(paths, settings, progress=progress).report
    entries = [entry for entry in report["assets"] if entry["bounds_m"]]
    entries.sort(key=lambda entry: entry["bounds_m"]["max"][2])  # the tall ones at the back
    pictures, notes = [], []
    if entries and report["summary"]["complete"]:
        bounds = [Bounds(**entry["bounds_m"]) for entry in entries]
        positions = np.array(grid_positions(bounds))
        boxes = np.array(bounds) + positions[:, None]
        with usd_session():
            stage = new_stage()
            prims = _place(stage, entries, positions, settings)
            cameras = _furnish(stage, boxes, positions)
            _save(stage, stage_path)
            try:
                pictures = _photograph(stage, prims, entries, positions, cameras, out)
            except CaptureError as error:
                notes.append(f"No pictures: {error}")
    report["lineup"] = {"pictures": pictures, "notes": notes}
    write_text(os.path.join(out, "lineup.json"), to_json(report))
    page = validation_page(report, "Line-up", pictures)
    write_page(os.path.join(out, "lineup.html"), page | {"notes": page["notes"] + notes})
    return report


def _place(stage: Usd.Stage, entries: Sequence[Entry], positions: Array, settings: Settings) -> list[str]:
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, "/World").GetPrim())
    UsdGeom.Xform.Define(stage, "/World/Assets")
    prims = []
    for number, (entry, position) in enumerate(zip(entries, positions)):
        prim = f"/World/Assets/{Tf.MakeValidIdentifier(_stem(entry))}"
        prims.append(f"{prim}_{number}" if stage.GetPrimAtPath(prim) else prim)
        place_asset(stage, prims[-1], entry["path"], position, settings=settings)
    return prims


def _furnish(stage: Usd.Stage, boxes: Array, positions: Array) -> dict[str, Camera]:
    """Add the floor, a light and the cameras."""
    half = np.abs(np.vstack([*boxes, positions])).max(axis=0)
    heights = min(boxes[:, 0, 2].min(), 0), max(boxes[:, 1, 2].max(), 0)
    layout = corners(np.array([[*-half[:2], heights[0]], [*half[:2], heights[1]]]))
    eye = np.array([0, -half[1] - max(0.8 * half[0], heights[1], 2.0), _HERO_HEIGHT_M])
    define_ground(stage, "/World/Floor", (half[0] + _HERO_INSET_M, _HERO_INSET_M - eye[1]), 0.0)
    UsdLux.DomeLight.Define(stage, "/World/Sky").CreateIntensityAttr(1000)

    hero = Camera(eye, np.array([0, 0, min(np.mean(heights) / 2, 2.0)]), 90.0, _PICTURE_PX)
    seen = hero.project(np.vstack([corners(box) for box in boxes]))[:, :2] / _PICTURE_PX - 0.5
    hero = hero._replace(fov_deg=min(2 * math.degrees(math.atan(2.4 * np.abs(seen).max())), 100.0))
    cameras = {"top": Camera.framing(layout * (1.08, 1.08, 1), Z, _PICTURE_PX), "hero": hero}
    UsdGeom.Scope.Define(stage, "/World/Cameras")
    for name, camera in zip(("TopDown", "Hero"), cameras.values()):
        aspect = _PICTURE_PX[0] / _PICTURE_PX[1]
        aim_camera(
            stage, f"/World/Cameras/{name}", camera.eye_m.tolist(), camera.target_m.tolist(), camera.fov_deg, aspect
        )
    return cameras


def _save(stage: Usd.Stage, path: str) -> None:
    copy = Sdf.Layer.CreateAnonymous()
    copy.TransferContent(stage.GetRootLayer())
    with replacing(path) as temporary:
        UsdUtils.ModifyAssetPaths(copy, lambda file: relative_to(file, path))
        copy.Export(str(temporary))


def _photograph(
    stage: Usd.Stage,
    prims: list[str],
    entries: Sequence[Entry],
    positions: Array,
    cameras: dict[str, Camera],
    out: PathLike,
) -> list[str]:
    geometry = read_asset(stage, "/World/Assets", Settings()).geometry
    if geometry is None:
        return []
    sizes_m = np.array([max(Bounds(**entry["bounds_m"]).size) for entry in entries])
    ratios = sizes_m / (np.median(sizes_m) or 1.0)
    labels = [_label(*details) for details in zip(entries, positions, sizes_m, ratios)]
    faulty = {prim for prim, label in zip(prims, labels) if not label.is_fine}
    is_faulty = np.array([nearest(path, faulty) is not None for path in geometry.paths])
    pixel_m = min(camera.pixel_m for camera in cameras.values())
    groups = [(np.flatnonzero(is_faulty), ORANGE), (np.flatnonzero(~is_faulty), SLATE)]
    bodies = [make_body(geometry.select(parts), pixel_m, colour) for parts, colour in groups if len(parts)]
    labels.sort(key=lambda label: label.is_fine)
    caption = (
        f"{count(len(entries), 'asset')} at true scale; {len(faulty):,} in orange to look at; red is below the floor"
    )
    for name, camera in cameras.items():
        save_picture(labelled_picture(bodies, camera, labels, caption), os.path.join(out, f"{name}.png"))
    return [f"{name}.png" for name in reversed(cameras)]


def _label(entry: Entry, position_m: Array, size_m: float, ratio: float) -> Label:
    detail, is_fine = length(size_m), is_accepted(entry)
    if not is_fine:
        base_m = -entry["bounds_m"]["min"][2]
        detail += (
            f", {'sinks' if base_m > 0 else 'floats'} {length(abs(base_m))}" if entry["checks"] else ", incomplete"
        )
    if ratio > _ODD_SIZE or 0 < ratio < 1 / _ODD_SIZE:
        detail, is_fine = (
            detail + f", {max(ratio, 1 / ratio):.0f}x {'larger' if ratio > 1 else 'smaller'} than most",
            False,
        )
    return Label(position_m, np.array(Bounds(**entry["bounds_m"])) + position_m, _stem(entry)[:28], detail, is_fine)


def _stem(entry: Entry) -> str:
    return os.path.splitext(os.path.basename(entry["path"]))[0]
