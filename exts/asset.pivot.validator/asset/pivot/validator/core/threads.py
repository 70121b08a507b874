"""Threads for work that lets go of the GIL, as ray casts and large array operations do."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

_MOST_THREADS = 4  # more would only wait for the GIL


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


_threads = min(usable_cores(), _MOST_THREADS)


def use_one_thread() -> None:
    """For a process that is one of as many as there are cores."""
    global _threads
    _threads = 1


def map_in_threads(work: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    if _threads == 1:
        return list(map(work, *arguments))
    with ThreadPoolExecutor(_threads) as threads:
        return list(threads.map(work, *arguments))


def side_by_side(*jobs: Callable[[], Any]) -> list[Any]:
    return map_in_threads(lambda job: job(), jobs)
