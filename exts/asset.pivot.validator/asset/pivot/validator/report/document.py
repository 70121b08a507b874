"""report.json."""

from __future__ import annotations

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..core.files import PathLike, replacing, write_text
from ..core.settings import Settings
from ..core.version import NAME, VERSION
from ..model.asset_report import AssetReport
from .entries import Entry, media_of, needs_attention
from .page import validation_page, write_page

SCHEMA_VERSION = 1
_INDENTED_UP_TO = 50  # items; past that, one line each is easier to search and much quicker to write


def header(settings: Settings) -> dict[str, Any]:
    return {
        "schema_version": SCHEMA_VERSION,
        "tool": {"name": NAME, "version": VERSION},
        "settings": json.loads(json.dumps(settings.to_dict())),
    }


def build_report(
    entries: Sequence[Entry],
    settings: Settings,
    parts: Mapping[str, str | None] | None = None,
    is_complete: bool = True,
) -> dict[str, Any]:
    statuses = Counter(entry["status"] for entry in entries)
    summary = {
        "total": len(entries),
        **{status: statuses[status] for status in ("pass", "skipped", "error")},
        "needs_attention": sum(map(needs_attention, entries)),
        "complete": is_complete,
    }
    used = [{"path": path, "used_by": user} for path, user in (parts or {}).items()]
    return {**header(settings), "summary": summary, "assets": list(entries), "parts": used}


def to_json(document: Mapping[str, Any]) -> str:
    if all(len(value) <= _INDENTED_UP_TO for value in document.values() if isinstance(value, list)):
        return json.dumps(document, indent=2, allow_nan=False) + "\n"
    encode = json.JSONEncoder(allow_nan=False).encode

    def lines(value: Any) -> str:
        return "[\n    " + ",\n    ".join(map(encode, value)) + "\n  ]" if isinstance(value, list) else encode(value)

    return "{\n" + ",\n".join(f'  "{key}": {lines(value)}' for key, value in document.items()) + "\n}\n"


def write_report(report: Mapping[str, Any], out: PathLike) -> None:
    write_text(os.path.join(out, "report.json"), to_json(report))
    write_page(os.path.join(out, "report.html"), validation_page(report))


def export_report(
    reports: Iterable[AssetReport], path: PathLike, settings: Settings | None = None, media: PathLike | None = None
) -> None:
    """Write report.json at `path`. If the videos were written to another folder, `media`, they are copied along."""
    export_document(build_report([report.to_dict() for report in reports], settings or Settings()), path, media)


def export_document(document: Mapping[str, Any], path: PathLike, media: PathLike | None) -> None:
    folder = os.path.dirname(os.path.abspath(path))
    if media and os.path.realpath(media) != os.path.realpath(folder):
        files = [file for entry in document.get("assets", ()) for file in media_of(entry)]
        for file in filter(None, [*files, document.get("occupancy", {}).get("map")]):
            with replacing(os.path.join(folder, file)) as temporary:
                shutil.copyfile(os.path.join(media, file), temporary)
    write_text(path, to_json(document))
