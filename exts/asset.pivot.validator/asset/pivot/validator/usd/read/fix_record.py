"""What earlier fixes overrode in other layers, and whether those layers have changed since.

A fix edits only the root layer. Its overrides would hide a payload's next delivery, so it notes what was under them.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from pxr import Gf, Sdf, Usd, Vt

from ...model.findings import Code, Finding
from ...model.measures import Point
from ...model.plain import from_plain
from .gprims import SHADING_TYPES
from .looks import is_shading_prim
from .positions import connector_positions, is_connector
from .survey import Checkpoint, no_pause
from .xforms import has_frame

RECORD_KEY = "pivotValidatorFix"  # in the root layer's customLayerData, as JSON
DEFINED = Usd.TraverseInstanceProxies(Usd.PrimIsDefined & ~Usd.PrimIsAbstract)  # inactive too: they may be switched on


class Cover(NamedTuple):
    """The overrides on one prim."""

    prim: str
    specs: tuple[str, ...]  # of its attributes in the root layer, inside variants or not
    ours: str  # a digest of what they hold
    under: tuple[str, ...]  # a digest of what they hide, for each choice of variants


class FixRecord(NamedTuple):
    """The sum of all fixes so far, in the stage's units."""

    root: str = "/"
    travel: Point = (0.0, 0.0, 0.0)  # of everything under the root
    lags: Mapping[str, Point] = {}  # for each prim that stayed behind: how far its contents moved, in its own frame
    covers: tuple[Cover, ...] = ()
    is_reshaped: bool = False  # it was converted, turned or scaled too

    @property
    def remedy(self) -> str:
        if self.is_reshaped:
            return "That fix converted, turned or scaled the asset, so make it again from the unfixed file."
        return "Fix the asset again to mend that."


def read_record(layer: Sdf.Layer) -> FixRecord | None:
    text = layer.customLayerData.get(RECORD_KEY)
    with suppress(ValueError, TypeError, AttributeError):  # someone has edited it by hand
        return from_plain(FixRecord, json.loads(text)) if text else None
    return None


def stale_fix_findings(root: Usd.Prim, checkpoint: Checkpoint) -> list[Finding]:
    stage = root.GetStage()
    record = read_record(stage.GetRootLayer())
    if record is None:
        return []
    mend = record.remedy
    findings = [
        Code.STALE_FIX.at(cover.prim, f"It has changed under an earlier fix, which now hides the change. {mend}")
        for cover in stale_covers(stage, record, checkpoint)
    ]
    findings += [
        Code.STALE_FIX.at(path, f"It was added under an earlier fix, and has not been moved with the rest. {mend}")
        for path in newcomers(stage, record, checkpoint)
    ]
    return [finding for finding in findings if Sdf.Path(finding.prim).HasPrefix(root.GetPath())]


def stale_covers(stage: Usd.Stage, record: FixRecord, checkpoint: Checkpoint = no_pause) -> list[Cover]:
    """An override that someone has edited since is theirs, and hides what they want it to."""
    stale = []
    for cover in record.covers:
        checkpoint()
        prim = stage.GetPrimAtPath(cover.prim)
        if prim and digest_under(prim, cover.specs) not in cover.under and is_intact(cover, stage.GetRootLayer()):
            stale.append(cover)
    return stale


def newcomers(stage: Usd.Stage, record: FixRecord, checkpoint: Checkpoint = no_pause) -> list[str]:
    """Prims that the fixes would have edited, and that the root layer says nothing about."""
    layer = stage.GetRootLayer()
    root = stage.GetPrimAtPath(record.root)
    has_travelled = bool(root) and (any(record.travel) or record.is_reshaped)
    pending = [stage.GetPrimAtPath(path) for path, lag in record.lags.items() if any(lag) or record.is_reshaped]
    if has_travelled and not has_frame(root):
        pending.append(root)
    stayed = set(filter(None, pending))
    edited = []
    for holder in pending:
        children = holder.GetFilteredChildren(DEFINED) if holder and holder.GetTypeName() != "PointInstancer" else ()
        for child in children:
            checkpoint()
            if has_frame(child) or (child.IsInstance() and child.GetTypeName() not in SHADING_TYPES):
                edited.append(child)
            elif not is_shading_prim(child):
                pending.append(child)
                stayed.add(child)
    for prim in Usd.PrimRange(root) if root else ():
        checkpoint()
        frames = [position.frame for position in connector_positions(prim)] if is_connector(prim.GetTypeName()) else []
        if any(frame in stayed or (frame is None and has_travelled) for frame in frames):
            edited.append(prim)
    untouched = []
    for prim in edited:
        checkpoint()
        if all(spec.layer != layer for spec in prim.GetPrimStack()):
            untouched.append(str(prim.GetPath()))
    return untouched


def is_intact(cover: Cover, layer: Sdf.Layer) -> bool:
    return digest_of_specs(layer.GetAttributeAtPath(path) for path in cover.specs) == cover.ours


def digest_under(prim: Usd.Prim, specs: Iterable[str]) -> str:
    """Of what other layers say about these attributes, and about the op order that gives an op its effect."""
    stage = prim.GetStage()
    weaker = set(stage.GetLayerStack(includeSessionLayers=False))
    above = set(stage.GetLayerStack()) - weaker | {stage.GetRootLayer()}
    strongest = []
    for name in sorted({"xformOpOrder", *(Sdf.Path(path).name for path in specs)}):
        stack = opinions(prim, name)
        strongest.append(next((spec for spec in stack if spec.layer not in above), None))
    return digest_of_specs(strongest)


def opinions(prim: Usd.Prim, name: str) -> list[Sdf.AttributeSpec]:
    """The specs that give an attribute a value, strongest first."""
    attribute = prim.GetAttribute(name)
    stack = attribute.GetPropertyStack(Usd.TimeCode.EarliestTime()) if attribute else []
    return [spec for spec in stack if spec.HasDefaultValue() or spec.layer.GetNumTimeSamplesForPath(spec.path)]


def digest_of_specs(specs: Iterable[Sdf.AttributeSpec | None]) -> str:
    return digest_of_values(map(spec_value, specs))


def spec_value(spec: Sdf.AttributeSpec | None) -> tuple[Any, dict[float, Any]]:
    """Its default and its time samples."""
    if not spec:
        return None, {}
    times = spec.layer.ListTimeSamplesForPath(spec.path)
    return spec.default, {time: spec.layer.QueryTimeSample(spec.path, time) for time in times}


def digest_of_values(values: Iterable[tuple[Any, Mapping[float, Any]]]) -> str:
    """Of each default with its time samples."""
    total = 0
    for default, samples in values:
        total = zlib.crc32(b";" + _as_bytes(default), total)
        for time in sorted(samples):
            total = zlib.crc32(_as_bytes(time) + _as_bytes(samples[time]), total)
    return f"{total:08x}"


def _as_bytes(value: Any) -> bytes:
    if value is None or isinstance(value, Sdf.ValueBlock):
        return b"none"
    if isinstance(value, list | Vt.TokenArray):
        return " ".join(value).encode()
    if isinstance(value, Gf.Quatd | Gf.Quatf | Gf.Quath):
        value = [value.GetReal(), *value.GetImaginary()]
    return (np.asarray(value, "<f8") + 0.0).tobytes()
