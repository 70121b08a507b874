"""Which files a run looks at."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..core.files import PathLike, is_usd
from ..core.patterns import matches
from ..core.settings import Settings
from ..model.gathering import EXTERNAL_FOLDER, UNMOVED_FOLDER
from .journal import JOURNAL_NAME

MANIFEST_NAME = "pivot-fixes.json"  # at the top of a fixed copy of a folder
# What an earlier run wrote, by name, with the file that shows it to be ours. It would otherwise come back as assets.
_WITNESSES = {
    "lineup.usda": "lineup.json",
    "scratch.usda": f"../../{JOURNAL_NAME}",
    EXTERNAL_FOLDER: MANIFEST_NAME,
    UNMOVED_FOLDER: MANIFEST_NAME,
}


class FoundFile(NamedTuple):
    path: str  # starting as the user's own does
    real_path: str
    inner: str  # below the folder that was searched


def find_files(paths: Iterable[PathLike], settings: Settings) -> dict[str, bool]:
    """Each USD file once, in order, and whether it was named rather than found in a folder."""
    names = [os.fspath(path) for path in paths]
    named = {os.path.realpath(name): name for name in names if not os.path.isdir(name)}
    files: dict[str, str] = {}
    for name in names:
        if not os.path.isdir(name):
            files.setdefault(os.path.realpath(name), name)
            continue
        for found in walk(name, settings.exclude):
            is_wanted = is_usd(found.path) and (not settings.include or matches(found.inner, settings.include))
            if is_wanted or os.path.isdir(found.path):
                files.setdefault(found.real_path, named.get(found.real_path, found.path))
    return {path: real_path in named for real_path, path in files.items()}


def walk(folder: str, exclude: Sequence[str] = ()) -> Iterator[FoundFile]:
    """Each file below a folder that is neither hidden nor ours, and each folder that cannot be read."""
    return _walk(FoundFile(folder, os.path.realpath(folder), ""), exclude, set())


def _walk(folder: FoundFile, exclude: Sequence[str], visited: set[str]) -> Iterator[FoundFile]:
    if folder.real_path in visited:
        return
    visited.add(folder.real_path)
    try:
        # Links come last, so that a file is known by its own name.
        entries = sorted(os.scandir(folder.path), key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError:
        yield folder  # it becomes an error entry that names the cause
        return
    for entry in entries:
        inner = f"{folder.inner}/{entry.name}"
        if entry.name.startswith(".") or _is_our_output(entry) or (exclude and matches(inner, exclude)):
            continue
        real_path = os.path.realpath(entry) if entry.is_symlink() else os.path.join(folder.real_path, entry.name)
        found = FoundFile(entry.path, real_path, inner)
        if os.path.isdir(entry):
            yield from _walk(found, exclude, visited)
        else:
            yield found


def _is_our_output(entry: os.DirEntry[str]) -> bool:
    witness = _WITNESSES.get(entry.name)
    return witness is not None and os.path.exists(os.path.join(os.path.dirname(entry.path), witness))
