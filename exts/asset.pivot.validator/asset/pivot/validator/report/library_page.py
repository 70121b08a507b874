"""A library's report as a page."""

from __future__ import annotations

import operator
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..core.decisions import SETTINGS_NAME, TABLES, DecidedFix
from ..core.errors import SettingsError
from ..core.names import shared_start
from ..core.patterns import own_keys
from ..core.phrases import count, length, size
from ..core.settings import Settings
from ..core.settings_text import lines_of
from ..model.asset_report import (
    GAP_SHARE,
    NEGLIGIBLE_M,
    Action,
    AssetReport,
    Candidate,
    ChainStatus,
    Status,
    Tone,
    worst_first,
)
from ..model.findings import Finding, Severity
from ..model.library_report import LibraryReport
from ..model.reshape import QUARTER_TURNS, Reshape
from .commands import declare_command, fix_command, library_commands
from .page_data import Choices, Fact, Page, Row, SettingsFile, Spot, Waivable

SEVERITY_TONES = {Severity.ERROR: Tone.BAD, Severity.WARNING: Tone.WARN, Severity.INFO: Tone.DIM}
_FACETS = ("Show", "Advice", "Stance", "Origin", "Finding", "Folder")


def library_page(report: LibraryReport, is_running: bool) -> Page:
    folder = _common_folder([asset.path for asset in report.assets])
    files, choices = _decidable(report, folder)
    rows = [
        _row(asset, folder, report, _choices(asset, *choices[asset.path]) if asset.path in choices else None)
        for asset in sorted(report.assets, key=worst_first)
    ]
    notes = [*report.notes, *(report.lineup.notes if report.lineup else ())]
    if report.settings_files:
        notes.insert(0, f"Settings: {', '.join(report.settings_files)}")
    if report.baseline_count:
        notes.append(f"{report.baseline_count:,} more need attention, but are in the baseline and no worse.")
    if is_running:
        notes.append("The scores are final. Pictures and videos are still being made: reload this page to see more.")
    headline, tone = _headline(report, is_running)
    return Page(
        title="Line-up" if report.lineup else "Pivot report",
        headline=headline,
        tone=tone,
        notes=notes,
        rows=rows,
        facets=_FACETS,
        pictures=report.lineup.marked if report.lineup else (),
        parts=[
            f"{path}, judged within {user}" if user else f"{path}, only materials"
            for path, user in report.included_files
        ],
        files=files,
        next_commands=library_commands(folder, report.settings),
        without_videos="Its videos are not made yet." if is_running else "No videos were made of it in this run.",
    )


def settings_file(settings: Settings, folder: str) -> SettingsFile:
    """Flags are no part of the file."""
    own = settings.lookup.base if settings.lookup and not settings.file else settings
    values = settings.to_dict()
    return SettingsFile(
        settings.file or os.path.join(folder, SETTINGS_NAME), lines_of(own), {name: values[name] for name in TABLES}
    )


def _headline(report: LibraryReport, is_running: bool) -> tuple[str, Tone]:
    total, errors = count(len(report.assets), "asset"), report.count(Status.ERROR)
    if not (report.is_complete or is_running):
        return f"The run was interrupted after {total}. Run it again to go on.", Tone.BAD
    if not report.assets:
        return "The run failed: no asset was judged.", Tone.BAD
    if errors:
        return f"{total}, {report.attention_count:,} to look at. {errors:,} could not be read.", Tone.BAD
    if report.attention_count:
        return f"{total}, {report.attention_count:,} to look at.", Tone.WARN
    return f"{total}, and nothing {'new ' * bool(report.baseline_count)}needs attention.", Tone.GOOD


def _common_folder(paths: Sequence[str]) -> str:
    folders = [os.path.normpath(path).split(os.sep)[:-1] for path in paths]
    shared = folders[0][: shared_start(folders)] if folders else []
    return os.sep.join(shared) or (os.sep if shared else ".")


def _decidable(report: LibraryReport, folder: str) -> tuple[list[SettingsFile], dict[str, tuple[int, str, Settings]]]:
    """The settings files in use; and for each asset the number of its file, its key there, and its settings."""
    paths_by_file = defaultdict(list)
    for asset in report.assets:
        if asset.status != Status.ERROR:
            paths_by_file[asset.settings_file].append(asset.path)
    files: list[SettingsFile] = []
    choices: dict[str, tuple[int, str, Settings]] = {}
    for paths in paths_by_file.values():
        with suppress(SettingsError, ImportError):  # the file has changed meanwhile, or Kit lacks tomlkit
            settings = report.settings.for_path(paths[0])
            file = settings_file(settings, folder)
            keys = own_keys(paths, os.path.dirname(file.path))
            choices |= {path: (len(files), key, settings) for path, key in keys.items()}
            files.append(file)
    return files, choices


