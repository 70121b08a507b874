"""The edits that reshape an asset, for one choice of variants.

Everything is carried by one change: a turn and a uniform scale about the pivot. But some frames must not follow it. The
default prim's is overwritten by a spawn, a placed body's by a reset, and no body should gain a scale. Each of those
holders hands the difference down: its contents change `within` it.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from pxr import Gf, Sdf, Usd

from ....core.errors import FixError
from ....core.names import ancestors
from ....geometry.transforms import Array, nearest_rotation
from ...read.fix_record import DEFINED
from ...read.positions import is_connector
from ...read.reading import Reading
from ...read.rigging import is_joint_type, joint_target
from ...read.survey import Checkpoint
from ...read.xforms import has_frame
from ..followers import hold_followers, instanced_sources, sources_of
from ..moves import is_sealed, placeable_children
from ..patch import Field, Patch
from ..shifting import present_value
from .contents import Restater, moved, turn_within, turned
from .dimensions import Rescaling, factors_of, multiplied
from .posing import is_animated, is_same, posed, without_ops

_IDENTITY = np.eye(4)
_HOLDERS = ("Xform", "SkelRoot", "Mesh")


class Change(NamedTuple):
    """Matrices take the stage's old numbers to its new ones."""

    of_asset: Array
    of_stage: Array  # for what lies beside the default prim: only the new units and axis
    rescaling: Rescaling
    normalize: bool
    reset_body: str | None


class Reshaped(NamedTuple):
    patch: Patch
    holders: dict[str, Array]  # by path: what takes a position from its old frame to its new one
    notes: list[str]


def plan_reshape_edits(reading: Reading, change: Change, checkpoint: Checkpoint) -> Reshaped:
    planner = _Planner(reading, change, checkpoint)
    planner.pose_frames()
    planner.convert_physics()
    patch = planner.restater.patch
    return Reshaped(patch | hold_followers(reading.stage, patch, checkpoint), planner.holders, planner.notes)


