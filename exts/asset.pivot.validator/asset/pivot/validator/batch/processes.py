"""Running jobs in other processes, so that a file which crashes, hangs or eats memory costs only itself."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ..core.settings import Settings
from .jobs import Job, Options, Outcome, failure

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
Results = Iterator[tuple[Job, Outcome]]

_FEW = 16
_SMALL_BYTES = 1 << 20
_CHUNK = 24  # small files sent at once; a task costs about as much as scoring one
_CHUNK_TIME_LIMIT_S = 30
# Forking is safe and quick because this process never loads OpenUSD, whose threads would not survive it.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


class Lost(NamedTuple):
    """What stands for a result when its process crashed or was stopped."""

    cause: str
    reason: str


def run_in_processes(jobs: Sequence[Job], options: Options, workers: int) -> Results:
    """Outcomes as they finish."""
    is_light = len(jobs) <= _FEW and all(map(_is_quick, jobs))
    if workers == 1 or len(jobs) == 1 or is_light:
        for job, result in zip(jobs, guarded(partial(_work, options=options), jobs, options.settings)):
            yield job, failure(job, *result) if isinstance(result, Lost) else result
    elif jobs:
        yield from _run_in_pool(jobs, options, workers)


def chunks(jobs: Sequence[Job], size: int) -> list[list[Job]]:
    """Slow jobs alone, then quick ones together."""
    is_quick = [_is_quick(job) for job in jobs]
    quick = [job for job, fits in zip(jobs, is_quick) if fits]
    slow = [[job] for job, fits in zip(jobs, is_quick) if not fits]
    return slow + [quick[start : start + size] for start in range(0, len(quick), size)]


def guarded(function: Callable[[Any], T], items: Sequence[Any], settings: Settings) -> Iterator[T | Lost]:
    """Call a function on each item in one other process, with no pool, and in a new one after each that is lost."""
    done = 0
    while done < len(items):
        receiver, sender = _CONTEXT.Pipe(duplex=False)
        process = _CONTEXT.Process(target=_serve, args=(function, items[done:], settings, sender), daemon=True)
        process.start()
        sender.close()
        try:
            result = None
            while done < len(items) and not isinstance(result, Lost):
                try:
                    result = receiver.recv() if receiver.poll(settings.time_limit_s) else _timed_out(settings)
                except EOFError:
                    process.join()
                    result = _crashed(process.exitcode, settings)
                done += 1
                yield result
        finally:
            process.kill()
            process.join()
            receiver.close()


def _run_in_pool(jobs: Sequence[Job], options: Options, workers: int) -> Results:
    from concurrent.futures import FIRST_COMPLETED, TimeoutError, wait

    import pebble

    pebble.CONSTS.sleep_unit, settings = 0.02, options.settings
    waiting = chunks(jobs, max(1, min(_CHUNK, len(jobs) // (4 * workers))))[::-1]
    running: dict[Any, list[Job]] = {}
    pool = pebble.ProcessPool(min(workers, len(waiting)), initializer=_prepare, initargs=[settings], context=_CONTEXT)
    try:
        while waiting or running:
            while waiting and len(running) < 2 * workers:
                chunk, limit_s = waiting.pop(), settings.time_limit_s
                limit_s = min(limit_s, _CHUNK_TIME_LIMIT_S) if len(chunk) > 1 else limit_s
                running[pool.schedule(_work_through, [chunk, options], timeout=limit_s)] = chunk
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                chunk = running.pop(future)
                try:
                    yield from zip(chunk, future.result())
                except (TimeoutError, pebble.ProcessExpired) as error:
                    if len(chunk) > 1:
                        waiting += [[job] for job in chunk]  # alone, only the culprit fails
                    elif isinstance(error, TimeoutError):
                        yield chunk[0], failure(chunk[0], *_timed_out(settings))
                    else:
                        yield chunk[0], failure(chunk[0], *_crashed(error.exitcode, settings))
    finally:
        pool.stop()
        pool.join()


def _prepare(settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the coordinator decides what Ctrl+C means
    threading.Thread(target=_die_with_parent, daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # OpenUSD prints a page when it crashes
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our products are too small to gain from threads
    if sys.platform == "linux":
        import resource

        wanted, (soft, hard) = int(settings.memory_limit_gb * 2**30), resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (wanted if soft < 0 else min(wanted, soft), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    import gc

    gc.disable()  # imports make many objects and no garbage
    from . import worker  # noqa: F401

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _serve(function: Callable[[Any], Any], items: Sequence[Any], settings: Settings, sender: Connection) -> None:
    _prepare(settings)
    for item in items:
        sender.send(function(item))


def _work(job: Job, options: Options) -> Outcome:
    from .worker import work

    return work(job, options)


def _work_through(jobs: Sequence[Job], options: Options) -> list[Outcome]:
    return [_work(job, options) for job in jobs]


def _is_quick(job: Job) -> bool:
    return not job.video and (not os.path.isfile(job.path) or os.path.getsize(job.path) < _SMALL_BYTES)


def _timed_out(settings: Settings) -> Lost:
    return Lost(f"it took longer than the limit of {settings.time_limit_s:g} s.", "timed_out")


def _crashed(exit_code: int | None, settings: Settings) -> Lost:
    cause = f"the file is damaged, or needs more than the limit of {settings.memory_limit_gb:g} GB of memory"
    return Lost(f"the process that read it crashed (exit code {exit_code}): {cause}.", "crashed")
