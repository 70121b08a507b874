"""Running tasks on a Dask cluster."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..core.errors import PivotError
from ..core.settings import Settings
from ..model.asset_report import Reason
from .fresh_python import FreshPython
from .pool import Pool, chunks
from .tasks import Lost, OnResult, Task, run_all

log = logging.getLogger(__name__)

_CHUNK = 64
_CONNECT_TIME_LIMIT_S = 10
_RETRIES = 2


class Cluster(NamedTuple):
    """Workers must see the assets and the output folder at the same paths as this machine does."""

    scheduler: str
    settings: Settings

    def run(self, task: Task, paths: Sequence[str], on_result: OnResult) -> None:
        try:
            import distributed
        except ImportError as error:
            raise PivotError("--scheduler needs Dask: install this package with its [cluster] extra.") from error
        try:
            client = distributed.Client(self.scheduler, timeout=_CONNECT_TIME_LIMIT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise PivotError(f"Cannot reach the Dask scheduler at {self.scheduler}: {error}") from error
        with client:
            threads = max(sum(client.nthreads().values()), 1)
            futures = {
                client.submit(
                    _run_on_node, task, chunk, self.settings, os.getcwd(), pure=False, retries=_RETRIES
                ): chunk
                for chunk in chunks(task, paths, _CHUNK, threads)
            }
            for future in distributed.as_completed(list(futures), loop=client.loop):
                chunk = futures.pop(future)
                try:
                    results = future.result()
                except Exception as error:  # whatever a node raises comes back as it is
                    log.warning("The cluster could not run %d files", len(chunk), exc_info=error)
                    results = dict.fromkeys(chunk, Lost(f"the cluster could not run it: {error}", Reason.CRASHED))
                future.release()
                for path, result in results.items():
                    on_result(path, result)


def _run_on_node(task: Task, paths: Sequence[str], settings: Settings, working_folder: str) -> dict[str, Any]:
    """A node that lacks the working folder can still run absolute paths."""
    executor = FreshPython(Pool(1, settings), working_folder if os.path.isdir(working_folder) else None)
    return run_all(executor, task, paths)
