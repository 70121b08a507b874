"""Running jobs in other processes, so that a file which crashes, hangs or eats memory costs only itself."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .jobs import Job, Options, Outcome, failure

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Results = Iterator[tuple[Job, Outcome]]

_FEW = 16
_SMALL_BYTES = 1 << 20
_CHUNK = 24  # small files sent at once; a task costs about as much as scoring one
_CHUNK_TIME_LIMIT_S = 30
# Forking is safe and quick because this process never loads OpenUSD, whose threads would not survive it.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


def run_in_processes(jobs: Sequence[Job], options: Options, workers: int) -> Results:
    """Outcomes as they finish."""
    is_light = len(jobs) <= _FEW and all(map(_is_quick, jobs))
    if workers == 1 or len(jobs) == 1 or is_light:
        done = 0
        while done < len(jobs):
            for result in _run_in_one_process(jobs[done:], options):
                done += 1
                yield result
    elif jobs:
        yield from _run_in_pool(jobs, options, workers)


def chunks(jobs: Sequence[Job], size: int) -> list[list[Job]]:
    """Slow jobs alone, then quick ones together."""
    is_quick = [_is_quick(job) for job in jobs]
    quick = [job for job, fits in zip(jobs, is_quick) if fits]
    slow = [[job] for job, fits in zip(jobs, is_quick) if not fits]
    return slow + [quick[start : start + size] for start in range(0, len(quick), size)]


def _run_in_one_process(jobs: Sequence[Job], options: Options) -> Results:
    """No pool to start. Stops after the first job that takes the process down."""
    receiver, sender = _CONTEXT.Pipe(duplex=False)
    process = _CONTEXT.Process(target=_serve, args=(jobs, options, sender), daemon=True)
    process.start()
    sender.close()
    try:
        for job in jobs:
            if not receiver.poll(options.settings.time_limit_s):
                yield job, _timed_out(job, options)
                return
            try:
                yield job, receiver.recv()
            except EOFError:
                process.join()
                yield job, _crashed(job, process.exitcode, options)
                return
    finally:
        process.kill()
        process.join()
        receiver.close()


def _run_in_pool(jobs: Sequence[Job], options: Options, workers: int) -> Results:
    from concurrent.futures import FIRST_COMPLETED, TimeoutError, wait

    import pebble

    pebble.CONSTS.sleep_unit = 0.02
    waiting = chunks(jobs, max(1, min(_CHUNK, len(jobs) // (4 * workers))))[::-1]
    running: dict[Any, list[Job]] = {}
    pool = pebble.ProcessPool(min(workers, len(waiting)), initializer=_prepare, initargs=[options], context=_CONTEXT)
    try:
        while waiting or running:
            while waiting and len(running) < 2 * workers:
                chunk, limit_s = waiting.pop(), options.settings.time_limit_s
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
                        yield chunk[0], _timed_out(chunk[0], options)
                    else:
                        yield chunk[0], _crashed(chunk[0], error.exitcode, options)
    finally:
        pool.stop()
        pool.join()


def _prepare(options: Options) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the coordinator decides what Ctrl+C means
    threading.Thread(target=_die_with_parent, daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # OpenUSD prints a page when it crashes
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our products are too small to gain from threads
    if sys.platform == "linux":
        import resource

        wanted, (soft, hard) = int(options.settings.memory_limit_gb * 2**30), resource.getrlimit(resource.RLIMIT_DATA)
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


def _serve(jobs: Sequence[Job], options: Options, sender: Connection) -> None:
    _prepare(options)
    for job in jobs:
        sender.send(_work_through([job], options)[0])


def _work_through(jobs: Sequence[Job], options: Options) -> list[Outcome]:
    from .worker import work

    return [work(job, options) for job in jobs]


def _is_quick(job: Job) -> bool:
    return not job.video and (not os.path.isfile(job.path) or os.path.getsize(job.path) < _SMALL_BYTES)


def _timed_out(job: Job, options: Options) -> Outcome:
    return failure(job, f"it took longer than the limit of {options.settings.time_limit_s:g} s.", "timed_out")


def _crashed(job: Job, exit_code: int | None, options: Options) -> Outcome:
    cause = f"the file is damaged, or needs more than the limit of {options.settings.memory_limit_gb:g} GB of memory"
    return failure(job, f"the process that read it crashed (exit code {exit_code}): {cause}.")
