"""Comparing a stage with its reshaped copy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np
from pxr import Usd

from ....core.phrases import length
from ....geometry.transforms import Array, apply
from ....model.asset import Asset
from ...read.reading import Reading
from ...read.survey import Checkpoint
from ...read.xforms import KeyTimes, Xforms, has_frame, times_between

_ERROR_SHARE = 1e-4  # of the asset's size


def reshape_faults(
    old: Reading, new: Reading, change: Array, holders: Mapping[str, Array], checkpoint: Checkpoint
) -> Iterator[str]:
    """What is not where the change, in the stage's numbers, should have put it."""
    change_m = np.linalg.inv(old.asset.to_asset_m) @ change @ new.asset.to_asset_m
    size_m = new.asset.size_m
    for what, error_m in _errors_m(old.asset, new.asset, change_m):
        if not np.isfinite(error_m):
            yield f"{what} would be lost"
        elif error_m > _ERROR_SHARE * size_m:
            yield f"{what} would end {length(error_m)} out of place"
    yield from _frame_faults(old, new, change, holders, checkpoint)


def _errors_m(old: Asset, new: Asset, change_m: Array) -> Iterator[tuple[str, float]]:
    """Of all that was measured: shapes as they are posed, colliders, joints and centres of mass."""
    for before, after in ((old.geometry, new.geometry), (old.colliders, new.colliders)):
        if (before and before.count) != (after and after.count):
            yield "a shape", np.inf
        elif before and after and list(before.paths) == list(after.paths):
            errors_m = np.abs(before.transformed(change_m).part_boxes - after.part_boxes).max(axis=(1, 2))
            yield before.paths[int(errors_m.argmax())], errors_m.max()
        elif before and after:  # an instance has been opened up
            yield old.root, np.abs(before.transformed(change_m).box - after.box).max()
    scale = np.linalg.norm(change_m[0, :3])
    for joint, new_joint in zip(old.joints, new.joints):
        error = joint.frames @ change_m - new_joint.frames * [[scale], [scale], [scale], [1]]
        yield joint.prim, max(np.abs(error[:, 3]).max(), np.abs(error[:, :3]).max() / scale * new.size_m)
    for body, new_body in zip(old.bodies, new.bodies):
        if body.center_of_mass_m is not None:
            error = apply(body.center_of_mass_m, change_m) - new_body.center_of_mass_m
            yield f"the centre of mass of {body.prim}", np.abs(error).max()


def _frame_faults(
    old: Reading, new: Reading, change: Array, holders: Mapping[str, Array], checkpoint: Checkpoint
) -> Iterator[str]:
    """Every prim with a transform, of any purpose or visibility, on its keys and between them."""
    size = new.asset.size_in_stage
    key_times = KeyTimes()
    at_time = cache(lambda time: (Xforms(time), Xforms(time)))
    prims = iter(Usd.PrimRange(old.stage.GetPrimAtPath(old.asset.root), Usd.PrimIsDefined & ~Usd.PrimIsAbstract))
    for prim in prims:
        checkpoint()
        if prim.GetTypeName() == "PointInstancer":
            prims.PruneChildren()
        if not has_frame(prim):
            continue
        path = str(prim.GetPath())
        keys = sorted(key_times.of(prim))
        for time in [old.survey.xforms.time.GetValue(), *keys, *times_between(keys)]:
            old_xforms, new_xforms = at_time(time)
            wanted = np.array(old_xforms.world(prim)) @ change
            found = np.array(new_xforms.world(new.stage.GetPrimAtPath(path)))
            error = np.abs((holders[path] @ found if path in holders else found) - wanted)
            if error[3].max() > _ERROR_SHARE * size or error[:3].max() > _ERROR_SHARE * np.abs(wanted[:3]).max():
                yield f"{path} would be out of place"
