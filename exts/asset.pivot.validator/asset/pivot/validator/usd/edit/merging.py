"""Turning a plan for each choice of variants into one patch."""

from __future__ import annotations

from collections.abc import Sequence

from pxr import Sdf

from ...core.errors import FixError
from ...core.names import nearest
from ..read.asset_paths import variant_specs
from ..read.variant_view import Selection, SetId
from .patch import Edit, Patch, Value

_Choices = list[tuple[Selection, Edit | None]]  # what one attribute or field becomes under each selection


def merge_plans(plans: Sequence[tuple[Selection, Patch]], layer: Sdf.Layer) -> Patch:
    """An edit that all variants share is authored once; any other goes inside the variants that it is for."""
    if len(plans) == 1:
        return plans[0][1]
    all_sets = dict.fromkeys(set_id for selection, _ in plans for set_id in selection)
    outermost_first = sorted(all_sets, key=lambda set_id: len(set_id[0]))
    merged: Patch = {}
    for prim_path, name in dict.fromkeys(key for _, patch in plans for key in patch):
        edits = [(selection, patch.get((prim_path, name))) for selection, patch in plans]
        sets_above = [set_id for set_id in outermost_first if nearest(prim_path, {set_id[0]})]
        if _edit_by_variants(edits, sets_above) is None:
            raise FixError(f"{prim_path} would need a different {name} for the variants of another prim.")
        deciding = _deciding_sets(edits, sets_above)
        for variants, edit in (_edit_by_variants(edits, deciding) or {}).items():
            if edit is None:
                continue
            choices = dict(zip(deciding, variants))
            if deciding and isinstance(edit, Value):
                for rival in _rival_specs(layer, prim_path, name, choices):
                    merged.setdefault((rival, name), Value(edit.type_name))
            merged[_path_through(prim_path, choices), name] = edit
    return merged


def _deciding_sets(edits: _Choices, sets: list[SetId]) -> list[SetId]:
    """As few of the sets as still decide the edit. Inner ones are dropped first."""
    for candidate in reversed(sets):
        others = [set_id for set_id in sets if set_id != candidate]
        if _edit_by_variants(edits, others) is not None and not _encloses_any(candidate, others, edits):
            sets = others
    return sets


def _edit_by_variants(edits: _Choices, sets: Sequence[SetId]) -> dict[tuple[str, ...], Edit | None] | None:
    """The edit for each choice in these sets, or None if they do not decide it."""
    table: dict[tuple[str, ...], Edit | None] = {}
    for selection, edit in edits:
        variants = tuple(selection.get(set_id, "") for set_id in sets)
        if table.setdefault(variants, edit) != edit:
            return None
    return table


def _encloses_any(outer: SetId, others: Sequence[SetId], edits: _Choices) -> bool:
    """Whether one of the other sets exists only within some variants of this one."""
    all_variants = {selection.get(outer) for selection, _ in edits}
    for inner in others:
        variants_with_inner = {selection.get(outer) for selection, _ in edits if inner in selection}
        if variants_with_inner != all_variants:
            return True
    return False


def _path_through(prim_path: str, choices: Selection) -> str:
    path = Sdf.Path.absoluteRootPath
    for prefix in Sdf.Path(prim_path).GetPrefixes():
        path = path.AppendChild(prefix.name)
        for (owner, name), variant in choices.items():
            if owner == str(prefix) and variant:
                path = path.AppendVariantSelection(name, variant)
    return str(path)


def _rival_specs(layer: Sdf.Layer, prim_path: str, name: str, choices: Selection) -> list[str]:
    """Every spec of this layer, inside variants or not, that could outrank a new opinion under these choices."""
    specs = [layer.pseudoRoot]
    for prefix in Sdf.Path(prim_path).GetPrefixes():
        specs = [spec.nameChildren[prefix.name] for spec in specs if prefix.name in spec.nameChildren]
        for spec in specs:
            for variant in variant_specs(spec):
                set_name, variant_name = variant.path.GetVariantSelection()
                chosen = choices.get((str(prefix), set_name))
                if chosen is None or chosen == variant_name:
                    specs.append(variant)
    return [str(spec.path) for spec in specs if name in spec.attributes]
