"""Which files to look at, and which of them are only parts of another."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ..core.files import USD_SUFFIXES, PathLike
from ..core.settings import Settings, matches
from .jobs import Outcome


def find_files(paths: Iterable[PathLike], settings: Settings) -> dict[str, bool]:
    """Each file once, in order, and whether it was named rather than found in a folder."""
    names = [os.fspath(path) for path in paths]
    named = {os.path.realpath(name): name for name in names if not os.path.isdir(name)}
    files: dict[str, str] = {}
    for name in names:
        real = os.path.realpath(name)
        for path, real_path in _walk(name, real, "", settings, set()) if os.path.isdir(name) else [(name, real)]:
            files.setdefault(real_path, named.get(real_path, path))
    return {path: real_path in named for real_path, path in files.items()}


def find_users(outcomes: Mapping[str, Outcome]) -> dict[str, list[tuple[str, str]]]:
    """For each file that others use: which they are, and how they use it."""
    users = defaultdict(list)
    for path, outcome in outcomes.items():
        for used, how in outcome["uses"]:
            users[used].append((path, how))
    return {path: users[real] for path in outcomes if users and (real := os.path.realpath(path)) in users}


def find_parts(outcomes: Mapping[str, Outcome], named: Mapping[str, bool]) -> dict[str, str | None]:
    """Files that are no asset in their own right, each with a file that uses it, if any does.

    A file that some prim places whole is an asset; a sublayer, a root prim's payload or a library of meshes is not.
    """
    parts: dict[str, str | None] = {path: None for path, o in outcomes.items() if o["is_library"] and not named[path]}
    used_by = find_users(outcomes)
    for _ in range(2):  # the second pass finds what the parts of the first pass wrap
        for path, uses in used_by.items():
            entries = outcomes[path]["entries"]
            if named[path] or any(entry["status"] == "error" for entry in entries) or _uses_itself(path, used_by):
                continue
            stands_alone = any(how == "placed" or (how == "wrapped" and user not in parts) for user, how in uses)
            if not stands_alone or all(entry["reason"] == "not_visible" for entry in entries):
                parts[path] = uses[0][0]
    return parts


def _is_our_output(path: str) -> bool:
    """Stages that an earlier run wrote, which would otherwise come back as assets."""
    folder, name = os.path.split(path)
    witness = {"lineup.usda": "lineup.json", "scratch.usda": "../../report.json"}.get(name)
    return witness is not None and os.path.exists(os.path.join(folder, witness))


def _uses_itself(path: str, used_by: Mapping[str, list[tuple[str, str]]]) -> bool:
    """In a cycle every file is a part of another, and all would go unreported."""
    above: set[str] = set()
    pending = [path]
    while pending:
        users = {user for user, _ in used_by.get(pending.pop(), ())} - above
        above |= users
        pending += users
    return path in above


def _walk(folder: str, real: str, inner: str, settings: Settings, visited: set[str]) -> Iterator[tuple[str, str]]:
    """Each USD file below a folder, with its real path."""
    if real in visited:
        return
    visited.add(real)
    try:
        # Links come last, so that a file is known by its own name.
        entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError:
        yield folder, real  # it becomes an error entry that names the cause
        return
    for entry in entries:
        relative = f"{inner}/{entry.name}"
        if (
            entry.name.startswith(".")
            or _is_our_output(entry.path)
            or (settings.exclude and matches(relative, settings.exclude))
        ):
            continue
        real_path = os.path.realpath(entry) if entry.is_symlink() else os.path.join(real, entry.name)
        if os.path.isdir(entry):
            yield from _walk(entry.path, real_path, relative, settings, visited)
        elif entry.name.lower().endswith(USD_SUFFIXES) and (
            not settings.include or matches(relative, settings.include)
        ):
            yield entry.path, real_path
