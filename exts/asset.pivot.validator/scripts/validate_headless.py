"""Validates files with videos, then quits. For `isaac-sim.sh --no-window --exec "THIS FILE... --out DIR"`."""

import argparse
import sys

import omni.kit.app
from omni.kit.async_engine import run_coroutine

from asset.pivot.validator import Settings
from asset.pivot.validator.batch.discovery import find_files
from asset.pivot.validator.core.errors import describe
from asset.pivot.validator.kit import validate_files


async def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="validate_headless.py", description=__doc__)
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--out", required=True, metavar="DIR")
    parser.add_argument("--settings", metavar="FILE")
    code = 2
    try:
        arguments = parser.parse_args(argv)
        settings = Settings.load(arguments.settings) if arguments.settings else Settings().looking_up()
        paths = [path for path in arguments.paths if "://" in path]
        paths += find_files([path for path in arguments.paths if path not in paths], settings)
        reports = await validate_files(paths, arguments.out, settings)
        code = 0 if reports and all(report.status != "error" for report in reports) else 2
    except SystemExit:
        pass  # argparse has said what is wrong
    except Exception as error:  # Kit must quit, whatever happened
        print(describe(error), file=sys.stderr)
    finally:
        omni.kit.app.get_app().post_uncancellable_quit(code)  # a plain quit waits for an answer about pending edits


run_coroutine(main(sys.argv[1:]))
