"""Which of a run's faults an earlier report had too, so that a gate counts only what is new or worse."""

from __future__ import annotations

import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..core.names import shared_start
from ..model.asset_report import Action, AssetReport, Reason
from ..model.audit_report import AuditReport
from ..model.findings import Code, Severity
from ..model.library_report import LibraryReport

_WORSE = 1.1  # times the distance that there was
_WORSE_M = 0.002
_VOTES_OF_ONE_NAME = 50
# A report without advice was written before these were looked for.
_NEWER_CODES = {
    Code.NEEDS_CONVERSION,
    Code.BODY_FRAME,
    Code.NOT_UPRIGHT,
    Code.STRAY_PART,
    Code.EMBEDDED_GROUND,
    Code.COLLIDER_MISMATCH,
    Code.CENTER_OF_MASS,
    Code.IMPLAUSIBLE_UNITS,
}


def against_baseline(report: LibraryReport, baseline: LibraryReport) -> LibraryReport:
    new_start, old_start = _starts_of_paths(report.assets, baseline.assets)
    earlier = {_identity(asset, old_start): asset for asset in baseline.assets}

    def marked(asset: AssetReport) -> AssetReport:
        old = earlier.get(_identity(asset, new_start))
        is_known = asset.needs_attention and old and not _is_worse(asset, old)
        return replace(asset, in_baseline=True) if is_known else asset

    return replace(report, assets=tuple(map(marked, report.assets)))


def audit_against_baseline(report: AuditReport, baseline: AuditReport) -> AuditReport:
    earlier = {(old.code, old.prim, old.other): old for old in baseline.findings if old.severity != Severity.INFO}
    findings = []
    for finding in report.findings:
        old = earlier.get((finding.code, finding.prim, finding.other))
        is_known = old is not None and not _is_further(finding.distance_m or 0, old.distance_m or math.inf)
        findings.append(finding._replace(in_baseline=is_known and finding.severity != Severity.INFO))
    return replace(report, findings=tuple(findings))


def _is_worse(new: AssetReport, old: AssetReport) -> bool:
    if new.reason not in (None, Reason.BELOW_THRESHOLD, old.reason):
        return True
    known = {(finding.code, finding.prim) for finding in old.findings if finding.needs_attention}
    may_be_unknown = _NEWER_CODES if old.checks and old.advice is None and _is_same_shape(new, old) else set()
    if any(f.needs_attention and (f.code, f.prim) not in known and f.code not in may_be_unknown for f in new.findings):
        return True
    if not new.checks or (new.action == Action.KEEP and not new.awaits_declaring):
        return False
    if not old.checks or (new.awaits_declaring and not old.awaits_declaring):
        return True
    if old.action and new.action and list(Action).index(new.action) < list(Action).index(old.action):
        return True
    return any(_is_further(new.checks[name].value_m, old.checks[name].value_m) for name in ("base", "centered"))


def _is_further(new_m: float, old_m: float) -> bool:
    return abs(new_m) > _WORSE * abs(old_m) + _WORSE_M


def _is_same_shape(new: AssetReport, old: AssetReport) -> bool:
    if not (new.bounds_m and old.bounds_m) or (new.up_axis, new.meters_per_unit) != (old.up_axis, old.meters_per_unit):
        return False
    return all(math.dist(*corner) <= _WORSE_M for corner in zip(new.bounds_m, old.bounds_m))


def _identity(asset: AssetReport, start: Sequence[str]) -> object:
    names = _names(asset)
    below = names[len(start) :] if names[: len(start)] == start else ("", *names)
    return below, asset.prim, tuple(sorted(asset.variants.items()))


def _starts_of_paths(new: Sequence[AssetReport], old: Sequence[AssetReport]) -> tuple[tuple[str, ...], ...]:
    """How each report names the library's folder. The baseline may have been made from another place."""
    old_by_name = defaultdict(list)
    for names in map(_names, old):
        old_by_name[names[-1]].append(names)
    votes: Counter[tuple[tuple[str, ...], ...]] = Counter({((), ()): 0})
    for names in map(_names, new):
        for others in old_by_name[names[-1]][:_VOTES_OF_ONE_NAME]:
            shared = shared_start([names[::-1], others[::-1]])
            votes[names[:-shared], others[:-shared]] += 1
    return votes.most_common(1)[0][0]


def _names(asset: AssetReport) -> tuple[str, ...]:
    return tuple(posixpath.normpath(asset.path.replace("\\", "/")).split("/"))
