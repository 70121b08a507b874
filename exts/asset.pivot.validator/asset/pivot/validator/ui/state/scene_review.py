"""The audit of the open stage, and stepping through its findings."""

from __future__ import annotations

from ...core.errors import PivotError
from ...core.names import prim_of
from ...core.outputs import OutputGuard
from ...core.packages import EMBREE
from ...core.phrases import count
from ...model.audit_report import AuditFiles, AuditReport, SceneFinding
from ...usd.edit.live_edit import LiveEdit
from ...usd.read.opening import layer_files
from ...workflows.auditing import audit_stage
from ...workflows.dropping import plan_drop, repairable
from .editing import plan_on_a_copy
from .freshness import Freshness
from .panel_driver import watch
from .session import Session


class SceneReview:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.audit: AuditReport | None = None
        self.current: SceneFinding | None = None
        self.freshness = Freshness({})
        session.on_stage_gone.append(self.forget)

    def forget(self) -> None:
        self.audit = self.current = None
        self.freshness.close()

    async def run_audit(self) -> AuditReport:
        session = self._session
        session.host.end_preview()
        await session.provide(EMBREE)
        opened = await session.opened()
        settings = await session.settings_for(opened.name)
        self.forget()
        self.freshness = watch(session.host, ["/"], layer_files(opened.stage))
        self.audit = await audit_stage(
            opened, settings, AuditFiles(session.media), OutputGuard(), session.driver(settings)
        )
        return self.audit

    async def drop_selected(self) -> None:
        """The finding that is shown, if its prim is still the selection; else whatever is selected."""
        session = self._session
        shown = self.current.prim if self.current else None
        is_shown = shown is not None and session.host.selected_prims() == [prim_of(shown)]
        prims = [shown] if shown and is_shown else session.selected_subjects() or session.host.selected_prims()
        if not prims:
            raise PivotError("Select the objects to drop, or click a finding.")
        await self._drop(prims)

    async def drop_all(self) -> None:
        self.freshness.require("The scene", "Audit it again.")
        assert self.audit
        await self._drop(repairable(self.audit))

    async def _drop(self, prims: list[str]) -> None:
        session = self._session
        session.host.end_preview()
        await session.provide(EMBREE)
        settings = await session.settings_for(session.host.stage_name() or "")
        session.report_progress("Dropping", 0.1)
        drop = await plan_on_a_copy(
            session, lambda copy, checkpoint: plan_drop(copy.stage, prims, settings, checkpoint)
        )
        if not drop.moved:
            session.say("Nothing was moved: it stands already, has nothing beneath it, or is inside an instance.")
            return
        stage = await session.host.stage()
        await session.host.apply(LiveEdit(stage.GetRootLayer(), drop.patch))
        if self.audit:
            await self.run_audit()
        session.say(f"Set {count(len(drop.moved), 'object')} down. {session.host.how_to_undo}")

    def show(self, finding: SceneFinding) -> None:
        self.current = finding
        if finding.prim:
            self._session.host.select(prim_of(finding.prim), frames=True)

    def show_next(self) -> None:
        findings = [finding for group in self.audit.groups for finding in group.findings] if self.audit else []
        following = next((number + 1 for number, finding in enumerate(findings) if finding is self.current), 0)
        if findings:
            self.show(findings[following % len(findings)])

    async def export(self, path: str) -> None:
        self.freshness.require("The scene", "Audit it again.")
        assert self.audit
        await self._session.export_report(self.audit, path)
