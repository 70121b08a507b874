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
from ..batch.tasks import Lost, Task, run_one
from ..checks.targets import default_target, parse_target
from ..core.errors import PivotError, SettingsError, describe
from ..core.logs import log_to_stderr
from ..core.paths import with_paths_like
from ..core.settings import Settings
from ..core.version import NAME, VERSION
from ..model.asset_report import Status
from ..model.audit_report import AuditStatus
from ..model.fix_result import FixRequest, FixStatus, Moves
from ..model.library_report import LibraryReport
from ..model.reshape import Reshape
from ..report.formats import FORMATS
from ..report.json_file import Report, to_json
from ..workflows.library import run_library
from .arguments import build_parser, settings_from
from .console import ProgressBar, complain, print_audit, print_fix, print_fix_totals, print_report, say, where_written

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
    options = RunOptions(
        settings, arguments.out, arguments.prim, arguments.variants, arguments.sweep_link, arguments.save_stage
    )
    executor = choose_executor(settings, arguments.jobs, arguments.scheduler, may_fork=True)
    more_formats = {format_: path for format_ in FORMATS if (path := getattr(arguments, format_.flag))}
    run = run_library(arguments.paths, options, executor, not arguments.no_video, ProgressBar(), more_formats)
    stream = _summary_stream(arguments, run.result)
    print_report(run.result, stream)
    if run.reused:
        say(f"Unchanged since the last run: {run.reused:,}.", stream)
    say(f"Report: {os.path.join(arguments.out, 'report.html')}", stream)
    return _exit_code(run.result, arguments)


def _fix(arguments: Namespace, settings: Settings) -> Exit:
    if not (arguments.out or arguments.in_place or arguments.dry_run):
        raise SettingsError("Give --out, --dry-run or --in-place.")
    is_folder = os.path.isdir(arguments.asset)
    target = default_target(is_folder and not arguments.all) if arguments.to is None else parse_target(arguments.to)
    reshape = Reshape.parse(arguments.normalize, arguments.turn and ",".join(arguments.turn), arguments.scale)
    request = FixRequest(settings, target, arguments.prim, reshape)
    if is_folder:
        from ..workflows.folder_fix import FolderRequest, run_folder_fix

        request = request._replace(moves=Moves.UNLESS_DECLARED if arguments.all else Moves.AS_ADVISED)
        folder_request = FolderRequest(request, arguments.out, arguments.in_place, arguments.dry_run)
        executor = choose_executor(settings, may_fork=True)
        results = run_folder_fix(arguments.asset, folder_request, executor, ProgressBar())
    else:
        task = Task("workflows.fixing", "fix_file", (request, arguments.out, arguments.in_place, arguments.dry_run))
        results = [_run_guarded(task, arguments.asset, settings)]
    for result in results:
        print_fix(result)
    if is_folder:
        print_fix_totals(results)
    return Exit.ERROR if any(result.status == FixStatus.REFUSED for result in results) else Exit.OK


def _declare(arguments: Namespace, settings: Settings) -> Exit:
    if not (arguments.out or arguments.in_place):
        raise SettingsError("Give --out or --in-place.")
    intent = None if arguments.intent == "none" else arguments.intent
    task = Task("workflows.fixing", "declare_and_validate", (intent, arguments.prim, arguments.out, settings))
    report, backup = _run_guarded(task, arguments.asset, settings)
    if intent is None:
        outcome = "The intent is cleared."
    elif not report.checks:
        outcome = f"Declared {intent}, but it could not be checked. {report.message}"
    elif report.origin.confirmed:
        outcome = f"Declared {intent}. The geometry agrees."
    else:
        outcome = f"Declared {intent}. The geometry disagrees. {report.origin.evidence}"
    say(f"{arguments.asset}: {outcome}{where_written(arguments.out, backup)}")
    return Exit.OK


def _line_up(arguments: Namespace, settings: Settings) -> Exit:
    from ..workflows.lining_up import LINEUP_STAGE, run_line_up

    executor = choose_executor(settings, may_fork=True)
    report = run_line_up(arguments.paths, arguments.out, settings, executor, ProgressBar())
    stream = _summary_stream(arguments, report)
    print_report(report, stream)
    say(f"Stage: {os.path.join(arguments.out, LINEUP_STAGE)}", stream)
    say(f"Pictures: {os.path.join(arguments.out, 'lineup.html')}", stream)
    return _exit_code(report, arguments)


def _audit(arguments: Namespace, settings: Settings) -> Exit:
    from ..workflows.audit_run import run_audit

    report = run_audit(arguments.scene, settings, arguments.out, choose_executor(settings, may_fork=True))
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
        raise PivotError(f"{path}: {with_paths_like(result.cause, path)}")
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
