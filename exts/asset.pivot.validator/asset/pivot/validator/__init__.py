"""Checks, shows and fixes the pivot of USD assets.

Names load on first use, so that the command line starts without numpy or OpenUSD.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import AssetError, CaptureError, FixError, OutputError, PivotError, SettingsError
from .version import VERSION as __version__

if TYPE_CHECKING:
    from .auditing import audit
    from .batch.library import LibraryRun, validate_library
    from .fixing import FixResult, declare_intent, fix
    from .lineup import line_up
    from .report.document import export_report
    from .results import AssetReport, Check, Finding
    from .settings import Settings, Zone
    from .validation import save_scratch_stage, validate

_HOMES = {
    ".auditing": ("audit",),
    ".batch.library": ("LibraryRun", "validate_library"),
    ".fixing": ("FixResult", "declare_intent", "fix"),
    ".lineup": ("line_up",),
    ".report.document": ("export_report",),
    ".results": ("AssetReport", "Check", "Finding"),
    ".settings": ("Settings", "Zone"),
    ".validation": ("save_scratch_stage", "validate"),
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
