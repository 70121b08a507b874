"""What a fix did, to one asset or to a folder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.enums import Word
from ..core.phrases import point
from ..core.settings import Settings
from .asset_report import AssetReport
from .measures import Point


class FixRequest(NamedTuple):
    settings: Settings
    target: str | Point
    prim: str | None = None


class FixStatus(Word):
    FIXED = "fixed"
    UNCHANGED = "unchanged"
    DRY_RUN = "dry_run"
    LEFT_ALONE = "left_alone"
    REFUSED = "refused"  # only in a folder; a fix of one asset raises instead


@dataclass(frozen=True)
class FixResult:
    status: FixStatus
    offset_m: Point  # how far the geometry moves relative to the pivot
    before: AssetReport
    after: AssetReport | None = None
    notes: tuple[str, ...] = ()  # or why it was left alone or refused
    is_mended: bool = False  # an earlier fix had gone stale
    written: str | None = None
    backup: str | None = None
    undo: Callable[[], None] | None = field(default=None, repr=False)  # for an open stage

    @property
    def message(self) -> str:
        if self.status == FixStatus.REFUSED:
            return " ".join(self.notes)
        if self.status == FixStatus.LEFT_ALONE:
            return f"Left alone. {' '.join(self.notes)}"
        if self.status == FixStatus.UNCHANGED:
            return "The pivot is already there."
        assert self.after
        is_done = self.status == FixStatus.FIXED
        sentences = []
        if self.is_mended:
            sentences.append(f"{'Mended' if is_done else 'Would mend'} an earlier fix that had gone stale.")
        if any(self.offset_m):
            subject = f"the geometry of {self.before.prim}" if self.before.prim else "the geometry"
            sentences.append(
                f"{'Moved' if is_done else 'Would move'} {subject} by {point(self.offset_m)} relative to the pivot."
            )
        elif not self.is_mended:
            sentences.append(
                f"The geometry stays; only frames or extents {'were' if is_done else 'would be'} corrected."
            )
        sentences.append(f"Score {self.before.score:.2f} -> {self.after.score:.2f}.")
        return " ".join([*sentences, *self.notes])

    @classmethod
    def untouched(cls, status: FixStatus, report: AssetReport, why: str) -> FixResult:
        return cls(status, (0.0, 0.0, 0.0), report, notes=(why,))
