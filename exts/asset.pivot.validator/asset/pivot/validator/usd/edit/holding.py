"""Keeping everything in a scene where it is, while the files that it places are fixed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from pxr import Gf, Sdf, Usd

from ...core.errors import FixError
from ...geometry.transforms import Array
from ..read.arcs import arcs_of
from ..read.asset_paths import evaluated, files_meant, prim_specs
from ..read.placements import real_file, sources_placed_by, walk_scene
from ..read.xforms import Xforms, has_frame, key_times, ops_of
from .hold_proof import SceneProof
from .layer_copies import LayerCopies, patched_stage
from .motion import TRANSLATE
from .moves import placeable_children
from .patch import Field, Patch, Value
from .reshaping.posing import is_same, posed
from .shifting import present_value, shifted_value

_IDENTITY = np.eye(4)


class SourceChange(NamedTuple):
    """What a fix does to a file, as a scene that places it sees it."""

    patch: Patch  # for the file's root layer
    within: Mapping[str, Array]  # by root prim: takes its contents from their old place in its frame to the new
    own_files: frozenset[str]  # of all its layers

    @classmethod
    def of(cls, stage: Usd.Stage, patch: Patch, change: Array, time: Usd.TimeCode) -> SourceChange:
        """`change` takes the stage's old numbers to its new ones."""
        fixed = patched_stage(stage, patch)
        within = {}
        for prim in stage.GetPseudoRoot().GetChildren():
            old = np.array(Xforms(time).world(prim))
            new = np.array(Xforms(time).world(fixed.GetPrimAtPath(prim.GetPath())))
            if np.linalg.det(new):
                within[str(prim.GetPath())] = old @ change @ np.linalg.inv(new)
        files = frozenset(real_file(layer.realPath) for layer in stage.GetUsedLayers() if layer.realPath)
        return cls(patch, within, files)


class Hold(NamedTuple):
    patch: Patch  # for the scene's root layer
    placements: int


def plan_hold(
    scene: Usd.Stage, changes: Mapping[str, SourceChange], time: Usd.TimeCode, settled: Mapping[str, Patch] = {}
) -> Hold:
    """Plan and prove it. `changes` is by real path, and `settled` has the holds of scenes that this one uses."""
    patches = {file: change.patch for file, change in changes.items()} | dict(settled)
    by_layer = {
        layer: patches[file]
        for layer in scene.GetUsedLayers()
        if layer.realPath and (file := real_file(layer.realPath)) in patches
    }
    planner = _Planner(scene, changes, Xforms(time))
    patch = planner.plan()
    _refuse_variants(scene, changes, {path for path, _ in patch})
    if not by_layer:
        return Hold({}, 0)

    def trial() -> Usd.Stage:
        return LayerCopies(scene, by_layer).open(by_layer | {scene.GetRootLayer(): patch})

    proof = SceneProof(scene, time)
    held = trial()
    if mending := proof.position_patch(held, planner.posed):
        patch |= mending
        held = trial()
    proof.require_same(held, planner.posed)
    return Hold(patch, planner.placements)


