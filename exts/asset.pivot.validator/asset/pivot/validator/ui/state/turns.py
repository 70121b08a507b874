"""Long work without a frozen window."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from time import perf_counter
from typing import Any, TypeVar

from pxr import Sdf, Usd

from ...core.errors import AssetError, Cancelled
from ...usd.read.survey import Checkpoint
from ...usd.read.watching import EditWatch

T = TypeVar("T")

_TURN_S = 0.025
_ATTEMPTS = 3


async def in_thread(work: Callable[..., T], *arguments: Any) -> T:
    """For work that touches no stage that anyone else can edit."""
    return await asyncio.get_running_loop().run_in_executor(None, work, *arguments)


async def in_turns(
    stage: Usd.Stage, watched: Sdf.Path, work: Callable[[Checkpoint], T], next_frame: Callable[[], Awaitable[None]]
) -> T:
    """Read a live stage a slice per frame, and start again if the user edits the watched prim meanwhile.

    OpenUSD allows no read during a write, so the work runs only while the UI thread waits for it.
    """
    for attempt in range(1, _ATTEMPTS + 1):
        edits = EditWatch(stage, [watched])
        worker = _TurnTaker(work)
        # A playing simulation changes values on every frame; the last attempt puts up with that.
        minds_values = attempt < _ATTEMPTS
        try:
            while not (edits.prims_changed or (minds_values and edits.values_changed)):
                if worker.take_turn():
                    return worker.result.result()
                await next_frame()
        finally:
            edits.close()
            worker.stop()
    raise AssetError("the stage kept changing while it was read. Try again when it is still.")


class _TurnTaker:
    def __init__(self, work: Callable[[Checkpoint], Any]) -> None:
        self.result: Future[Any] = Future()
        self._go = threading.Semaphore(0)
        self._paused = threading.Semaphore(0)
        self._deadline = 0.0
        self._is_stopped = False
        threading.Thread(target=self._run, args=[work], daemon=True).start()

    def take_turn(self) -> bool:
        """Let the work run for a while; True once it has ended."""
        self._deadline = 0.0 if self._is_stopped else perf_counter() + _TURN_S
        self._go.release()
        self._paused.acquire()
        return self.result.done()

    def stop(self) -> None:
        self._is_stopped = True
        if not self.result.done():
            self.take_turn()

    def _run(self, work: Callable[[Checkpoint], Any]) -> None:
        try:
            self._wait_for_turn()
            self.result.set_result(work(self._checkpoint))
        except BaseException as error:
            self.result.set_exception(error)
        self._paused.release()

    def _checkpoint(self) -> None:
        if perf_counter() > self._deadline:
            self._paused.release()
            self._wait_for_turn()

    def _wait_for_turn(self) -> None:
        self._go.acquire()
        if self._is_stopped:
            raise Cancelled