def _row(asset: AssetReport, folder: str, report: LibraryReport, choices: Choices | None) -> Row:
    name = asset.title if folder == "." else asset.title.removeprefix(os.path.join(folder, ""))
    videos = {**asset.videos, asset.origin.kind: asset.origin.video, "link": asset.chain.video}
    facets = {
        "Show": ["to look at" if asset.fails_gate else "in the baseline" if asset.in_baseline else "fine"],
        "Advice": [asset.verdict],
        "Stance": _stance(asset),
        "Origin": [asset.origin.kind.value] if asset.checks else [],
        "Finding": asset.concerns + [finding.code.value for finding in asset.findings if not finding.needs_attention],
        "Folder": [os.path.dirname(os.path.normpath(name)) or "."],
    }
    return Row(
        id=asset.title,
        name=name.removeprefix(f".{os.sep}"),
        verdict=asset.verdict,
        tone=asset.tone,
        message=asset.message,
        facets=facets,
        tags=asset.concerns,
        subjects=[asset.path] if report.lineup else (),
        facts=list(_facts(asset, report.settings)),
        command=fix_command(asset, report.settings, in_place=True) or declare_command(asset),
        thumbnail=asset.thumbnail,
        videos={name: file for name, file in videos.items() if file} if asset.checks else None,
        choices=choices,
    )


def _stance(asset: AssetReport) -> list[str]:
    """Only where it is a fault: a wheel on its axle does not sink."""
    if not (asset.bounds_m and asset.action) or asset.action == Action.KEEP:
        return []
    bottom_m = asset.bounds_m.min[2]
    is_off_the_ground = abs(bottom_m) > max(GAP_SHARE * asset.bounds_m.size[2], NEGLIGIBLE_M)
    stance = ["floating" if bottom_m > 0 else "sunk"] if is_off_the_ground else []
    return stance if asset.checks["centered"].passed else [*stance, "to one side"]


def _facts(asset: AssetReport, settings: Settings) -> Iterator[Fact]:
    for finding in asset.findings:
        label = f"{finding.code}, waived" if finding.waived else finding.code.value
        yield Fact(label, finding.line, SEVERITY_TONES[finding.severity])
    if asset.action == Action.KEEP and asset.awaits_declaring:
        yield Fact(
            "undeclared", "It scores below the threshold, so the gate passes it only once it is kept.", Tone.WARN
        )
    if asset.prim:
        yield Fact("Prim", asset.prim)
    if asset.bounds_m:
        yield Fact("Size", size(asset.bounds_m.size))
        yield Fact("Origin", asset.origin.evidence)
    if asset.spawn:
        yield Fact("Spawn", asset.spawn.sentence)
    if asset.chain.status != ChainStatus.NOT_APPLICABLE:
        yield Fact("Chain", asset.chain.evidence)
    if asset.score is not None:
        meaning = f"SimReady's score passes from {settings.pass_threshold:.2f}, which takes a pivot at the bottom"
        yield Fact("Score", f"{asset.score:.2f}. {meaning}, so a right hinge or axle scores low too.")
    for name, check in asset.checks.items():
        word = "passes" if check.passed else "fails" if check.is_fault else "is no fault"
        yield Fact(f"{name} {word}", f"{check.message} The limit is {length(check.limit_m)}.", check.tone)
    if asset.traceback:
        yield Fact("Traceback", asset.traceback)


def _choices(asset: AssetReport, file: int, key: str, settings: Settings) -> Choices:
    waivable = {f.code: Waivable(f.code.value, _mending(f)) for f in asset.findings if f.needs_attention or f.waived}
    choices = Choices(file, key, list(waivable.values()))
    if asset.advice is None or asset.prim:
        return choices
    origin, had = asset.origin, asset.decided or DecidedFix()
    keys = settings.keys_for("intents", os.path.abspath(asset.path))
    declared = None
    if origin.declared and (keys != [key] or settings.intents[key] != origin.declared):
        source = f"the pattern {keys[-1]!r}" if keys else "the asset itself"
        declared = f"It is declared as {origin.declared} by {source}, so no folder fix moves it."
    return choices._replace(
        intent=origin.seeming_intent.value,
        declared=declared,
        spots=[_spot(candidate, asset) for candidate in origin.candidates if candidate.name != "keep"],
        turned=asset.views and asset.views.turned,
        turns=asset.views.turns if asset.views else QUARTER_TURNS,
        had_turn=had.turn,
        had_scale=had.scale,
    )


def _spot(candidate: Candidate, asset: AssetReport) -> Spot:
    if asset.views is None:
        return Spot(candidate.name, candidate.label, None)
    point = (*candidate.point_m, 1)
    u, v, w = (sum(map(operator.mul, point, asset.views.projection[column::3])) for column in range(3))
    return Spot(candidate.name, candidate.label, (round(u / w, 4), round(v / w, 4)) if w > 0 else None)


def _mending(finding: Finding) -> dict[str, object] | None:
    if not finding.mend:
        return None
    normalize, turns, scale = Reshape.of_flags(finding.mend)
    turn = ",".join(f"{axis}{degrees:g}" for axis, degrees in turns)
    return DecidedFix(None, turn or None, None if scale == 1 else scale, normalize).to_dict()