class _Planner:
    def __init__(self, reading: Reading, change: Change, checkpoint: Checkpoint) -> None:
        self._stage, self._asset, self._survey = reading
        self._change = change
        self._checkpoint = checkpoint
        self._xforms = reading.survey.xforms
        self._root = self._stage.GetPrimAtPath(self._asset.root)
        self._bodies = {body.prim for body in self._asset.bodies}
        self._above_bodies = {path for body in self._bodies for path in ancestors(body)}
        self._shared = instanced_sources(self._stage)
        self._opened: set[Usd.Prim] = set()

        self.restater = Restater(self._opened)
        self.holders: dict[str, Array] = {}
        self.notes: list[str] = []

    def pose_frames(self) -> None:
        change = self._change
        resets = set(self._survey.resets)
        on_the_way = {path for reset in resets for path in ancestors(reset)} | self._above_bodies
        pending = [(self._root, change.of_asset), *((prim, change.of_stage) for prim in self._bystanders())]
        while pending:
            self._checkpoint()
            prim, outer = pending.pop()
            path = str(prim.GetPath())
            within = self._pose(prim, change.of_asset if path in resets else outer)
            has_more = path in on_the_way or not is_same(within, _IDENTITY)
            if has_more and prim.GetTypeName() != "PointInstancer":
                pending += [(child, within) for child in placeable_children(prim)]

    def convert_physics(self) -> None:
        rescaling = self._change.rescaling
        beside = rescaling._replace(size=1)
        for prim in Usd.PrimRange(self._stage.GetPseudoRoot(), DEFINED):
            self._checkpoint()
            type_name = prim.GetTypeName()
            is_inside = prim.GetPath().HasPrefix(self._root.GetPath())
            if is_joint_type(type_name):
                is_inside = self._restate_joint(prim, is_inside)
            elif is_connector(type_name) and self.holders:
                raise FixError(f"{prim.GetPath()} is a {type_name}, which cannot be converted.")
            elif type_name == "PhysicsScene":
                turn = self._change.of_stage.copy()
                turn[:3, :3] = nearest_rotation(turn[:3, :3])
                self.restater.change(prim, "physics:gravityDirection", partial(moved, within=turn))
            if rescaling != (1, 1, 1):
                for name, factor in factors_of(prim, rescaling if is_inside else beside).items():
                    self.restater.change(prim, name, partial(multiplied, factor=factor))

    def _bystanders(self) -> list[Usd.Prim]:
        """Prims beside the default prim, such as a ground or a camera, but no library that other prims copy from."""
        others = [prim for prim in placeable_children(self._stage.GetPseudoRoot()) if prim != self._root]
        if self._root.IsPseudoRoot() or not others or is_same(self._change.of_stage, _IDENTITY):
            return []
        used = [source for prim in self._stage.Traverse() for source in sources_of(prim)]
        used += map(Sdf.Path, self._survey.prototypes)
        return [prim for prim in others if not any(path.HasPrefix(prim.GetPath()) for path in used)]

    def _pose(self, prim: Usd.Prim, outer: Array) -> Array:
        """Give a prim its share of a change in its parent's frame. Returns what is left for its contents."""
        path = str(prim.GetPath())
        patch = self.restater.patch
        if not has_frame(prim):
            if not self._becomes_carrier(prim, outer):
                if not is_same(outer, _IDENTITY) and not prim.IsPseudoRoot():
                    self._hold(prim, outer)
                return outer
            self.restater.require_editable(prim)
            patch[path, "typeName"] = Field("Xform")

        within = self._within(prim, outer)
        if prim == self._root and self._change.normalize:
            edits = without_ops(prim)
        else:
            edits = posed(prim, np.linalg.inv(within), outer, self._xforms, path in self._bodies)
        if edits:
            self.restater.require_editable(prim)
            patch.update(edits)
        if not is_same(within, _IDENTITY):
            self._hold(prim, within)
        return within

    def _becomes_carrier(self, prim: Usd.Prim, outer: Array) -> bool:
        """A Scope whose contents cannot be edited in place becomes an Xform."""
        return prim != self._root and is_sealed(prim, self._shared) and not is_same(outer, _IDENTITY)

    def _within(self, prim: Usd.Prim, outer: Array) -> Array:
        path = str(prim.GetPath())
        change = self._change
        if prim != self._root and path not in self._above_bodies:
            return _IDENTITY
        world = np.array(self._xforms.world(prim))
        if np.linalg.det(world) == 0:
            raise FixError(f"{path} is scaled to nothing.")
        if prim == self._root:
            within = world @ change.of_asset @ (_IDENTITY if change.normalize else np.linalg.inv(world))
            self._require_holder(prim, within)
            return within
        if prim.IsInstance() or prim.GetTypeName() not in (_HOLDERS if path == change.reset_body else _HOLDERS[:2]):
            return _IDENTITY
        within = _IDENTITY.copy()
        if path == change.reset_body and not is_animated(prim):
            within[:3, :3] = (world @ change.of_asset)[:3, :3] @ np.linalg.inv(self._reset_frame(world))
        else:
            within[:3, :3] *= np.cbrt(np.linalg.det(outer[:3, :3]))
        return within

    def _reset_frame(self, world: Array) -> Array:
        """The new axes of the body that a reset places. A root link keeps its own, as a policy may rely on them."""
        if not self._change.normalize:
            return world[:3, :3]
        if len(self._bodies) == 1:
            return np.eye(3)
        return nearest_rotation((world @ np.linalg.inv(np.array(self._xforms.world(self._root))))[:3, :3])

    def _require_holder(self, root: Usd.Prim, within: Array) -> None:
        if is_animated(root):
            raise FixError(f"{root.GetPath()} is animated. Put the animation on a prim below it.")
        if root.GetTypeName() not in _HOLDERS and not is_same(within, _IDENTITY):
            raise FixError(
                f"{root.GetPath()} is a {root.GetTypeName()}, which only its own transform can turn or scale. "
                "Put it under an Xform, and make that the asset's root."
            )

    def _hold(self, prim: Usd.Prim, within: Array) -> None:
        path = str(prim.GetPath())
        self.holders[path] = within
        if prim.IsInstance():
            self.restater.patch[path, "instanceable"] = Field(False)
            self._opened.add(prim)
            self.notes.append(f"{path} is no longer instanceable, because its children had to change.")
        self.restater.own_values(prim, within, self._turn_of(prim, within))

    def _turn_of(self, prim: Usd.Prim | None, within: Array) -> Array:
        change = self._change.of_asset
        old = np.array(self._xforms.world(prim))
        return turn_within(old, np.linalg.inv(within) @ old @ change, change)

    def _restate_joint(self, joint: Usd.Prim, is_inside: bool) -> bool:
        """Returns whether it belongs to the asset."""
        targets = [joint_target(joint, side) for side in (0, 1)]
        is_inside = is_inside or any(body and body.GetPath().HasPrefix(self._root.GetPath()) for body in targets)
        in_world = self._change.of_asset if is_inside else self._change.of_stage
        for side, body in enumerate(targets):
            within = in_world if body is None else self.holders.get(str(body.GetPath()))
            if within is not None and not is_same(within, _IDENTITY):
                turn = nearest_rotation(in_world[:3, :3]) if body is None else self._turn_of(body, within)
                self.restater.change(joint, f"physics:localPos{side}", partial(moved, within=within), Gf.Vec3f(0))
                self.restater.change(joint, f"physics:localRot{side}", partial(turned, turn=turn), Gf.Quatf(1))
                if not joint.IsInstanceProxy():
                    # Written even if it stays zero: a joint with no override would pass for a later arrival.
                    position = present_value(joint, f"physics:localPos{side}", fallback=Gf.Vec3f(0))
                    self.restater.patch.setdefault((str(joint.GetPath()), f"physics:localPos{side}"), position)
        return is_inside
