"""Frames from Replicator, with everything that it disturbs put back."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import carb.settings
import numpy as np
import omni.kit.undo
import omni.replicator.core as rep
import omni.timeline
import omni.usd
from pxr import Usd

from ..core.errors import CaptureError
from ..geometry.transforms import Array
from ..render.frame_faults import shows_asset
from .teardown import Teardown

FIRST_STEP_TIME_LIMIT_S = 180
STEP_TIME_LIMIT_S = 30
_CAPTURE_ON_PLAY = "/omni/replicator/captureOnPlay"
_ASYNC_RENDERING = "/app/asyncRendering"
_USERS_GRAPHS = ("/Replicator", "/WriterOrchestrator")
_WARM_UP_STEPS = 15
_RETRIES = 6
_LOADING_UPDATES = 1200
_STOPPING_UPDATES = 300
_UPDATES_AFTER_STOP = 10


class Capture:
    def __init__(self, next_frame: Callable[[], Awaitable[None]]) -> None:
        self._context = omni.usd.get_context()
        self._timeline = omni.timeline.get_timeline_interface()
        self._stage = self._context.get_stage()
        self._settings = carb.settings.get_settings()
        graphs = filter(None, map(self._stage.GetPrimAtPath, _USERS_GRAPHS))
        if any(graph.GetChildren() for graph in graphs):  # Isaac Sim 5.1 saves an empty one
            raise CaptureError("the stage has a Replicator graph of its own, which capturing would run.")
        if not rep.orchestrator.get_is_stopped():
            raise CaptureError("Replicator is already running.")
        self._next_frame = next_frame
        self._teardown = Teardown()
        self._undo_pause = Teardown()
        self._timeline_flags = self._timeline.get_play_every_frame(), self._timeline.is_auto_updating()
        self._async_rendering = self._settings.get(_ASYNC_RENDERING)
        self._capture_on_play = bool(self._settings.get(_CAPTURE_ON_PLAY))
        self._annotator: Any = None
        self._closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def begin(self, camera_path: str, size: tuple[int, int]) -> None:
        self._shape = (size[1], size[0], 4)

        self._teardown.add(self._restore_timeline)
        rep.orchestrator.set_capture_on_play(False)  # or the second step would start physics
        for _ in range(_LOADING_UPDATES):
            await self._next_frame()
            self._check_open()
            _, loaded, total = self._context.get_stage_loading_status()
            if loaded >= total:
                break
        self._teardown.add(rep.orchestrator.stop)
        with Usd.EditContext(self._stage, self._stage.GetSessionLayer()):  # never held across an await
            product = rep.create.render_product(camera_path, size, name="AssetPivotValidator")
            self._teardown.add(product.destroy)
            self._annotator = rep.AnnotatorRegistry.get_annotator("rgb")
            self._annotator.attach(product)
            self._teardown.add(self._annotator.detach)
        self._teardown.add(self._undo_pause.run)
        if not self._stage.GetPrimAtPath("/Orchestrator"):  # the first step builds it, with undoable commands
            omni.kit.undo.begin_disabled()
            self._undo_pause.add(omni.kit.undo.end_disabled)
        await self._step(16, FIRST_STEP_TIME_LIMIT_S)
        self._undo_pause.run()
        await self.frame(_WARM_UP_STEPS, 16)

    async def frame(self, tries: int = _RETRIES, subframes: int = 4) -> Array:
        """The stage as it is posed now. If the asset never shows, the last frame is left for the engine to judge."""
        frame = None
        for _ in range(tries):
            await self._step(subframes, STEP_TIME_LIMIT_S)
            data = self._annotator.get_data(do_array_copy=True)
            if getattr(data, "shape", None) == self._shape:
                frame = np.array(data, np.uint8)
                frame[..., 3] = 255
                if shows_asset(frame):
                    break
        if frame is None:
            raise CaptureError(f"Replicator returned no image in {tries} steps.")
        return frame

    def close(self) -> None:
        self._teardown.run()
        if not self._closed.done():
            self._closed.set_result(None)

    async def settle(self) -> None:
        """Replicator stops over several updates, and Kit can hang if async rendering returns sooner."""
        for _ in range(_STOPPING_UPDATES):
            if rep.orchestrator.get_is_stopped():
                break
            await self._next_frame()
        for _ in range(_UPDATES_AFTER_STOP):
            await self._next_frame()
        self._restore_timeline()
        # Only now: with this on, Replicator's stop would stop a timeline that the user has started.
        rep.orchestrator.set_capture_on_play(self._capture_on_play)
        if self._async_rendering not in (None, self._settings.get(_ASYNC_RENDERING)):
            self._settings.set(_ASYNC_RENDERING, self._async_rendering)

    async def _step(self, subframes: int, time_limit_s: float) -> None:
        """A step can wait for ever, above all once Replicator has been stopped under it."""
        self._check_open()
        step = asyncio.ensure_future(
            rep.orchestrator.step_async(rt_subframes=subframes, pause_timeline=False, delta_time=0.0)
        )
        try:
            await asyncio.wait([step, self._closed], timeout=time_limit_s, return_when=asyncio.FIRST_COMPLETED)
            self._check_open()
            if not step.done():
                raise CaptureError(f"Replicator did not finish a frame in {time_limit_s:g} s.")
            step.result()
        finally:
            step.cancel()

    def _check_open(self) -> None:
        if not self._timeline.is_stopped():
            raise CaptureError("the timeline started playing.")
        if self._closed.done():
            raise CaptureError("the preview was closed.")

    def _restore_timeline(self) -> None:
        self._timeline.set_play_every_frame(self._timeline_flags[0])
        self._timeline.set_auto_update(self._timeline_flags[1])
