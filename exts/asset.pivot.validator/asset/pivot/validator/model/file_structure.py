"""How the files of a library depend on each other."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from ..core.enums import Word
from ..core.files import is_usd


class UseKind(Word):
    INCLUDED = "included"  # as a sublayer, as the root prim's payload, or for some of its prims
    WRAPPED = "wrapped"  # referenced whole by the root prim
    PLACED = "placed"  # referenced whole by any other prim


class Looks(Word):
    """Whether a file holds only materials, lights and cameras."""

    NONE = "none"
    PERHAPS = "perhaps"  # under an Xform, as in an export that lost its meshes
    LIBRARY = "library"


class Use(NamedTuple):
    file: str
    how: UseKind


class FileStructure(NamedTuple):
    uses: tuple[Use, ...] = ()
    adds_geometry: bool = False  # of its own, or placed, beside what it includes
    has_own_pivot: bool = False  # its default prim has a transform, so it can be placed
    drawn_from: Mapping[str, int] = {}  # by file: how many of the drawn prims it has a say in
    looks: Looks = Looks.NONE


class NamedFiles(NamedTuple):
    """The files that one layer names, in any variant, by absolute path."""

    composed: tuple[str, ...]  # sublayers, references and payloads
    all: tuple[str, ...]  # textures and clips too
    sublayers: tuple[str, ...] = ()


def follow_files(files: Iterable[str], read: Callable[[list[str]], Mapping[str, NamedFiles]]) -> dict[str, NamedFiles]:
    """These files and all that they lead to, in the order found, by absolute path. `read` takes a wave of layers."""
    found: dict[str, NamedFiles] = {}
    wave = list(dict.fromkeys(map(os.path.abspath, files)))
    while wave:
        layers = [file for file in wave if is_usd(file)]
        named = read(layers) if layers else {}
        for file in wave:
            found[file] = named.get(file, NamedFiles((), ()))
        wave = list(dict.fromkeys(other for file in wave for other in found[file].all if other not in found))
    return found
