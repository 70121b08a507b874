"""The commands that reports offer."""

from __future__ import annotations

import os

from ..core.phrases import command
from ..core.settings import Settings
from ..model.asset_report import AssetReport


def fix_command(report: AssetReport, settings: Settings) -> str | None:
    """For an asset whose pivot is off its base or its centre, unless that is declared and confirmed."""
    if not report.checks or report.variants or report.origin.confirmed:
        return None
    if report.checks["base"].passed and report.checks["centered"].passed:
        return None
    return command_to_fix(report.path, settings, report.prim)


def command_to_fix(path: str, settings: Settings | None = None, prim: str | None = None) -> str:
    """It repeats whatever changed how the asset was measured."""
    if path.startswith("-"):
        path = os.path.join(".", path)
    stem, suffix = os.path.splitext(path)
    words = ["fix", path, "--to", "base", "--out", f"{stem}_fixed{suffix}"]
    if settings and settings.up_axis:
        words += ["--up-axis", settings.up_axis]
    if settings and settings.meters_per_unit:
        words += ["--meters-per-unit", str(settings.meters_per_unit)]
    if prim:
        words += ["--prim", prim]
    return command(*words)
