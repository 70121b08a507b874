"""The sections that show what a run found."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import omni.ui as ui
from PIL import Image

from ..checks.targets import COMMON_TARGETS, Named
from ..core import phrases
from ..core.enums import INTENTS, Intent
from ..core.names import leaf
from ..model.asset_report import CHECK_WEIGHTS, Action, AssetReport, worst_first
from ..model.audit_report import SceneFinding
from ..model.findings import Finding
from .chart import tilt_chart
from .session import Session
from .style import ROW, TONES
from .widgets import Controls, Picture, card, elided, row, text

_LISTED = 60  # rows of a long list; an export has them all


class ResultViews:
    """Each public method builds one section."""

    def __init__(self, session: Session, controls: Controls, export: Callable[[str, Any], None]) -> None:
        self._session, self._controls, self._export = session, controls, export
        self.pictures: dict[str, Picture] = {}

    @property
    def _report(self) -> AssetReport:
        assert self._session.report
        return self._session.report

    def verdict(self) -> None:
        result = self._session.result
        assert result
        report = result.report
        is_stale = self._session.is_stale
        tone = "dim" if is_stale else report.tone.value
        score = "-" if is_stale or report.score is None else f"{report.score:.2f}"
        verdict = "Out of date" if is_stale else report.verdict.capitalize()
        with card():
            self._controls.add("subject", elided(result.subject, "dim", height=0))
            with row():
                self._controls.add("verdict", ui.Label(verdict, name=tone, style={"font_size": 28}))
                ui.Label("score", name="dim", width=0)
                self._controls.add("score", ui.Label(score, width=0, style={"font_size": 18}))
            message = "It has changed since it was measured. Validate it again." if is_stale else report.message
            self._controls.add("advice", text(message))
            if report.bounds_m:
                elided(phrases.size(report.bounds_m.size), "dim", height=0)

    def checks(self) -> None:
        for name, check in self._report.checks.items():
            with row():
                tone = check.tone.value
                ui.Label(check.mark, name=tone, width=20)
                ui.Label(name.title(), width=70, tooltip=f"Worth {CHECK_WEIGHTS[name]:.2f}. {check.message}")
                ui.Label(phrases.length(check.value_m), name=tone, alignment=ui.Alignment.RIGHT_CENTER)
                ui.Label(
                    f"limit {phrases.length(check.limit_m)}", name="dim", width=104, alignment=ui.Alignment.RIGHT_CENTER
                )
        tilt = self._report.checks["tilt"]
        assert self._session.result
        self.pictures["chart"] = Picture(tilt_chart(tilt, self._session.result.settings.tilt_degrees))
        text(tilt.message, "dim")

    def findings(self) -> None:
        self._finding_rows("finding", self._report.findings)

    def origin(self) -> None:
        origin, session = self._report.origin, self._session
        text(origin.evidence)
        if self._report.spawn:
            text(self._report.spawn.sentence, "dim")
        if origin.declared:
            agrees = "the geometry agrees" if origin.confirmed else "the geometry disagrees"
            text(f"Declared {origin.declared}; {agrees}.", "good" if origin.confirmed else "warn")
        with row():
            items = [*INTENTS, "none"]
            likely = origin.declared or (origin.kind if origin.kind in INTENTS else Intent.KEEP)
            chosen = self._controls.choice("intent", {item: item for item in items}, likely)

            def declare() -> None:
                session.start(session.declare(None if chosen() == "none" else chosen()))

            self._controls.button("declare", "Declare Intent", declare, width=110, tooltip="Store it in the asset")

    def fix(self) -> None:
        session, controls = self._session, self._controls
        labels = {candidate.name: candidate.label for candidate in self._report.origin.candidates}
        is_kept = self._report.action == Action.KEEP
        if is_kept:
            labels = {Named.KEEP.value: "keep (as advised)", **labels}
        for name in (*COMMON_TARGETS, Named.FOOT.value, Named.FLOOR.value):
            labels.setdefault(name, name)
        with row():
            chosen = controls.choice("target", labels)
        with row():
            ui.Label("or", name="dim", width=16)
            tip = "An edge or corner such as top-back-left, or x,y,z in metres"
            typed = controls.add("point", ui.StringField(height=ROW, tooltip=tip)).model

        def target() -> str:
            return typed.as_string.strip() or chosen()

        with row():
            controls.button("preview_fix", "Preview", lambda: session.start(session.preview_fix(target())))
            emphasis = "" if is_kept else "main"
            controls.button("fix", "Fix Pivot", lambda: session.start(session.fix(target())), name=emphasis)

    def fix_preview(self) -> None:
        assert self._session.result and self._session.result.fix_preview
        message, pixels = self._session.result.fix_preview
        self.pictures["fix"] = Picture(pixels)
        text(message, "dim")

    def chain(self) -> None:
        chain, session = self._report.chain, self._session
        text(chain.evidence, TONES[chain.status])
        faulty = {finding.prim for finding in self._report.findings if finding.needs_attention}
        for link in chain.links[:_LISTED]:
            with row():
                ui.Spacer(width=10 * min(link.depth, 14))
                with self._controls.clickable(f"link:{link.prim}", partial(session.host.select, link.prim)):
                    elided(leaf(link.prim), "warn" if {link.prim, link.joint} & faulty - {None} else "", height=20)
                if self._report.checks:
                    sweep = partial(lambda prim: session.start(session.sweep_link(prim)), link.prim)
                    self._controls.button(f"sweep:{link.prim}", "Sweep", sweep, width=54, height=20)
        _say_rest(len(chain.links))

    def audit(self) -> None:
        session = self._session
        audit = session.audit
        assert audit
        if session.audit_freshness.looks_stale:
            text("The scene has changed since this audit.", "warn")
        text(f"{phrases.count(len(audit.objects), 'object')}, {phrases.count(len(audit.findings), 'finding')}.")
        text(audit.occupancy.message, "dim")
        if audit.occupancy.map:
            with Image.open(os.path.join(session.media, audit.occupancy.map)) as image:
                self.pictures["map"] = Picture(np.asarray(image.reduce(2).convert("RGBA")))
        self._finding_rows("audit", audit.findings[:_LISTED])
        _say_rest(len(audit.findings))
        export = partial(self._export, "audit.json", session.export_audit)
        self._controls.button("export_audit", "Export Audit (JSON)", export)

    def library(self) -> None:
        session = self._session
        library = session.library
        assert library
        if session.library_freshness.looks_stale:
            text("A file has changed since this run.", "warn")
        text(f"{phrases.count(len(library.assets), 'asset')}, {library.attention_count:,} to look at.")
        for report in sorted(library.assets, key=worst_first)[:_LISTED]:
            look = partial(lambda path: session.start(session.open_and_validate(path)), report.path)
            with self._controls.clickable(f"asset:{os.path.basename(report.path)}", look), row():
                elided(os.path.basename(report.title), height=20)
                ui.Label(report.verdict, name=report.tone.value, width=0)
                ui.Label("-" if report.score is None else f"{report.score:.2f}", name="dim", width=32)
        _say_rest(len(library.assets))
        export = partial(self._export, "report.json", session.export_library)
        self._controls.button("export_library", "Export Folder Report (JSON)", export)

    def _finding_rows(self, prefix: str, findings: Iterable[Finding | SceneFinding]) -> None:
        for number, finding in enumerate(findings):
            with self._controls.clickable(f"{prefix}:{number}", partial(self._select, finding.prim)):
                with row():
                    ui.Label(finding.code.spaced, name=TONES[finding.severity], width=0)
                    elided(finding.prim or "", "dim")
                text(finding.message)

    def _select(self, prim: str | None) -> None:
        if prim:
            self._session.host.select(prim.partition("[")[0])  # an instance, /Instancer[7], selects its instancer


def _say_rest(total: int) -> None:
    if total > _LISTED:
        text(f"{total - _LISTED:,} more are in the export.", "dim")
