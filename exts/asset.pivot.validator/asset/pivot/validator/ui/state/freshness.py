"""Whether a result still describes what is on the stage and on disk."""

from __future__ import annotations

import time
from collections.abc import Mapping

from ...batch.outcome import have_changed
from ...core.errors import PivotError
from ...core.files import Stamp
from ...usd.read.watching import EditWatch

_DISK_CHECK_EVERY_S = 1.0


class Freshness:
    def __init__(self, stamps: Mapping[str, Stamp], watch: EditWatch | None = None) -> None:
        self._stamps = stamps
        self._watch = watch
        self._has_changed_on_disk = False
        self._next_disk_check_s = 0.0

    @property
    def looks_stale(self) -> bool:
        """Cheap enough to ask on every frame."""
        now_s = time.monotonic()
        if now_s >= self._next_disk_check_s:
            self._has_changed_on_disk = self._has_changed_on_disk or have_changed(self._stamps)
            # Thousands of files on a slow drive must not take up the UI thread.
            self._next_disk_check_s = now_s + _DISK_CHECK_EVERY_S + 100 * (time.monotonic() - now_s)
        return self._has_changed_on_disk or (self._watch is not None and self._watch.has_changed)

    def require(self, what: str, remedy: str) -> None:
        self._next_disk_check_s = 0.0
        if self.looks_stale:
            raise PivotError(f"{what} has changed since this result. {remedy}")

    def close(self) -> None:
        if self._watch:
            self._watch.close()
