"""CSV, for spreadsheets."""

from __future__ import annotations

import csv
import io

from ..core.outputs import CSV_START
from ..model.asset_report import CHECK_WEIGHTS, AssetReport
from ..model.library_report import LibraryReport

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_HEADINGS = [
    *CSV_START.rstrip(",").split(","),
    *(f"{name}_m" for name in (*CHECK_WEIGHTS, "size_x", "size_y", "size_z")),
    *("origin", "declared", "chain", "findings", "message", "advice", "target", "spawn_height_m"),
]


def render(report: LibraryReport) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_HEADINGS)
    for asset in report.assets:
        writer.writerow(map(_inert, _row(asset)))
    return text.getvalue()


def _row(asset: AssetReport) -> list[object]:
    values_m = [asset.checks[name].value_m if asset.checks else None for name in CHECK_WEIGHTS]
    sides_m = asset.bounds_m.size if asset.bounds_m else (None, None, None)
    codes = " ".join(dict.fromkeys(finding.code for finding in asset.findings))
    return [
        *(asset.title, asset.status, asset.reason, asset.score),
        *values_m,
        *sides_m,
        *(asset.origin.kind, asset.origin.declared, asset.chain.status, codes, asset.message),
        *(asset.action, asset.advice and asset.advice.target, asset.spawn and asset.spawn.height_m),
    ]


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
