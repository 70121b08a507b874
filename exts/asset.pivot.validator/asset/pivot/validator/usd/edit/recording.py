"""Noting in the root layer what a fix overrides, so that a later change beneath it can be found."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pxr import Gf, Sdf, Usd

from ...model.measures import as_point
from ...model.plain import to_plain
from ..read.fix_record import (
    RECORD_KEY,
    Cover,
    FixRecord,
    digest_of_values,
    digest_under,
    is_intact,
    opinions,
    read_record,
    spec_value,
)
from ..read.opening import layer_files
from ..read.reading import Reading
from ..read.variant_view import Selection, VariantView
from .motion import ZERO, Motion
from .patch import Entry, Patch, Value
from .shifting import in_frame


def lags_in_own_frames(reading: Reading, motion: Motion) -> dict[str, Gf.Vec3d]:
    """In its own frame a lag stays true when someone moves or turns the prim later."""
    world = reading.survey.xforms.world
    return {path: in_frame(lag, world(reading.stage.GetPrimAtPath(path))) for path, lag in motion.lags.items()}


def record_patch(
    stage: Usd.Stage,
    patch: Patch,
    all_choices: Sequence[Selection],
    motion: Motion,
    lags: Mapping[str, Gf.Vec3d],
    is_reshaped: bool = False,
) -> Patch:
    """The edit that adds a fix to the record. A stage of one layer has nothing to hide, and gets none."""
    earlier = read_record(stage.GetRootLayer())
    if earlier is None and not _has_weaker_layers(stage, all_choices):
        return {}
    record = earlier or FixRecord()
    summed_lags = dict(record.lags)
    for path, lag in lags.items():
        if is_reshaped or any(lag):  # after a reshape, being listed says that its contents changed
            summed_lags[path] = as_point(Gf.Vec3d(*summed_lags.get(path, ZERO)) + lag)
    record = FixRecord(
        root=record.root if motion.is_nil(motion.travel) and not is_reshaped else motion.root,
        travel=as_point(Gf.Vec3d(*record.travel) + motion.travel),
        lags=summed_lags,
        covers=updated_covers(stage, patch, all_choices, record.covers),
        is_reshaped=record.is_reshaped or is_reshaped,
    )
    return patch_for(record)


def patch_for(record: FixRecord) -> Patch:
    return {("/", "customLayerData"): Entry(RECORD_KEY, json.dumps(to_plain(record)))}


def updated_covers(
    stage: Usd.Stage, patch: Patch, all_choices: Sequence[Selection], earlier: Sequence[Cover]
) -> tuple[Cover, ...]:
    """The covers as they will be once the patch is applied."""
    layer = stage.GetRootLayer()
    covers = {cover.prim: cover for cover in earlier if is_intact(cover, layer)}
    edits = {
        str(Sdf.Path(path).AppendProperty(name)): edit
        for (path, name), edit in patch.items()
        if isinstance(edit, Value)
    }
    specs_by_prim = defaultdict(list)
    for spec in edits:
        specs_by_prim[str(Sdf.Path(spec).GetPrimPath().StripAllVariantSelections())].append(spec)

    overriding = _overriding_specs(stage, specs_by_prim, all_choices, covers)
    under = defaultdict(set)
    view = VariantView(stage)
    for choices in all_choices:
        current = view.select(choices)
        for path, specs in overriding.items():
            if prim := current.GetPrimAtPath(path):
                under[path].add(digest_under(prim, specs))

    for path, specs in overriding.items():
        values = [_value_after(layer, spec, edits) for spec in specs]
        covers[path] = Cover(path, tuple(specs), digest_of_values(values), tuple(sorted(under[path])))
    return tuple(covers.values())


def _has_weaker_layers(stage: Usd.Stage, all_choices: Sequence[Selection]) -> bool:
    view = VariantView(stage)
    root_file = stage.GetRootLayer().realPath
    return any(file != root_file for choices in all_choices for file in layer_files(view.select(choices)))


def _overriding_specs(
    stage: Usd.Stage,
    specs_by_prim: Mapping[str, list[str]],
    all_choices: Sequence[Selection],
    covers: Mapping[str, Cover],
) -> dict[str, list[str]]:
    """By prim that other layers have a say in: the specs that are ours, and not the root layer's own values."""
    layer = stage.GetRootLayer()
    ours = {spec for cover in covers.values() for spec in cover.specs}
    shared = set()
    owned = set()
    view = VariantView(stage)
    for choices in all_choices:
        current = view.select(choices)
        for path, specs in specs_by_prim.items():
            prim = current.GetPrimAtPath(path)
            if not prim or all(spec.layer == layer for spec in prim.GetPrimStack()):
                continue
            shared.add(path)
            for name in {Sdf.Path(spec).name for spec in specs}:
                if any(spec.layer == layer and str(spec.path) not in ours for spec in opinions(prim, name)):
                    owned.add((path, name))
    overriding = {}
    for path in sorted(shared):
        specs = [spec for spec in specs_by_prim[path] if (path, Sdf.Path(spec).name) not in owned]
        if specs:
            overriding[path] = sorted({*specs, *(covers[path].specs if path in covers else ())})
    return overriding


def _value_after(layer: Sdf.Layer, spec: str, edits: Mapping[str, Value]) -> tuple[Any, Mapping[float, Any]]:
    if spec in edits:
        return edits[spec].default, edits[spec].samples or {}
    return spec_value(layer.GetAttributeAtPath(spec))
