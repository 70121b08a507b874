"""The Scene tab: the audit's findings, grouped, the largest first."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import omni.ui as ui

from ...core.phrases import length
from ...model.audit_report import AuditReport, FindingGroup, SceneFinding
from ..state.scene_review import SceneReview
from .style import TONES
from .tab import Shell, Tab
from .widgets import LongList, Section, card, elided, row, text

_ROW_PX = 24


class SceneTab(Tab):
    def __init__(self, shell: Shell, review: SceneReview) -> None:
        super().__init__(shell)
        self._review = review
        self._listed: AuditReport | None = None
        self._rows: list[FindingGroup | SceneFinding] = []
        self._current: SceneFinding | None = None
        self.action("audit", "Audit Scene", review.run_audit, name="main", height=30)
        self.action("drop", "Drop to Surface", review.drop_selected)
        self._sections = {
            "summary": Section(lambda: [review.audit, review.freshness.looks_stale], self._build_summary),
            "finding": Section(lambda: [review.current], self._build_current),
        }
        self._list = LongList(_ROW_PX, self._build_row)

    def steps(self) -> dict[str, Callable[[], None]]:
        return {**{name: section.refresh for name, section in self._sections.items()}, "list": self._refresh}

    def _refresh(self) -> None:
        review = self._review
        self.controls.enable(not self.session.is_busy, "audit", "export_audit", "drop", "drop_all")
        if review.audit is not self._listed:
            self._listed = review.audit
            groups = review.audit.groups if review.audit else []
            self._rows = [row for group in groups for row in ((group,) * (len(group.findings) > 1) + group.findings)]
        if review.current is not self._current:
            self._current = review.current
            self._list.scroll_to(next((number for number, row in enumerate(self._rows) if row is review.current), 0))
        self._list.refresh(len(self._rows), [self._rows, review.current])

    def _build_summary(self) -> None:
        review, audit = self._review, self._review.audit
        assert audit
        if review.freshness.looks_stale:
            text("The scene has changed since this audit.", "warn")
        text(f"{audit.totals} {audit.occupancy.message}")
        with row():
            self.controls.button("next_finding", "Next", review.show_next)
            self.action("drop_all", "Drop All", review.drop_all)
            self.controls.button("export_audit", "Export", partial(self.shell.ask_export, "audit.json", review.export))

    def _build_current(self) -> None:
        finding = self._review.current
        assert finding
        with card():
            self.controls.add("finding", text(finding.message))

    def _build_row(self, number: int) -> None:
        item = self._rows[number]
        is_group = isinstance(item, FindingGroup)
        finding = item.findings[0] if isinstance(item, FindingGroup) else item
        show = partial(self._review.show, finding)
        with self.controls.clickable(f"audit:{number}", show, item is self._review.current), row():
            ui.Label(finding.code.spaced, name=TONES[finding.severity], width=62, height=_ROW_PX - 2, elided_text=True)
            elided(item.name if isinstance(item, FindingGroup) else _short(finding.prim), "" if is_group else "dim")
            ui.Label(length(finding.distance_m) if finding.distance_m else "", width=0)


def _short(prim: str | None) -> str:
    """The end of a path says more than its start."""
    return "/".join(prim.split("/")[-2:]) if prim else "The scene"
