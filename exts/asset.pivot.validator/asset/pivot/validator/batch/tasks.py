"""What a worker is asked, and what stands for its answer when there is none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NamedTuple, Protocol

from ..core.errors import PivotError, describe, is_unexpected, traceback_text
from ..core.settings import Settings
from ..model.asset_report import Reason

_PACKAGE = __package__.rpartition(".")[0]


class Lost(NamedTuple):
    """A job's error, or the end of the process that ran it. The cause does not name the file."""

    cause: str
    reason: Reason
    traceback: str | None = None

    @classmethod
    def of_error(cls, error: Exception) -> Lost:
        reason = Reason.UNUSABLE if isinstance(error, PivotError) else Reason.CRASHED
        return cls(describe(error), reason, traceback_text(error) if is_unexpected(error) else None)

    @classmethod
    def timed_out(cls, settings: Settings) -> Lost:
        return cls(f"it took longer than the limit of {settings.time_limit_s:g} s.", Reason.TIMED_OUT)

    @classmethod
    def crashed(cls, exit_code: int | None, settings: Settings) -> Lost:
        cause = f"the file is damaged, or needs more than the limit of {settings.memory_limit_gb:g} GB of memory"
        return cls(f"the process that read it crashed (exit code {exit_code}): {cause}.", Reason.CRASHED)


class Task(NamedTuple):
    """A function of ours to call on each file. It goes by name, so that the coordinator need not import it."""

    module: str
    function: str
    arguments: tuple[Any, ...] = ()  # after the file
    is_light: bool = False  # quick on a small file, and harmless to do twice

    def load(self) -> Callable[..., Any]:
        return getattr(import_module(f"{_PACKAGE}.{self.module}"), self.function)

    def __call__(self, path: str) -> Any:
        try:
            return self.load()(path, *self.arguments)
        except Exception as error:
            return Lost.of_error(error)


OnResult = Callable[[str, Any], None]  # a file, and the task's result or Lost


class Executor(Protocol):
    def run(self, task: Task, paths: Sequence[str], on_result: OnResult) -> None:
        """Call `on_result` once for each file, as they finish."""


class InProcess(NamedTuple):
    """A crash or a hang is not contained."""

    warning: str | None = None  # for the user, if this was not their choice

    def run(self, task: Task, paths: Sequence[str], on_result: OnResult) -> None:
        for path in paths:
            on_result(path, task(path))


def run_one(executor: Executor, task: Task, path: str) -> Any:
    return run_all(executor, task, [path])[path]


def run_all(executor: Executor, task: Task, paths: Sequence[str]) -> dict[str, Any]:
    results: dict[str, Any] = {}
    executor.run(task, paths, results.__setitem__)
    return results
