"""The commands that reports offer."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ..core.phrases import command
from ..core.settings import Settings
from ..model.asset_report import Action, AssetReport
from ..model.findings import Code


def fix_command(report: AssetReport, settings: Settings) -> str | None:
    """Where the advice is to move, or a finding can be mended. A fix changes every variant, so one alone gets none."""
    if report.advice is None or report.variants:
        return None
    mends = [] if report.prim else list(dict.fromkeys(finding.mend for finding in report.findings if finding.mend))
    flags = " ".join(mends).split()
    if report.action == Action.MOVE:
        return command_to_fix(report.path, report.advice.target, settings, report.prim, flags)
    # What is stood up has a new base.
    target = "base" if report.has(Code.NOT_UPRIGHT) and not report.origin.declared else "keep"
    return command_to_fix(report.path, target, settings, None, flags) if flags else None


def declare_command(report: AssetReport) -> str | None:
    """For a kept origin that scores too low to pass a gate by itself."""
    if report.action != Action.KEEP or not report.awaits_declaring:
        return None
    words = ["declare", _as_argument(report.path), report.origin.kind, "--in-place"]
    return command(*words, *(["--prim", report.prim] if report.prim else []))


def command_to_fix(
    path: str,
    target: str = "base",
    settings: Settings | None = None,
    prim: str | None = None,
    flags: Sequence[str] = (),
) -> str:
    """It repeats whatever changed how the asset was measured."""
    path = _as_argument(path)
    stem, suffix = os.path.splitext(path)
    words = ["fix", path, *flags, "--to", target, "--out", f"{stem}_fixed{suffix}"]
    if settings and settings.up_axis:
        words += ["--up-axis", settings.up_axis]
    if settings and settings.meters_per_unit:
        words += ["--meters-per-unit", str(settings.meters_per_unit)]
    if prim:
        words += ["--prim", prim]
    return command(*words)


def _as_argument(path: str) -> str:
    return os.path.join(".", path) if path.startswith("-") else path
