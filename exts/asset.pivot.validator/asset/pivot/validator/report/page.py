"""The offline review page. Every command fills the same template with rows."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from ..core import phrases
from ..core.files import PathLike, write_text
from .entries import (
    Entry,
    fix_command,
    is_accepted,
    is_intended,
    needs_attention,
    size_text,
    title,
    verdict,
    worst_first,
)

Page = dict[str, Any]


def write_page(path: PathLike, page: Page) -> None:
    with open(os.path.join(os.path.dirname(__file__), "page.html"), encoding="utf-8") as template:
        # Escaping "<" keeps any text inside the script element, and the page only ever sets textContent.
        data = json.dumps(page, separators=(",", ":")).replace("<", "\\u003c")
        write_text(path, template.read().replace("__DATA__", data))


def validation_page(report: Mapping[str, Any], heading: str = "Pivot report", pictures: Sequence[str] = ()) -> Page:
    summary = report["summary"]
    notes = [phrases.count(summary["total"], "asset"), f"{summary['needs_attention']:,} to look at"]
    notes += [f"{phrases.count(len(report['parts']), 'file')} left out as parts"] * bool(report["parts"])
    notes += ["the run was interrupted"] * (not summary["complete"])
    rows = [_asset_row(entry, report["settings"]) for entry in sorted(report["assets"], key=worst_first)]
    return {"title": heading, "notes": notes, "pictures": list(pictures), "rows": rows}


def audit_page(audit: Mapping[str, Any]) -> Page:
    notes = [audit["path"], phrases.count(len(audit["objects"]), "object"), audit["occupancy"]["message"]]
    commands = {group["asset"]: group["fix"] for group in audit["faulty_assets"]}
    rows = [
        {
            "name": finding["prim"] or audit["path"],
            "verdict": finding["code"].replace("_", " "),
            "tone": {"error": "bad", "warning": "warn", "info": "note"}[finding["severity"]],
            "message": finding["message"],
            "facts": [[name.title(), finding[name]] for name in ("other", "asset", "blame") if finding[name]],
            "command": commands.get(finding["asset"]) if finding["blame"] == "pivot" else None,
        }
        for finding in audit["findings"]
    ]
    return {
        "title": "Scene audit",
        "notes": notes,
        "pictures": [*filter(None, [audit["occupancy"]["map"]])],
        "rows": rows,
    }


def _asset_row(entry: Entry, settings: Mapping[str, Any]) -> dict[str, Any]:
    origin, chain = entry["origin"], entry["chain"]
    videos = {**entry["videos"], origin["kind"]: origin["video"], "link": chain["video"]}
    facts = []
    if entry["bounds_m"]:
        facts += [["Size", size_text(entry)]]
        facts += [["Origin", origin["evidence"]]]
    facts += [["Chain", chain["evidence"]]] * (chain["status"] != "not_applicable")
    return {
        "name": title(entry),
        "verdict": f"intended {origin['declared']}" if is_intended(entry) else verdict(entry),
        "tone": "bad" if entry["status"] == "error" else "good" if is_accepted(entry) else "warn",
        "flagged": needs_attention(entry),
        "score": entry["score"],
        "message": entry["message"],
        "thumbnail": entry["thumbnail"],
        "videos": {name: file for name, file in videos.items() if file},
        "checks": [
            [name, c["passed"], c["value_m"], c["limit_m"], c["message"]] for name, c in entry["checks"].items()
        ],
        "findings": entry["findings"],
        "facts": facts,
        "command": fix_command(entry, settings),
    }
