"""What the names of objects, and of their files, say that they are."""

from __future__ import annotations

from enum import IntEnum
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..core.names import leaf, parent, words
from ..geometry.transforms import Array
from ..model.placed import Scene


class Named(IntEnum):
    NOTHING = 0
    SHELL = 1  # a part of the building, or its surroundings
    FITTING = 2  # belongs in a wall
    FIXTURE = 3  # belongs on a ceiling


_WORDS = {
    Named.SHELL: "floor ground groundplane wall ceiling roof column pillar beam truss building shell warehouse room "
    "hall mezzanine terrain landscape sky skydome backdrop",
    Named.FITTING: "door doorway doorframe window gate stair staircase elevator pipe duct vent outlet socket switch",
    Named.FIXTURE: "chandelier pendant light lamp fan sprinkler projector",
}
_MEANINGS = {word: named for named, listed in _WORDS.items() for word in listed.split()}
_SHELL_FOLDERS = {"walls", "shell", "ceilings", "columns", "pillars"}
_FILLER = {"north", "south", "east", "west", "left", "right", "front", "back", "rear", "side", "inner", "outer"}
_FILLER |= {"tile", "plane", "slab", "panel", "section", "segment", "mesh", "geo", "asset", "units", "neg", "pos"}
_PREPOSITIONS = {"on", "in", "at", "by", "near", "over", "above", "under", "against", "into", "through", "off"}


def read_names(scene: Scene) -> Array:
    """A `Named` for each object: by its folder, else by its own name, else by its file's."""
    by_file = {file: _meaning(Path(file).stem) for file in {source.path for source in scene.sources if source}}
    found = []
    for path, source in zip(scene.objects.paths, scene.sources):
        is_in_shell = leaf(parent(path)).lower() in _SHELL_FOLDERS
        named = Named.SHELL if is_in_shell else _meaning(leaf(path).rstrip("0123456789_[]"))
        found.append(named or (by_file[source.path] if source else Named.NOTHING))
    return np.array(found, int)


@lru_cache(maxsize=4096)
def _meaning(name: str) -> Named:
    """By the last word that means something: `Wall_North` is a wall, and `WallLamp` and `RackByWall` are not."""
    found = words(name)
    meaningful = [word for word in found if len(word) > 2 and not word.isdigit() and word not in _FILLER]
    if not meaningful or not _PREPOSITIONS.isdisjoint(found):
        return Named.NOTHING
    return _MEANINGS.get(meaningful[-1]) or _MEANINGS.get(meaningful[-1].removesuffix("s"), Named.NOTHING)
