"""An audit as a page."""

from __future__ import annotations

from ..model.asset_report import Tone
from ..model.audit_report import AuditReport
from .page_data import Page


def audit_page(audit: AuditReport) -> Page:
    return Page("Scene audit", audit.message, Tone.NOTE, (), (), ())
