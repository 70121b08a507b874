"""The pivot, the box, the suggested pivot and the verdict, drawn over the viewport."""

from __future__ import annotations

from typing import Any

import numpy as np
from omni.ui import scene as sc

from ..geometry.transforms import AXES, Array, corners
from ..model.asset_report import AssetReport
from ..model.measures import Point
from ..ui import style

_EDGES = [(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]


class Overlay:
    def __init__(self, window: Any, report: AssetReport, to_stage: Array) -> None:
        assert report.bounds_m
        self._viewport, self._frame = window.viewport_api, window.get_frame("asset.pivot.validator")
        self._arm_m, box = 0.06 * max(report.bounds_m.size), corners(np.array(report.bounds_m))
        colour = style.COLOURS[report.tone]
        with self._frame:
            self._view = sc.SceneView()
        with self._view.scene, sc.Transform(transform=_matrix(to_stage)):
            self._cross("pivot", style.NOTE)
            self._pose = sc.Transform()
            with self._pose:
                for a, b in _EDGES:
                    sc.Line(box[a].tolist(), box[b].tolist(), color=colour)
                with sc.Transform(transform=sc.Matrix44.get_translation_matrix(*box[7].tolist())):
                    sc.Label(f"{report.verdict}  {report.score:.2f}", color=colour, size=22)
                self._suggested = sc.Transform()
                with self._suggested:
                    self._cross("suggested pivot", style.GOOD)
        self._viewport.add_scene_view(self._view)

    def show(self, pose: Array, suggested_m: Point | None) -> None:
        self._pose.transform = _matrix(pose)
        self._suggested.visible = suggested_m is not None and np.linalg.norm(suggested_m) > self._arm_m / 20
        self._suggested.transform = sc.Matrix44.get_translation_matrix(*(suggested_m or (0, 0, 0)))

    def destroy(self) -> None:
        self._viewport.remove_scene_view(self._view)
        self._view.scene.clear()
        self._frame.clear()

    def _cross(self, name: str, colour: int) -> None:
        for arm in AXES * self._arm_m:
            sc.Line((-arm).tolist(), arm.tolist(), color=colour, thickness=3)
        sc.Label(f"  {name}", color=colour, size=16)


def _matrix(matrix: Array) -> Any:
    return sc.Matrix44(*matrix.ravel().tolist())
