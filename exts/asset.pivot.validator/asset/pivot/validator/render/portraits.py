"""Stills of one asset: the thumbnail, the close-up of a speck, and how it would stand after a turn."""

from __future__ import annotations

import math
import os
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from ..core.files import PathLike
from ..geometry.assembly import Assembly
from ..geometry.camera import Camera
from ..geometry.transforms import Array, apply, corners, translation
from ..model.asset_report import Action, AssetReport, Views
from ..model.findings import Code
from ..model.reshape import QUARTER_TURNS, Reshape
from .cpu import CpuRenderer
from .drawing import BLUE, GREEN, canvas, mark_pivot, save_picture
from .shots import Shot
from .view import CameraView

TOWARD_EYE = (0.85, -0.53, 0.5)
_THUMBNAIL_PX = (256, 192)
_INSET_PX = (200, 152)
_TURNED_PX = (192, 144)

_NEAR = 1.5  # largest sides: an origin further from the asset than this is left out of its picture
_SPECK_PX = 90


def is_a_speck(geometry: Assembly, shot: Shot) -> bool:
    return bool(np.ptp(geometry.box, axis=0).max() < _SPECK_PX * shot.camera.pixel_m)


def close_up(renderer: CpuRenderer, geometry: Assembly, report: AssetReport) -> Image.Image:
    """The asset alone, on a floor of its own, with the advised pivot."""
    box = geometry.box
    camera = Camera.framing(corners(box), TOWARD_EYE, _INSET_PX, margin_px=12)
    image = _smooth(renderer, camera, box[0, 2])
    if report.advice and report.action == Action.MOVE:
        mark_pivot(image, camera.project(np.array([report.advice.point_m]))[0, :2], 20, GREEN)
    return image


def with_portraits(
    renderer: CpuRenderer, geometry: Assembly, report: AssetReport, out: PathLike, folder: str
) -> AssetReport:
    """Write the thumbnail and the turned views under out/folder, and name them in the report."""
    thumbnail, camera = _thumbnail(renderer, geometry.box)
    mends = [
        finding.mend.split()[-1] for finding in report.findings if finding.code == Code.NOT_UPRIGHT and finding.mend
    ]
    turns = tuple(dict.fromkeys([*mends, *QUARTER_TURNS]))
    names = f"{folder}/thumbnail.jpg", f"{folder}/turned.jpg"
    for name, image in zip(names, (thumbnail, _turned(renderer, geometry, turns))):
        save_picture(image, os.path.join(out, name))
    projection = camera.projection / (*camera.size, 1) / camera.distance_m
    views = Views(tuple(float(f"{value:.6g}") for value in projection.ravel()), names[1], turns)
    return replace(report, thumbnail=names[0], views=views)


def _thumbnail(renderer: CpuRenderer, box: Array) -> tuple[Image.Image, Camera]:
    """With the origin marked. One that is far off is pointed at."""
    is_near = np.linalg.norm(np.clip(0, *box)) <= _NEAR * np.ptp(box, axis=0).max()
    seen = np.vstack([corners(box), np.zeros((int(is_near), 3))])
    camera = Camera.framing(seen, TOWARD_EYE, _THUMBNAIL_PX, margin_px=12)
    is_floor_in_view = is_near and camera.eye_m[2] > 0.1 * camera.distance_m
    image = _smooth(renderer, camera, 0.0 if is_floor_in_view else box[0, 2])
    if is_near:
        mark_pivot(image, camera.project(np.zeros((1, 3)))[0, :2], 22)
    else:
        x, y = camera.matrix[:2, :3] @ -box.mean(axis=0)
        _point_outwards(image, math.atan2(-y, x))
    return image, camera


def _turned(renderer: CpuRenderer, geometry: Assembly, turns: tuple[str, ...]) -> Image.Image:
    """Side by side, each stood on its base."""
    poses = []
    boxes = []
    for turn in turns:
        matrix = Reshape.parse(turn=turn).matrix_m
        box = geometry.transformed(matrix).box if turn not in QUARTER_TURNS else np.sort(apply(geometry.box, matrix), 0)
        base = (*box.mean(axis=0)[:2], box[0, 2])
        poses.append(matrix @ translation(np.negative(base)))
        boxes.append(box - base)
    camera = Camera.framing(corners(np.array(boxes)).reshape(-1, 3), TOWARD_EYE, _TURNED_PX, margin_px=10)
    view, figure = CameraView(camera), renderer.figure(camera.pixel_m)
    strip = canvas(np.hstack([view.render([figure._replace(pose=pose)]) for pose in poses]))
    x, y, _ = camera.project(np.zeros((1, 3)))[0]
    for number in range(len(turns)):
        mark_pivot(strip, np.array([x + number * _TURNED_PX[0], y]), 18, GREEN)
    return strip


def _smooth(renderer: CpuRenderer, camera: Camera, floor_m: float) -> Image.Image:
    """Rendered at twice the size."""
    large = camera._replace(size=(2 * camera.size[0], 2 * camera.size[1]))
    pixels = CameraView(large, floor_m).render([renderer.figure(large.pixel_m)])
    return Image.fromarray(pixels).convert("RGB").reduce(2).convert("RGBA")


def _point_outwards(image: Image.Image, angle: float) -> None:
    along = np.array([math.cos(angle), math.sin(angle)])
    half = np.array(image.size) / 2
    tip = half + along * ((half - 4) / np.abs(along).clip(1e-9)).min()
    across = along[::-1] * (8, -8)
    ImageDraw.Draw(image).polygon([*tip, *(tip - 18 * along + across), *(tip - 18 * along - across)], BLUE)
