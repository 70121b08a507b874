"""The offline review page. Every command fills the same template with rows."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..core.phrases import count, size
from ..core.settings import Settings
from ..model.asset_report import AssetReport, ChainStatus, Tone, worst_first
from ..model.audit_report import AuditReport, Blame
from ..model.findings import Finding, Severity
from ..model.library_report import LibraryReport
from ..model.plain import to_plain
from .commands import declare_command, fix_command
from .json_file import Report

_TONES = {Severity.ERROR: Tone.BAD, Severity.WARNING: Tone.WARN, Severity.INFO: Tone.NOTE}


class Row(NamedTuple):
    """What the page's script draws. It reads these names."""

    name: str
    verdict: str
    tone: Tone  # a class of the page's style sheet
    message: str
    flagged: bool
    facts: Sequence[tuple[str, str]] = ()
    command: str | None = None
    score: float | None = None
    thumbnail: str | None = None
    videos: Mapping[str, str] | None = None
    checks: Sequence[tuple[str, Tone, float, float, str]] = ()
    findings: Sequence[Finding] = ()


class Page(NamedTuple):
    title: str
    notes: Sequence[str]
    pictures: Sequence[str]
    rows: Sequence[Row]


def to_html(report: Report) -> str:
    page = _library_page(report) if isinstance(report, LibraryReport) else _audit_page(report)
    # Escaping "<" keeps any text inside the script element, and the page only ever sets textContent.
    data = json.dumps(to_plain(page), separators=(",", ":")).replace("<", "\\u003c")
    with open(os.path.join(os.path.dirname(__file__), "page.html"), encoding="utf-8") as template:
        return template.read().replace("__DATA__", data)


def _library_page(report: LibraryReport) -> Page:
    notes = [count(len(report.assets), "asset"), f"{report.attention_count:,} to look at"]
    if report.included_files:
        notes.append(f"{count(len(report.included_files), 'file')} left out as parts")
    if not report.is_complete:
        notes.append("the run was interrupted")
    rows = [_asset_row(asset, report.settings) for asset in sorted(report.assets, key=worst_first)]
    if report.lineup:
        return Page("Line-up", [*notes, *report.lineup.notes], report.lineup.pictures, rows)
    return Page("Pivot report", notes, (), rows)


def _asset_row(asset: AssetReport, settings: Settings) -> Row:
    videos = {**asset.videos, asset.origin.kind: asset.origin.video, "link": asset.chain.video}
    facts = []
    if asset.prim:
        facts.append(("Prim", asset.prim))
    if asset.bounds_m:
        facts.append(("Size", size(asset.bounds_m.size)))
        facts.append(("Origin", asset.origin.evidence))
    if asset.spawn:
        facts.append(("Spawn", asset.spawn.sentence))
    if asset.options:
        facts.append(("Candidates", ", ".join(option.label for option in asset.options)))
    if asset.chain.status != ChainStatus.NOT_APPLICABLE:
        facts.append(("Chain", asset.chain.evidence))
    if asset.traceback:
        facts.append(("Traceback", asset.traceback))
    return Row(
        name=asset.title,
        verdict=asset.verdict,
        tone=asset.tone,
        message=asset.message,
        flagged=asset.needs_attention,
        facts=facts,
        command=fix_command(asset, settings) or declare_command(asset),
        score=asset.score,
        thumbnail=asset.thumbnail,
        videos={name: file for name, file in videos.items() if file},
        checks=[(name, c.tone, c.value_m, c.limit_m, c.message) for name, c in asset.checks.items()],
        findings=asset.findings,
    )


def _audit_page(audit: AuditReport) -> Page:
    notes = [audit.path, count(len(audit.objects), "object"), audit.occupancy.message]
    commands = {faulty.asset: faulty.fix for faulty in audit.faulty_assets}
    rows = []
    for finding in audit.findings:
        facts = {"Other": finding.other, "Asset": finding.asset, "Blame": finding.blame}
        row = Row(
            name=finding.prim or audit.path,
            verdict=finding.code.spaced,
            tone=_TONES[finding.severity],
            message=finding.message,
            flagged=False,
            facts=[(name, text) for name, text in facts.items() if text],
            command=commands.get(finding.asset or "") if finding.blame == Blame.PIVOT else None,
        )
        rows.append(row)
    return Page("Scene audit", notes, audit.media, rows)
