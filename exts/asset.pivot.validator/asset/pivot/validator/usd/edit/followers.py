"""Prims that are copies of an edited prim, by an internal reference or a class, and would follow its edits."""

from __future__ import annotations

from collections import defaultdict
from functools import cache
from typing import Any

from pxr import Sdf, Usd

from ..read.positions import BOXES
from ..read.survey import Checkpoint
from .patch import Patch, Value
from .shifting import present_value


def hold_followers(stage: Usd.Stage, patch: Patch, checkpoint: Checkpoint) -> Patch:
    """Overrides that keep each follower as it is, wherever the patch has no edit of its own for it."""
    names_by_prim = defaultdict(list)
    for (path, name), edit in patch.items():
        if isinstance(edit, Value):
            names_by_prim[Sdf.Path(path)].append(name)
    edited_below = defaultdict(list)
    for path in names_by_prim:
        for above in path.GetPrefixes():
            edited_below[above].append(path)

    holds: Patch = {}
    first_instances: dict[Usd.Prim, Usd.Prim] = {}
    shared_sources = cache(sources_of)
    for prim in Usd.PrimRange(stage.GetPseudoRoot(), Usd.PrimAllPrimsPredicate) if edited_below else ():
        checkpoint()
        # All instances of one prototype have the same sources.
        like = first_instances.setdefault(prim.GetPrototype(), prim) if prim.IsInstance() else None
        for source in shared_sources(like) if like else sources_of(prim):
            for edited in edited_below.get(source, ()):
                follower = stage.GetPrimAtPath(edited.ReplacePrefix(source, prim.GetPath()))
                # One inside an instance cannot be held; the proof refuses the fix if it moves.
                for name in names_by_prim[edited] if follower and not follower.IsInstanceProxy() else ():
                    key = (str(follower.GetPath()), name)
                    if key not in patch and name not in BOXES:
                        holds[key] = _held(follower, name, patch[str(edited), name])
    return holds


def instanced_sources(stage: Usd.Stage) -> set[Sdf.Path]:
    """Prims that instances elsewhere on the stage are copies of."""
    return {source for prototype in stage.GetPrototypes() for source in sources_of(prototype.GetInstances()[0])}


def sources_of(prim: Usd.Prim) -> list[Sdf.Path]:
    """The other paths at which an opinion in the root layer would reach this prim."""
    has_arcs = prim.HasAuthoredReferences() or prim.HasAuthoredPayloads()
    has_classes = prim.HasAuthoredInherits() or prim.HasAuthoredSpecializes()
    if not (has_arcs or has_classes):
        return []
    root_layer = prim.GetStage().GetRootLayer()
    # The usual index leaves out a class that has no opinion yet.
    index = prim.ComputeExpandedPrimIndex() if has_classes else prim.GetPrimIndex()
    nodes = [index.rootNode]
    sources = set()
    for node in nodes:
        nodes += node.children
        if node.layerStack.identifier.rootLayer == root_layer:
            sources.add(node.path.StripAllVariantSelections())
    return sorted(sources - {prim.GetPath()})


def _held(follower: Usd.Prim, name: str, edit: Any) -> Value:
    nothing = edit.type_name.defaultValue
    if name == "xformOpOrder":
        return Value(edit.type_name, list(follower.GetAttribute(name).Get() or ()))
    if not follower.GetAttribute(name):
        return Value(edit.type_name, nothing)
    return present_value(follower, name, fallback=nothing)
