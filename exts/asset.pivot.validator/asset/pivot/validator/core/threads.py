"""Threads for work that lets go of the GIL, as ray casts and large array operations do."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

_most_threads = 4


def use_one_thread() -> None:
    """For a process that is one of as many as there are cores."""
    global _most_threads
    _most_threads = 1


def map_in_threads(work: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    if _most_threads == 1:
        return list(map(work, *arguments))
    with ThreadPoolExecutor(_most_threads) as threads:
        return list(threads.map(work, *arguments))


def side_by_side(*jobs: Callable[[], Any]) -> list[Any]:
    return map_in_threads(lambda job: job(), jobs)
