"""An Asset to its report. Nothing here touches a stage, so it can run on any thread."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core import limits
from ..core.errors import AssetError
from ..core.settings import Settings
from ..geometry.transforms import Z, rotation
from ..model.asset import Asset
from ..model.asset_report import AssetReport, Origin, Reason, Status
from ..model.findings import Code, Finding, ranked, shown_to_user
from ..model.measures import Bounds, Point, as_bounds
from .chain import check_chain
from .origin import classify_origin
from .sanity import SANITY_CHECKS, Measured
from .score import Score, base_fact, centered_fact, score
from .targets import HeadedBox, Target, locate, nearest_candidates


def judge(asset: Asset, path: str, settings: Settings, more_findings: Sequence[Finding] = ()) -> AssetReport:
    declared = asset.declared or settings.intent_for(os.path.abspath(path))
    chain, chain_findings = check_chain(asset.joints, asset.nodes, asset.geometry)
    findings = [*shown_to_user([*asset.findings, *more_findings], path), *chain_findings]
    report = AssetReport(
        path,
        Status.SKIPPED,
        Reason.NOT_VISIBLE,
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
        origin = origin._replace(candidates=nearest_candidates(own_box(asset, result.bounds_m)))
        measured = Measured(asset, result, origin, settings)
        findings += [finding for check in SANITY_CHECKS for finding in check(measured)]
        report = replace(
            report,
            status=Status.PASS if result.passed else Status.SKIPPED,
            reason=None if result.passed else Reason.BELOW_THRESHOLD,
            message=_message(result, origin),
            score=result.value,
            bounds_m=result.bounds_m,
            checks=result.checks,
            origin=origin,
        )
    if missing := [finding for finding in findings if finding.code == Code.NOT_LOADED]:
        message = f"Part of the asset is missing, so it has no score. {missing[0].message}"
        report = replace(
            report, status=Status.SKIPPED, reason=Reason.INCOMPLETE, message=message, score=None, checks={}
        )
    return replace(report, findings=ranked(findings))


def pivot_point(target: Target, asset: Asset, report: AssetReport) -> Point:
    """Where a target lies, relative to the present pivot."""
    if not isinstance(target, str):
        return target
    if target == "suggested":
        return report.origin.candidates[0].point_m
    assert report.bounds_m
    return locate(target, own_box(asset, report.bounds_m))


def own_box(asset: Asset, bounds_m: Bounds) -> HeadedBox:
    """The box in the asset's own heading, so that a turned prim's edges are its own."""
    if not (asset.geometry and asset.heading_deg):
        return HeadedBox(bounds_m)
    unturned = asset.geometry.transformed(rotation(Z, -asset.heading_deg))
    return HeadedBox(as_bounds(unturned.box), asset.heading_deg)


def _message(result: Score, origin: Origin) -> str:
    """Advice to move the pivot would be wrong where it is meant to be."""
    base, centered = result.checks["base"], result.checks["centered"]
    faults = [check for check in (base, centered) if not check.passed]
    if not faults and result.passed:
        return "The asset stands on the ground, centred on its pivot."
    facts = [] if base.passed else [base_fact(base.value_m, result.bounds_m)]
    facts += [] if centered.passed else [centered_fact(centered.value_m)]
    if origin.confirmed:
        return " ".join([*facts, f"Its declared intent, {origin.declared}, is confirmed."])
    if origin.looks_meant:
        return " ".join([*facts, origin.evidence, "If that is meant, declare it."])
    return " ".join(check.message for check in faults or result.checks.values() if not check.passed)
