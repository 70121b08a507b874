"""An Asset to its report. Nothing here touches a stage, so it can run on any thread."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..core import limits
from ..core.errors import AssetError
from ..core.settings import Settings
from ..model.asset import Asset
from ..model.asset_report import Action, Advice, AssetReport, Check, Explanation, Origin, Reason, Status
from ..model.findings import Code, Finding, ranked, shown_to_user, with_waivers
from ..model.measures import Point
from .advice import advise
from .chain import check_chain
from .mechanism import find_mechanism
from .origins.classify import classify_origin
from .origins.clues import Clues
from .origins.hints import read_hints
from .places import Places
from .readiness.catalogue import READINESS_CHECKS
from .readiness.measured import Measured
from .readiness.placing import find_placing, spawn_of
from .score import score
from .targets import Named, Target


def judge(asset: Asset, path: str, settings: Settings, more_findings: Sequence[Finding] = ()) -> AssetReport:
    chain, chain_findings = check_chain(asset.joints, asset.nodes, asset.geometry)
    waivers = settings.waivers_for(os.path.abspath(path))
    report = AssetReport(
        path,
        Status.SKIPPED,
        Reason.NOT_VISIBLE,
        "Nothing is drawn: the asset has no visible geometry.",
        prim=asset.root if asset.is_named else None,
        up_axis=asset.frame.up_axis,
        meters_per_unit=asset.frame.meters_per_unit,
        origin=Origin(declared=asset.declared or settings.intent_for(path)),
        chain=chain,
        findings=with_waivers([*shown_to_user([*asset.findings, *more_findings], path), *chain_findings], waivers),
        settings_file=settings.file,
        decided=asset.decided,
    )
    if asset.geometry:
        report = _with_score(report, asset, settings, waivers)
    if missing := [finding for finding in report.findings if finding.code == Code.NOT_LOADED]:
        report = replace(
            report,
            status=Status.SKIPPED,
            reason=Reason.INCOMPLETE,
            message=f"Part of the asset is missing, so it has no score. {missing[0].message}",
            score=None,
            checks={},
            advice=None,
            spawn=None,
        )
    return replace(report, findings=ranked(report.findings)) if report.findings else report


def pivot_point(target: Target, asset: Asset, report: AssetReport) -> Point:
    """Where a target lies, relative to the present pivot."""
    assert report.bounds_m and report.advice
    if not isinstance(target, str):
        return target
    return report.advice.point_m if target == Named.SUGGESTED else Places(asset, report.bounds_m).locate(target)


def _with_score(report: AssetReport, asset: Asset, settings: Settings, waivers: set[str]) -> AssetReport:
    assert asset.geometry
    if not np.abs(asset.geometry.loose_boxes).max() < limits.MAX_LENGTH_M:
        raise AssetError(f"it reaches past the limit of {limits.MAX_LENGTH_M:g} m from its pivot.")
    result = score(asset.geometry, settings, asset.frame.up_axis)
    places = Places(asset, result.bounds_m)
    hints = read_hints(None if asset.is_named else os.path.abspath(report.path), asset.root, asset.geometry)
    clues = Clues(places.form, hints, find_mechanism(asset.joints, asset.bodies), asset.colliders)
    classified = classify_origin(clues, report.origin.declared)
    origin = classified.origin
    measured = Measured(asset, clues, origin, find_placing(asset, clues.mechanism))
    findings = with_waivers([finding for check in READINESS_CHECKS for finding in check(measured)], waivers)
    advice, candidates = advise(asset, clues, classified, places, findings)
    return replace(
        report,
        status=Status.PASS if result.passed else Status.SKIPPED,
        reason=None if result.passed else Reason.BELOW_THRESHOLD,
        message=advice.why,
        score=result.value,
        bounds_m=result.bounds_m,
        checks=_explained(result.checks, advice),
        origin=origin._replace(axis=origin.axis and places.to_world(origin.axis), candidates=candidates),
        advice=advice,
        spawn=spawn_of(asset, measured.placing, result.bounds_m),
        findings=(*report.findings, *findings),
    )


def _explained(checks: Mapping[str, Check], advice: Advice) -> Mapping[str, Check]:
    """A check that fails because the origin is where it should be is no fault."""
    if advice.action != Action.KEEP:
        return checks
    return {
        name: check._replace(explained_by=Explanation.ORIGIN) if check.is_fault else check
        for name, check in checks.items()
    }
