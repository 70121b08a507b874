"""A scene's placed objects: models, references and instances, not every mesh."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from pxr import Gf, Sdf, Usd, Vt

from ...core import limits
from ...core.errors import AssetError
from ...core.settings import Settings
from ...geometry.assembly import Assembly
from ...geometry.shapes import Mesh, Shape
from ...geometry.transforms import Array
from ...model.findings import Code, Finding, Severity
from ...model.placed import Referenced, Scene
from .arcs import arcs_of
from .facts import Facts
from .gprims import SHAPE_TYPES
from .grouping import Grouping, handle_of, is_body, is_wrapper
from .intent import read_intent
from .loading import load_findings
from .stage_frame import read_frame, time_code
from .survey import Checkpoint
from .walk import GeometryReader, Inherited
from .xforms import IDENTITY, Xforms

_SUB_SCENE_M = 5.0  # a larger reference that places files is a room or a bay, not one object
_MAX_SHARED_POINTS = 5000  # larger meshes are not compared to find copies


def read_scene(stage: Usd.Stage, settings: Settings, checkpoint: Checkpoint) -> tuple[Scene, list[Finding]]:
    frame, findings = read_frame(stage, settings)
    collector = _Collector(stage, GeometryReader(time_code(frame), checkpoint), frame.meters_per_unit)
    collector.collect(checkpoint)
    whole = np.flatnonzero(collector.leave_out_broken())
    survey = collector.reader.survey
    findings += [*collector.findings, *survey.findings, *load_findings(stage.GetPseudoRoot(), survey, checkpoint)[0]]
    matrices = np.asarray(Vt.Matrix4dArray(collector.matrices)).reshape(-1, 4, 4) @ frame.to_m
    objects = Assembly.of([collector.shapes[n] for n in whole], matrices[whole], [collector.paths[n] for n in whole])
    is_sane = np.abs(objects.loose_boxes).max(axis=(1, 2), initial=0) < limits.MAX_LENGTH_M
    message = "Its transform is NaN, infinite or absurdly large, so it was left out."
    findings += [
        Code.BROKEN_GEOMETRY.at(objects.paths[n], message, Severity.ERROR) for n in np.flatnonzero(~is_sane).tolist()
    ]
    sane = np.flatnonzero(is_sane)
    sources = [collector.sources[n] for n in whole[sane]]
    objects = objects if is_sane.all() else objects.select(sane)
    return Scene(objects, sources, frame.meters_per_unit, frame.to_m), findings


class _Around(NamedTuple):
    """What the prims above one mean for it."""

    world: Gf.Matrix4d = IDENTITY
    inherited: Inherited = Inherited()
    wrappers: tuple[Facts, ...] = ()  # that hold nothing else, from the nearest


@dataclass(eq=False)
class _Contents:
    """What an object draws, in its own frame. Copies of the object share it."""

    path: str  # of the first of them
    shape: Shape | None
    drawn: list[tuple[str, Shape]]  # by path
    is_shareable: bool
    is_sub_scene: bool = False
    sources: dict[tuple[Sdf.Layer, ...], Referenced | None] = field(default_factory=dict)  # files may wrap one geometry

    def fault(self) -> str | None:
        """Known once its meshes are settled."""
        return next((f"{path} {shape.fault}." for path, shape in self.drawn if shape.fault), None)


class _Collector:
    def __init__(self, stage: Usd.Stage, reader: GeometryReader, meters_per_unit: float) -> None:
        self.reader = reader
        self.shapes: list[Shape] = []
        self.matrices: list[Gf.Matrix4d] = []
        self.paths: list[str] = []
        self.sources: list[Referenced | None] = []
        self.findings: list[Finding] = []
        self._stage = stage
        self._meters_per_unit = meters_per_unit
        self._grouping = Grouping(reader.facts)
        self._shared: dict[object, _Contents] = {}
        self._read: list[_Contents] = []
        self._origins: list[_Contents] = []  # for each object
        self._meshes: dict[tuple[bytes, ...], Mesh] = {}
        self._files: dict[tuple[Sdf.Layer, Any], Referenced | None] = {}

    def collect(self, checkpoint: Checkpoint) -> None:
        pending = [(self.reader.facts.of(self._stage.GetPseudoRoot()), _Around())]
        while pending:
            checkpoint()
            facts, around = pending.pop()
            self.reader.survey.prims[facts.path] = facts.prim
            if not (facts.is_invisible or self._take(facts, around)):
                children = self._grouping.children(facts)
                inside = _Around(
                    facts.placed(around.world),
                    self.reader.handed_down(facts, around.inherited),
                    (facts, *around.wrappers) if is_wrapper(facts) else (),
                )
                pending += [(child, inside) for child in reversed(children)]
            if len(self.paths) > limits.MAX_AUDIT_OBJECTS:
                raise AssetError(f"it holds more than the limit of {limits.MAX_AUDIT_OBJECTS:,} objects.")

    def _take(self, facts: Facts, around: _Around) -> bool:
        """Add the prim as one object. False if its children should be looked at instead."""
        is_drawable = facts.type_name in SHAPE_TYPES or facts.type_name == "PointInstancer"
        if not (is_drawable or (facts.path != "/" and self._grouping.is_object(facts))):
            return False
        world = facts.placed(around.world)
        specs = facts.prim.GetPrimStack()
        # Specs that only place the prim do not change what it draws, so the rest tell which prims draw the same.
        drawing = [(spec.layer, spec.path) for spec in specs if _says_more_than_where(spec)]
        key = (facts.type_name, around.inherited.purpose, *drawing)
        contents = self._shared.get(key)
        if contents is None:
            contents = self._read_contents(facts, around.inherited)
            contents.is_sub_scene = not is_drawable and self._is_sub_scene(facts, world, contents)
            if contents.is_shareable:
                self._shared[key] = contents
        if contents.is_sub_scene:
            return False
        if contents.shape and facts.type_name == "PointInstancer":
            self._add_instances(facts.path, world, contents)
        elif contents.shape:
            self._add(handle_of(facts, around.wrappers).path, world, contents, specs)
        return True

    def leave_out_broken(self) -> Array:
        """Which objects are whole. Meshes are checked here, all at once, since one by one is slow."""
        self.reader.settle_meshes()
        broken = {contents: fault for contents in self._read if (fault := contents.fault())}
        self.findings += [_left_out(contents.path, fault) for contents, fault in broken.items()]
        return np.array([contents not in broken for contents in self._origins], bool)

    def _is_sub_scene(self, facts: Facts, world: Gf.Matrix4d, contents: _Contents) -> bool:
        """A large reference with no kind, which places whole files of its own."""
        parts = contents.shape
        if not isinstance(parts, Assembly) or len(parts) < 2 or facts.is_instance or facts.prim.GetMetadata("kind"):
            return False
        source = self._source(facts.prim.GetPrimStack())
        if source is None:
            return False
        self.reader.settle_meshes()
        if contents.fault():
            return False
        placed_m = np.ptp(parts.transformed(np.array(world)).box, axis=0).max() * self._meters_per_unit
        own_m = np.ptp(parts.box, axis=0).max() * source.meters_per_unit
        if min(placed_m, own_m) <= _SUB_SCENE_M or is_body(facts) or self._grouping.is_machine(facts):
            return False
        return sum(bool(self._source(below.prim.GetPrimStack())) for below in self._grouping.descendants(facts)) > 1

    def _read_contents(self, facts: Facts, inherited: Inherited) -> _Contents:
        try:
            shape, is_shareable = self.reader.read_contents(facts, inherited)
            if shape and shape.count > limits.MAX_INSTANCES:
                raise AssetError(f"It draws more than the limit of {limits.MAX_INSTANCES:,} instances.")
        except AssetError as error:
            self.reader.take_shapes()
            self.findings.append(_left_out(facts.path, str(error)))
            return _Contents(facts.path, None, [], is_shareable=False)
        if isinstance(shape, Mesh) and len(shape.points) < _MAX_SHARED_POINTS:  # pasted copies are one shape
            shape = self._meshes.setdefault(
                (shape.points.tobytes(), shape.indices.tobytes(), shape.counts.tobytes()), shape
            )
        self._read.append(_Contents(facts.path, shape, self.reader.take_shapes(), is_shareable))
        return self._read[-1]

    def _add(self, path: str, world: Gf.Matrix4d, contents: _Contents, specs: list[Sdf.PrimSpec]) -> None:
        assert contents.shape
        layers = tuple(spec.layer for spec in specs) if len(specs) > 1 else ()  # one spec refers to no file
        if layers and layers not in contents.sources:
            contents.sources[layers] = self._source(specs)
        self._origins.append(contents)
        self.shapes.append(contents.shape)
        self.matrices.append(world)
        self.paths.append(path)
        self.sources.append(contents.sources.get(layers))

    def _add_instances(self, path: str, world: Gf.Matrix4d, contents: _Contents) -> None:
        instances = contents.shape
        assert isinstance(instances, Assembly)
        if len(instances) > limits.MAX_AUDIT_OBJECTS:
            raise AssetError(f"{path} holds more than the limit of {limits.MAX_AUDIT_OBJECTS:,} objects.")
        sources = [self._source_above(shape) for shape in instances.shapes]
        self._origins += [contents] * len(instances)
        self.shapes += [instances.shapes[number] for number in instances.shape_ids]
        self.matrices.extend(Vt.Matrix4dArray.FromNumpy(instances.matrices @ np.array(world)))
        self.paths += instances.paths
        self.sources += [sources[number] for number in instances.shape_ids]

    def _source_above(self, prototype: Any) -> Referenced | None:
        """The file of an instancer's prototype. Its transform is part of the shape, so it counts as the root's."""
        prim = self._stage.GetPrimAtPath(prototype.paths[0])
        while prim.GetTypeName() != "PointInstancer" and not prim.IsPseudoRoot():
            if source := self._source(prim.GetPrimStack()):
                own = np.array(self.reader.xforms.local(prim)[0])
                return source._replace(root_matrix=np.linalg.pinv(own) @ source.root_matrix)
            prim = prim.GetParent()
        return None

    def _source(self, specs: list[Sdf.PrimSpec]) -> Referenced | None:
        for spec in specs:
            for arc in arcs_of(spec):
                if arc.assetPath and arc.primPath.pathElementCount < 2:
                    key = (spec.layer, (arc.assetPath, arc.primPath))
                    if key not in self._files:
                        self._files[key] = _describe(spec.layer.ComputeAbsolutePath(arc.assetPath), arc.primPath)
                    return self._files[key]
        return None


def _left_out(path: str, cause: str) -> Finding:
    return Code.BROKEN_GEOMETRY.at(path, f"{cause} It was left out.", Severity.ERROR)


def _describe(identifier: str, prim_path: Sdf.Path) -> Referenced | None:
    layer = Sdf.Layer.Find(identifier)
    stage = Usd.Stage.Open(layer) if layer else None
    root = stage and (stage.GetDefaultPrim() if prim_path.isEmpty else stage.GetPrimAtPath(prim_path))
    if not (stage and root):
        return None
    try:
        frame, _ = read_frame(stage, Settings())
    except AssetError:
        return None
    matrix = np.array(Xforms(time_code(frame)).world(root))
    return Referenced(layer.realPath or identifier, frame.meters_per_unit, matrix, frame.to_m, read_intent(root)[0])


def _says_more_than_where(spec: Sdf.PrimSpec) -> bool:
    if spec.nameChildren:
        return True
    names = spec.GetInfo("properties") if spec.HasInfo("properties") else ()
    return not all(name.startswith("xformOp") for name in names)
