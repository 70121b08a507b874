"""Running tasks in child processes, so that a file which crashes, hangs or eats memory costs only itself."""

from __future__ import annotations

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.settings import Settings
from ..core.threads import usable_cores, use_one_thread
from .tasks import Lost, OnResult, Task
from .workspace import Workspace

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

log = logging.getLogger(__name__)

_FEW = 16  # light jobs that one child finishes before a pool would have started
_SMALL_BYTES = 1 << 20
_CHUNK = 24  # small files sent at once; a round trip costs about as much as scoring one
_CHUNK_TIME_LIMIT_S = 30
_POLL_S = 0.02
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


class Pool(NamedTuple):
    """Only for a process of our own that has not loaded OpenUSD, whose threads would not survive a fork."""

    workers: int
    settings: Settings

    def run(self, task: Task, paths: Sequence[str], on_result: OnResult) -> None:
        if not paths:
            return
        workspace = Workspace()

        def relay_then_report(path: str, result: Any) -> None:
            workspace.relay()
            on_result(path, result)

        is_brief = len(paths) <= _FEW and all(_is_quick(task, path) for path in paths)
        # Starting Pebble takes 35 ms, an eighth of a whole run on one prop.
        run = self._run_in_one_child if is_brief or 1 in (len(paths), self.workers) else self._run_in_pebble
        log.debug("Running %s on %d files", task.function, len(paths))
        try:
            run(task, paths, workspace, relay_then_report)
        finally:
            workspace.relay()
            workspace.remove()

    def _run_in_one_child(self, task: Task, paths: Sequence[str], workspace: Workspace, on_result: OnResult) -> None:
        """A new child takes over where one is lost."""
        waiting = list(paths)
        while waiting:
            receiver, sender = _CONTEXT.Pipe(duplex=False)
            child = _CONTEXT.Process(target=_serve, args=(task, waiting, self.settings, workspace, sender), daemon=True)
            child.start()
            sender.close()
            try:
                while waiting and receiver.poll(self.settings.time_limit_s):
                    result = receiver.recv()
                    on_result(waiting.pop(0), result)
                if waiting:
                    on_result(waiting.pop(0), Lost.timed_out(self.settings))
            except EOFError:
                child.join()
                on_result(waiting.pop(0), Lost.crashed(child.exitcode, self.settings))
            finally:
                child.kill()
                child.join()
                receiver.close()

    def _run_in_pebble(self, task: Task, paths: Sequence[str], workspace: Workspace, on_result: OnResult) -> None:
        from concurrent.futures import FIRST_COMPLETED, TimeoutError, wait

        import pebble

        pebble.CONSTS.sleep_unit = _POLL_S
        settings = self.settings
        chunk_limit_s = min(settings.time_limit_s, _CHUNK_TIME_LIMIT_S)
        waiting = chunks(task, paths, _CHUNK, self.workers)[::-1]
        running: dict[Any, list[str]] = {}
        workers = min(self.workers, len(waiting))
        preparing = [task, settings, workspace, workers >= usable_cores()]
        pool = pebble.ProcessPool(workers, initializer=_prepare, initargs=preparing, context=_CONTEXT)
        try:
            while waiting or running:
                while waiting and len(running) < 2 * workers:
                    chunk = waiting.pop()
                    limit_s = settings.time_limit_s if len(chunk) == 1 else chunk_limit_s
                    running[pool.schedule(_work_through, [task, chunk], timeout=limit_s)] = chunk
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    chunk = running.pop(future)
                    try:
                        results = future.result()
                    except TimeoutError:
                        results = [Lost.timed_out(settings)]
                    except pebble.ProcessExpired as error:
                        results = [Lost.crashed(error.exitcode, settings)]
                    if len(results) < len(chunk):
                        waiting += [[path] for path in chunk]  # alone, only the culprit fails
                        continue
                    for path, result in zip(chunk, results):
                        on_result(path, result)
        finally:
            pool.stop()
            pool.join()


def chunks(task: Task, paths: Sequence[str], largest: int, workers: int) -> list[list[str]]:
    """Slow jobs alone, then quick ones together, in enough chunks to keep every worker busy to the end."""
    size = max(1, min(largest, len(paths) // (4 * workers)))
    slow = []
    quick = []
    for path in paths:
        if _is_quick(task, path):
            quick.append(path)
        else:
            slow.append([path])
    return slow + [quick[start : start + size] for start in range(0, len(quick), size)]


def _is_quick(task: Task, path: str) -> bool:
    return task.is_light and (not os.path.isfile(path) or os.path.getsize(path) < _SMALL_BYTES)


def _prepare(task: Task, settings: Settings, workspace: Workspace, has_one_core: bool = False) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the coordinator decides what Ctrl+C means
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, args=[workspace], daemon=True).start()
    workspace.enter_as_worker()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our products are too small to gain from threads
    if has_one_core:
        use_one_thread()
    if sys.platform == "linux":
        _limit_memory(int(settings.memory_limit_gb * 2**30))
    gc.disable()  # imports make many objects and no garbage
    with suppress(Exception):  # the first job meets it again, and reports it
        task.load()
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()


def _limit_memory(limit_bytes: int) -> None:
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (limit_bytes if soft < 0 else min(limit_bytes, soft), hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _die_with_parent(workspace: Workspace) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        workspace.remove()
        os._exit(1)


def _serve(task: Task, paths: Sequence[str], settings: Settings, workspace: Workspace, sender: Connection) -> None:
    _prepare(task, settings, workspace)
    for path in paths:
        sender.send(task(path))


def _work_through(task: Task, paths: Sequence[str]) -> list[Any]:
    return [task(path) for path in paths]
