"""Parse, call, print. Each command imports only what it needs."""

from __future__ import annotations

import logging
import os
import signal
import sys
from argparse import Namespace
from contextlib import suppress
from enum import IntEnum
from typing import Any, NoReturn, TextIO

from ..batch.executors import choose_executor
from ..batch.outcome import RunOptions
from ..batch.tasks import Lost, Task, run_all, run_one
from ..checks.targets import default_target, parse_target
from ..core.errors import PivotError, SettingsError, describe
from ..core.logs import log_to_stderr
from ..core.paths import with_paths_like
from ..core.settings import Settings
from ..core.version import NAME, VERSION
from ..model.asset_report import Status
from ..model.audit_report import AuditFiles, AuditStatus
from ..model.fix_result import Fixes, FixRequest, FixStatus, Moves, scene_paths
from ..model.library_report import LibraryReport
from ..model.reshape import Reshape
from ..report.formats import FORMATS
from ..report.json_file import Report, to_json
from ..workflows.library import find_assets, media_for, run_library
from .arguments import build_parser, settings_from
from .console import ProgressBar, complain, print_audit, print_declared, print_fixes, print_report, say

log = logging.getLogger(__name__)


class Exit(IntEnum):
    OK = 0
    ATTENTION = 1
    ERROR = 2
    INTERRUPTED = 130


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our products are too small to gain from threads
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a cancelled job gets: stop the workers, then tidy
    code = _run_command(build_parser().parse_args())
    with suppress(BrokenPipeError):  # as with `| head`; the verdict stands
        sys.stdout.flush()
    os._exit(code)  # everything is written; taking a large stage apart would only cost time


def _run_command(arguments: Namespace) -> Exit:
    commands = {
        "validate": _validate,
        "fix": _fix,
        "declare": _declare,
        "lineup": _line_up,
        "audit": _audit,
        "panel": _panel,
    }
    log_to_stderr(arguments.verbose)
    log.info("%s %s on Python %s", NAME, VERSION, sys.version.split()[0])
    try:
        return commands[arguments.command](arguments, settings_from(arguments))
    except BrokenPipeError:
        return Exit.ERROR
    except Exception as error:  # describe() logs the traceback of any that is not a user's mistake
        complain(describe(error))
        return Exit.ERROR
    except KeyboardInterrupt:
        return Exit.INTERRUPTED


def _validate(arguments: Namespace, settings: Settings) -> Exit:
    found = find_assets(arguments.paths, settings)
    options = RunOptions(
        found.settings, arguments.out, arguments.prim, arguments.variants, arguments.sweep_link, arguments.save_stage
    )
    executor = choose_executor(found.settings, arguments.jobs, arguments.scheduler, may_fork=True)
    more_formats = {format_: path for format_ in FORMATS if (path := getattr(arguments, format_.flag))}
    media = media_for(not arguments.no_video, arguments.pictures)
    page = os.path.join(arguments.out, "report.html")
    progress = ProgressBar(f"The scores are in {page}. Pictures follow." if media else None)
    run = run_library(found, options, executor, media, progress, more_formats, arguments.baseline)
    stream = _summary_stream(arguments, run.result)
    print_report(run.result, stream)
    if run.reused:
        say(f"Unchanged since the last run: {run.reused:,}.", stream)
    say(f"Report: {page}", stream)
    return _exit_code(run.result, arguments)


