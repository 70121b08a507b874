"""Comparing a scene with what it would be after the files that it places were fixed."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from functools import cache, partial

import numpy as np
from pxr import Gf, Usd, Vt

from ...core.errors import FixError
from ...geometry.assembly import Assembly
from ...geometry.transforms import Array, apply, nearest_rotation
from ..read.placements import walk_scene
from ..read.positions import Position, connector_positions, is_connector
from ..read.walk import GeometryReader, Role
from ..read.xforms import KeyTimes, Xforms, has_frame, times_between
from .patch import Patch, Value
from .reshaping.contents import Restater, moved, turned
from .shifting import present_value

_ERROR_SHARE = 1e-4  # of an object's size
_FLOAT_ERROR_SHARE = 1e-6  # of its distance from the origin
_CENTER_OF_MASS = "physics:centerOfMass"


class SceneProof:
    """`posed` has the prims that were given a new transform, each with what should come before its old one."""

    def __init__(self, scene: Usd.Stage, time: Usd.TimeCode) -> None:
        self._scene = scene
        self._time = time
        self._xforms = Xforms(time)
        self._connectors = [prim for prim in walk_scene(scene) if is_connector(prim.GetTypeName())]

    def position_patch(self, held: Usd.Stage, posed: Mapping[str, Array]) -> Patch:
        """Edits for joints and centres of mass that the scene gives in a frame which has now moved."""
        restater = Restater(set())
        for position, within in self._misplaced(held, posed):
            prim = held.GetPrimAtPath(position.prim.GetPath())
            old = self._scene.GetPrimAtPath(prim.GetPath())
            restater.change(old, position.name, partial(moved, within=within), position.fallback)
            turn = nearest_rotation(within[:3, :3])
            if position.name.startswith("physics:localPos"):
                restater.change(old, position.name.replace("Pos", "Rot"), partial(turned, turn=turn), Gf.Quatf(1))
            restater.patch.setdefault((str(prim.GetPath()), position.name), _unchanged(position))
        return restater.patch

    def require_same(self, held: Usd.Stage, posed: Mapping[str, Array]) -> None:
        faults = [
            self._misposed(held, posed),
            self._misdrawn(held),
            (str(position.prim.GetPath()) for position, _ in self._misplaced(held, posed)),
        ]
        for path in itertools.chain(*faults):
            raise FixError(
                f"{path} could not be held in place, so nothing was changed. "
                "If it lies in an instance of another file, that file must be held too."
            )

    def _misposed(self, held: Usd.Stage, posed: Mapping[str, Array]) -> Iterator[str]:
        """Of any purpose or visibility, on their keys and between them."""
        key_times = KeyTimes()
        at_time = cache(lambda time: (Xforms(time), Xforms(time)))
        paths = []
        wanted = []
        found = []
        for path, inner in posed.items():
            old, new = self._scene.GetPrimAtPath(path), held.GetPrimAtPath(path)
            is_kept = new and (has_frame(new) or not has_frame(old))
            keys = sorted(key_times.of(old))
            for time in [self._time.GetValue(), *keys, *times_between(keys)]:
                old_xforms, new_xforms = at_time(time)
                paths.append(path)
                wanted.append(inner @ np.array(old_xforms.world(old)))
                found.append(new_xforms.world(new) if is_kept else Gf.Matrix4d(0))
        if paths:
            errors = np.abs(np.asarray(Vt.Matrix4dArray(found)) - wanted).max(axis=(1, 2))
            is_wrong = ~(errors <= _ERROR_SHARE * np.abs(wanted).max(axis=(1, 2)))
            yield from (paths[number] for number in np.flatnonzero(is_wrong))

    def _misdrawn(self, held: Usd.Stage) -> Iterator[str]:
        before, after = _geometry(self._scene, self._time), _geometry(held, self._time)
        for role, old in before.items():
            new = after.get(role)
            if new is None or list(new.paths) != list(old.paths):
                yield next((path for path in old.paths if not new or path not in set(new.paths)), "/")
                return
            boxes = old.part_boxes
            sizes = np.ptp(boxes, axis=1).max(axis=1)
            allowed = _ERROR_SHARE * sizes + _FLOAT_ERROR_SHARE * np.abs(boxes).max(axis=(1, 2))
            is_wrong = np.abs(new.part_boxes - boxes).max(axis=(1, 2)) > allowed
            yield from (old.paths[part] for part in np.flatnonzero(is_wrong).tolist())

    def _misplaced(self, held: Usd.Stage, posed: Mapping[str, Array]) -> Iterator[tuple[Position, Array]]:
        """Each position that is no longer where it was, with what takes it from its old frame to its new one."""
        new_xforms = Xforms(self._time)
        bodies = [prim for prim in map(self._scene.GetPrimAtPath, posed) if prim.HasAttribute(_CENTER_OF_MASS)]
        positions = [Position(prim, _CENTER_OF_MASS, prim) for prim in bodies]
        for position in [*positions, *(each for prim in self._connectors for each in connector_positions(prim))]:
            old_frame = np.array(self._xforms.world(position.frame))
            new_frame = np.array(new_xforms.world(position.frame and held.GetPrimAtPath(position.frame.GetPath())))
            old = apply(self._points(position.prim, position), old_frame)
            new = apply(self._points(held.GetPrimAtPath(position.prim.GetPath()), position), new_frame)
            allowed = _ERROR_SHARE * max(np.abs(old_frame[:3, :3]).max(), np.abs(old).max(initial=0) / 100)
            if np.abs(new - old).max(initial=0) > allowed and np.linalg.det(new_frame):
                yield position, old_frame @ np.linalg.inv(new_frame)

    def _points(self, prim: Usd.Prim, position: Position) -> Array:
        value = prim.GetAttribute(position.name).Get(self._time) if prim.HasAttribute(position.name) else None
        value = position.fallback if value is None else value
        points = np.asarray([] if value is None else value, float).reshape(-1, 3)
        return points[np.isfinite(points).all(axis=1)]


def _unchanged(position: Position) -> Value:
    return present_value(position.prim, position.name, fallback=position.fallback)


def _geometry(stage: Usd.Stage, time: Usd.TimeCode) -> dict[Role, Assembly]:
    reader = GeometryReader(time)
    roles = reader.read(stage.GetPseudoRoot())
    reader.finish(roles)
    return roles
