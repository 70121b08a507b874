"""What is drawn over the viewport: the sweep's box and verdict, or the marker of a pivot that is being placed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import omni.ui as ui
from omni.ui import scene as sc

from ..geometry.picking import Sight
from ..geometry.transforms import AXES, Array, corners
from ..model.asset_report import Action, AssetReport
from ..model.measures import Bounds, Point
from ..ui.host import Marker
from ..ui.parts import style

_EDGES = [(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]
_ARM = 0.06  # of the asset's largest side
_TEXT_PX = 18
_LETTER_PX = 9
_OUTLINE_PX = 3


class _Overlay:
    def __init__(self, window: Any, name: str, bounds_m: Bounds) -> None:
        self._viewport = window.viewport_api
        self._frame = window.get_frame(f"asset.pivot.validator.{name}")
        self._box = corners(np.array(bounds_m))
        self._arm_m = _ARM * max(bounds_m.size)
        with self._frame:
            self._view = sc.SceneView()
        self._viewport.add_scene_view(self._view)

    def destroy(self) -> None:
        self._viewport.remove_scene_view(self._view)
        self._view.scene.clear()
        self._frame.clear()

    def _draw_box(self, colour: int) -> None:
        for a, b in _EDGES:
            sc.Line(self._box[a].tolist(), self._box[b].tolist(), color=colour)

    def _draw_cross(self, point_m: Point, name: str, colour: int, label_rise_px: float) -> None:
        with sc.Transform(transform=sc.Matrix44.get_translation_matrix(*point_m)):
            for ink, thickness in ((style.CARD, 3 + _OUTLINE_PX), (colour, 3)):
                for arm in AXES * self._arm_m:
                    sc.Line((-arm).tolist(), arm.tolist(), color=ink, thickness=thickness)
            _label(name, colour, label_rise_px)


class SweepOverlay(_Overlay):
    def __init__(self, window: Any, report: AssetReport, to_stage: Array) -> None:
        assert report.bounds_m and report.advice
        super().__init__(window, "sweep", report.bounds_m)
        colour = style.COLOURS[report.tone]
        with self._view.scene, sc.Transform(transform=_matrix(to_stage)):
            self._draw_cross((0, 0, 0), "pivot", style.NOTE, -_TEXT_PX)
            self._pose = sc.Transform()
            with self._pose:
                self._draw_box(colour)
                with sc.Transform(transform=sc.Matrix44.get_translation_matrix(*self._box[7].tolist())):
                    _label(f"{report.verdict}  {report.score:.2f}", colour, _TEXT_PX)
                if report.action == Action.MOVE:
                    self._draw_cross(report.advice.point_m, "advised", style.GOOD, _TEXT_PX)

    def show(self, pose: Array) -> None:
        self._pose.transform = _matrix(pose)


class MarkerOverlay(_Overlay):
    def __init__(self, window: Any, marker: Marker) -> None:
        super().__init__(window, "marker", marker.bounds_m)
        with self._view.scene:
            if marker.on_click:
                self._listen(marker.on_click)
            with sc.Transform(transform=_matrix(marker.to_stage)):
                self._draw_box(style.DIM)
                self._draw_cross((0, 0, 0), "pivot", style.NOTE, -_TEXT_PX)
                self._draw_cross(marker.point_m, "new pivot", style.GOOD, _TEXT_PX)

    def _listen(self, on_click: Callable[[Sight], None]) -> None:
        def clicked(screen: Any) -> None:
            x, y = screen.gesture_payload.mouse
            across, down = 2 / self._view.computed_width, 2 / self._view.computed_height
            rays = [self._view.get_ray_from_ndc(sc.Vector2(*at)) for at in ((x, y), (x + across, y), (x, y - down))]
            on_click(Sight(*(np.array([[*ray[part]] for ray in rays], float) for part in (0, 1))))

        sc.Screen(gesture=sc.ClickGesture(clicked))


def _label(text: str, colour: int, rise_px: float) -> None:
    """On a dark plate of a fixed size, so that it reads against any scene."""
    width_px = _LETTER_PX * len(text) + _TEXT_PX
    beside = sc.Matrix44.get_translation_matrix(width_px + 2 * _TEXT_PX, 2 * rise_px, 0)
    with (
        sc.Transform(look_at=sc.Transform.LookAt.CAMERA),
        sc.Transform(scale_to=sc.Space.SCREEN),
        sc.Transform(transform=beside),
    ):
        sc.Rectangle(2 * width_px, 2.6 * _TEXT_PX, color=style.CARD)
        sc.Label(text, color=colour, size=_TEXT_PX, alignment=ui.Alignment.CENTER)


def _matrix(matrix: Array) -> Any:
    return sc.Matrix44(*matrix.ravel().tolist())
