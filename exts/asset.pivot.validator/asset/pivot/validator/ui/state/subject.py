"""What Validate Pivot would measure, for the header."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Iterator

from pxr import Usd

from ...core.phrases import count
from ...usd.read.placements import placed_file, walk_scene
from ...usd.read.watching import EditWatch
from .session import Session

_SLICE_S = 0.008  # of each frame, for counting copies


class Subject:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.prim: str | None = None
        self.file: str | None = None  # that the prim is a copy of
        self._seen: object = None
        self._stage: Usd.Stage | None = None
        self._edits: EditWatch | None = None
        self._copies: Counter[str | None] = Counter()
        self._uncounted: Iterator[Usd.Prim] | None = None
        session.on_stage_gone.append(self.forget)

    @property
    def name(self) -> str:
        return self.prim or os.path.basename(self._session.host.stage_name() or "") or "No asset is open"

    @property
    def detail(self) -> str:
        if self.file:
            copies = (
                "counting copies" if self._uncounted else f"{count(self._copies[self.file], 'copy', 'copies')} here"
            )
            return f"{os.path.basename(self.file)}, {copies}"
        if self.prim:
            return f"A prim of {os.path.basename(self._session.host.stage_name() or '')}"
        return "The whole file" if self._session.host.stage_name() else ""

    def forget(self) -> None:
        if self._edits:
            self._edits.close()
        self._seen = self._stage = self._edits = self._uncounted = self.prim = self.file = None

    def update(self) -> None:
        session = self._session
        stage = session.host.live_stage()
        if stage != self._stage or (self._edits and self._edits.prims_changed):
            self.forget()
            self._stage = stage
            self._edits = EditWatch(stage, ["/"]) if stage else None
            self._copies = Counter()
            self._uncounted = walk_scene(stage) if stage else None
        if self._seen != (seen := (session.host.selected_prims()[:1], session.takes_any_prim)):
            self._seen = seen
            self.prim = next(iter(session.selected_subjects(most=1)), None)
            prim = stage.GetPrimAtPath(self.prim) if stage and self.prim else None
            self.file = placed_file(prim) if prim else None
        if self.file and self._uncounted:
            self._count_some(self._uncounted)

    def _count_some(self, prims: Iterator[Usd.Prim]) -> None:
        deadline_s = time.perf_counter() + _SLICE_S
        for prim in prims:
            if prim.IsDefined() and not prim.IsAbstract():
                self._copies[placed_file(prim)] += 1
            if time.perf_counter() > deadline_s:
                return
        self._uncounted = None
