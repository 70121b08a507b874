"""What doubles cannot prove about Kit, for the Self Test button and for omni.kit.test. They replace the open stage."""

from __future__ import annotations

import logging
import os
import tempfile
import time
import unittest
from collections.abc import Callable
from typing import Any

import carb.settings
import numpy as np
import omni.kit.undo
import omni.timeline
import omni.usd
from omni.kit.viewport.utility import get_active_viewport
from pxr import Usd, UsdGeom

from ..batch.interpreter import why_workers_cannot_start
from ..ui.host import Progress
from ..ui.state import editing
from ..ui.state.scene_review import SceneReview
from ..ui.state.session import Session
from ..ui.state.turns import in_thread
from ..ui.state.work_queue import WorkQueue
from ..usd.read.watching import PREVIEW_ROOT
from .kit_host import KitHost

log = logging.getLogger(__name__)

_WATCHED_SETTINGS = ("/omni/replicator/captureOnPlay", "/app/asyncRendering")
_PATIENCE_S = 600


async def run_checks(progress: Progress) -> dict[str, str | None]:
    """Each check, with its fault if it failed."""
    names = unittest.defaultTestLoader.getTestCaseNames(InKitChecks)
    faults: dict[str, str | None] = {}
    for number, name in enumerate(names):
        title = name.removeprefix("test_").replace("_", " ")
        progress(f"Self test {number + 1} of {len(names)}", number / len(names))
        checks = InKitChecks(name)
        try:
            try:
                await checks.setUp()
                await getattr(checks, name)()
            finally:
                await checks.tearDown()
            faults[title] = None
        except Exception as error:
            log.warning("The self test failed: %s", title, exc_info=error)
            faults[title] = f"{type(error).__name__}: {error}"
    return faults


