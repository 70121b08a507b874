"""Fixing a folder: which assets move, in what order, and into a copy that stands alone or in place."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ..batch.discovery import walk
from ..batch.executors import choose_executor
from ..batch.outcome import Media, RunOptions
from ..batch.tasks import Executor, Lost, Task, run_one
from ..checks.deciding import as_decided
from ..checks.targets import Target, default_target, parse_target
from ..core.errors import FixError, SettingsError, expect
from ..core.files import PathLike, is_usd
from ..core.paths import shown_like, with_paths_like
from ..core.settings import Settings, settings_or_default
from ..model.asset_report import AssetReport, Reason
from ..model.file_structure import NamedFiles
from ..model.fix_result import Fixes, FixRequest, FixResult, FixStatus, Moves, scene_paths
from ..model.reshape import Reshape
from .folder_copy import FolderCopy, not_in_earlier_copy
from .library import find_assets, require_judged, with_notes
from .library_judging import FileProgress, LibraryJudging, ignore_progress, run_with_progress
from .usage import survey_usage


class FolderRequest(NamedTuple):
    fix: FixRequest
    out: str | None = None
    in_place: bool = False
    dry_run: bool = False
    scenes: Sequence[str] = ()  # whose placements are kept where they are
    only: Collection[str] | None = None  # of the folder's assets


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
    scenes: Iterable[PathLike] = (),
    settings: Settings | None = None,
    jobs: int | None = None,
    progress: FileProgress = ignore_progress,
) -> list[FixResult]:
    """Move the pivots that the advice says to move, into a complete copy at `out` or in place. One result an asset.

    An asset whose fix is refused has the status "refused", and costs only itself.
    """
    expect("folder", folder, str | os.PathLike, "a folder's path")
    settings = settings_or_default(settings).for_path(folder)
    if not dry_run and bool(out) == in_place:
        raise SettingsError("Give either a folder to write (--out) or --in-place.")
    target = default_target(not move_all) if to is None else parse_target(to)
    moves = Moves.UNLESS_DECLARED if move_all else Moves.AS_ADVISED
    each = FixRequest(settings, target, None, Reshape.parse(normalize, turn, scale), moves)
    request = FolderRequest(each, os.fspath(out) if out else None, in_place, dry_run, scene_paths(scenes, out))
    return run_folder_fix(os.fspath(folder), request, choose_executor(settings, jobs), progress).results


def run_folder_fix(folder: str, request: FolderRequest, executor: Executor, progress: FileProgress) -> Fixes:
    """The steps of a folder fix."""
    if not os.path.isdir(folder):
        raise SettingsError(f"{folder} is not a folder.")
    found = find_assets(folder, request.fix.settings)
    is_input = not_in_earlier_copy(folder, request.out)
    named = {path: False for path in found.named if is_input(path) and (request.only is None or path in request.only)}
    options = RunOptions(found.settings, prim=request.fix.prim)
    library = with_notes(LibraryJudging(named, options, executor, progress).run(Media.NONE), found)
    if not library.is_complete:
        raise KeyboardInterrupt
    require_judged(library, options)

    # A scene that is excluded from the fix still places the assets.
    layers = [file.path for file in walk(folder) if is_usd(file.path) and is_input(file.path)]
    usage = survey_usage(layers, executor)
    users = _users_by_file(usage, folder, request.scenes)
    results = {}
    for report in library.assets:
        if result := _settled_without_fix(report, users.get(os.path.realpath(report.path), []), request):
            results[report.path] = result
    moved = {report.path: report for report in library.assets if report.path not in results}

    def keep(path: str, result: FixResult | Lost) -> None:
        if isinstance(result, Lost):
            result = FixResult.untouched(FixStatus.REFUSED, moved[path], with_paths_like(result.cause, path))
        results[path] = result

    fixing: Callable[[int, int], None] = partial(progress, "Fixing")
    held = []
    if request.scenes:
        task = Task(
            "workflows.source_fix", "fix_with_scenes", (list(moved), request.fix, request.scenes, request.dry_run)
        )
        together = run_one(executor, task, folder)
        if isinstance(together, Lost):
            raise FixError(with_paths_like(together.cause, folder))
        results.update(zip(moved, together.results))
        held = together.scenes
    elif request.out and not request.dry_run:
        copy = FolderCopy(folder, request.out, found.settings, named, usage, moved)
        copy.write_unfixed(executor, progress)
        task = Task("workflows.copy_file", "fix_into_copy", (request.fix, copy.gathering, request.out))
        run_with_progress(executor, task, list(moved), keep, fixing)
        copy.finish([results[report.path] for report in library.assets], executor)
    else:
        task = Task("workflows.fixing", "fix_file", (request.fix, None, request.in_place, request.dry_run))
        for paths in _users_last(list(moved), users):
            run_with_progress(executor, task, paths, keep, fixing)
    return Fixes([results[report.path] for report in library.assets], held, library.settings_files, library.notes)


def _settled_without_fix(report: AssetReport, users: Sequence[str], request: FolderRequest) -> FixResult | None:
    """The result of an asset that is not to be changed."""
    if any(os.path.realpath(scene) == os.path.realpath(report.path) for scene in request.scenes):
        return FixResult.untouched(FixStatus.LEFT_ALONE, report, "It is a scene whose placements are kept.")
    if report.reason == Reason.NOT_VISIBLE:
        return FixResult.untouched(FixStatus.LEFT_ALONE, report, "Nothing is drawn.")
    if report.advice is None:
        return None  # its fix fails in the same way, and says why
    fix = as_decided(request.fix, report)
    is_forced = request.fix.moves == Moves.UNLESS_DECLARED and not (fix.reshape.is_wanted or request.scenes)
    if not (fix.rewrites or fix.moves.includes(report)):
        why = report.advice.why
    elif users and (request.in_place or request.scenes) and not is_forced:
        why = f"{users[0]} uses it, and would change too."
    else:
        return None
    return FixResult.untouched(FixStatus.LEFT_ALONE, report, why)


def _users_by_file(usage: Mapping[str, NamedFiles], folder: str, scenes: Sequence[str]) -> dict[str, list[str]]:
    """By real path: the other layers that compose a file, but for those of scenes that will be held."""
    held = set(map(os.path.realpath, scenes))
    by_real_path = {os.path.realpath(user): named for user, named in usage.items()}
    for scene in (pending := list(held)):
        sublayers = set(map(os.path.realpath, by_real_path[scene].sublayers if scene in by_real_path else ()))
        pending += sublayers - held
        held |= sublayers
    users = defaultdict(list)
    for user, named in usage.items():
        if os.path.realpath(user) not in held:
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
