"""What the commands print."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any, TextIO

from ..core import phrases
from ..report.entries import Entry, fix_command, needs_attention, size_text, title, verdict, worst_first

_LISTED = 20
_COLOURS = {"pass": 32, "skipped": 33, "error": 31}


class ProgressBar:
    """Shown only on a terminal, and only for more than one file."""

    def __init__(self) -> None:
        self._bar: Any = None

    def __call__(self, phase: str, done: int, total: int) -> None:
        if done == 0 and total > 1 and sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # no thread in a process that forks
            self._bar = tqdm(desc=phase, total=total, unit=" files", leave=False)
        elif done and self._bar is not None:
            self._bar.update()
            if done == total:
                self._bar.close()
                self._bar = None


def print_report(report: Mapping[str, Any], stream: TextIO) -> None:
    entries, summary = report["assets"], report["summary"]
    if len(entries) == 1:
        _print_asset(entries[0], report["settings"], stream)
        return
    listed = sorted(entries if len(entries) <= _LISTED else filter(needs_attention, entries), key=worst_first)
    for entry in listed[:_LISTED]:
        codes = dict.fromkeys(found["code"] for found in entry["findings"] if found["severity"] != "info")
        print(_headline(entry, stream) + (f"  [{', '.join(codes)}]" if codes else ""), file=stream)
        if entry["status"] != "pass":
            print(" " * 23 + entry["message"].removeprefix(entry["path"] + ": "), file=stream)
    if len(listed) > _LISTED:
        print(f"... and {len(listed) - _LISTED:,} more to look at.", file=stream)
    counts = f"{summary['pass']:,} passed, {summary['skipped']:,} skipped, {phrases.count(summary['error'], 'error')}"
    parts = f" {phrases.count(len(report['parts']), 'file')} left out as parts." if report["parts"] else ""
    print(f"\n{phrases.count(len(entries), 'asset')}: {counts}.{parts}", file=stream)


def print_audit(audit: Mapping[str, Any], stream: TextIO) -> None:
    for finding in audit["findings"][:_LISTED]:
        print(f"{finding['code']:<14} {finding['prim'] or ''}\n{'':<14} {finding['message']}", file=stream)
    if len(audit["findings"]) > _LISTED:
        print(f"... and {len(audit['findings']) - _LISTED:,} more.", file=stream)
    for group in audit["faulty_assets"][:_LISTED]:
        print(f"\nOne pivot misplaces {phrases.count(len(group['prims']), 'object')}: {group['fix']}", file=stream)
    totals = f"{phrases.count(len(audit['objects']), 'object')}, {phrases.count(len(audit['findings']), 'finding')}"
    print(f"\n{totals}. {audit['occupancy']['message']}", file=stream)


def _print_asset(entry: Entry, settings: Mapping[str, Any], stream: TextIO) -> None:
    lines = [_headline(entry, stream)]
    if entry["reason"] not in (None, "below_threshold"):
        lines.append(f"  {entry['message']}")
    for name, check in entry["checks"].items():
        lines.append(f"  {name:<9}{'ok' if check['passed'] else 'no':<4}{check['message']}")
    if entry["bounds_m"]:
        lines.append(f"  {'size':<13}{size_text(entry)}")
        lines.append(f"  {'origin':<13}{entry['origin']['evidence']}")
    if entry["chain"]["links"]:
        lines.append(f"  {'chain':<13}{entry['chain']['status']}: {entry['chain']['evidence']}")
    for finding in entry["findings"]:
        lines.append(
            f"  {finding['severity']:<13}{finding['prim'] + ': ' if finding['prim'] else ''}{finding['message']}"
        )
    if fix := fix_command(entry, settings):
        lines.append(f"  {'fix':<13}{fix}")
    print("\n".join(lines), file=stream)


def _headline(entry: Entry, stream: TextIO) -> str:
    label = f"{verdict(entry):<16}"
    if stream.isatty():
        label = f"\x1b[{_COLOURS[entry['status']]}m{label}\x1b[0m"
    score = "    " if entry["score"] is None else f"{entry['score']:.2f}"
    return f"{label} {score}  {title(entry)}"
