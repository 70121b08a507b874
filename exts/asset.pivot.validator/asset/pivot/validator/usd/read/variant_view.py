"""Visiting an asset's variants without editing it."""

from __future__ import annotations

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pxr import Sdf, Usd

from ...core import limits
from ...core.errors import FixError
from .asset_paths import variant_specs
from .gprims import SHADING_TYPES
from .opening import stage_like

SetId = tuple[str, str]  # prim path, variant set name
Selection = Mapping[SetId, str]

_LOOKS_ONLY = ("material:", "primvars:display", "primvars:st", "inputs:", "outputs:", "info:")
_ARCS = ("references", "payload", "inheritPaths", "specializes", "active", "instanceable", "variantSelection")


class VariantSet(NamedTuple):
    selected: str
    variants: list[str]


class VariantState(NamedTuple):
    stage: Usd.Stage  # good until the next state is asked for
    choices: Selection  # made over the authored ones
    selection: Selection  # of every set that changes shape


class _Visit(NamedTuple):
    choices: Selection
    latest: frozenset[SetId]  # the choices that set it apart from the visit that it came from


class VariantView:
    """The stage under other choices of variants. A second stage on the same layers is opened when first needed."""

    def __init__(self, stage: Usd.Stage) -> None:
        self._original = stage
        self._view: Usd.Stage | None = None
        self._chosen: Selection = {}

    def select(self, choices: Selection) -> Usd.Stage:
        """Apply these choices, and only these, over the authored ones."""
        if not choices:
            return self._original
        self._view = self._view or self._open_view()
        layer = self._view.GetSessionLayer()
        with Sdf.ChangeBlock():
            for path, name in self._chosen.keys() - choices.keys():
                del layer.GetPrimAtPath(path).variantSelections[name]
            for (path, name), variant in choices.items():
                Sdf.CreatePrimInLayer(layer, path).variantSelections[name] = variant
        self._chosen = choices
        return self._view

    def _open_view(self) -> Usd.Stage:
        layer = Sdf.Layer.CreateAnonymous()
        if session := self._original.GetSessionLayer():
            layer.subLayerPaths = [session.identifier]
        return stage_like(self._original, self._original.GetRootLayer(), layer)


def shaping_states(stage: Usd.Stage, root: str) -> Iterator[VariantState]:
    """The stage as authored, then under enough other choices to show every shape that the asset can take."""
    authored = _shaping_sets(stage.GetPrimAtPath(root))
    if math.prod(len(found.variants) for found in authored.values()) > limits.MAX_VARIANT_STATES:
        deque(_states(stage, root, authored), maxlen=0)  # if they are too many, say so before any is measured
    return _states(stage, root, authored)


def _states(stage: Usd.Stage, root: str, authored: dict[SetId, VariantSet]) -> Iterator[VariantState]:
    view = VariantView(stage)
    visits = [_Visit({}, frozenset())]
    for visit in visits:
        current = view.select(visit.choices)
        sets = _shaping_sets(current.GetPrimAtPath(root)) if visit.choices else authored
        yield VariantState(current, visit.choices, {set_id: found.selected for set_id, found in sets.items()})
        visits += _further_visits(visit, sets)
        if len(visits) > limits.MAX_VARIANT_STATES:
            raise FixError(f"it has more than the limit of {limits.MAX_VARIANT_STATES:,} combinations of variants.")


def variants_of_set(stage: Usd.Stage, root: Usd.Prim, name: str) -> Iterator[tuple[str, Usd.Stage]]:
    """The stage once for each variant of a set, chosen on every prim that offers it."""
    offers = {
        str(prim.GetPath()): prim.GetVariantSet(name).GetVariantNames()
        for prim in Usd.PrimRange(root)
        if prim.HasVariantSets()
    }
    view = VariantView(stage)
    for variant in dict.fromkeys(variant for offered in offers.values() for variant in offered):
        choices = {(path, name): variant for path, offered in offers.items() if variant in offered}
        yield variant, view.select(choices)


def naming(choices: Selection) -> str:
    """ "with size = large, ", to start a sentence about one state."""
    named = dict.fromkeys(f"{name} = {variant}" for (_, name), variant in choices.items())
    return f"with {', '.join(named)}, " if choices else ""


def _shaping_sets(root: Usd.Prim) -> dict[SetId, VariantSet]:
    """Each set that changes more than looks, outermost first."""
    found = {}
    for prim in Usd.PrimRange(root, Usd.PrimAllPrimsPredicate):
        if not prim.HasVariantSets():
            continue
        sets = prim.GetVariantSets()
        for name in sets.GetNames():
            specs = [spec for spec in prim.GetPrimStack() if name in spec.variantSets]
            variants = [variant for spec in specs for variant in spec.variantSets[name].variantList]
            if any(_changes_shape(variant.primSpec, prim) for variant in variants):
                choice = sets.GetVariantSet(name)
                found[str(prim.GetPath()), name] = VariantSet(choice.GetVariantSelection(), choice.GetVariantNames())
    return found


def _further_visits(visit: _Visit, sets: Mapping[SetId, VariantSet]) -> Iterator[_Visit]:
    """The visits that make one more choice on each branch of the hierarchy that this one ended on.

    Only sets on one branch can interact, so those are combined. Sets on different branches switch together: the
    first set of every branch is one lane, the second another, and so on.
    """
    lanes: dict[int, dict[SetId, list[str]]] = defaultdict(dict)
    open_prims = set() if visit.latest else {"/"}
    sets_on: Counter[str] = Counter()
    for set_id, found in sets.items():
        prim_path = set_id[0]
        branch = ["/", *map(str, Sdf.Path(prim_path).GetPrefixes())]
        if set_id in visit.latest:
            open_prims.add(prim_path)
        elif not open_prims.isdisjoint(branch):
            lane_number = sum(sets_on[path] for path in branch)
            lanes[lane_number][set_id] = [name for name in found.variants if name != found.selected]
            sets_on[prim_path] += 1
    for lane in lanes.values():
        for turn in range(max(map(len, lane.values()))):
            choices = {set_id: others[turn] for set_id, others in lane.items() if turn < len(others)}
            yield _Visit({**visit.choices, **choices}, frozenset(choices))


def _changes_shape(spec: Sdf.PrimSpec, prim: Usd.Prim | None) -> bool:
    """`prim` is what the spec composes into now, if anything."""
    if spec.typeName in SHADING_TYPES or (prim and prim.GetTypeName() in SHADING_TYPES):
        return False
    defines_something = spec.typeName not in ("", "Scope", "GeomSubset")
    if defines_something or any(map(spec.HasInfo, _ARCS)):
        return True
    if any(not prop.name.startswith(_LOOKS_ONLY) for prop in spec.properties):
        return True
    if any(_changes_shape(child, prim and prim.GetChild(child.name)) for child in spec.nameChildren):
        return True
    return any(_changes_shape(variant, prim) for variant in variant_specs(spec))
