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
    from .model.asset_report import AssetReport, Check, Finding
    from .report.document import export_report
    from .workflows.auditing import audit
    from .workflows.fixing import FixResult, declare_intent, fix
    from .workflows.library import LibraryRun, validate_library
    from .workflows.lining_up import line_up
    from .workflows.validating import save_scratch_stage, validate

_HOMES = {
    ".workflows.auditing": ("audit",),
    ".workflows.library": ("LibraryRun", "validate_library"),
    ".workflows.fixing": ("FixResult", "declare_intent", "fix"),
    ".workflows.lining_up": ("line_up",),
    ".report.document": ("export_report",),
    ".model.asset_report": ("AssetReport", "Check", "Finding"),
    ".core.settings": ("Settings", "Zone"),
    ".workflows.validating": ("save_scratch_stage", "validate"),
}

__all__ = [
    "AssetError", "AssetReport", "CaptureError", "Check", "Finding", "FixError", "FixResult", "LibraryRun",
    "OutputError", "PivotError", "Settings", "SettingsError", "Zone", "__version__", "audit", "declare_intent",
    "export_report", "fix", "line_up", "save_scratch_stage", "validate", "validate_library",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
