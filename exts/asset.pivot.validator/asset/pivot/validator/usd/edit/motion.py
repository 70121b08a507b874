"""What a fix moves, and by how much.

Everything under the root travels by one offset, except the frames of the anchors: the asset's root, and its only rigid
body, which must end on the new pivot. An anchor's frame lags behind its contents, which shift within it.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from pxr import Gf, Usd

from ...core.errors import FixError
from ...geometry.transforms import Array
from ..read.gprims import POINT_BASED, SHAPE_TYPES
from ..read.reading import Reading
from ..read.xforms import KeyTimes, Xforms, has_frame, ops_of

ZERO = Gf.Vec3d(0)
TRANSLATE = "xformOp:translate"
TRANSFORM = "xformOp:transform"

_NIL_SHARE = 1e-6  # of the asset's size: a smaller move is none
_HOLDS_ITS_CONTENTS = {"Xform", "SkelRoot", "PointInstancer", *POINT_BASED}


class Motion(NamedTuple):
    """Vectors and the size are in the stage's frame and units."""

    root: str
    travel: Gf.Vec3d  # zero for a prim in a scene: its geometry stays, and its origin moves
    lags: Mapping[str, Gf.Vec3d]  # by anchor
    size: float  # of the asset

    def holds(self, prim: Usd.Prim | None) -> bool:
        return prim is not None and prim.GetPath().HasPrefix(self.root)

    def is_nil(self, move: Gf.Vec3d) -> bool:
        return bool(move.GetLength() <= _NIL_SHARE * self.size)

    def frame_move(self, prim: Usd.Prim | None) -> Gf.Vec3d:
        """How far a prim's frame moves. One without a transform of its own has its parent's frame."""
        while prim and self.holds(prim):
            if has_frame(prim):
                return self.travel - self.lags.get(str(prim.GetPath()), ZERO)
            prim = prim.GetParent()
        return ZERO


def choose_motion(reading: Reading, offset_m: Array) -> tuple[Motion, list[str]]:
    """The motion that moves the geometry by `offset_m` relative to the pivot, with notes for the user."""
    asset = reading.asset
    xforms = reading.survey.xforms
    offset = Gf.Vec3d(*offset_m @ np.linalg.inv(asset.to_asset_m)[:3, :3])
    root = _root_anchor(reading)
    travel = ZERO if asset.is_named else offset
    new_pivot = xforms.origin(root) - offset if asset.is_named else ZERO
    motion = Motion(asset.root, travel, {}, asset.size_in_stage)

    def lag_to_end_on_pivot(prim: Usd.Prim) -> Gf.Vec3d:
        return travel + xforms.origin(prim) - new_pivot

    lags = {}
    if asset.is_named:
        if not has_frame(root):
            raise FixError(f"{root.GetPath()} is not an Xformable, so it has no origin of its own to move.")
        lags[str(root.GetPath())] = offset
    elif has_frame(root):
        hands_down = _is_plainly_translated(root, xforms, motion)
        lags[str(root.GetPath())] = lag_to_end_on_pivot(root) if hands_down else travel

    notes = []
    bodies = set(reading.survey.bodies)
    if len(bodies) == 1 and (path := bodies.pop()) not in lags:
        body = reading.survey.prims[path]
        if body.IsInstanceProxy() or body.IsInstance() or not can_shift_contents(body):
            notes.append(f"The rigid body {path} is an instance or a solid, so its own frame moved with it.")
        else:
            lags[path] = lag_to_end_on_pivot(body)
            if not motion.is_nil(lags[path] - travel):
                notes.append(f"The frame of the rigid body {path} goes to the pivot.")
    return motion._replace(lags=lags), notes


def can_shift_contents(prim: Usd.Prim) -> bool:
    """A solid, a light, a camera or a sensor is always at its own origin."""
    return prim.GetTypeName() in _HOLDS_ITS_CONTENTS


def _root_anchor(reading: Reading) -> Usd.Prim:
    """In a file with no default prim, a lone root prim is the default prim in waiting."""
    root = reading.stage.GetPrimAtPath(reading.asset.root)
    if not (root.IsPseudoRoot() and reading.asset.geometry):
        return root
    tops = {path.split("/")[1] for path in reading.asset.geometry.paths}
    top = root.GetChild(tops.pop())
    is_lone_holder = not tops and top.GetTypeName() not in SHAPE_TYPES and not top.IsInstance()
    return top if is_lone_holder else root


def _is_plainly_translated(root: Usd.Prim, xforms: Xforms, motion: Motion) -> bool:
    """Whether its own translation can be handed down, so that a spawner which overwrites it changes nothing."""
    ops = ops_of(root)
    if not ops or ops[0].GetOpName() not in (TRANSLATE, TRANSFORM) or len(KeyTimes().of(root)) > 1:
        return False
    return motion.is_nil(ops[0].GetOpTransform(xforms.time).ExtractTranslation() - xforms.origin(root))
