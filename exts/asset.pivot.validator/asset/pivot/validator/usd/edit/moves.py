"""The edits that carry out a motion, for one choice of variants.

An op changes only where a frame moves differently from its parent's. Whatever is given in a frame that lags, such as
points, a centre of mass or a joint's frame, is shifted to make up the difference.
"""

from __future__ import annotations

from collections.abc import Container
from functools import partial
from typing import NamedTuple

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, Vt

from ...core.errors import FixError
from ...geometry.transforms import Array
from ..read.extents import stale_containers
from ..read.fix_record import DEFINED
from ..read.gprims import SHADING_TYPES
from ..read.instancers import instance_matrices
from ..read.looks import is_shading_prim
from ..read.positions import (
    JOINT_INSTANCER,
    Position,
    connector_positions,
    is_connector,
    own_positions,
    wheel_positions,
)
from ..read.reading import Reading
from ..read.survey import Checkpoint
from ..read.xforms import RESET_OP, has_frame, ops_of
from .followers import hold_followers, instanced_sources
from .motion import TRANSFORM, TRANSLATE, ZERO, Motion, can_shift_contents
from .patch import Field, Patch, Value
from .shifting import Shifter, in_frame


class Edits(NamedTuple):
    patch: Patch
    notes: list[str]


def plan_edits(reading: Reading, motion: Motion, checkpoint: Checkpoint, refreshes_extents: bool = True) -> Edits:
    planner = _Planner(reading, motion, checkpoint)
    if refreshes_extents:
        planner.refresh_stale_extents()
    planner.move_frames()
    planner.keep_instances_in_step()
    planner.move_connectors()
    planner.patch.update(hold_followers(reading.stage, planner.patch, checkpoint))
    return Edits(planner.patch, planner.notes)


def connectors_of(reading: Reading, motion: Motion) -> list[Usd.Prim]:
    """The asset's joints and attachments, and those elsewhere on the stage that hold a part of it."""
    by_type = reading.survey.by_type
    found = dict.fromkeys(prim for type_name in filter(is_connector, by_type) for prim in by_type[type_name])
    for prim in Usd.PrimRange(reading.stage.GetPseudoRoot(), Usd.PrimIsDefined & ~Usd.PrimIsAbstract):
        if is_connector(prim.GetTypeName()):
            found[prim] = None
    return [
        prim
        for prim in found
        if motion.holds(prim) or any(motion.holds(position.frame) for position in connector_positions(prim))
    ]