class _Planner:
    """A placement takes up the change of its contents, and whatever the scene has put in it takes that back."""

    def __init__(self, scene: Usd.Stage, changes: Mapping[str, SourceChange], xforms: Xforms) -> None:
        self._scene = scene
        self._changes = changes
        self._xforms = xforms
        self._inner: dict[Usd.Prim, Array] = defaultdict(lambda: _IDENTITY)
        self._outer: dict[Usd.Prim, Array] = defaultdict(lambda: _IDENTITY)
        self._pinned: set[Usd.Prim] = set()  # whose ops may come from the file, and change with it
        self.posed: dict[str, Array] = {}  # by path: what comes before its old transform in the world
        self.placements = 0

    def plan(self) -> Patch:
        reposed = {
            (file, Sdf.Path(path).StripAllVariantSelections())
            for file, change in self._changes.items()
            for path, name in change.patch
            if name.startswith("xformOp")
        }
        for prim in walk_scene(self._scene):
            source = next((source for source in sources_placed_by(prim) if source.file in self._changes), None)
            if source is None:
                continue
            change = self._changes[source.file]
            within = change.within.get(str(source.prim), _IDENTITY)
            self.placements += 1
            self._inner[prim] = np.linalg.inv(within)
            if source in reposed:
                self._pinned.add(prim)
            for child in _posed_by_the_scene(prim, change.own_files):
                self._outer[child] = within
                self._pinned.add(child)
        patch: Patch = {}
        for prim in {*self._inner, *self._outer}:
            patch.update(self._pose(prim))
            self.posed[str(prim.GetPath())] = self._inner[prim]
        return dict(sorted(patch.items()))

    def _pose(self, prim: Usd.Prim) -> Patch:
        path = str(prim.GetPath())
        inner, outer = self._inner[prim], self._outer[prim]
        patch: Patch = {}
        if prim in self._pinned:
            order = list(prim.GetAttribute("xformOpOrder").Get() or ()) if has_frame(prim) else []
            patch[path, "xformOpOrder"] = Value(Sdf.ValueTypeNames.TokenArray, order)
            patch |= {(path, op.GetName()): present_value(prim, op.GetName()) for op in ops_of(prim)}
        if is_same(inner, _IDENTITY) and is_same(outer, _IDENTITY):
            return patch
        if not has_frame(prim):
            patch[path, "typeName"] = Field("Xform")
        return patch | (shifted(prim, inner, outer, self._xforms) or posed(prim, inner, outer, self._xforms))


def shifted(prim: Usd.Prim, inner: Array, outer: Array, xforms: Xforms) -> Patch | None:
    """Where a new value for its translate op is all that it takes, the user's ops stay as they are."""
    ops = ops_of(prim)
    if not ops or ops[0].GetOpName() != TRANSLATE or any(len(key_times(op.GetAttr())) > 1 for op in ops[1:]):
        return None
    if np.abs(np.array([inner, outer])[:, :3, :3] - _IDENTITY[:3, :3]).max() > 1e-12:
        return None
    if key_times(ops[0].GetAttr()) != ops[0].GetTimeSamples():
        return None  # a spline
    move = xforms.local(prim)[0].TransformDir(Gf.Vec3d(*inner[3, :3].tolist())) + Gf.Vec3d(*outer[3, :3].tolist())
    old = present_value(prim, TRANSLATE, fallback=ops[0].GetTypeName().defaultValue)
    return {(str(prim.GetPath()), TRANSLATE): shifted_value(old, move)}


def _posed_by_the_scene(placement: Usd.Prim, own_files: frozenset[str]) -> Iterator[Usd.Prim]:
    """The topmost prims under a placement that the scene added, or whose transform it overrides."""

    def is_the_scenes(spec: Sdf.PrimSpec) -> bool:
        return not spec.layer.realPath or real_file(spec.layer.realPath) not in own_files

    pending = [placement]
    for prim in pending:
        if prim.IsInstance() or not any(spec.nameChildren and is_the_scenes(spec) for spec in prim.GetPrimStack()):
            continue
        for child in placeable_children(prim):
            specs = child.GetPrimStack()
            if not has_frame(child):
                pending.append(child)
            elif all(map(is_the_scenes, specs)) or any(_has_ops(spec) for spec in filter(is_the_scenes, specs)):
                yield child


def _has_ops(spec: Sdf.PrimSpec) -> bool:
    return any(name.startswith("xformOp") for name in spec.attributes.keys())  # noqa: SIM118


def _refuse_variants(scene: Usd.Stage, changes: Mapping[str, SourceChange], held: set[str]) -> None:
    """One override cannot serve a placement that the scene's own variants make, or move."""
    for layer in scene.GetLayerStack():
        for spec in prim_specs(layer):
            if not spec.path.ContainsPrimVariantSelection():
                continue
            path = str(spec.path.StripAllVariantSelections())
            if (path in held and _has_ops(spec)) or not changes.keys().isdisjoint(_files_named(layer, arcs_of(spec))):
                raise FixError(f"{path} is placed by a variant of the scene, so it cannot be held in place.")


def _files_named(layer: Sdf.Layer, arcs: Sequence[Sdf.Reference]) -> list[str]:
    return [real_file(file) for arc in arcs for file in files_meant(layer, evaluated(arc.assetPath, layer))]
