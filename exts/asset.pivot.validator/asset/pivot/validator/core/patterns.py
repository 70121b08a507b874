"""Path patterns, as the settings file and --include take them."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from .names import shared_start

_WILD = re.compile(r"[*?[]")
_FROM_HERE = "./"


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern fits the end of the path, or of one of its folders, in any letter case."""
    text = "/" + path.replace(os.sep, "/").lower()
    return any(_fits(text, "*/" + _plain(pattern).lower()) for pattern in patterns)


def literal(name: str) -> str:
    """The pattern that stands for this name, whatever characters it has."""
    return _WILD.sub(r"[\g<0>]", name).replace("\\", "?")


class PatternTable:
    """The keys of a table in a settings file. One that starts with ./ counts only from that file's folder.

    A library may have a key for each of its files, so those without wildcards are looked up, not tried.
    """

    def __init__(self, keys: Iterable[str], folder: str | None) -> None:
        self._folder = folder and os.path.join(os.path.abspath(folder), "")
        self._order = {key: number for number, key in enumerate(keys)}
        self._wild = [key for key in self._order if _WILD.search(key)]
        self._by_text = defaultdict(list)
        for key in self._order.keys() - self._wild:
            self._by_text[_plain(key).lower()].append(key)

    def matching(self, path: str) -> list[str]:
        """In the table's order. A file's path is absolute."""
        if not self._order:
            return []
        names = path.replace(os.sep, "/").lower().split("/")
        stretches = {"/".join(names[start:end]) for end in range(len(names) + 1) for start in range(end)}
        keys = [key for text in stretches for key in self._by_text.get(text, ())]
        keys += [key for key in self._wild if matches(path, [key])]
        if self._folder and path.startswith(self._folder):
            inner = path[len(self._folder) :].replace(os.sep, "/")
            keys = [key for key in keys if not key.startswith(_FROM_HERE) or _fits(inner, _plain(key))]
        return sorted(keys, key=self._order.__getitem__)


def own_keys(paths: Iterable[str], folder: str) -> dict[str, str]:
    """For each file, a key that matches no other of them, in a settings file in that folder."""
    folder_names = os.path.abspath(folder).split(os.sep)
    absolute = {path: os.path.abspath(path) for path in paths}
    keys = {path: literal(_below(file.split(os.sep), folder_names)) for path, file in absolute.items()}
    table = PatternTable(keys.values(), None)
    takers = Counter(key for file in absolute.values() for key in table.matching(file))
    return {path: _FROM_HERE + key if takers[key] > 1 else key for path, key in keys.items()}


def _below(names: Sequence[str], folder_names: Sequence[str]) -> str:
    """From the folder, or from the first folder that is not above both."""
    return "/".join(names[max(shared_start([names, folder_names]), 1) :])


def _plain(pattern: str) -> str:
    return pattern.replace("\\", "/").removeprefix(_FROM_HERE).replace("**/", "*").strip("/")


def _fits(text: str, pattern: str) -> bool:
    return fnmatchcase(text, pattern) or fnmatchcase(text, pattern + "/*")
