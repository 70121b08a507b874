"""Words in prim and file names, in any case or style."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import takewhile

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def words(name: str) -> list[str]:
    """`leftUpperArm_02` gives left, upper, arm, 02."""
    return [word.lower() for word in _WORD.findall(name)]


def leaf(prim: str) -> str:
    return prim.rpartition("/")[2]


def parent(prim: str) -> str:
    return prim.rpartition("/")[0]


def prim_of(object_path: str) -> str:
    """An audit's object may be one instance, as in /Instancer[7], which is no prim."""
    return object_path.partition("[")[0]


def ancestors(prim: str) -> Iterator[str]:
    """The prim itself first."""
    while prim:
        yield prim
        prim = parent(prim)


def is_under(prim: str, other: str) -> bool:
    return prim.startswith(other + "/")


def nearest(prim: str, among: Container[str]) -> str | None:
    """The prim itself or its nearest ancestor that is among those given."""
    while prim and prim not in among:
        prim = parent(prim)
    return prim or None


def shared_start(paths: Iterable[Sequence[str]]) -> int:
    """How many names all these paths start with."""
    return sum(1 for _ in takewhile(lambda names: len(set(names)) == 1, zip(*paths)))