class InKitChecks(unittest.TestCase):
    async def setUp(self) -> None:  # type: ignore[override]
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.context = omni.usd.get_context()
        self.timeline = omni.timeline.get_timeline_interface()
        self.host = KitHost()
        self.session = Session(self.host)
        await self.context.open_stage_async(_write_floating_post(self.folder.name))
        for _ in range(10):
            await self.host.next_frame()
        self.stage = self.context.get_stage()
        self.context.get_selection().set_selected_prim_paths(["/Post/Body"], False)

    async def tearDown(self) -> None:  # type: ignore[override]
        self.session.close()
        self.host.close()
        await self.host.settled()
        self.stage = None
        await self.context.new_stage_async()
        self.folder.cleanup()

    async def test_a_run_scores_films_and_leaves_the_stage_clean(self) -> None:
        before = self._state()
        report = await self.session.validate()
        self.assertEqual((report.reason, report.findings), ("below_threshold", ()))
        self.assertTrue(all(map(self.session.video_path, ("tilt", "spin"))))
        await self._expect_restored(before)
        self.assertFalse(self.context.has_pending_edit())
        self.assertFalse(self.session.is_stale)

    async def test_frame_n_shows_pose_n_and_nothing_of_the_users_scene(self) -> None:
        self.assertEqual((await self.session.validate()).findings, ())
        clip = self.session.clips["tilt"]
        for frame, step in zip(clip.frames, clip.shot.captured_steps):
            pixels = frame[40:-40].astype(int)
            columns = np.nonzero(pixels[..., 0] > pixels[..., 2] + 60)[1]
            expected = clip.shot.camera.project(np.array([[0, 0, 1.0]]) @ clip.shot.pose(step)[:3, :3])[0, 0]
            self.assertAlmostEqual(columns.mean(), expected, delta=12, msg=f"step {step}")

    async def test_undo_after_a_run_takes_back_the_users_last_edit(self) -> None:
        original = self.stage.GetRootLayer().ExportToString()
        await self.session.validate()
        await editing.fix(self.session, "base")
        self.assertEqual(self.session.report and self.session.report.status, "pass")
        self.host.end_preview()
        await self.host.settled()
        omni.kit.undo.undo()
        self.assertEqual(self.stage.GetRootLayer().ExportToString(), original)
        self.assertTrue(self.session.is_stale)

    async def test_cancel_in_mid_run(self) -> None:
        before = await self._start_filming()
        self.session.cancel()
        await self._expect_restored(before)

    async def test_save_in_mid_run(self) -> None:
        await self._start_filming()
        await self.context.save_stage_async()
        self.assertFalse(self.stage.GetPrimAtPath(PREVIEW_ROOT))
        with open(self.stage.GetRootLayer().realPath, encoding="utf-8") as file:
            self.assertNotIn("PivotValidator", file.read())

    async def test_close_in_mid_run(self) -> None:
        before = await self._start_filming()
        self.stage = None
        await self.context.close_stage_async()
        await self._until(lambda: not self.session.is_busy)
        await self.host.settled()
        self.assertEqual(_settings(), before["settings"])

    async def test_play_ends_the_preview(self) -> None:
        await self.session.validate()
        await self.host.settled()
        self.timeline.play()
        await self._until(lambda: not self.host.is_previewing)
        self.timeline.stop()
        self.assertFalse(self.stage.GetPrimAtPath(PREVIEW_ROOT))

    async def test_play_in_mid_run_goes_on_playing(self) -> None:
        await self._start_filming()
        self.timeline.play()
        await self._until(lambda: not self.session.is_busy)
        await self.host.settled()
        is_stopped = self.timeline.is_stopped()
        self.timeline.stop()
        self.assertFalse(is_stopped)

    async def test_workers_start_on_kits_own_python(self) -> None:
        self.assertIsNone(await in_thread(why_workers_cannot_start))
        queue = WorkQueue(self.session)
        await queue.validate_folder(self.folder.name)
        self.assertEqual([report.verdict for report in queue.rows], ["move"])

    async def test_the_audit_can_use_its_ray_tracer_beside_kits_libraries(self) -> None:
        audit = await SceneReview(self.session).run_audit()
        self.assertEqual([finding.code for finding in audit.findings], ["floating"])

    async def _start_filming(self) -> dict[str, Any]:
        before = self._state()
        self.session.start(self.session.validate())
        await self._until(lambda: self.session.activity.startswith("Filming"))
        return before

    async def _expect_restored(self, before: dict[str, Any]) -> None:
        await self._until(lambda: not self.session.is_busy)
        self.host.end_preview()
        await self.host.settled()
        self.assertEqual(self._state(), before)

    async def _until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while not condition():
            self.assertLess(time.monotonic(), deadline, self.session.notice)
            await self.host.next_frame()

    def _state(self) -> dict[str, Any]:
        root, viewport, timeline = self.stage.GetRootLayer(), get_active_viewport(), self.timeline
        return {
            "root layer": (root.ExportToString(), root.dirty),
            "session sublayers": list(self.stage.GetSessionLayer().subLayerPaths),
            "edit target": self.stage.GetEditTarget().GetLayer().identifier,
            "camera": viewport and str(viewport.camera_path),
            "selection": self.context.get_selection().get_selected_prim_paths(),
            "timeline": (timeline.is_stopped(), timeline.get_play_every_frame(), timeline.is_auto_updating()),
            "settings": _settings(),
        }


def _settings() -> list[object]:
    return [carb.settings.get_settings().get(key) for key in _WATCHED_SETTINGS]


def _write_floating_post(folder: str) -> str:
    """A red post from 0.5 m to 1.5 m up, which would show in the frames if it were not hidden."""
    stage = Usd.Stage.CreateNew(os.path.join(folder, "post.usda"))
    UsdGeom.SetStageUpAxis(stage, "Z")
    UsdGeom.SetStageMetersPerUnit(stage, 1.0)
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, "/Post").GetPrim())
    body = UsdGeom.Mesh.Define(stage, "/Post/Body")
    body.CreatePointsAttr([(x, y, z) for z in (0.5, 1.5) for y in (-0.1, 0.1) for x in (-0.1, 0.1)])
    body.CreateFaceVertexCountsAttr([4] * 6)
    body.CreateFaceVertexIndicesAttr([0, 2, 3, 1, 4, 5, 7, 6, 0, 1, 5, 4, 2, 6, 7, 3, 0, 4, 6, 2, 1, 3, 7, 5])
    body.CreateSubdivisionSchemeAttr("none")
    body.CreateDisplayColorAttr([(1, 0, 0)])
    stage.Save()
    return stage.GetRootLayer().realPath
