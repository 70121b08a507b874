"""Parse, call, print. Each command imports only what it needs."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn, TextIO

from ..batch.processes import Lost, guarded
from ..core.errors import PivotError, describe
from ..core.files import write_text
from ..core.settings import Settings
from .arguments import build_parser, settings_from
from .console import ProgressBar, print_audit, print_report

OK, ATTENTION, ERROR, INTERRUPTED = 0, 1, 2, 130


def run() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our products are too small to gain from threads
    code = main()
    with suppress(BrokenPipeError):  # as with `| head`; the verdict stands
        sys.stdout.flush()
    os._exit(code)  # everything is written; taking a large stage apart would only cost time


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    commands = {"validate": _validate, "fix": _edit, "declare": _edit, "lineup": _lineup, "audit": _audit}
    try:
        return commands.get(arguments.command, _panel)(arguments, settings_from(arguments))
    except Exception as error:
        print(f"pivot-validator: {describe(error)}", file=sys.stderr)
        return ERROR
    except KeyboardInterrupt:
        return INTERRUPTED


def _validate(arguments: Namespace, settings: Settings) -> int:
    from ..workflows.library import validate_library

    result = validate_library(
        arguments.paths,
        settings,
        out=arguments.out,
        video=not arguments.no_video,
        jobs=arguments.jobs,
        prim=arguments.prim,
        variant_set=arguments.variants,
        sweep_link=arguments.sweep_link,
        save_stage=arguments.save_stage,
        scheduler=arguments.scheduler,
        progress=ProgressBar(),
    )
    if arguments.junit or arguments.csv:
        from ..report.tables import to_csv, to_junit

        for path, convert in ((arguments.junit, to_junit), (arguments.csv, to_csv)):
            if path:
                write_text(path, convert(result.report))
    stream = _summary_stream(arguments, result.report)
    print_report(result.report, stream)
    if result.reused:
        print(f"Unchanged since the last run: {result.reused:,}.", file=stream)
    print(f"Report: {os.path.join(arguments.out, 'report.html')}", file=stream)
    return _exit_code(result.report["summary"], arguments)


def _edit(arguments: Namespace, settings: Settings) -> int:
    from .editing import edit_files

    return OK if edit_files(arguments, settings) else ERROR


def _lineup(arguments: Namespace, settings: Settings) -> int:
    from ..workflows.lining_up import line_up

    report = line_up(arguments.paths, arguments.out, settings, progress=ProgressBar())
    stream = _summary_stream(arguments, report)
    print_report(report, stream)
    print(f"Stage: {os.path.join(arguments.out, 'lineup.usda')}", file=stream)
    print(f"Pictures: {os.path.join(arguments.out, 'lineup.html')}", file=stream)
    return _exit_code(report["summary"], arguments)


def _audit(arguments: Namespace, settings: Settings) -> int:
    [result] = guarded(partial(_audit_file, settings=settings, out=arguments.out), [arguments.scene], settings)
    if isinstance(result, PivotError):
        raise result
    if isinstance(result, Lost):
        from ..workflows.auditing import failed_audit

        result = failed_audit(arguments.scene, result.cause, settings, arguments.out)
    stream = _summary_stream(arguments, result)
    if result["status"] == "error":
        raise PivotError(result["message"])
    print_audit(result, stream)
    print(f"Report: {os.path.join(arguments.out, 'audit.html')}", file=stream)
    is_flagged = any(finding["severity"] != "info" for finding in result["findings"])
    return ATTENTION if arguments.strict and is_flagged else OK


def _audit_file(path: str, settings: Settings, out: str) -> Any:
    import gc

    from ..workflows.auditing import audit

    gc.disable()  # one pass that makes many objects and keeps them all
    try:
        return audit(path, settings, out=out)
    except Exception as error:
        return PivotError(f"{path}: {describe(error)}")


def _panel(arguments: Namespace, settings: Settings) -> int:
    from ..ui.standalone import run_panel

    run_panel(arguments.asset, settings)
    return OK


def _summary_stream(arguments: Namespace, document: Mapping[str, Any]) -> TextIO:
    if not arguments.json:
        return sys.stdout
    from ..report.document import to_json

    sys.stdout.write(to_json(document))
    return sys.stderr


def _exit_code(summary: Mapping[str, Any], arguments: Namespace) -> int:
    if not summary["complete"]:
        print("Interrupted. Run the same command to go on from here.", file=sys.stderr)
        return INTERRUPTED
    return ERROR if summary["error"] else ATTENTION if arguments.strict and summary["needs_attention"] else OK
