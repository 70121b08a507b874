"""Edits to one layer as plain data, which can be tried on a copy, applied, and taken back exactly."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from pxr import Sdf


class Value(NamedTuple):
    """All of an attribute's opinion. With no default and no samples, it clears the opinion."""

    type_name: Sdf.ValueTypeName
    default: Any = None
    samples: Mapping[float, Any] | None = None


class Field(NamedTuple):
    """A piece of prim metadata; None clears it."""

    value: Any


class Entry(NamedTuple):
    """One entry of a dictionary in the metadata, such as customData; None clears it. The others are left alone."""

    key: str
    value: Any


Edit = Value | Field | Entry
# (prim path, which may pass through variants; attribute or field name): what it becomes
Patch = dict[tuple[str, str], Edit]
_Steps = list[Callable[[], object]]


def apply_patch(patch: Patch, layer: Sdf.Layer) -> Callable[[], None]:
    """Author the patch, and return the function that undoes it. A patch that fails midway undoes itself."""
    steps: _Steps = []

    def undo() -> None:
        with Sdf.ChangeBlock():
            while steps:
                steps.pop()()

    try:
        with Sdf.ChangeBlock():
            for (prim_path, name), edit in patch.items():
                prim = _prim_spec(layer, Sdf.Path(prim_path), steps)
                if isinstance(edit, Field):
                    _set_field(layer, prim, name, edit.value, steps)
                elif isinstance(edit, Entry):
                    _set_entry(layer, prim, name, edit, steps)
                else:
                    _set_value(layer, prim, name, edit, steps)
    except BaseException:
        undo()
        raise
    return undo


def _set_value(layer: Sdf.Layer, prim: Sdf.PrimSpec, name: str, value: Value, steps: _Steps) -> None:
    path = prim.path.AppendProperty(name)
    if spec := layer.GetAttributeAtPath(path):
        samples = {time: layer.QueryTimeSample(path, time) for time in layer.ListTimeSamplesForPath(path)}
        steps.append(partial(_write, layer, path, Value(spec.typeName, spec.default, samples)))
    else:
        variability = Sdf.VariabilityUniform if name == "xformOpOrder" else Sdf.VariabilityVarying
        Sdf.AttributeSpec(prim, name, value.type_name, variability)
        steps.append(partial(_remove, layer, path))
    _write(layer, path, value)


def _write(layer: Sdf.Layer, path: Sdf.Path, value: Value) -> None:
    spec = layer.GetAttributeAtPath(path)
    if value.default is None:
        spec.ClearDefaultValue()
    else:
        spec.default = value.default
    for time in layer.ListTimeSamplesForPath(path):
        layer.EraseTimeSample(path, time)
    for time, sample in (value.samples or {}).items():
        layer.SetTimeSample(path, time, sample)


def _set_field(layer: Sdf.Layer, prim: Sdf.PrimSpec, name: str, value: Any, steps: _Steps) -> None:
    steps.append(partial(_write_field, layer, prim.path, name, prim.GetInfo(name) if prim.HasInfo(name) else None))
    _write_field(layer, prim.path, name, value)


def _write_field(layer: Sdf.Layer, path: Sdf.Path, name: str, value: Any) -> None:
    prim = layer.GetPrimAtPath(path)
    if value is None:
        prim.ClearInfo(name)
    else:
        prim.SetInfo(name, value)


def _set_entry(layer: Sdf.Layer, prim: Sdf.PrimSpec, name: str, entry: Entry, steps: _Steps) -> None:
    before = Entry(entry.key, prim.GetInfo(name).get(entry.key))
    steps.append(partial(_write_entry, layer, prim.path, name, before))
    _write_entry(layer, prim.path, name, entry)


def _write_entry(layer: Sdf.Layer, path: Sdf.Path, name: str, entry: Entry) -> None:
    prim = layer.GetPrimAtPath(path)
    if entry.value is not None or entry.key in prim.GetInfo(name):
        prim.SetInfoDictionaryValue(name, entry.key, entry.value)
    if not prim.GetInfo(name):
        prim.ClearInfo(name)


def _prim_spec(layer: Sdf.Layer, path: Sdf.Path, steps: _Steps) -> Sdf.PrimSpec:
    if spec := layer.GetPrimAtPath(path):
        return spec
    above = _prim_spec(layer, path.GetParentPath(), steps)
    if path.IsPrimVariantSelectionPath() and (set_name := path.GetVariantSelection()[0]) not in above.variantSets:
        names = above.GetInfo("variantSetNames") if above.HasInfo("variantSetNames") else None
        steps.append(partial(_write_field, layer, above.path, "variantSetNames", names))
        steps.append(partial(_remove, layer, above.path.AppendVariantSelection(set_name, "")))
    spec = Sdf.CreatePrimInLayer(layer, path)
    steps.append(partial(_remove, layer, path))
    return spec


def _remove(layer: Sdf.Layer, path: Sdf.Path) -> None:
    owner = layer.GetPrimAtPath(path.GetParentPath())
    if path.IsPropertyPath():
        owner.RemoveProperty(layer.GetPropertyAtPath(path))
    elif not path.IsPrimVariantSelectionPath():
        del owner.nameChildren[path.name]
    else:
        set_name, variant = path.GetVariantSelection()
        if variant:
            owner.variantSets[set_name].RemoveVariant(owner.variantSets[set_name].variants[variant])
        else:
            del owner.variantSets[set_name]
