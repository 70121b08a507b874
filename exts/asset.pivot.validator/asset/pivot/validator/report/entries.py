"""Questions that every format asks of a report entry."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ..core.phrases import command, size
from ..model.asset_report import Bounds

Entry = Mapping[str, Any]


def title(entry: Entry) -> str:
    return entry["path"] + "".join(f" {{{name}={variant}}}" for name, variant in entry["variants"].items())


def verdict(entry: Entry) -> str:
    return entry["status"] if entry["status"] != "skipped" else entry["reason"].replace("_", " ")


def is_intended(entry: Entry) -> bool:
    return entry["reason"] == "below_threshold" and bool(entry["origin"]["confirmed"])


def is_accepted(entry: Entry) -> bool:
    return entry["status"] == "pass" or is_intended(entry)


def size_text(entry: Entry) -> str:
    return size(Bounds(**entry["bounds_m"]).size)


def needs_attention(entry: Entry) -> bool:
    """What --strict counts: no pass and no confirmed intent, or a finding above info."""
    return not is_accepted(entry) or any(finding["severity"] != "info" for finding in entry["findings"])


def worst_first(entry: Entry) -> tuple[int, float, float]:
    rank = 0 if entry["status"] == "error" else 2 if is_accepted(entry) else 1
    off_base = abs(entry["metrics"]["pivot_pivot_height_pct"] or 0)
    return rank + (not needs_attention(entry)), -1 if entry["score"] is None else entry["score"], -off_base


def media_of(entry: Entry) -> list[str]:
    """The files that an entry names, relative to its report."""
    others = entry["origin"]["video"], entry["chain"]["video"], entry["thumbnail"], entry["scratch_stage"]
    return [file for file in (*entry["videos"].values(), *others) if file]


def fix_command(entry: Entry, settings: Mapping[str, Any]) -> str | None:
    """For an asset whose pivot is off its base or its centre, unless that is declared and confirmed."""
    checks = entry["checks"]
    if (
        not checks
        or entry["variants"]
        or entry["origin"]["confirmed"]
        or (checks["base"]["passed"] and checks["centered"]["passed"])
    ):
        return None
    frame = [
        word
        for name in ("up_axis", "meters_per_unit")
        if settings[name]
        for word in (f"--{name.replace('_', '-')}", str(settings[name]))
    ]
    return command_to_fix(entry["path"], *frame, *(["--prim", entry["prim"]] if entry["prim"] else []))


def command_to_fix(path: str, *options: str) -> str:
    path = os.path.join(".", path) if path.startswith("-") else path
    stem, suffix = os.path.splitext(path)
    return command("fix", path, "--to", "base", "--out", f"{stem}_fixed{suffix}", *options)
