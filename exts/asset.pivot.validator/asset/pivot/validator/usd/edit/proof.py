"""Comparing a stage with its fixed copy, prim by prim and time by time.

A prim that no edit reaches, under a parent that travels, travels too. So every other prim is measured, whatever its
type, purpose or visibility: on its keys, between them and beyond them. What is drawn is measured again as well.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom

from ...core.phrases import length
from ...geometry.shapes import thinned
from ...geometry.transforms import Array, apply
from ...model.asset import Asset
from ..read.gprims import read_array
from ..read.instancers import PLACING_ARRAYS, instance_matrices
from ..read.positions import BOXES, Position, connector_positions, own_positions, wheel_positions
from ..read.reading import Reading
from ..read.survey import Checkpoint
from ..read.xforms import KeyTimes, Xforms, has_frame, times_between
from .motion import ZERO, Motion
from .moves import connectors_of, placeable_children
from .patch import Entry, Patch
from .shifting import SHORTEST_INTERVAL

_ERROR_SHARE = 1e-4  # of the asset's size
_FLOAT_ERROR_SHARE = 1e-6  # of the distance moved
_BEYOND_KEYS = 0.381966  # of their span
_POINTS_COMPARED = 256  # of one array


class _Misplaced(Exception):
    """Its text says what is out of place."""


def first_fault(
    old_stage: Usd.Stage, old_asset: Asset, new: Reading, motion: Motion, patch: Patch, checkpoint: Checkpoint
) -> str | None:
    """What is not where the motion should have put it, for one choice of variants."""
    proof = _Proof(old_stage, new, motion, checkpoint)
    try:
        proof.check_prims(_edited_prims(new.stage, patch))
        proof.check_drawn(old_asset)
    except _Misplaced as fault:
        return str(fault)
    return None


class _Proof:
    def __init__(self, old_stage: Usd.Stage, new: Reading, motion: Motion, checkpoint: Checkpoint) -> None:
        self._old_stage = old_stage
        self._new = new
        self._motion = motion
        self._checkpoint = checkpoint
        farthest = max(move.GetLength() for move in [motion.travel, *motion.lags.values()])
        self._tolerance = _ERROR_SHARE * motion.size + _FLOAT_ERROR_SHARE * farthest
        self._key_times = KeyTimes()
        self._old_xforms = cache(Xforms)
        self._new_xforms = cache(Xforms)
        self._now = new.survey.xforms.time.GetValue()

    def check_prims(self, edited: Mapping[Usd.Prim, set[str]]) -> None:
        motion = self._motion
        stage = self._new.stage
        starts = [stage.GetPrimAtPath(path) for path in (motion.root, *motion.lags, *self._new.survey.resets)]
        pending = list(dict.fromkeys([*starts, *edited]))
        seen = set(pending)
        for prim in pending:
            self._checkpoint()
            if prim.IsInPrototype():
                raise _Misplaced(f"{_path_in_an_instance(prim)}, which lies inside an instance, would move twice")
            is_framed = has_frame(prim)
            if is_framed:
                self._check_frame(prim)
            stays_behind = motion.holds(prim) and not motion.is_nil(motion.travel - motion.frame_move(prim))
            if stays_behind or any(not name.startswith("xformOp") for name in edited.get(prim, ())):
                for position in [*own_positions(prim), *wheel_positions(prim)]:
                    self._check_position(position, motion.travel if motion.holds(prim) else ZERO)
            if stays_behind and prim.GetTypeName() != "PointInstancer":
                children = [child for child in placeable_children(prim) if child not in seen]
                seen.update(children)
                pending += children
        for connector in connectors_of(self._new, motion):
            self._checkpoint()
            for position in connector_positions(connector):
                self._check_position(position, motion.travel)
        for prim in self._new.survey.by_type.get("PointInstancer", ()):
            prototypes = map(stage.GetPrimAtPath, UsdGeom.PointInstancer(prim).GetPrototypesRel().GetTargets())
            if str(prim.GetPath()) in motion.lags or any(prototype in edited for prototype in prototypes):
                self._check_instances(prim)

    def check_drawn(self, old_asset: Asset) -> None:
        """As skinning, blend shapes and instancers pose it."""
        new_asset = self._new.asset
        to_old_frame = np.linalg.inv(new_asset.to_asset_m) @ old_asset.to_asset_m
        travel_m = np.array(self._motion.travel) @ old_asset.to_asset_m[:3, :3]
        for old, new in ((old_asset.geometry, new_asset.geometry), (old_asset.colliders, new_asset.colliders)):
            if old is None and new is None:
                continue
            if old is None or new is None or old.count != new.count:
                raise _Misplaced("a shape would be lost or gained")
            new = new.transformed(to_old_frame) if new_asset.is_named else new
            if list(old.paths) == list(new.paths):
                errors_m = np.abs(new.loose_boxes - old.loose_boxes - [travel_m, (0, 0, 0)]).max(axis=(1, 2))
                worst, error_m = old.paths[int(errors_m.argmax())], errors_m.max()
            else:  # an instance has been opened up
                worst, error_m = old_asset.root, np.abs(new.box - old.box - travel_m).max()
            self._require(error_m / old_asset.frame.meters_per_unit, worst, self._now)

    def _check_frame(self, prim: Usd.Prim) -> None:
        old = self._old(prim)
        is_template = _is_template(prim)
        move = self._motion.frame_move(prim)
        for time in self._times(self._key_times.of(old) | self._key_times.of(prim)):
            old_xforms = self._old_xforms(time)
            new_xforms = self._new_xforms(time)
            if is_template:
                error = new_xforms.local(prim)[0] - old_xforms.local(old)[0]
                self._require(error.ExtractTranslation().GetLength(), prim.GetPath(), time)
                continue
            old_world = old_xforms.world(old)
            new_world = new_xforms.world(prim)
            if old_world.GetDeterminant3() == 0 and new_world.GetDeterminant3() == 0:
                continue  # scaled to nothing, so it is nowhere
            if not math.isfinite(old_world.GetDeterminant() + old_world.ExtractTranslation().GetLength()):
                continue  # it was nowhere, and the report says so
            moved = new_world.ExtractTranslation() - old_world.ExtractTranslation()
            self._require((moved - move).GetLength(), prim.GetPath(), time)
            if not Gf.IsClose(new_world.ExtractRotationMatrix(), old_world.ExtractRotationMatrix(), _ERROR_SHARE):
                raise _Misplaced(f"{prim.GetPath()} would be turned or scaled")

    def _check_position(self, position: Position, move: Gf.Vec3d) -> None:
        prim, name, frame, fallback = position
        if name in BOXES or (name == "positions" and prim.GetTypeName() == "PointInstancer"):
            return  # boxes may have been made true, and instances are measured with their prototypes
        old_frame = self._old(frame) if frame else None
        old_attribute = self._old(prim).GetAttribute(name)
        new_attribute = prim.GetAttribute(name)
        keys = self._key_times.of(old_frame) | self._key_times.of(frame)
        for time in self._times(keys.union(old_attribute.GetTimeSamples(), new_attribute.GetTimeSamples())):
            old = _as_points(old_attribute.Get(time), fallback)
            new = _as_points(new_attribute.Get(time), fallback)
            old_points = apply(old, np.array(self._old_xforms(time).world(old_frame)))
            new_points = apply(new, np.array(self._new_xforms(time).world(frame)))
            self._compare(old_points, new_points, move, new_attribute.GetPath(), time)

    def _check_instances(self, prim: Usd.Prim) -> None:
        old = self._old(prim)
        keys = set(self._key_times.of(old) | self._key_times.of(prim))
        for name in PLACING_ARRAYS:
            keys.update(prim.GetAttribute(name).GetTimeSamples())
        for time in self._times(keys):
            old_points = _instance_origins(old, self._old_xforms(time))
            new_points = _instance_origins(prim, self._new_xforms(time))
            self._compare(old_points, new_points, self._motion.travel, f"an instance of {prim.GetPath()}", time)

    def _compare(self, old_points: Array, new_points: Array, move: Gf.Vec3d, what: object, time: float) -> None:
        if old_points.shape != new_points.shape:
            raise _Misplaced(f"{what} would gain or lose values{self._when(time)}")
        errors = np.linalg.norm(new_points - old_points - np.array(move), axis=1)
        self._require(errors.max(initial=0.0), what, time)

    def _require(self, error: float, what: object, time: float) -> None:
        if not error <= self._tolerance:
            distance = length(error * self._new.asset.frame.meters_per_unit)
            raise _Misplaced(f"{what} would end {distance} out of place{self._when(time)}")

    def _when(self, time: float) -> str:
        return "" if time == self._now else f" at time {time:g}"

    def _times(self, keys: Collection[float]) -> list[float]:
        if len(keys) < 2:
            return [self._now]
        times = sorted(keys)
        between = times_between(times, SHORTEST_INTERVAL)
        beyond = (times[-1] - times[0]) * _BEYOND_KEYS  # a spline can loop, or go on for ever
        return [self._now, *times, *between, times[0] - beyond, times[-1] + beyond]

    def _old(self, prim: Usd.Prim) -> Usd.Prim:
        if old := self._old_stage.GetPrimAtPath(prim.GetPath()):
            return old
        raise _Misplaced(f"{prim.GetPath()} would be added")


def _edited_prims(stage: Usd.Stage, patch: Patch) -> dict[Usd.Prim, set[str]]:
    """Each prim that an edit reaches through any arc, by OpenUSD's own account, with the names edited."""
    names_by_spec = defaultdict(set)
    for (path, name), edit in patch.items():
        if not isinstance(edit, Entry) and name not in BOXES:
            names_by_spec[Sdf.Path(path)].add(name)
    root_layer = stage.GetRootLayer()
    edited: dict[Usd.Prim, set[str]] = defaultdict(set)
    for top in [stage.GetPseudoRoot(), *stage.GetPrototypes()]:
        for prim in islice(Usd.PrimRange(top, Usd.PrimAllPrimsPredicate), 1, None):
            for spec in prim.GetPrimStack():
                if spec.path in names_by_spec and spec.layer == root_layer:
                    edited[prim] |= names_by_spec[spec.path]
    return edited


