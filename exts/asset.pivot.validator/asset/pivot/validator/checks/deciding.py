"""What is left to do of a fix that a library's owner decided on."""

from __future__ import annotations

from ..core.decisions import DecidedFix
from ..core.errors import about
from ..core.settings import Settings
from ..model.asset_report import Action, AssetReport
from ..model.fix_result import FixRequest, Moves
from ..model.reshape import Reshape, Turn
from .targets import parse_target


def as_decided(request: FixRequest, report: AssetReport) -> FixRequest:
    """A folder's request, for one of its assets. What the asset has had already is not done again."""
    settings = request.settings.for_path(report.path)
    request = request._replace(settings=settings)
    wanted = settings.fix_for(report.path) if request.moves != Moves.ALWAYS else None
    had = report.decided or DecidedFix()
    if wanted is None:
        return request
    with about(f"the fix that {settings.file or 'the settings'} decide"):
        reshape = _undoing(reshape_of(had)).then(reshape_of(wanted)) if wanted != had else Reshape()
        target = parse_target(wanted.to or "base")
    if wanted != had:
        request = request._replace(reshape=request.reshape.then(reshape), decided=wanted)
    # A point was given from the old pivot, so it cannot be gone to twice. A named place can.
    is_there = report.action == Action.KEEP and not request.reshape.is_wanted
    if wanted.to and wanted.to == had.to and (is_there or not isinstance(target, str)):
        return request._replace(moves=Moves.NEVER)
    if wanted.to or reshape.turns:  # what is turned has a new base
        return request._replace(target=target, moves=Moves.UNLESS_DECLARED)
    return request


def reshape_of(fix: DecidedFix) -> Reshape:
    return Reshape.parse(fix.normalize, fix.turn, fix.scale)


def check_fixes(settings: Settings) -> None:
    """Raise for a target, a turn or a scale that makes no sense."""
    for pattern, fix in settings.fixes.items():
        with about(f"{settings.file or 'settings'}: the fix of {pattern!r}"):
            reshape_of(fix)
            parse_target(fix.to or "base")


def _undoing(reshape: Reshape) -> Reshape:
    turns = tuple(Turn(axis, -degrees) for axis, degrees in reversed(reshape.turns))
    return Reshape(False, turns, 1 / reshape.scale)
