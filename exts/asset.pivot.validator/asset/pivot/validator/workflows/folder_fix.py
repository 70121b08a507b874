"""Fixing a folder: which assets move, in what order, and into a copy that stands alone or in place."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ..batch.discovery import walk
from ..batch.executors import choose_executor
from ..batch.outcome import RunOptions
from ..batch.tasks import Executor, Lost, Task
from ..checks.targets import Target, default_target, parse_target
from ..core.errors import SettingsError, expect
from ..core.files import PathLike, is_usd
from ..core.paths import shown_like, with_paths_like
from ..core.settings import Settings, settings_or_default
from ..model.asset_report import AssetReport, Reason
from ..model.file_structure import NamedFiles
from ..model.fix_result import FixRequest, FixResult, FixStatus, Moves
from ..model.reshape import Reshape
from .folder_copy import FolderCopy, not_in_earlier_copy
from .library import FileProgress, find_assets, ignore_progress, judge_files, require_judged, run_with_progress
from .usage import survey_usage


class FolderRequest(NamedTuple):
    fix: FixRequest
    out: str | None = None
    in_place: bool = False
    dry_run: bool = False


def fix_folder(
    folder: PathLike,
    to: Target | None = None,
    *,
    out: PathLike | None = None,
    in_place: bool = False,
    dry_run: bool = False,
    move_all: bool = False,
    normalize: bool = False,
    turn: str | None = None,
    scale: float | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
    progress: FileProgress = ignore_progress,
) -> list[FixResult]:
    """Move the pivots that the advice says to move, into a complete copy at `out` or in place. One result an asset.

    An asset whose fix is refused has the status "refused", and costs only itself.
    """
    expect("folder", folder, str | os.PathLike, "a folder's path")
    settings = settings_or_default(settings)
    if not dry_run and bool(out) == in_place:
        raise SettingsError("Give either a folder to write (--out) or --in-place.")
    target = default_target(not move_all) if to is None else parse_target(to)
    moves = Moves.UNLESS_DECLARED if move_all else Moves.AS_ADVISED
    each = FixRequest(settings, target, None, Reshape.parse(normalize, turn, scale), moves)
    request = FolderRequest(each, os.fspath(out) if out else None, in_place, dry_run)
    return run_folder_fix(os.fspath(folder), request, choose_executor(settings, jobs), progress)


def run_folder_fix(folder: str, request: FolderRequest, executor: Executor, progress: FileProgress) -> list[FixResult]:
    """The steps of a folder fix."""
    settings = request.fix.settings
    if not os.path.isdir(folder):
        raise SettingsError(f"{folder} is not a folder.")
    is_input = not_in_earlier_copy(folder, request.out)
    named = {path: False for path in find_assets(folder, settings) if is_input(path)}
    options = RunOptions(settings, prim=request.fix.prim)
    library = judge_files(named, options, executor, False, progress).result
    if not library.is_complete:
        raise KeyboardInterrupt
    require_judged(library, options)

    # A scene that is excluded from the fix still places the assets.
    layers = [found.path for found in walk(folder) if is_usd(found.path) and is_input(found.path)]
    usage = survey_usage(layers, executor)
    users = _users_by_file(usage, folder)
    results = {}
    for report in library.assets:
        if result := _settled_without_fix(report, users.get(os.path.realpath(report.path), []), request):
            results[report.path] = result
    moved = {report.path: report for report in library.assets if report.path not in results}

    def keep(path: str, result: FixResult | Lost) -> None:
        if isinstance(result, Lost):
            result = FixResult.untouched(FixStatus.REFUSED, moved[path], with_paths_like(result.cause, path))
        results[path] = result

    if request.out and not request.dry_run:
        copy = FolderCopy(folder, request.out, settings, named, usage, moved)
        copy.write_unfixed(executor, progress)
        task = Task("workflows.copy_file", "fix_into_copy", (request.fix, copy.gathering, request.out))
        run_with_progress(executor, task, list(moved), keep, partial(progress, "Fixing"))
        copy.finish([results[report.path] for report in library.assets], executor)
    else:
        task = Task("workflows.fixing", "fix_file", (request.fix, None, request.in_place, request.dry_run))
        for paths in _users_last(list(moved), users):
            run_with_progress(executor, task, paths, keep, partial(progress, "Fixing"))
    return [results[report.path] for report in library.assets]


def _settled_without_fix(report: AssetReport, users: Sequence[str], request: FolderRequest) -> FixResult | None:
    """The result of an asset that is not to be changed."""
    fix = request.fix
    if report.reason == Reason.NOT_VISIBLE:
        why = "Nothing is drawn."
    elif report.advice is None:
        return None  # its fix fails in the same way, and says why
    elif not (fix.rewrites or fix.moves.includes(report)):
        why = report.advice.why
    elif users and request.in_place and (fix.moves == Moves.AS_ADVISED or fix.reshape.is_wanted):
        why = f"{users[0]} uses it, and would change too."
    else:
        return None
    return FixResult.untouched(FixStatus.LEFT_ALONE, report, why)


def _users_by_file(usage: Mapping[str, NamedFiles], folder: str) -> dict[str, list[str]]:
    """By real path: the other layers that compose a file."""
    users = defaultdict(list)
    for user, named in usage.items():
        for file in {os.path.realpath(file) for file in named.composed} - {os.path.realpath(user)}:
            users[file].append(shown_like(user, folder))
    return users


def _users_last(paths: Sequence[str], users: Mapping[str, list[str]]) -> list[list[str]]:
    """Groups to fix one after the other. Moving a file moves what uses it, so that must be measured afterwards."""
    depths: dict[str, int] = {}

    def depth(file: str) -> int:
        if file not in depths:
            depths[file] = 0  # this ends a cycle
            depths[file] = max((depth(os.path.realpath(user)) + 1 for user in users.get(file, ())), default=0)
        return depths[file]

    groups = defaultdict(list)
    for path in paths:
        groups[depth(os.path.realpath(path))].append(path)
    return [groups[level] for level in sorted(groups, reverse=True)]
