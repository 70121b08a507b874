"""Moving the positions that one attribute holds, at every time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom

from ...core import limits
from ...core.errors import FixError
from ..read.xforms import KeyTimes, Xforms, key_times
from .motion import ZERO, Motion
from .patch import Patch, Value

DEFAULT_TIME = Usd.TimeCode.Default()
SHORTEST_INTERVAL = 1e-4  # in time codes; a jump in a frame's motion is narrowed down to this

_BAKING_ERROR_SHARE = 2e-5  # of the asset's size; the proof allows five times as much
_PROBE_FRACTIONS = (0.5, 0.2360679775, 0.8541019662)  # irrational, so that whole turns between keys cannot hide

Amount = Callable[[Usd.TimeCode], Any]  # what to add at a time: a vector, or one for each element


class Shifter:
    """Collects edits in `patch`."""

    def __init__(self, motion: Motion, xforms: Xforms) -> None:
        self.patch: Patch = {}
        self._motion = motion
        self._xforms = xforms
        self._key_times = KeyTimes()

    def shift(
        self,
        prim: Usd.Prim,
        name: str,
        move: Gf.Vec3d,
        frame: Usd.Prim | None,
        outer_ops: Sequence[UsdGeom.XformOp] = (),
        fallback: Any = None,
    ) -> None:
        """Move by `move` in the world what the attribute gives in the frame of a prim, followed by some ops."""
        if self._motion.is_nil(move):
            return

        @cache
        def to_world(time: float | None) -> Gf.Matrix4d:
            xforms = self._xforms if time is None else Xforms(time)
            matrix = xforms.world(frame)
            for op in outer_ops:
                matrix = op.GetOpTransform(xforms.time) * matrix
            return matrix

        def amount(time: Usd.TimeCode) -> Gf.Vec3d:
            return in_frame(move, to_world(time.GetValue() if baked and not time.IsDefault() else None))

        keys = self._key_times.of(frame).union(time for op in outer_ops for time in key_times(op.GetAttr()))
        baked = self._times_to_bake(sorted(keys), move, to_world, prim) if len(keys) > 1 else []
        self.add(prim, name, amount, baked, fallback)

    def add(self, prim: Usd.Prim, name: str, amount: Amount, baked: Sequence[float] = (), fallback: Any = None) -> None:
        """Add to the attribute's default and to its samples, with new samples at the `baked` times."""
        key = (str(prim.GetPath()), name)
        if prim.IsInstanceProxy() and (str(_instance_holding(prim).GetPath()), "instanceable") not in self.patch:
            raise FixError(f"{key[0]} has to move, but it lies inside an instance, which cannot be edited.")
        planned = self.patch.get(key)
        value = planned if isinstance(planned, Value) else present_value(prim, name, baked, fallback)
        samples = value.samples or dict.fromkeys(baked, value.default)
        self.patch[key] = Value(
            value.type_name,
            plus(value.default, amount(DEFAULT_TIME)),
            {float(time): plus(sample, amount(Usd.TimeCode(time))) for time, sample in samples.items()},
        )

    def _times_to_bake(
        self, keys: list[float], move: Gf.Vec3d, to_world: Callable[[float | None], Gf.Matrix4d], prim: Usd.Prim
    ) -> list[float]:
        """In a frame that turns, one move in the world is a different one at every time. None if it does not turn.

        Intervals are halved until a straight line between two samples is as good as the true curve.
        """
        allowed = _BAKING_ERROR_SHARE * self._motion.size

        def misses(local_move: Gf.Vec3d, time: float) -> bool:
            matrix = to_world(time)
            return bool(matrix.GetDeterminant3()) and (matrix.TransformDir(local_move) - move).GetLength() > allowed

        def is_straight(start: float, end: float) -> bool:
            first = in_frame(move, to_world(start))
            last = in_frame(move, to_world(end))
            return not any(
                misses(first + (last - first) * part, start + (end - start) * part) for part in _PROBE_FRACTIONS
            )

        times = list(keys)
        pending = list(pairwise(keys))
        while pending:
            start, end = pending.pop()
            if end - start > SHORTEST_INTERVAL and not is_straight(start, end):
                middle = (start + end) / 2
                times.append(middle)
                pending += [(start, middle), (middle, end)]
            if len(times) - len(keys) > limits.MAX_BAKED_KEYS:
                raise FixError(
                    f"{prim.GetPath()} lies in a frame that turns so much that holding its offset would take over "
                    f"{limits.MAX_BAKED_KEYS:,} keys. Put the animation on a prim below the root."
                )
        now = in_frame(move, to_world(None))
        return sorted(times) if any(misses(now, time) for time in times) else []


def present_value(prim: Usd.Prim, name: str, more_times: Sequence[float] = (), fallback: Any = None) -> Value:
    """The attribute as the stage composes it. If it has samples, it is also sampled at `more_times`."""
    attribute = prim.GetAttribute(name)
    type_name = attribute.GetTypeName() or Sdf.GetValueTypeNameForValue(fallback)
    default = attribute.Get(DEFAULT_TIME)
    times = attribute.GetTimeSamples()
    if not times:
        return Value(type_name, fallback if default is None else default)
    samples = {time: attribute.Get(time) for time in [*times, *more_times]}
    return Value(type_name, default, {time: Sdf.ValueBlock() if v is None else v for time, v in samples.items()})


def in_frame(move: Gf.Vec3d, to_world: Gf.Matrix4d) -> Gf.Vec3d:
    return to_world.GetInverse().TransformDir(move) if to_world.GetDeterminant3() else ZERO


def _instance_holding(prim: Usd.Prim) -> Usd.Prim:
    above = prim.GetParent()
    while not above.IsInstance():
        above = above.GetParent()
    return above


def shifted_value(value: Value, move: Gf.Vec3d) -> Value:
    """At all times."""
    samples = {time: plus(sample, move) for time, sample in (value.samples or {}).items()}
    return Value(value.type_name, plus(value.default, move), samples)


def plus(value: Any, move: Any) -> Any:
    """A position, a matrix or an array of positions, moved, in the type that it came in."""
    if value is None or isinstance(value, Sdf.ValueBlock):
        return value
    if isinstance(value, Gf.Matrix4d):
        return Gf.Matrix4d(value).SetTranslateOnly(value.ExtractTranslation() + move)
    if isinstance(value, Gf.Vec3d | Gf.Vec3f | Gf.Vec3h):
        return type(value)(Gf.Vec3d(value) + move)
    rows = np.asarray(value)
    return type(value).FromNumpy((rows + np.asarray(move)).astype(rows.dtype)) if len(rows) else value