def _is_template(prim: Usd.Prim) -> bool:
    """A class, or an instancer's prototype: what uses it places it, so its own transform must not change."""
    if prim.IsAbstract() or not prim.IsDefined():
        return True
    above = prim.GetParent()
    while above and above.GetTypeName() != "PointInstancer":
        above = above.GetParent()
    return bool(above)


def _path_in_an_instance(prim: Usd.Prim) -> Sdf.Path:
    prototype = prim.GetStage().GetPrimAtPath(prim.GetPath().GetPrefixes()[0])
    return prim.GetPath().ReplacePrefix(prototype.GetPath(), prototype.GetInstances()[0].GetPath())


def _as_points(value: Any, fallback: Any) -> Array:
    """Some of the value's points. An infinite centre of mass means that none is given."""
    value = fallback if value is None else value
    points = thinned(np.asarray([] if value is None else value).reshape(-1, 3), _POINTS_COMPARED).astype(float)
    return points[np.isfinite(points).all(axis=1)]


def _instance_origins(prim: Usd.Prim, xforms: Xforms) -> Array:
    """Where some of the instances put their prototype's origin, in the world."""
    instancer = UsdGeom.PointInstancer(prim)
    indices = read_array(prim, "protoIndices", xforms.time)
    matrices = instance_matrices(instancer, xforms.time)
    if indices is None or len(indices) != len(matrices):
        return np.zeros((0, 3))
    prototypes = map(prim.GetStage().GetPrimAtPath, instancer.GetPrototypesRel().GetTargets())
    origins = np.array([xforms.local(prototype)[0].ExtractTranslation() for prototype in prototypes])
    some = thinned(np.arange(len(indices)), _POINTS_COMPARED)
    placed = apply(origins[indices[some], None], matrices[some])[:, 0]
    return apply(placed, np.array(xforms.world(prim)))
