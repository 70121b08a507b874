"""The prims of a scene that place another file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from pxr import Pcp, Sdf, Usd

from .asset_paths import outer_file
from .watching import PREVIEW_ROOT

_BRINGS_A_FILE = (Pcp.ArcTypeReference, Pcp.ArcTypePayload)
_EVERY_CHILD = Usd.PrimAllPrimsPredicate


class Source(NamedTuple):
    """A prim of a file that a reference or a payload brings in."""

    file: str  # its real path
    prim: Sdf.Path

    @property
    def is_whole(self) -> bool:
        return bool(self.prim.IsRootPrimPath())


def sources_placed_by(prim: Usd.Prim) -> list[Source]:
    """Through the prim's own arcs, and through those of what they bring in. The nearest comes first."""
    has_arcs = prim.HasAuthoredReferences() or prim.HasAuthoredPayloads()
    nodes = [prim.GetPrimIndex().rootNode] if has_arcs else []
    sources = []
    for node in nodes:
        nodes += node.children
        if node.arcType in _BRINGS_A_FILE and not node.IsDueToAncestor():
            layer = node.layerStack.identifier.rootLayer
            if layer.realPath and layer != node.parent.layerStack.identifier.rootLayer:
                sources.append(Source(real_file(layer.realPath), node.path))
    return sources


@lru_cache(maxsize=4096)
def real_file(layer_path: str) -> str:
    return os.path.realpath(outer_file(layer_path)) if os.path.exists(outer_file(layer_path)) else layer_path


def placed_file(prim: Usd.Prim) -> str | None:
    """The file that this prim is a copy of. A default prim's own arcs are only how its file is put together."""
    if prim == prim.GetStage().GetDefaultPrim():
        return None
    return next((source.file for source in sources_placed_by(prim) if source.is_whole), None)


def copy_holding(prim: Usd.Prim) -> Usd.Prim | None:
    """The nearest placed copy that this prim is, or is a part of. What lies inside an instance is a part of it."""
    holder = prim
    while len(children := holder.GetChildren()) == 1 and not placed_file(holder):
        holder = children[0]  # an Xform that does nothing but place a copy stands for it
    if prim != prim.GetStage().GetDefaultPrim() and not holder.IsInstanceProxy() and placed_file(holder):
        return holder
    while prim and not prim.IsPseudoRoot():
        if not prim.IsInstanceProxy() and placed_file(prim):
            return prim
        prim = prim.GetParent()
    return None


def walk_scene(stage: Usd.Stage) -> Iterator[Usd.Prim]:
    """Every prim outside instances, classes and inactive ones too. The stage may change between any two."""
    pending = [Sdf.Path.absoluteRootPath]
    while pending:
        prim = stage.GetPrimAtPath(pending.pop())
        if prim and not prim.GetPath().pathString.startswith(PREVIEW_ROOT):
            pending += [child.GetPath() for child in reversed(prim.GetFilteredChildren(_EVERY_CHILD))]
            yield prim
