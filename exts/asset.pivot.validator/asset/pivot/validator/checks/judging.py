"""An Asset to its report. Nothing here touches a stage, so it can run on any thread."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..core import limits
from ..core.errors import AssetError
from ..core.settings import Settings
from ..model.asset_report import AssetReport, Finding, Origin
from ..usd.read.reading import Asset
from .chain import check_chain
from .origin import classify_origin
from .sanity import collider_findings, root_transform_findings, units_findings
from .score import Score, score

_SHOWN_OF_A_KIND = 20
_SEVERITIES = ("error", "warning", "info")


def judge(asset: Asset, path: str, settings: Settings) -> AssetReport:
    declared = asset.declared or settings.intent_for(os.path.abspath(path))
    chain, chain_findings = check_chain(asset.joints, asset.nodes, asset.geometry)
    findings = [*asset.findings, *chain_findings]
    report = AssetReport(
        path,
        "skipped",
        "not_visible",
        "Nothing is drawn: the asset has no visible geometry.",
        prim=asset.root if asset.is_named else None,
        up_axis=asset.frame.up_axis,
        meters_per_unit=asset.frame.meters_per_unit,
        origin=Origin(declared=declared),
        chain=chain,
    )
    if asset.geometry:
        if not np.abs(asset.geometry.loose_boxes).max() < limits.MAX_LENGTH_M:
            raise AssetError(f"it reaches past the limit of {limits.MAX_LENGTH_M:g} m from its pivot.")
        result = score(asset.geometry, settings)
        name = f"{os.path.basename(path)} {asset.root}"
        origin = classify_origin(asset.geometry, result.bounds_m, asset.joints, name, declared)
        findings += units_findings(result.bounds_m, asset.frame.meters_per_unit)
        findings += root_transform_findings(asset.root, asset.root_transform_m, asset.geometry, result, settings)
        findings += collider_findings(asset.colliders, result.bounds_m)
        if origin.confirmed is False:
            message = f"The declared intent is {declared}, but the geometry disagrees. {origin.evidence}"
            findings.append(Finding("intent_unconfirmed", "warning", asset.root, message))
        report = replace(
            report,
            status="pass" if result.passed else "skipped",
            reason=None if result.passed else "below_threshold",
            message=_message(result, origin),
            score=result.value,
            bounds_m=result.bounds_m,
            checks=result.checks,
            origin=origin,
        )
    if asset.missing:
        message = f"Part of the asset is missing, so it has no score. {asset.missing[0].message}"
        report = replace(report, status="skipped", reason="incomplete", message=message, score=None, checks={})
    return replace(report, findings=ranked(findings))


def _message(result: Score, origin: Origin) -> str:
    """Advice to move the pivot would be wrong where it is meant to be."""
    if not result.faults:
        return "The asset stands on the ground, centred on its pivot."
    facts = " ".join(check.fact for check in result.faults)
    if origin.confirmed:
        return f"{facts} Its declared intent, {origin.declared}, is confirmed."
    if origin.looks_meant:
        return f"{facts} {origin.evidence} If that is meant, declare it."
    return " ".join(check.message for check in result.faults)


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Worst first, with a long run of one kind cut short."""
    totals: Counter[str] = Counter()
    kept = []
    for finding in dict.fromkeys(findings):
        totals[finding.code] += 1
        if totals[finding.code] <= _SHOWN_OF_A_KIND:
            kept.append(finding)
    for code, total in totals.items():
        if total > _SHOWN_OF_A_KIND:
            kept.append(Finding(code, "info", None, f"{total - _SHOWN_OF_A_KIND:,} more of this kind are not listed."))
    return tuple(sorted(kept, key=lambda finding: _SEVERITIES.index(finding.severity)))
