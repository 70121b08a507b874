"""Which files of a library are no assets of their own, because what they hold was judged within another."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from ..model.asset_report import AssetReport, Status
from ..model.file_structure import Looks, UseKind
from ..model.findings import Code
from .outcome import Outcome


class _User(NamedTuple):
    path: str
    how: UseKind


def find_included(outcomes: Mapping[str, Outcome], named: Mapping[str, bool]) -> dict[str, str | None]:
    """Each such file, with the one that it was judged in. A library of materials may have none."""
    users = _users_by_file(outcomes)
    included: dict[str, str | None] = {}
    for _ in range(2):  # the second pass finds what the files of the first pass wrap
        for path, outcome in outcomes.items():
            if named[path] or any(map(_needs_its_own_entry, outcome.reports)):
                continue
            its_users = users.get(path, [])
            if outcome.structure.looks == Looks.LIBRARY or (outcome.structure.looks == Looks.PERHAPS and its_users):
                included[path] = its_users[0].path if its_users else None
            elif (host := _judged_within(outcome, its_users, outcomes, included)) and not _uses_itself(path, users):
                included[path] = host
    return included


def _needs_its_own_entry(report: AssetReport) -> bool:
    """No user of the file would report these."""
    return report.status == Status.ERROR or report.has(Code.STALE_FIX)


def _users_by_file(outcomes: Mapping[str, Outcome]) -> dict[str, list[_User]]:
    by_real_path = defaultdict(list)
    for path, outcome in outcomes.items():
        for use in outcome.structure.uses:
            by_real_path[os.path.realpath(use.file)].append(_User(path, use.how))
    if not by_real_path:
        return {}
    return {path: by_real_path[real] for path in outcomes if (real := os.path.realpath(path)) in by_real_path}


def _judged_within(
    outcome: Outcome, users: Sequence[_User], outcomes: Mapping[str, Outcome], included: Container[str]
) -> str | None:
    """A file that anything places whole is placed by its own pivot, so it is an asset."""
    if any(user.how == UseKind.PLACED or (user.how == UseKind.WRAPPED and user.path not in included) for user in users):
        return None
    return next((user.path for user in users if _covers(outcomes[user.path], outcome)), None)


def _covers(user: Outcome, outcome: Outcome) -> bool:
    """Whether the user's result speaks for the file's geometry."""
    own = outcome.structure.drawn_from
    if not own:
        return True  # physics, colliders or looks; the user is reported if nothing else draws
    if not user.is_scored:
        return False
    judged = _by_real_path(user.structure.drawn_from)
    if not outcome.structure.has_own_pivot:  # a library of meshes, which nobody places
        return any(file in judged for file in _by_real_path(own))
    is_whole = all(judged.get(file, 0) >= total for file, total in _by_real_path(own).items())
    return is_whole and not user.structure.adds_geometry


def _by_real_path(counts: Mapping[str, int]) -> dict[str, int]:
    return {os.path.realpath(file): total for file, total in counts.items()}


def _uses_itself(path: str, users: Mapping[str, list[_User]]) -> bool:
    """In a cycle every file is included in another, and all would go unreported."""
    above: set[str] = set()
    pending = [path]
    while pending:
        found = {user.path for user in users.get(pending.pop(), ())} - above
        above |= found
        pending += found
    return path in above
