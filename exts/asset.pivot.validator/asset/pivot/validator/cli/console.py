"""What the commands print. Every line goes through `say`, since it may hold a name that a user's file chose."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any, TextIO

from ..core.phrases import count, printable, size
from ..core.settings import Settings
from ..model.asset_report import Action, AssetReport, Status, Tone, worst_first
from ..model.audit_report import AuditReport
from ..model.fix_result import Fixes, FixResult, FixStatus
from ..model.library_report import LibraryReport
from ..report.commands import declare_command, fix_command
from ..workflows.library_judging import FEW_FILES

_LISTED = 20
_COLOURS = {Tone.GOOD: 32, Tone.NOTE: 36, Tone.WARN: 33, Tone.BAD: 31}
_VERDICT_WIDTH = 11


class ProgressBar:
    """Shown only on a terminal, and only for more than one file."""

    def __init__(self, after_scoring: str | None = None) -> None:
        self._bar: Any = None
        self._after_scoring = after_scoring

    def __call__(self, phase: str, done: int, total: int) -> None:
        if done == 0 and total > 1 and sys.stderr.isatty():
            from tqdm import tqdm

            if self._after_scoring and phase != "Scoring" and total > FEW_FILES:
                say(self._after_scoring, sys.stderr)
            tqdm.monitor_interval = 0  # no thread in a process that forks
            self._bar = tqdm(desc=phase, total=total, unit=" files", leave=False)
        elif done and self._bar is not None:
            self._bar.update()
            if done == total:
                self._bar.close()
                self._bar = None


def say(line: str, stream: TextIO | None = None) -> None:
    print(printable(line), file=stream or sys.stdout)


def complain(problem: str) -> None:
    say(f"pivot-validator: {problem}", sys.stderr)


def print_report(report: LibraryReport, stream: TextIO) -> None:
    if len(report.assets) == 1:
        _print_asset(report.assets[0], report.settings, stream)
    else:
        _print_library(report, stream)
    if report.baseline_count:
        say(
            f"Not counted, as in the baseline: {report.baseline_count:,}. New or worse: {report.attention_count:,}.",
            stream,
        )
    print_settings(report.settings_files, report.notes, stream)


def print_settings(files: Sequence[str], notes: Sequence[str], stream: TextIO | None = None) -> None:
    if files:
        say(f"Settings: {', '.join(files)}", stream)
    for note in notes:
        complain(note)


def _print_library(report: LibraryReport, stream: TextIO) -> None:
    assets = report.assets
    listed = [asset for asset in assets if len(assets) <= _LISTED or asset.fails_gate]
    for asset in sorted(listed, key=worst_first)[:_LISTED]:
        _print_headline(asset, f"  [{', '.join(asset.concerns)}]" if asset.concerns else "", stream)
        if asset.needs_attention:
            say(f"{'':<{_VERDICT_WIDTH}} {asset.message}", stream)
    if len(listed) > _LISTED:
        say(f"... and {len(listed) - _LISTED:,} more to look at.", stream)
    keep, move, review = map(report.advised, (Action.KEEP, Action.MOVE, Action.REVIEW))
    passed, skipped, errors = map(report.count, (Status.PASS, Status.SKIPPED, Status.ERROR))
    say("", stream)
    say(f"Advice: keep {keep:,}, move {move:,}, review {review:,}.", stream)
    summary = f"{count(len(assets), 'asset')}: {passed:,} passed, {skipped:,} skipped, {count(errors, 'error')}."
    if report.included_files:
        summary += f" {count(len(report.included_files), 'file')} left out as parts."
    say(summary, stream)


def print_audit(audit: AuditReport, stream: TextIO) -> None:
    groups = [group for group in audit.groups if any(finding.fails_gate for finding in group.findings)]
    for group in groups[:_LISTED]:
        largest = group.findings[0]
        say(f"{group.code:<14} {group.name}{f', such as {largest.prim}' * (len(group.findings) > 1)}", stream)
        say(f"{'':<14} {largest.message}", stream)
    if len(groups) > _LISTED:
        say(f"... and {len(groups) - _LISTED:,} more.", stream)
    for faulty in audit.faulty_assets[:_LISTED]:
        say("", stream)
        say(f"The pivot of {faulty.asset} misplaces {count(len(faulty.prims), 'object')}: {faulty.fix}", stream)
    say("", stream)
    for note in audit.notes:
        say(note, stream)
    print_settings(audit.settings.files, (), stream)
    say(f"{audit.totals} {audit.occupancy.message}", stream)
    if audit.repair:
        say(audit.repair.sentence, stream)


def print_fixes(fixes: Fixes, with_totals: bool) -> None:
    for result in fixes.results:
        if result.status == FixStatus.REFUSED:
            complain(f"{result.before.path}: {result.message}")
        else:
            say(f"{result.before.path}: {result.message}{_where_written(result.written, result.backup)}")
    for scene in fixes.scenes:
        say(f"{scene.path}: {count(scene.placements, 'placement')} kept in place.{_where_written(None, scene.backup)}")
    if with_totals:
        _print_fix_totals(fixes.results)
    print_settings(fixes.settings_files, fixes.notes)


def print_declared(path: str, intent: str | None, report: AssetReport, backup: str | None, out: str | None) -> None:
    if intent is None:
        outcome = "The intent is cleared."
    elif not report.checks:
        outcome = f"Declared {intent}, but it could not be checked. {report.message}"
    elif report.origin.confirmed:
        outcome = f"Declared {intent}. The geometry agrees."
    else:
        outcome = f"Declared {intent}. The geometry disagrees. {report.origin.evidence}"
    say(f"{path}: {outcome}{_where_written(out, backup)}")


def _print_fix_totals(results: Sequence[FixResult]) -> None:
    totals = Counter(result.status for result in results)
    left = [result for result in results if result.status == FixStatus.LEFT_ALONE]
    to_review = sum(result.before.action == Action.REVIEW for result in left)
    statuses = ", ".join(f"{totals[status]:,} {status.spaced}" for status in FixStatus if totals[status])
    say("")
    say(f"{count(len(results), 'asset')}: {statuses}." + (f" {to_review:,} left for review." if to_review else ""))


def _where_written(written: str | None, backup: str | None) -> str:
    return (f" Wrote {written}" if written else "") + (f" Backup: {backup}" if backup else "")


def _print_asset(asset: AssetReport, settings: Settings, stream: TextIO) -> None:
    def row(label: str, text: str) -> None:
        say(f"  {label:<13}{text}", stream)

    _print_headline(asset, "", stream)
    say(f"  {asset.message}", stream)
    if asset.options:
        row("candidates", ", ".join(option.label for option in asset.options))
    if command := fix_command(asset, settings):
        row("fix", command)
    if command := declare_command(asset):
        row("declare", command)
    if asset.spawn:
        row("spawn", asset.spawn.sentence)
    for finding in asset.findings:
        row("waived" if finding.waived else finding.severity, finding.line)
    if asset.score is not None:
        say("", stream)
        row("score", f"{asset.score:.2f}, {asset.reason.spaced if asset.reason else asset.status}")
    for name, check in asset.checks.items():
        row(f"{name:<9}{check.mark}", check.message)
    if asset.bounds_m:
        row("size", size(asset.bounds_m.size))
        row("origin", asset.origin.evidence)
    if asset.chain.links:
        row("chain", f"{asset.chain.status}: {asset.chain.evidence}")


def _print_headline(asset: AssetReport, tail: str, stream: TextIO) -> None:
    label = f"{asset.verdict:<{_VERDICT_WIDTH}}"
    if stream.isatty():
        label = f"\x1b[{_COLOURS[asset.tone]}m{label}\x1b[0m"
    print(f"{label} {printable(asset.title)}{tail}", file=stream)