class _Planner:
    def __init__(self, reading: Reading, motion: Motion, checkpoint: Checkpoint) -> None:
        self._reading = reading
        self._motion = motion
        self._checkpoint = checkpoint
        self._xforms = reading.survey.xforms
        self._shifter = Shifter(motion, self._xforms)
        self._own_moves: dict[Sdf.Path, Gf.Vec3d] = {}  # by prim whose op changed, in its parent's frame
        self._carriers: set[Usd.Prim] = set()
        self._shared = instanced_sources(reading.stage)
        self.patch = self._shifter.patch
        self.notes: list[str] = []

    def refresh_stale_extents(self) -> None:
        stage, asset, survey = self._reading
        stale = {(path, "extent"): box for path, box in survey.stale_extents.items()}
        if asset.geometry:
            stale |= stale_containers(survey, asset.geometry.transformed(np.linalg.inv(asset.to_asset_m)))
        for (path, name), box in stale.items():
            prim = survey.prims[path]
            if prim.IsInstanceProxy():  # it can only be corrected where it is authored
                spec = prim.GetAttribute(name).GetPropertyStack(self._xforms.time)[0]
                if spec.layer != stage.GetRootLayer():
                    self.notes.append(f"A stale extent remains in {spec.layer.GetDisplayName()}, which is instanced.")
                    continue
                path = str(spec.path.GetPrimOrPrimVariantSelectionPath())
            times = prim.GetAttribute("points").GetTimeSamples() if name == "extent" else []
            boundable = UsdGeom.Boundable(prim)
            samples = {time: UsdGeom.Boundable.ComputeExtentFromPlugins(boundable, time) for time in times}
            self.patch[path, name] = Value(Sdf.ValueTypeNames.Float3Array, Vt.Vec3fArray.FromNumpy(box), samples)

    def move_frames(self) -> None:
        """Walk down from the root until every branch travels with its parent."""
        motion = self._motion
        resets = set(self._reading.survey.resets)
        on_the_way = {"/", *(str(above) for path in [*motion.lags, *resets] for above in Sdf.Path(path).GetPrefixes())}
        pending = [(self._reading.stage.GetPrimAtPath(motion.root), ZERO)]
        while pending:
            self._checkpoint()
            prim, parent_move = pending.pop()
            path = str(prim.GetPath())
            move = parent_move
            if has_frame(prim) or self._becomes_carrier(prim, parent_move):
                move = motion.travel - motion.lags.get(path, ZERO)
                self._move_frame(prim, move if path in resets else move - parent_move)
            lag = motion.travel - move
            if not motion.is_nil(lag):
                self._shift_contents(prim, lag)
            if prim.GetTypeName() != "PointInstancer" and (path in on_the_way or not motion.is_nil(lag)):
                pending += [(child, move) for child in placeable_children(prim)]

    def keep_instances_in_step(self) -> None:
        """A prototype that is also drawn in place has just moved; its instances must not move twice."""
        for prim in self._reading.survey.by_type.get("PointInstancer", ()):
            instancer = UsdGeom.PointInstancer(prim)
            moves = np.array([self._own_moves.get(path, ZERO) for path in instancer.GetPrototypesRel().GetTargets()])
            if moves.any():
                self._shifter.add(prim, "positions", partial(self._instance_setbacks, instancer, moves))

    def move_connectors(self) -> None:
        for prim in connectors_of(self._reading, self._motion):
            self._checkpoint()
            if prim.GetTypeName() == JOINT_INSTANCER:
                self._check_joint_instancer(prim)
            for position in connector_positions(prim):
                self._shift(position, self._lag_of(position.frame))

    def _becomes_carrier(self, prim: Usd.Prim, parent_move: Gf.Vec3d) -> bool:
        """A Scope whose contents cannot be edited in place becomes an Xform, and takes the offset itself."""
        if prim.IsPseudoRoot() or self._motion.is_nil(self._motion.travel - parent_move):
            return False
        if str(prim.GetPath()) == self._motion.root or not is_sealed(prim, self._shared):
            return False
        self.patch[str(prim.GetPath()), "typeName"] = Field("Xform")
        self._carriers.add(prim)
        return True

    def _move_frame(self, prim: Usd.Prim, move: Gf.Vec3d) -> None:
        """Add to the prim's plain translate, the one op that every Isaac Sim tool keeps."""
        if self._motion.is_nil(move):
            return
        order = list(prim.GetAttribute("xformOpOrder").Get() or ())
        if prim in self._carriers:
            order = []  # ops on a Scope have had no effect so far
        first = len(order) - order[::-1].index(RESET_OP) if RESET_OP in order else 0
        names = order[first:]
        frame = None if first else prim.GetParent()
        if f"!invert!{TRANSLATE}" in names:
            raise FixError(f"{prim.GetPath()} uses its translate op as a pivot, so it cannot take an offset.")
        if TRANSLATE in names:
            outer_ops = ops_of(prim)[: names.index(TRANSLATE)] if names[0] != TRANSLATE else []
            self._shifter.shift(prim, TRANSLATE, move, frame, outer_ops, fallback=ZERO)
        elif names[:1] == [TRANSFORM]:
            self._shifter.shift(prim, TRANSFORM, move, frame, fallback=Gf.Matrix4d(1))
        else:
            path = str(prim.GetPath())
            type_name = prim.GetAttribute(TRANSLATE).GetTypeName() or Sdf.ValueTypeNames.Double3
            self.patch[path, TRANSLATE] = Value(type_name, type_name.defaultValue)
            self._shifter.shift(prim, TRANSLATE, move, frame)
            self.patch[path, "xformOpOrder"] = Value(Sdf.ValueTypeNames.TokenArray, [*order[:first], TRANSLATE, *names])
        self._own_moves[prim.GetPath()] = in_frame(move, self._xforms.world(frame))

    def _shift_contents(self, prim: Usd.Prim, lag: Gf.Vec3d) -> None:
        if has_frame(prim) and not can_shift_contents(prim):
            raise FixError(
                f"{prim.GetPath()} is a {prim.GetTypeName()}, which is always centred on its own origin. "
                "Put it under an Xform, and make that the asset's root."
            )
        if prim.IsInstance():
            self.patch[str(prim.GetPath()), "instanceable"] = Field(False)
            self.notes.append(f"{prim.GetPath()} is no longer instanceable, because its children had to move.")
        for position in [*own_positions(prim), *wheel_positions(prim)]:
            self._shift(position, lag)

    def _shift(self, position: Position, lag: Gf.Vec3d) -> None:
        self._shifter.shift(position.prim, position.name, lag, position.frame, fallback=position.fallback)

    def _lag_of(self, frame: Usd.Prim | None) -> Gf.Vec3d:
        is_carried = frame is not None and any(frame.GetPath().HasPrefix(prim.GetPath()) for prim in self._carriers)
        if is_carried and frame and not has_frame(frame):
            return ZERO
        return self._motion.travel - self._motion.frame_move(frame)

    def _instance_setbacks(self, instancer: UsdGeom.PointInstancer, moves: Array, time: Usd.TimeCode) -> Array:
        time = self._xforms.time if time.IsDefault() else time
        chosen = moves[np.asarray(instancer.GetProtoIndicesAttr().Get(time))]
        return -np.einsum("ni,nij->nj", chosen, instance_matrices(instancer, time)[:, :3, :3])

    def _check_joint_instancer(self, prim: Usd.Prim) -> None:
        """Its joints can follow only bodies whose own frames travel."""
        for side in (0, 1):
            targets = prim.GetRelationship(f"physics:body{side}s").GetTargets()
            for body in [prim.GetStage().GetPrimAtPath(path) or None for path in targets] or [None]:
                is_instancer = body is not None and body.GetTypeName() == "PointInstancer" and self._motion.holds(body)
                if not (is_instancer or self._motion.is_nil(self._lag_of(body))):
                    raise FixError(f"{prim.GetPath()} instances joints on a frame that stays behind.")


def placeable_children(prim: Usd.Prim) -> list[Usd.Prim]:
    return [child for child in prim.GetFilteredChildren(DEFINED) if child.GetTypeName() not in SHADING_TYPES]


def is_sealed(scope: Usd.Prim, instanced: Container[Sdf.Path]) -> bool:
    """Whether what lies below cannot be edited in place: it is shared with instances, or switched off."""
    is_switched_off = not scope.IsActive() and scope.GetTypeName() in ("", "Scope") and not is_shading_prim(scope)
    return scope.IsInstance() or scope.GetPath() in instanced or is_switched_off
