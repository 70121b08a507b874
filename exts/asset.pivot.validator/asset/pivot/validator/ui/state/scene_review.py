"""The audit of the open stage, and stepping through its findings."""

from __future__ import annotations

from ...core.packages import EMBREE
from ...model.audit_report import AuditReport, SceneFinding
from ...usd.read.opening import layer_files
from ...workflows.auditing import audit_stage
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
        self.audit = await audit_stage(opened, settings, session.media, session.driver(settings))
        return self.audit

    def show(self, finding: SceneFinding) -> None:
        self.current = finding
        if finding.prim:
            self._session.host.select(finding.prim.partition("[")[0], frames=True)  # /Instancer[7] is no prim

    def show_next(self) -> None:
        findings = [finding for group in self.audit.groups for finding in group.findings] if self.audit else []
        following = next((number + 1 for number, finding in enumerate(findings) if finding is self.current), 0)
        if findings:
            self.show(findings[following % len(findings)])

    async def export(self, path: str) -> None:
        self.freshness.require("The scene", "Audit it again.")
        assert self.audit
        await self._session.export_report(self.audit, path)
