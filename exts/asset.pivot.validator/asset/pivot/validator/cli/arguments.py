"""The command line's grammar."""

from __future__ import annotations

import argparse
from dataclasses import replace
from typing import NoReturn

from ..checks.targets import TARGET_HELP
from ..core.decisions import SETTINGS_NAME
from ..core.enums import INTENTS
from ..core.phrases import printable
from ..core.settings import Settings
from ..core.version import VERSION
from ..report.formats import FORMATS

DEFAULT_OUT = "pivot-report"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pivot-validator",
        description="Check, show and fix the pivot of USD assets.",
        epilog="Exit codes: 0 done; 1 something needs attention, under --strict; 2 a wrong call or an unusable file.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        sub.add_argument("--settings", metavar="FILE", help=f"a settings file (default: the nearest {SETTINGS_NAME})")
        sub.add_argument("--verbose", action="store_true", help="log each step to standard error")
        sub.add_argument("--up-axis", metavar="Y|Z", help="override the file's upAxis")
        sub.add_argument("--meters-per-unit", type=float, metavar="M", help="override the file's metersPerUnit")
        return sub

    validate = command("validate", "score assets and film their sweeps")
    fix = command("fix", "move the pivot of an asset, or of the assets in a folder")
    declare = command("declare", "store in an asset what its origin is for")
    lineup = command("lineup", "stand assets side by side at true scale")
    audit = command("audit", "find floating, sunk, clashing and mis-scaled objects in a scene")
    panel = command("panel", "open the panel without Isaac Sim")

    for sub in (validate, lineup):
        sub.add_argument("paths", nargs="+", metavar="PATH", help="files or folders")
    fix.add_argument("asset", metavar="ASSET", help="a file or a folder")
    declare.add_argument("assets", nargs="+", metavar="ASSET")
    declare.add_argument("intent", choices=[*INTENTS, "none"])
    audit.add_argument("scene", metavar="SCENE")
    audit.add_argument("--repair", metavar="FILE", help="write a layer in which floating and sunk objects are set down")
    panel.add_argument("asset", nargs="?", metavar="ASSET")
    for sub in (validate, lineup, audit):
        sub.add_argument("--out", default=DEFAULT_OUT, metavar="DIR", help="where results go (default: %(default)s)")
        sub.add_argument("--strict", action="store_true", help="exit 1 if anything needs attention")
        sub.add_argument("--json", action="store_true", help="print the JSON, and the summary on standard error")
    for sub in (validate, lineup, fix):
        sub.add_argument("--include", action="append", metavar="PATTERN", help="in folders, only these files")
        sub.add_argument("--exclude", action="append", metavar="PATTERN", help="in folders, not these files")
    for sub in (validate, fix, declare):
        sub.add_argument("--prim", metavar="PATH", help="this prim, about its own origin, not the default prim")
    for sub in (fix, declare):
        where = sub.add_mutually_exclusive_group()
        where.add_argument("--out", metavar="FILE", help="write here, and leave the original alone")
        where.add_argument("--in-place", action="store_true", help="change the file, and keep a .bak copy")

    for sub in (validate, audit):
        sub.add_argument("--baseline", metavar="REPORT", help="count only what is new or worse since this report")

    validate.add_argument("--no-video", action="store_true", help="score only")
    validate.add_argument("--pictures", action="store_true", help="make still pictures, and no videos")
    validate.add_argument(
        "--capture-every", type=int, metavar="N", help="film every Nth step; 1 is smooth (default: 3)"
    )
    validate.add_argument("--jobs", type=_positive, metavar="N", help="worker processes (default: all cores)")
    validate.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    validate.add_argument("--variants", metavar="SET", help="check every variant of this variant set")
    validate.add_argument("--sweep-link", metavar="LINK", help="also film this link and what follows it")
    validate.add_argument(
        "--save-stage", action="store_true", help="also save each scratch stage, to scrub in a viewer"
    )
    for format_ in FORMATS:
        validate.add_argument(f"--{format_.flag}", metavar="FILE", help=f"also write {format_.title}")
    fix.add_argument("--to", metavar="TARGET", help=f"{TARGET_HELP} (default: base; in a folder, suggested)")
    fix.add_argument("--normalize", action="store_true", help="write it Z up, in metres, with a plain default prim")
    fix.add_argument("--turn", action="append", metavar="x90", help="first turn it about an axis, Z being up: x90,z-45")
    fix.add_argument("--scale", type=float, metavar="FACTOR", help="first scale it; mass and density stay")
    fix.add_argument("--dry-run", action="store_true", help="print the offset, and write nothing")
    fix.add_argument("--all", action="store_true", help="in a folder, move everything that is not declared")
    fix.add_argument("--scene", action="append", default=[], help="keep what this scene places where it is")
    return parser


def settings_from(arguments: argparse.Namespace) -> Settings:
    """The settings file, then the flags over it."""

    names = ("up_axis", "meters_per_unit", "capture_every", "include", "exclude")
    flags = {name: value for name in names if (value := getattr(arguments, name, None)) is not None}
    return replace(Settings.load(arguments.settings), **flags) if arguments.settings else Settings().looking_up(**flags)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be 1 or more, not {text}")
    return int(text)
