"""Putting things back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..core.errors import contained


class Teardown:
    """Steps that run once, newest first and without waiting. One that fails does not stop the rest."""

    def __init__(self) -> None:
        self._steps: list[tuple[Callable[..., object], tuple[Any, ...]]] = []

    def add(self, step: Callable[..., object], *arguments: Any) -> None:
        self._steps.append((step, arguments))

    def run(self) -> None:
        while self._steps:
            step, arguments = self._steps.pop()
            with contained("A step of cleaning up"):
                step(*arguments)
