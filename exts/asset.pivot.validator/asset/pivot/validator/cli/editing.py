"""The commands that write assets: fix and declare."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from functools import cache, partial

from ..batch.processes import Lost, guarded
from ..checks.targets import parse_target
from ..core.errors import PivotError, SettingsError, describe
from ..core.settings import Settings
from ..workflows.library import validate_library
from .console import ProgressBar


def edit_files(arguments: Namespace, settings: Settings) -> bool:
    """Print a line for each file, and return whether all went well."""
    is_fix = arguments.command == "fix"
    if not (arguments.out or arguments.in_place or (is_fix and arguments.dry_run)):
        raise SettingsError(f"Give --out{', --dry-run' * is_fix} or --in-place.")
    paths, is_fine = [arguments.asset], True
    if is_fix:
        parse_target(arguments.to)
        paths = _files_in_folder(arguments, settings) if os.path.isdir(arguments.asset) else paths
    for path, result in zip(paths, guarded(partial(_edit, arguments=arguments, settings=settings), paths, settings)):
        if isinstance(result, str):
            print(f"{path}: {result}", flush=True)
        else:
            print(
                f"pivot-validator: {f'{path}: {result.cause}' if isinstance(result, Lost) else result}", file=sys.stderr
            )
            is_fine = False
    return is_fine


def _files_in_folder(arguments: Namespace, settings: Settings) -> list[str]:
    """The assets to fix, with each one before those that use it, since moving it moves them."""
    run = validate_library(arguments.asset, settings, prim=arguments.prim, progress=ProgressBar())
    if not run.report["summary"]["complete"]:
        raise KeyboardInterrupt

    @cache
    def levels_above(path: str) -> int:
        return max((levels_above(user) + 1 for user in run.used_by.get(path, ()) if user not in in_cycles), default=0)

    in_cycles = {entry["path"] for entry in run.report["assets"] if entry["reason"] == "incomplete"}
    paths = []
    for entry in run.report["assets"]:
        path = entry["path"]
        if entry["reason"] == "not_visible":
            print(f"{path}: Left alone: nothing is drawn.")
        elif path in run.used_by and arguments.in_place and not arguments.all:
            print(f"{path}: Left alone: {run.used_by[path][0]} uses it, and would change too.")
        else:
            paths.append(path)
    return sorted(paths, key=levels_above, reverse=True)


def _edit(path: str, arguments: Namespace, settings: Settings) -> str | PivotError:
    try:
        return (_fix if arguments.command == "fix" else _declare)(path, arguments, settings)
    except Exception as error:
        return error if isinstance(error, PivotError) else PivotError(f"{path}: {describe(error)}")


def _fix(path: str, arguments: Namespace, settings: Settings) -> str:
    from ..workflows.fixing import fix

    is_folder, out = os.path.isdir(arguments.asset), arguments.out
    result = fix(
        path,
        arguments.to,
        out=os.path.join(out, os.path.relpath(path, arguments.asset)) if out and is_folder else out,
        in_place=arguments.in_place,
        dry_run=arguments.dry_run,
        prim=arguments.prim,
        settings=settings,
        spare="nothing" if not is_folder else "confirmed" if arguments.all else "intentional",
    )
    return result.message + _where(result.written, result.backup)


def _declare(path: str, arguments: Namespace, settings: Settings) -> str:
    from ..workflows.fixing import declare_intent
    from ..workflows.validating import validate

    intent, out = None if arguments.intent == "none" else arguments.intent, arguments.out
    backup = declare_intent(path, intent, out=out, in_place=arguments.in_place, prim=arguments.prim)
    origin = validate(out or path, settings, prim=arguments.prim).origin
    agreement = "The geometry agrees." if origin.confirmed else f"The geometry disagrees. {origin.evidence}"
    return (f"Declared {intent}. {agreement}" if intent else "The intent is cleared.") + _where(out, backup)


def _where(written: str | None, backup: str | None) -> str:
    return f" Backup: {backup}" if backup else f" Wrote {written}" if written else ""
