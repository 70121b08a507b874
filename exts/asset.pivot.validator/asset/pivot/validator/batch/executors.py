"""Choosing where tasks run."""

from __future__ import annotations

import logging

from ..core.errors import SettingsError, expect
from ..core.packages import PEBBLE
from ..core.settings import Settings
from ..core.threads import usable_cores
from .pool import Pool
from .tasks import Executor, InProcess

log = logging.getLogger(__name__)


def choose_executor(
    settings: Settings, jobs: int | None = None, scheduler: str | None = None, *, may_fork: bool = False
) -> Executor:
    """`may_fork` is for our own command alone. `jobs=0` stays in this process."""
    expect("jobs", jobs, int | None, "a whole number or None")
    if jobs is not None and jobs < 0:
        raise SettingsError(f"jobs must be 0 or more, not {jobs}.")
    if jobs == 0:
        return InProcess()
    if scheduler:
        from .cluster import Cluster

        return Cluster(scheduler, settings)
    pool = Pool(jobs or usable_cores(), settings)
    if may_fork:
        return pool
    from .fresh_python import FreshPython
    from .interpreter import is_embedded, why_workers_cannot_start

    if is_embedded() and (cause := why_workers_cannot_start()):
        warning = f"Files are read in this process, where a damaged one can crash it. No worker started: {cause}."
        log.warning(warning)
        return InProcess(warning)
    if not PEBBLE.is_present:
        pool = pool._replace(workers=1)
    return FreshPython(pool)
