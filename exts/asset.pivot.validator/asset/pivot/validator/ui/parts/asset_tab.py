"""The Asset tab: the advice, the sweeps, and what a validation found."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from time import perf_counter

import omni.ui as ui

from ...core import phrases
from ...core.enums import INTENTS
from ...core.files import USD_SUFFIXES
from ...core.names import leaf
from ...model.asset_report import CHECK_WEIGHTS, Action, AssetReport
from ...model.findings import Finding
from ...model.reshape import Reshape
from ..state import editing
from ..state.placing import Placing
from ..state.work_queue import WorkQueue
from .chart import tilt_chart
from .pivot_form import PivotForm
from .player import Player
from .style import TONES
from .tab import Shell, Tab
from .widgets import Picture, Section, card, elided, page, row, text

_LISTED_LINKS = 60
_LONGEST_FRAME_S = 0.25


class AssetTab(Tab):
    def __init__(self, shell: Shell, placing: Placing, queue: WorkQueue) -> None:
        super().__init__(shell)
        session, host = self.session, self.session.host
        self._placing = placing
        self._queue = queue
        self._chart: Picture | None = None
        self._played_s = perf_counter()
        self.player = Player(session, self.controls)
        self._form = PivotForm(shell, placing)

        def report(part: Callable[[AssetReport], object]) -> Callable[[], list[object]]:
            return lambda: [session.report and part(session.report)]

        self.action("validate", "Validate Pivot", session.validate_selection, name="main", height=30)
        with page():
            self._sections = {
                "advice": Section(lambda: [session.report, session.is_stale], self._build_advice),
                "saving": Section(
                    lambda: [host.has_edits or bool(queue.open_path), host.has_edits], self._build_saving
                ),
                "modes": Section(report(lambda report: report.advice), self._build_modes),
                "player": Section(lambda: [not placing.is_open and session.shots], self.player.build),
                "placing": Section(lambda: [placing.is_open and placing.draft], self._form.build),
                "export": Section(lambda: [session.report is not None], self._build_export),
                "findings": Section(report(lambda report: report.findings), self._build_findings, "Findings"),
                "checks": Section(report(lambda report: report.checks), self._build_checks, "Checks"),
                "origin": Section(report(lambda report: report.checks), self._build_origin, "Origin"),
                "chain": Section(report(lambda report: report.chain.links), self._build_chain, "Kinematic Chain"),
            }
        self._sections["apply"] = Section(lambda: [placing.is_open and placing.draft], self._form.build_apply_bar)

    @property
    def _report(self) -> AssetReport:
        assert self.session.report
        return self.session.report

    def steps(self) -> dict[str, Callable[[], None]]:
        steps = {name: section.refresh for name, section in self._sections.items()}
        return {**steps, "buttons": self._refresh_buttons, "playing": self._play, "form": self._form.refresh}

    def _refresh_buttons(self) -> None:
        session, controls = self.session, self.controls
        controls.enable(not session.is_busy, "validate", "undo", "save", "save_as", "save_and_next")
        controls.enable(not (session.is_busy or session.is_stale), "export", "fix", "declare", "apply")
        if "viewport" in controls:
            controls["viewport"].visible = bool(session.shots)
            controls["viewport"].text = "Back to Scene" if session.host.is_previewing else "Show in Viewport"
        if "mode:place" in controls:
            controls["mode:place"].checked = self._placing.is_open
            controls["mode:watch"].checked = not self._placing.is_open
        if self._chart:
            self._chart.fit()

    def _play(self) -> None:
        elapsed_s, self._played_s = perf_counter() - self._played_s, perf_counter()
        if not self._placing.is_open:
            self.player.update(min(elapsed_s, _LONGEST_FRAME_S))

    def _build_advice(self) -> None:
        session, controls, report = self.session, self.controls, self._report
        assert session.result
        is_stale = session.is_stale
        with card():
            with row():
                verdict = "Out of date" if is_stale else report.verdict.capitalize()
                tone = "dim" if is_stale else report.tone.value
                controls.add("verdict", ui.Label(verdict, name=tone, elided_text=True, style={"font_size": 24}))
                if not is_stale:
                    self._build_advised_action(report)
            advice = "It has changed since it was measured. Validate it again." if is_stale else report.message
            controls.add("advice", text(advice))
            with row():
                controls.add("subject", elided(session.result.subject, "dim"))
                ui.Label("score", name="dim", width=0)
                score = "-" if is_stale or report.score is None else f"{report.score:.2f}"
                controls.add("score", ui.Label(score, width=0))

    def _build_advised_action(self, report: AssetReport) -> None:
        look = {"name": "main", "width": 112}
        mendable = next((finding for finding in report.findings if finding.mend and finding.needs_attention), None)
        if report.advice and report.action == Action.MOVE:
            self.action("fix", "Fix Pivot", partial(editing.fix, self.session, report.advice.target), **look)
        elif mendable and report.advice:
            self.controls.button("fix", "Mend...", partial(self._mend, mendable), tooltip=mendable.fact, **look)
        elif report.action == Action.REVIEW:
            self.controls.button("fix", "Choose...", partial(self._placing.set_open, True), **look)
        elif report.action and report.awaits_declaring:
            self.action("fix", "Keep It", partial(editing.declare, self.session, _likely_intent(report)), **look)

    def _mend(self, finding: Finding) -> None:
        """Open the form with the turn, the scale or the conversion that a finding asks for."""
        if (draft := self._placing.draft) and finding.mend:
            wanted = Reshape.of_flags(finding.mend)
            now = draft.choice.reshape
            scale = wanted.scale if wanted.scale != 1 else now.scale
            draft.reshape(Reshape(now.normalize or wanted.normalize, wanted.turns or now.turns, scale))
            self._placing.set_open(True)

    def _build_saving(self) -> None:
        session, host = self.session, self.session.host

        async def undo() -> None:
            await host.undo()
            await session.revalidate()

        async def save(path: str | None = None) -> None:
            session.say(await (host.save_as(path) if path else host.save()))
            await session.revalidate()

        stem, suffix = os.path.splitext(os.path.basename(host.stage_name() or ""))
        with row():
            if host.has_edits:
                self.action("undo", "Undo", undo)
                self.action("save", "Save", save, tooltip="The old file is kept as a backup")
                ask = partial(self.shell.ask_path, "Save", (suffix, *USD_SUFFIXES), save, f"{stem}_fixed{suffix}")
                self.controls.button("save_as", "Save As", ask)
            if self._queue.open_path:
                self.action("save_and_next", "Save and Next", self._queue.save_and_next)

    def _build_modes(self) -> None:
        with row():
            self.controls.button("mode:watch", "Sweeps", partial(self._placing.set_open, False), name="tab")
            self.controls.button("mode:place", "Place Pivot", partial(self._placing.set_open, True), name="tab")

    def _build_export(self) -> None:
        with row():
            ask = partial(self.shell.ask_export, "report.json", self.session.export)
            self.controls.button("export", "Export Report (JSON)", ask)
            if not self.session.host.owns_stage:
                self.controls.button("viewport", "Back to Scene", self._toggle_preview)

    def _toggle_preview(self) -> None:
        if self.session.host.is_previewing:
            self.session.cancel()
            self.session.host.end_preview()
        else:
            self._placing.set_open(False)
            self.session.start(self.session.show_in_viewport())

    def _build_findings(self) -> None:
        for number, finding in enumerate(self._report.findings):
            select = partial(self.session.host.select, finding.prim) if finding.prim else lambda: None
            with self.controls.clickable(f"finding:{number}", select):
                with row():
                    ui.Label(finding.code.spaced, name=TONES[finding.severity], width=0)
                    elided(finding.prim or "", "dim")
                text(finding.fact)
            if finding.mend and self._report.advice:
                self.controls.button(f"mend:{number}", "Mend...", partial(self._mend, finding), width=70, height=20)

    def _build_checks(self) -> None:
        for name, check in self._report.checks.items():
            with row():
                ui.Label(check.mark, name=check.tone.value, width=20)
                ui.Label(name.title(), width=62, tooltip=f"Worth {CHECK_WEIGHTS[name]:.2f}. {check.message}")
                elided(phrases.length(check.value_m), check.tone.value, alignment=ui.Alignment.RIGHT_CENTER)
                elided(f"limit {phrases.length(check.limit_m)}", "dim", width=92, alignment=ui.Alignment.RIGHT_CENTER)
        tilt = self._report.checks["tilt"]
        assert self.session.result
        self._chart = Picture(tilt_chart(tilt, self.session.result.settings.tilt_degrees))
        text(tilt.message, "dim")

    def _build_origin(self) -> None:
        report, origin = self._report, self._report.origin
        text(origin.evidence)
        if report.bounds_m and report.spawn:
            text(f"{phrases.size(report.bounds_m.size)}. {report.spawn.sentence}", "dim")
        if origin.declared:
            agrees = "the geometry agrees" if origin.confirmed else "the geometry disagrees"
            text(f"Declared {origin.declared}; {agrees}.", "good" if origin.confirmed else "warn")
        with row():
            chosen = self.controls.choice("intent", {item: item for item in (*INTENTS, "none")}, _likely_intent(report))
            self.action(
                "declare",
                "Declare Intent",
                lambda: editing.declare(self.session, None if chosen() == "none" else chosen()),
                width=110,
                tooltip="Store it in the asset",
            )
        if report.settings_file:
            elided(f"Settings: {report.settings_file}", "dim", height=0)

    def _build_chain(self) -> None:
        chain, session = self._report.chain, self.session
        text(chain.evidence, TONES[chain.status])
        faulty = {finding.prim for finding in self._report.findings if finding.needs_attention and finding.prim}
        for link in chain.links[:_LISTED_LINKS]:
            with row():
                ui.Spacer(width=8 * min(link.depth, 12))
                with self.controls.clickable(f"link:{link.prim}", partial(session.host.select, link.prim)):
                    elided(leaf(link.prim), "warn" if faulty & {link.prim, link.joint} else "", height=20)
                if self._report.checks:
                    self.action(
                        f"sweep:{link.prim}", "Sweep", partial(session.sweep_link, link.prim), width=54, height=20
                    )
        if len(chain.links) > _LISTED_LINKS:
            text(f"{len(chain.links) - _LISTED_LINKS:,} more are in the export.", "dim")


def _likely_intent(report: AssetReport) -> str:
    return report.origin.declared or report.origin.seeming_intent
