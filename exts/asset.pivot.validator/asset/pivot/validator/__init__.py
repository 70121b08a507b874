"""Checks, shows and fixes the pivot of USD assets.

Names load on first use, so that the command line starts without numpy or OpenUSD.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .core.errors import AssetError, CaptureError, FixError, OutputError, PivotError, SettingsError
from .core.version import VERSION as __version__

if TYPE_CHECKING:
    from .core.settings import Settings, Zone
    from .model.asset_report import AssetReport, Check
    from .model.audit_report import AuditReport
    from .model.findings import Code, Finding
    from .model.fix_result import FixResult
    from .model.library_report import LibraryReport
    from .report.json_file import load_report
    from .workflows.auditing import audit
    from .workflows.fixing import declare_intent, fix
    from .workflows.folder_fix import fix_folder
    from .workflows.library import LibraryRun, export_report, validate_library
    from .workflows.lining_up import line_up
    from .workflows.validating import save_scratch_stage, validate

_HOMES = {
    ".workflows.auditing": ("audit",),
    ".workflows.library": ("LibraryRun", "export_report", "validate_library"),
    ".workflows.fixing": ("declare_intent", "fix"),
    ".workflows.folder_fix": ("fix_folder",),
    ".workflows.lining_up": ("line_up",),
    ".report.json_file": ("load_report",),
    ".model.asset_report": ("AssetReport", "Check"),
    ".model.audit_report": ("AuditReport",),
    ".model.findings": ("Code", "Finding"),
    ".model.fix_result": ("FixResult",),
    ".model.library_report": ("LibraryReport",),
    ".core.settings": ("Settings", "Zone"),
    ".workflows.validating": ("save_scratch_stage", "validate"),
}

__all__ = [
    "AssetError",
    "AssetReport",
    "AuditReport",
    "CaptureError",
    "Check",
    "Code",
    "Finding",
    "FixError",
    "FixResult",
    "LibraryReport",
    "LibraryRun",
    "OutputError",
    "PivotError",
    "Settings",
    "SettingsError",
    "Zone",
    "__version__",
    "audit",
    "declare_intent",
    "export_report",
    "fix",
    "fix_folder",
    "line_up",
    "load_report",
    "save_scratch_stage",
    "validate",
    "validate_library",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
