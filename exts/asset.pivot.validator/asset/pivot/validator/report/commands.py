"""The commands that reports offer."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ..core.phrases import command
from ..core.settings import Settings
from ..model.asset_report import Action, AssetReport
from ..model.audit_report import AuditReport
from ..model.findings import Code


def fix_command(report: AssetReport, settings: Settings, in_place: bool = False) -> str | None:
    """Where the advice is to move, or a finding can be mended. A fix changes every variant, so one alone gets none.

    In a library it should be made in place, since a copy beside the asset would be one more asset.
    """
    if report.advice is None or report.variants:
        return None
    mends = [finding.mend for finding in report.findings if finding.mend and finding.needs_attention]
    flags = [] if report.prim else " ".join(dict.fromkeys(mends)).split()
    if report.action == Action.MOVE:
        target = report.advice.target
    elif flags:  # what is stood up has a new base
        target = "base" if report.has(Code.NOT_UPRIGHT) and not report.origin.declared else "keep"
    else:
        return None
    stem, suffix = os.path.splitext(path := as_argument(report.path))
    where = ["--in-place"] if in_place else ["--out", f"{stem}_fixed{suffix}"]
    return command("fix", path, *flags, "--to", target, *where, *_measuring_flags(settings, report.prim))


def declare_command(report: AssetReport) -> str | None:
    """For a kept origin that scores too low to pass a gate by itself."""
    if report.action != Action.KEEP or not report.awaits_declaring:
        return None
    words = ["declare", as_argument(report.path), report.origin.kind, "--in-place"]
    return command(*words, *(["--prim", report.prim] if report.prim else []))


def library_commands(folder: str, settings: Settings) -> Sequence[str]:
    """What follows once the decisions are saved."""
    flags = [as_argument(folder), *_scene_flags(settings)]
    return command("fix", *flags, "--in-place"), command("validate", *flags, "--pictures", "--strict")


def lift_command(file: str, shift_m: Sequence[float]) -> str:
    """Moves the pivot by just this much, so that every copy moves by its gap."""
    return command("fix", as_argument(file), f"--to={','.join(f'{part:g}' for part in shift_m)}", "--in-place")


def repair_command(audit: AuditReport) -> str:
    scene = as_argument(audit.path)
    layer = f"{os.path.splitext(scene)[0]}_repaired.usda"
    return command("audit", scene, "--repair", layer, *_scene_flags(audit.settings))


def gate_command(audit: AuditReport) -> str:
    return command("audit", as_argument(audit.path), "--strict", *_scene_flags(audit.settings))


def as_argument(path: str) -> str:
    return os.path.join(".", path) if path.startswith("-") else path


def _scene_flags(settings: Settings) -> list[str]:
    named = ["--settings", as_argument(settings.file)] if settings.file and not settings.lookup else []
    return [*named, *_measuring_flags(settings, None)]


def _measuring_flags(settings: Settings, prim: str | None) -> list[str]:
    """A command repeats whatever changed how the asset was measured."""
    values = {"--up-axis": settings.up_axis, "--meters-per-unit": settings.meters_per_unit, "--prim": prim}
    return [word for flag, value in values.items() if value for word in (flag, str(value))]
