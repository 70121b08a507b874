"""An audit in a process that may crash."""

from __future__ import annotations

from ..batch.tasks import Executor, Lost, Task, run_one
from ..core.errors import PivotError
from ..core.settings import Settings
from ..model.asset_report import Reason
from ..model.audit_report import AuditFiles, AuditReport
from ..report.writing import write_report
from .usage import guard_for


def run_audit(path: str, settings: Settings, files: AuditFiles, executor: Executor) -> AuditReport:
    """If the worker is lost, the report of that is still written, unless the output itself is the trouble."""
    result = run_one(executor, Task("workflows.auditing", "audit_file", (settings, files)), path)
    if not isinstance(result, Lost):
        return result
    if result.reason == Reason.UNUSABLE:
        raise PivotError(f"{path}: {result.cause}")
    report = AuditReport.failed(path, result.cause, settings)
    if files.out:
        write_report(report, files.out, "audit", guard_for([path], settings, executor))
    return report
