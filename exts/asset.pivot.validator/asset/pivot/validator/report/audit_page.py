"""An audit as a page: a row for each group of findings."""

from __future__ import annotations

import os
from contextlib import suppress

from ..core.errors import SettingsError
from ..core.patterns import literal, own_keys
from ..model.asset_report import Tone
from ..model.audit_report import AuditReport, AuditStatus, FindingGroup, SceneFinding
from ..model.findings import Code, Severity
from ..model.library_report import MarkedPicture
from .commands import gate_command, repair_command
from .library_page import SEVERITY_TONES, settings_file
from .page_data import Choices, Fact, Page, Row, SettingsFile, Waivable

_FACETS = ("Show", "Finding", "Blame")


def audit_page(audit: AuditReport) -> Page:
    if audit.status == AuditStatus.ERROR or not audit.objects:
        return Page("Scene audit", audit.message, Tone.BAD, [found.message for found in audit.findings], (), ())
    files: list[SettingsFile] = []
    with suppress(SettingsError, ImportError):  # the file has changed meanwhile, or Kit lacks tomlkit
        files.append(settings_file(audit.settings, os.path.dirname(audit.path)))
    assets = {group.asset for group in audit.groups if group.asset}
    keys = own_keys(assets, os.path.dirname(files[0].path)) if files else None
    storeys = audit.occupancy.storeys
    notes = [audit.occupancy.message, *audit.notes]
    notes += [f"Settings: {audit.settings.file}"] * bool(audit.settings.file)
    notes += [audit.repair.sentence] if audit.repair else []
    maps = [
        MarkedPicture(storey.map, f"The floor at {storey.level_m:g} m. For a robot it is in {storey.yaml}.")
        for storey in storeys
        if storey.map
    ]
    return Page(
        title=f"Audit of {os.path.basename(audit.path)}",
        headline=audit.totals,
        tone=Tone.WARN if audit.needs_attention else Tone.GOOD,
        notes=notes,
        rows=[_row(number, group, audit, keys) for number, group in enumerate(audit.groups, 1)],
        facets=_FACETS,
        pictures=[*audit.pictures, *maps],
        files=files,
        next_commands=[gate_command(audit)],
    )


def _row(number: int, group: FindingGroup, audit: AuditReport, asset_keys: dict[str, str] | None) -> Row:
    largest = group.findings[0]
    is_new = any(finding.fails_gate for finding in group.findings)
    shown = "to look at" if is_new else "notes" if group.severity == Severity.INFO else "in the baseline"
    choices = None
    if asset_keys is not None and largest.prim:
        key = asset_keys[group.asset] if group.asset and len(group.findings) > 1 else literal(largest.prim)
        choices = Choices(0, key, [Waivable(group.code.value)])
    return Row(
        id=str(number),
        name=group.name,
        verdict=group.code.spaced,
        tone=SEVERITY_TONES[group.severity] if is_new else Tone.DIM,
        message=largest.message,
        facets={"Show": [shown], "Finding": [group.code.value], "Blame": [largest.blame] if largest.blame else []},
        tags=["waived"] * largest.waived,
        subjects=[finding.prim for finding in group.findings if finding.prim],
        facts=[*map(_fact, group.findings), *([Fact("Asset", group.asset)] if group.asset else [])],
        command=_command(group, audit),
        thumbnail=largest.picture,
        choices=choices,
    )


def _fact(finding: SceneFinding) -> Fact:
    where = "At ({:g}, {:g}, {:g}) m. ".format(*finding.position_m) if finding.position_m else ""
    return Fact(finding.prim or "The scene", f"{where}{finding.message}")


def _command(group: FindingGroup, audit: AuditReport) -> str | None:
    if group.code not in (Code.FLOATING, Code.SUNK) or not group.findings[0].distance_m or group.findings[0].waived:
        return None
    fixes = (faulty.fix for faulty in audit.faulty_assets if faulty.asset == group.asset)
    return next(fixes, None) or repair_command(audit)
