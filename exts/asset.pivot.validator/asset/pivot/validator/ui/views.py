"""The sections that show what a run found."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import omni.ui as ui
from PIL import Image

from ..checks.targets import COMMON_TARGETS
from ..core import phrases
from ..core.names import leaf
from ..core.settings import INTENTS
from ..model.asset_report import CHECK_WEIGHTS, AssetReport
from ..report.entries import is_intended, title, verdict, worst_first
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
        report, entry = self._report, self._report.to_dict()
        tone = "good" if is_intended(entry) else TONES[report.status]
        with card():
            with row():
                score = "-" if report.score is None else f"{report.score:.2f}"
                self._controls.add("score", ui.Label(score, name=tone, width=70, style={"font_size": 32}))
                with ui.VStack():
                    ui.Label(verdict(entry).capitalize(), name=tone, style={"font_size": 18})
                    elided(phrases.size(report.bounds_m.size) if report.bounds_m else "", "dim")
            text(report.message)

    def checks(self) -> None:
        for name, check in self._report.checks.items():
            with row():
                tone = "good" if check.passed else "warn"
                ui.Label("ok" if check.passed else "no", name=tone, width=20)
                ui.Label(name.title(), width=70, tooltip=f"Worth {CHECK_WEIGHTS[name]:.2f}. {check.message}")
                ui.Label(phrases.length(check.value_m), name=tone, alignment=ui.Alignment.RIGHT_CENTER)
                ui.Label(
                    f"limit {phrases.length(check.limit_m)}", name="dim", width=104, alignment=ui.Alignment.RIGHT_CENTER
                )
        tilt = self._report.checks["tilt"]
        self.pictures["chart"] = Picture(tilt_chart(tilt, self._session.report_settings.tilt_degrees))
        text(tilt.message, "dim")

    def findings(self) -> None:
        self._finding_rows("finding", (finding._asdict() for finding in self._report.findings))

    def origin(self) -> None:
        origin, session = self._report.origin, self._session
        text(origin.evidence)
        if origin.declared:
            agrees = "the geometry agrees" if origin.confirmed else "the geometry disagrees"
            text(f"Declared {origin.declared}; {agrees}.", "good" if origin.confirmed else "warn")
        with row():
            items = [*INTENTS, "none"]
            chosen = self._controls.choice(
                "intent", items, items.index(origin.declared or origin.kind.replace("arbitrary", "keep"))
            )

            def declare() -> None:
                session.start(session.declare(None if chosen() == "none" else chosen()))

            self._controls.button("declare", "Declare Intent", declare, width=110, tooltip="Store it in the asset")

    def fix(self) -> None:
        session, controls = self._session, self._controls
        distances = {c.name: f"{c.name}  ({phrases.length(c.distance_m)} away)" for c in self._report.origin.candidates}
        with row():
            chosen = controls.choice(
                "target", [distances.get(name, name) for name in dict.fromkeys([*distances, *COMMON_TARGETS])]
            )
        with row():
            ui.Label("or", name="dim", width=16)
            tip = "An edge or corner such as top-back-left, or x,y,z in metres"
            typed = controls.add("point", ui.StringField(height=ROW, tooltip=tip)).model

        def target() -> str:
            return typed.as_string.strip() or chosen().split()[0]

        with row():
            controls.button("preview_fix", "Preview", lambda: session.start(session.preview_fix(target())))
            controls.button("fix", "Fix Pivot", lambda: session.start(session.fix(target())), name="main")

    def fix_preview(self) -> None:
        assert self._session.fix_preview
        message, pixels = self._session.fix_preview
        self.pictures["fix"] = Picture(pixels)
        text(message, "dim")

    def chain(self) -> None:
        chain, session = self._report.chain, self._session
        text(chain.evidence, TONES[chain.status])
        faulty = {finding.prim for finding in self._report.findings if finding.severity != "info"}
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
        audit = self._session.audit
        assert audit
        text(f"{phrases.count(len(audit['objects']), 'object')}, {phrases.count(len(audit['findings']), 'finding')}.")
        text(audit["occupancy"]["message"], "dim")
        if audit["occupancy"]["map"]:
            with Image.open(os.path.join(self._session.media, audit["occupancy"]["map"])) as image:
                self.pictures["map"] = Picture(np.asarray(image.reduce(2).convert("RGBA")))
        self._finding_rows("audit", audit["findings"][:_LISTED])
        _say_rest(len(audit["findings"]))
        self._controls.button("export_audit", "Export Audit (JSON)", partial(self._export, "audit.json", audit))

    def library(self) -> None:
        session, report = self._session, self._session.library
        assert report
        summary = report["summary"]
        text(f"{phrases.count(summary['total'], 'asset')}, {summary['needs_attention']:,} to look at.")
        for entry in sorted(report["assets"], key=worst_first)[:_LISTED]:
            look = partial(lambda path: session.start(session.open_and_validate(path)), entry["path"])
            with self._controls.clickable(f"asset:{os.path.basename(entry['path'])}", look), row():
                ui.Label(
                    "-" if entry["score"] is None else f"{entry['score']:.2f}", name=TONES[entry["status"]], width=32
                )
                elided(os.path.basename(title(entry)), height=20)
                ui.Label(verdict(entry), name="dim", width=0)
        _say_rest(len(report["assets"]))
        self._controls.button(
            "export_library", "Export Folder Report (JSON)", partial(self._export, "report.json", report)
        )

    def _finding_rows(self, prefix: str, findings: Iterable[Mapping[str, Any]]) -> None:
        for number, finding in enumerate(findings):
            prim = (finding["prim"] or "").partition("[")[0]
            with self._controls.clickable(
                f"{prefix}:{number}", partial(self._session.host.select, prim) if prim else str
            ):
                with row():
                    ui.Label(finding["code"].replace("_", " "), name=TONES[finding["severity"]], width=0)
                    elided(finding["prim"] or "", "dim")
                text(finding["message"])


def _say_rest(total: int) -> None:
    if total > _LISTED:
        text(f"{total - _LISTED:,} more are in the export.", "dim")
