"""Moving a scene's objects up or down, as edits for its root layer or for a layer over it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pxr import Gf, Sdf, Usd, Vt

from ...core.names import nearest, prim_of
from ...geometry.transforms import Array, translation
from ..read.rigging import is_joint_type, joint_target
from ..read.xforms import Xforms, has_frame
from .holding import shifted
from .patch import Field, Patch, apply_patch
from .reshaping.posing import posed
from .shifting import in_frame, plus, present_value, shifted_value


def can_move(stage: Usd.Stage, path: str) -> bool:
    """What is inside an instance cannot be overridden."""
    return not stage.GetPrimAtPath(prim_of(path)).IsInstanceProxy()


def move_patch(stage: Usd.Stage, moves: Mapping[str, Array], time: Usd.TimeCode) -> Patch:
    """Each move is in the stage's units. A path may be an instance, as in /Instancer[7]."""
    xforms = Xforms(time)
    patch: Patch = {}
    instances: dict[str, dict[int, Array]] = defaultdict(dict)
    for path, move in moves.items():
        path, _, number = path.partition("[")
        if number:
            instances[path][int(number[:-1])] = move
        else:
            patch |= _moved_prim(stage.GetPrimAtPath(path), move, xforms)
    for path, own_moves in instances.items():
        patch |= _moved_instances(stage.GetPrimAtPath(path), own_moves, xforms)
    return patch | _moved_anchors(stage, moves)


def write_over(scene: Usd.Stage, sublayer: str, patch: Patch, file: Path) -> None:
    """A layer that is opened in place of the scene, so it repeats the scene's units, times and default prim."""
    layer = Sdf.Layer.CreateAnonymous()
    root = scene.GetRootLayer().pseudoRoot
    for key in set(root.ListInfoKeys()) - {"subLayers", "subLayerOffsets"}:
        layer.pseudoRoot.SetInfo(key, root.GetInfo(key))
    apply_patch(patch, layer)
    layer.subLayerPaths.append(sublayer)
    layer.Export(str(file))


def _moved_prim(prim: Usd.Prim, move: Array, xforms: Xforms) -> Patch:
    resets = xforms.local(prim)[1]
    outer = translation(move if resets else in_frame(Gf.Vec3d(*move), xforms.world(prim.GetParent())))
    patch: Patch = {} if has_frame(prim) else {(str(prim.GetPath()), "typeName"): Field("Xform")}
    return patch | (shifted(prim, np.eye(4), outer, xforms) or posed(prim, np.eye(4), outer, xforms))


def _moved_instances(instancer: Usd.Prim, moves: Mapping[int, Array], xforms: Xforms) -> Patch:
    to_own = np.linalg.pinv(np.array(xforms.world(instancer))[:3, :3])

    def moved(positions: object) -> object:
        if not isinstance(positions, Vt.Vec3fArray):
            return positions
        offsets = np.zeros((max(len(positions), max(moves) + 1), 3))
        offsets[list(moves)] = np.array(list(moves.values())) @ to_own
        return plus(positions, offsets[: len(positions)])

    old = present_value(instancer, "positions")
    samples = {time: moved(positions) for time, positions in (old.samples or {}).items()}
    return {(str(instancer.GetPath()), "positions"): old._replace(default=moved(old.default), samples=samples)}


def _moved_anchors(stage: Usd.Stage, moves: Mapping[str, Array]) -> Patch:
    """A joint that holds a moved body to the world would pull it back when physics starts."""
    patch: Patch = {}
    for joint in stage.Traverse() if moves else ():
        if not is_joint_type(joint.GetTypeName()):
            continue
        bodies = [joint_target(joint, side) for side in (0, 1)]
        for side, other in enumerate(reversed(bodies)):
            moved = other and nearest(str(other.GetPath()), moves)
            if moved and bodies[side] is None:
                name = f"physics:localPos{side}"
                value = present_value(joint, name, fallback=Gf.Vec3f(0))
                patch[str(joint.GetPath()), name] = shifted_value(value, Gf.Vec3d(*moves[moved]))
    return patch
