"""One action at a time, with its progress, its questions and its outcome."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, NamedTuple, TypeVar

from ...core.errors import PivotError, describe
from ...core.packages import Package
from ..host import Host
from .diagnostics import RecentLog

T = TypeVar("T")


class Question(NamedTuple):
    text: str
    choices: Sequence[str]  # the first is the likely one
    answer: asyncio.Future[str]


class Runner:
    """An action is a coroutine. A panel passes it to `start`; a script awaits `run`."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.activity = ""
        self.progress = 0.0
        self.notice = ""
        self.is_notice_bad = False
        self.question: Question | None = None
        self.recent = RecentLog()
        self._task: asyncio.Future[Any] | None = None

    @property
    def is_busy(self) -> bool:
        return self._task is not None and not self._task.done()

    def start(self, action: Coroutine[Any, Any, Any]) -> None:
        """Whatever goes wrong ends up in `notice`."""
        if self.is_busy:
            action.close()
            return
        self.say("")
        self.report_progress("Working", 0.0)
        self._task = self.host.start(action)
        self._task.add_done_callback(self._finished)

    async def run(self, action: Coroutine[Any, Any, T]) -> T:
        """The action's result or its error. Cancelling either cancels both."""
        self._task = self.host.start(action)
        return await self._task

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    async def ask(self, text: str, *choices: str) -> str:
        """Wait for the user to choose. They can also cancel the action."""
        self.question = Question(text, choices, asyncio.get_running_loop().create_future())
        try:
            return await self.question.answer
        finally:
            self.question = None

    async def provide(self, package: Package) -> None:
        if cause := await self.host.provide(package, self.report_progress):
            raise PivotError(f"{package.module}, which is needed for {package.purpose}, was not installed. {cause}")

    def say(self, text: str, is_bad: bool = False) -> None:
        if text:
            self.recent.note(text)
        self.notice = text
        self.is_notice_bad = is_bad

    def report_progress(self, activity: str, share: float) -> None:
        if activity != self.activity:
            self.recent.note(activity)
        self.activity = activity
        self.progress = share

    def _finished(self, task: asyncio.Future[Any]) -> None:
        if task.cancelled():
            self.say("Cancelled.")
        elif error := task.exception():
            self.say(describe(error), is_bad=True)


class Chore:
    """Work beside the actions, such as drawing a picture. It keeps no button waiting."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._task: asyncio.Future[Any] | None = None

    @property
    def is_running(self) -> bool:
        return self._task is not None and not self._task.done()

    def start_if_idle(self, work: Callable[[], Coroutine[Any, Any, Any]]) -> None:
        if not self.is_running:
            self._task = self._runner.host.start(work())
            self._task.add_done_callback(self._finished)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def _finished(self, task: asyncio.Future[Any]) -> None:
        if not task.cancelled() and (error := task.exception()):
            self._runner.say(describe(error), is_bad=True)
