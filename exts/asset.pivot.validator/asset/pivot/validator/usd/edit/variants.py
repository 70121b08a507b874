"""Visiting an asset's variants without editing it, and turning a plan for each into one patch."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pxr import Sdf, Usd, UsdGeom

from ...core import limits
from ...core.errors import FixError
from ...core.names import nearest
from ..read.arcs import variant_specs
from ..read.gprims import SHADING_TYPES, SHAPE_TYPES
from ..read.opening import stage_like
from .patch import Field, Patch, Value

SetId = tuple[str, str]  # prim path, variant set name
Selection = Mapping[SetId, str]

_LOOKS_ONLY = ("material:", "primvars:display", "primvars:st", "inputs:", "outputs:", "info:")
_ARCS = ("references", "payload", "inheritPaths", "specializes", "active", "instanceable", "variantSelection")


class State(NamedTuple):
    choices: Selection
    latest: frozenset[SetId] = frozenset()  # the choices that set it apart from the state that it came from


class VariantView:
    """A second stage on the same layers, whose variants can be switched freely."""

    def __init__(self, stage: Usd.Stage) -> None:
        self._choices = Sdf.Layer.CreateAnonymous()
        self._choices.subLayerPaths = [stage.GetSessionLayer().identifier] if stage.GetSessionLayer() else []
        self._chosen: Selection = {}
        self.stage = stage_like(stage, stage.GetRootLayer(), self._choices)

    def select(self, choices: Selection) -> Usd.Stage:
        """Apply these choices, and only these, over the authored ones."""
        with Sdf.ChangeBlock():
            for path, name in self._chosen.keys() - choices.keys():
                del self._choices.GetPrimAtPath(path).variantSelections[name]
            for (path, name), variant in choices.items():
                Sdf.CreatePrimInLayer(self._choices, path).variantSelections[name] = variant
        self._chosen = choices
        return self.stage


def shaping_sets(prims: Iterable[Usd.Prim]) -> dict[SetId, tuple[str, list[str]]]:
    """The selected and the possible variants of each set that changes more than looks, outermost first."""
    found = {}
    for prim in prims:
        if prim.HasVariantSets() and not prim.IsInstanceProxy():
            sets, specs = prim.GetVariantSets(), prim.GetPrimStack()
            for name in sets.GetNames():
                variants = [v for spec in specs if name in spec.variantSets for v in spec.variantSets[name].variantList]
                if any(_changes_shape(variant.primSpec, prim) for variant in variants):
                    choice = sets.GetVariantSet(name)
                    found[str(prim.GetPath()), name] = choice.GetVariantSelection(), choice.GetVariantNames()
    return found


def further_states(state: State, sets: Mapping[SetId, tuple[str, list[str]]]) -> Iterator[State]:
    """The states that make one more choice on each branch of the hierarchy that this state ended on.

    Only sets on one branch can interact, so those are combined, and sets on different branches switch together.
    """
    lanes: dict[int, dict[SetId, list[str]]] = defaultdict(dict)
    open_prims, sets_on = set() if state.latest else {"/"}, Counter[str]()
    for set_id, (selected, variants) in sets.items():
        branch = ["/", *map(str, Sdf.Path(set_id[0]).GetPrefixes())]
        if set_id in state.latest:
            open_prims.add(set_id[0])
        elif not open_prims.isdisjoint(branch):
            lanes[sum(sets_on[path] for path in branch)][set_id] = [name for name in variants if name != selected]
            sets_on[set_id[0]] += 1
    for lane in lanes.values():
        for turn in range(max(map(len, lane.values()))):
            choices = {set_id: others[turn] for set_id, others in lane.items() if turn < len(others)}
            yield State({**state.choices, **choices}, frozenset(choices))


def check_state_count(total: int) -> None:
    if total > limits.MAX_VARIANT_STATES:
        raise FixError(f"it has more than the limit of {limits.MAX_VARIANT_STATES:,} combinations of variants.")


def merge_plans(plans: Sequence[tuple[Selection, Patch]], layer: Sdf.Layer) -> Patch:
    """An edit that all variants share is authored once; any other goes inside the variants that it is for."""
    if len(plans) == 1:
        return plans[0][1]
    merged: Patch = {}
    all_sets = list(dict.fromkeys(set_id for selection, _ in plans for set_id in selection))
    all_sets.sort(key=lambda set_id: len(set_id[0]))
    for key in dict.fromkeys(key for _, patch in plans for key in patch):
        edits = [(selection, patch.get(key)) for selection, patch in plans]
        sets = [set_id for set_id in all_sets if nearest(key[0], {set_id[0]})]
        if _by_choice(edits, sets) is None:
            raise FixError(f"{key[0]} would need a different {key[1]} for the variants of another prim.")
        for set_id in reversed(sets):
            fewer = [other for other in sets if other != set_id]
            sets = fewer if _by_choice(edits, fewer) is not None and not _holds(set_id, fewer, edits) else sets
        for variants, edit in (_by_choice(edits, sets) or {}).items():
            if edit is not None:
                choices = dict(zip(sets, variants))
                if sets and isinstance(edit, Value):
                    for rival in _opinions(layer, *key, choices):  # they could outrank the new one
                        merged.setdefault((rival, key[1]), Value(edit.type_name))
                merged[_path_through(key[0], choices), key[1]] = edit
    return merged


def _by_choice(
    edits: Sequence[tuple[Selection, Value | Field | None]], sets: Sequence[SetId]
) -> dict[tuple[str, ...], Value | Field | None] | None:
    """The edit for each choice in these sets, or None if they do not decide it."""
    table: dict[tuple[str, ...], Value | Field | None] = {}
    for selection, edit in edits:
        if table.setdefault(tuple(selection.get(set_id, "") for set_id in sets), edit) != edit:
            return None
    return table


def _holds(outer: SetId, others: Sequence[SetId], edits: Sequence[tuple[Selection, object]]) -> bool:
    """Whether one of the other sets exists only within some variants of this one."""
    choices = {selection.get(outer) for selection, _ in edits}
    return any({selection.get(outer) for selection, _ in edits if inner in selection} != choices for inner in others)


def _path_through(prim_path: str, choices: Selection) -> str:
    path = Sdf.Path.absoluteRootPath
    for prefix in Sdf.Path(prim_path).GetPrefixes():
        path = path.AppendChild(prefix.name)
        for (owner, name), variant in choices.items():
            if owner == str(prefix) and variant:
                path = path.AppendVariantSelection(name, variant)
    return str(path)


def _opinions(layer: Sdf.Layer, prim_path: str, name: str, choices: Selection) -> list[str]:
    """Every spec of this layer, inside variants or not, that has the attribute and can apply under these choices."""
    specs = [layer.pseudoRoot]
    for prefix in Sdf.Path(prim_path).GetPrefixes():
        specs = [spec.nameChildren[prefix.name] for spec in specs if prefix.name in spec.nameChildren]
        for spec in specs:
            for variant in variant_specs(spec):
                set_name, variant_name = variant.path.GetVariantSelection()
                specs += [variant] * (choices.get((str(prefix), set_name), variant_name) == variant_name)
    return [str(spec.path) for spec in specs if name in spec.attributes]


def _changes_shape(spec: Sdf.PrimSpec, prim: Usd.Prim | None) -> bool:
    """`prim` is what the spec composes into now, if anything."""
    type_name = prim.GetTypeName() if prim else ""
    is_shading = prim and type_name and type_name not in SHAPE_TYPES and not prim.IsA(UsdGeom.Imageable)
    if is_shading or spec.typeName in SHADING_TYPES:
        return False
    if spec.typeName not in ("", "Scope", "GeomSubset") or any(map(spec.HasInfo, _ARCS)):
        return True
    if any(not prop.name.startswith(_LOOKS_ONLY) for prop in spec.properties):
        return True
    below = [(child, prim and prim.GetChild(child.name)) for child in spec.nameChildren]
    return any(_changes_shape(*pair) for pair in [*below, *((variant, prim) for variant in variant_specs(spec))])
