"""Visiting an asset's variants without editing it, and turning a plan for each into one patch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from pxr import Sdf, Usd

from .. import limits
from ..analysis.names import nearest
from ..errors import FixError
from .patch import Field, Patch, Value

SetId = tuple[str, str]  # prim path, variant set name
Selection = Mapping[SetId, str]

_LOOKS_ONLY = ("material:", "primvars:display", "primvars:st", "inputs:", "outputs:", "info:")
_SHADING_TYPES = ("Material", "Shader", "NodeGraph")
_ARCS = ("references", "payload", "inheritPaths", "specializes", "active", "instanceable", "variantSelection")


class VariantView:
    """A second stage on the same layers, whose variants can be switched freely."""

    def __init__(self, stage: Usd.Stage) -> None:
        self._choices = Sdf.Layer.CreateAnonymous()
        self._choices.subLayerPaths = [stage.GetSessionLayer().identifier] if stage.GetSessionLayer() else []
        self._chosen: Selection = {}
        self.stage = Usd.Stage.Open(stage.GetRootLayer(), self._choices, stage.GetPathResolverContext())
        self.stage.MuteAndUnmuteLayers(stage.GetMutedLayers(), [])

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
        if prim.HasVariantSets() and not prim.IsInstanceProxy() and prim.GetTypeName() not in _SHADING_TYPES:
            sets, specs = prim.GetVariantSets(), prim.GetPrimStack()
            for name in sets.GetNames():
                variants = [v for spec in specs if name in spec.variantSets for v in spec.variantSets[name].variantList]
                if any(_changes_shape(variant.primSpec) for variant in variants):
                    choice = sets.GetVariantSet(name)
                    found[str(prim.GetPath()), name] = choice.GetVariantSelection(), choice.GetVariantNames()
    return found


def further_choices(choices: Selection, sets: Mapping[SetId, tuple[str, list[str]]]) -> Iterator[Selection]:
    """One more choice each. Only sets on one branch of the hierarchy can interact, so only those are combined."""
    ids = list(sets)
    if choices:
        last = list(choices)[-1]
        ids = [later for later in ids[ids.index(last) + 1 :] if nearest(later[0], {last[0]})] if last in sets else []
    for set_id in ids:
        selected, variants = sets[set_id]
        yield from ({**choices, set_id: variant} for variant in variants if variant != selected)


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
            for variant in _variant_specs(spec):
                set_name, variant_name = variant.path.GetVariantSelection()
                specs += [variant] * (choices.get((str(prefix), set_name), variant_name) == variant_name)
    return [str(spec.path) for spec in specs if name in spec.attributes]


def _variant_specs(spec: Sdf.PrimSpec) -> list[Sdf.PrimSpec]:
    return [variant.primSpec for choices in spec.variantSets.values() for variant in choices.variantList]


def _changes_shape(spec: Sdf.PrimSpec) -> bool:
    if spec.typeName in _SHADING_TYPES:
        return False
    if spec.typeName not in ("", "Scope", "GeomSubset") or any(map(spec.HasInfo, _ARCS)):
        return True
    if any(not prop.name.startswith(_LOOKS_ONLY) for prop in spec.properties):
        return True
    return any(map(_changes_shape, [*spec.nameChildren, *_variant_specs(spec)]))
