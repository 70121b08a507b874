"""A pivot that is being placed: where it would go, how the asset would be turned, and how that would look."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...checks.places import Places
from ...checks.score import score
from ...checks.targets import Named, Target
from ...core.errors import CaptureError
from ...core.names import leaf
from ...geometry.camera import Camera
from ...geometry.mass import even_center_of_mass
from ...geometry.picking import Sight, Snap, SurfacePicker
from ...geometry.transforms import Array, apply, corners, translation
from ...model.asset_report import Action
from ...model.measures import Point, as_bounds, as_point
from ...model.reshape import Reshape
from ...render.cpu import CpuRenderer
from ...render.drawing import GREEN, canvas, draw_axes, mark_pivot
from ...render.view import CameraView
from .asset_result import AssetResult

PICTURE_PX = (480, 320)
_MOST_ANCHORS = 60
_ELEVATION = 0.55


class Choice(NamedTuple):
    """A point is on the asset as it is now. A name is located after the reshape."""

    target: Target
    reshape: Reshape = Reshape()
    heading_deg: float = -32.0  # of the picture
    is_from_below: bool = False


class Outlook(NamedTuple):
    """What a choice would give."""

    choice: Choice
    point_m: Point  # on the asset as it is now
    score: float
    camera: Camera
    pixels: Array | None  # None without the ray tracer


class Draft:
    """Its methods that take a Choice may run on any thread."""

    def __init__(self, result: AssetResult) -> None:
        assert result.asset and result.asset.geometry and result.report.advice
        self.result = result
        self._asset = result.asset
        self._geometry = result.asset.geometry
        self._renderer = CpuRenderer(self._geometry)
        advice = result.report.advice
        self.first_choice = self.choice = Choice(Named.KEEP if advice.action == Action.KEEP else advice.target)
        self.outlook: Outlook | None = None
        self.snap = Snap.VERTEX

    @property
    def target(self) -> Target:
        """As a fix takes it."""
        target, reshape = self.choice[:2]
        return target if isinstance(target, str) else as_point(apply(np.array(target), reshape.matrix_m))

    @property
    def to_stage_units(self) -> Array:
        """(3, 3): from the report's frame to the stage's own axes and units."""
        return np.linalg.inv(self._asset.frame.to_m)[:3, :3]

    @cached_property
    def anchors(self) -> dict[str, Callable[[], Target]]:
        """By label. One may take a while to find."""
        asset = self._asset
        points = {f"Joint {leaf(joint.prim)}": joint.frames[1, 3, :3] for joint in asset.joints[:_MOST_ANCHORS]}
        for body in asset.bodies[:_MOST_ANCHORS]:
            if body.center_of_mass_m is not None:
                points[f"Centre of mass of {leaf(body.prim)}"] = body.center_of_mass_m
        anchors: dict[str, Callable[[], Target]] = {
            "Centre of mass, at even density": lambda: as_point(even_center_of_mass(self._geometry)),
            "Centre of its foot": lambda: Named.FOOT,
            "Walking surface": lambda: Named.FLOOR,
        }
        return anchors | {label: partial(as_point, point_m) for label, point_m in points.items()}

    def choose(self, target: Target) -> None:
        self.choice = self.choice._replace(target=target)

    def reshape(self, reshape: Reshape) -> None:
        """What is turned has a new base, so a pivot that was to stay goes there."""
        is_turned = reshape.turns != self.choice.reshape.turns and self.choice.target == Named.KEEP
        self.choice = self.choice._replace(reshape=reshape, target="base" if is_turned else self.choice.target)

    def look_at(self, choice: Choice) -> Outlook:
        matrix_m = choice.reshape.matrix_m
        geometry = self._geometry.transformed(matrix_m) if choice.reshape.is_wanted else self._geometry
        if isinstance(choice.target, str):
            pivot_op_m = self._asset.pivot_op_m and as_point(apply(np.array(self._asset.pivot_op_m), matrix_m))
            asset = self._asset._replace(geometry=geometry, pivot_op_m=pivot_op_m)
            new_m = np.array(Places(asset, as_bounds(geometry.box)).locate(choice.target))
        else:
            new_m = apply(np.array(choice.target), matrix_m)
        value = score(geometry.transformed(translation(-new_m)), self.result.settings).value
        camera, pixels = self._picture(choice, geometry.box / choice.reshape.scale, new_m / choice.reshape.scale)
        return Outlook(choice, as_point(apply(new_m, np.linalg.inv(matrix_m))), value, camera, pixels)

    def sight_in_picture(self, across: float, down: float) -> Sight | None:
        """Through a point of the picture, given in shares of its sides."""
        if self.outlook is None:
            return None
        sight = Sight.through(self.outlook.camera, across * PICTURE_PX[0], down * PICTURE_PX[1])
        return sight.transformed(_turn_of(self.outlook.choice).T)

    def pick(self, sight: Sight, snap: Snap) -> Point | None:
        point_m = self._picker.pick(sight, snap)
        return None if point_m is None else as_point(point_m)

    @cached_property
    def _picker(self) -> SurfacePicker:
        return SurfacePicker(self._geometry)

    def _picture(self, choice: Choice, box: Array, pivot_m: Array) -> tuple[Camera, Array | None]:
        """The floor is at the new pivot, as it will be when the asset is placed."""
        heading = math.radians(choice.heading_deg)
        toward_eye = (math.cos(heading), math.sin(heading), -_ELEVATION if choice.is_from_below else _ELEVATION)
        camera = Camera.framing(corners(box), toward_eye, PICTURE_PX, margin_px=18)
        is_floor_seen = camera.eye_m[2] > pivot_m[2] + 0.05 * camera.distance_m and not choice.is_from_below
        floor_m = pivot_m[2] if is_floor_seen else min(camera.eye_m[2], box[0, 2]) - 100 * camera.distance_m
        try:
            figure = self._renderer.figure(camera.pixel_m)._replace(pose=_turn_of(choice))
        except CaptureError:
            return camera, None
        pixels = CameraView(camera, floor_m).render([figure])
        image = canvas(pixels)
        old, new = camera.project(np.array([(0, 0, 0), pivot_m]))
        if old[2] > 0:
            mark_pivot(image, old[:2], 22)
        mark_pivot(image, new[:2], 30, GREEN)
        draw_axes(image, camera, self._asset.frame.up_axis, (36, PICTURE_PX[1] - 32))
        return camera, pixels


def _turn_of(choice: Choice) -> Array:
    """A scale does not show in a picture."""
    return choice.reshape._replace(scale=1).matrix_m