def _fix(arguments: Namespace, settings: Settings) -> Exit:
    if not (arguments.out or arguments.in_place or arguments.dry_run):
        raise SettingsError("Give --out, --dry-run or --in-place.")
    path = arguments.asset
    settings = settings.for_path(path)
    is_folder = os.path.isdir(path)
    target = default_target(is_folder and not arguments.all) if arguments.to is None else parse_target(arguments.to)
    reshape = Reshape.parse(arguments.normalize, arguments.turn and ",".join(arguments.turn), arguments.scale)
    request = FixRequest(settings, target, arguments.prim, reshape)
    scenes = scene_paths(arguments.scene, arguments.out)
    if is_folder:
        from ..workflows.folder_fix import FolderRequest, run_folder_fix

        request = request._replace(moves=Moves.UNLESS_DECLARED if arguments.all else Moves.AS_ADVISED)
        folder_request = FolderRequest(request, arguments.out, arguments.in_place, arguments.dry_run, scenes)
        fixes = run_folder_fix(path, folder_request, choose_executor(settings, may_fork=True), ProgressBar())
    elif scenes:
        task = Task("workflows.source_fix", "fix_with_scenes", ([path], request, scenes, arguments.dry_run))
        fixes = _run_guarded(task, path, settings)._replace(settings_files=settings.files)
    else:
        task = Task("workflows.fixing", "fix_file", (request, arguments.out, arguments.in_place, arguments.dry_run))
        fixes = Fixes([_run_guarded(task, path, settings)], settings_files=settings.files)
    print_fixes(fixes, with_totals=is_folder)
    return Exit.ERROR if any(result.status == FixStatus.REFUSED for result in fixes.results) else Exit.OK


def _declare(arguments: Namespace, settings: Settings) -> Exit:
    if not (arguments.out or arguments.in_place):
        raise SettingsError("Give --out or --in-place.")
    paths = list({os.path.realpath(path): path for path in arguments.assets}.values())
    if arguments.out and len(paths) > 1:
        raise SettingsError("--out takes one asset. For several, give --in-place.")
    intent = None if arguments.intent == "none" else arguments.intent
    task = Task("workflows.fixing", "declare_and_validate", (intent, arguments.prim, arguments.out, settings))
    results = run_all(choose_executor(settings.for_path(paths[0]), may_fork=True), task, paths)
    for path in paths:
        if isinstance(results[path], Lost):
            complain(f"{path}: {with_paths_like(results[path].cause, path)}")
        else:
            report, backup = results[path]
            print_declared(path, intent, report, backup, arguments.out)
    return Exit.ERROR if any(isinstance(result, Lost) for result in results.values()) else Exit.OK


def _line_up(arguments: Namespace, settings: Settings) -> Exit:
    from ..workflows.lining_up import LINEUP_STAGE, run_line_up

    found = find_assets(arguments.paths, settings)
    report = run_line_up(found, arguments.out, choose_executor(found.settings, may_fork=True), ProgressBar())
    stream = _summary_stream(arguments, report)
    print_report(report, stream)
    say(f"Stage: {os.path.join(arguments.out, LINEUP_STAGE)}", stream)
    say(f"Pictures: {os.path.join(arguments.out, 'lineup.html')}", stream)
    return _exit_code(report, arguments)


def _audit(arguments: Namespace, settings: Settings) -> Exit:
    from ..workflows.audit_run import run_audit

    files = AuditFiles(arguments.out, arguments.repair, arguments.baseline)
    report = run_audit(arguments.scene, settings, files, choose_executor(settings, may_fork=True))
    stream = _summary_stream(arguments, report)
    if report.status == AuditStatus.ERROR:
        raise PivotError(report.message)
    print_audit(report, stream)
    say(f"Report: {os.path.join(arguments.out, 'audit.html')}", stream)
    if not report.objects:
        raise PivotError(f"{report.path}: nothing was audited, because the scene draws nothing.")
    return Exit.ATTENTION if arguments.strict and report.needs_attention else Exit.OK


def _panel(arguments: Namespace, settings: Settings) -> Exit:
    from ..ui.standalone import run_panel

    run_panel(arguments.asset, settings)
    return Exit.OK


def _run_guarded(task: Task, path: str, settings: Settings) -> Any:
    result = run_one(choose_executor(settings, may_fork=True), task, path)
    if isinstance(result, Lost):
        raise PivotError(f"{path}: {with_paths_like(result.cause, path).removeprefix(f'{path}: ')}")
    return result


def _summary_stream(arguments: Namespace, report: Report) -> TextIO:
    if not arguments.json:
        return sys.stdout
    sys.stdout.write(to_json(report))
    return sys.stderr


def _exit_code(report: LibraryReport, arguments: Namespace) -> Exit:
    if not report.is_complete:
        say("Interrupted. Run the same command to go on from here.", sys.stderr)
        return Exit.INTERRUPTED
    if report.count(Status.ERROR):
        return Exit.ERROR
    return Exit.ATTENTION if arguments.strict and report.attention_count else Exit.OK
