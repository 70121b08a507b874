"""A scene's placed objects: models, references and instances, not every mesh."""

from __future__ import annotations

from typing import Any

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, Vt

from ...core import limits
from ...core.errors import AssetError
from ...core.settings import Settings
from ...geometry.assembly import Assembly
from ...geometry.shapes import Mesh, Shape
from ...geometry.transforms import Array
from ...model.findings import Code, Finding, Severity
from ...model.placed import Referenced, Scene
from .arcs import arcs_of
from .gprims import SHAPE_TYPES
from .grouping import Handles, descendants, is_body, is_machine, is_object
from .intent import read_intent
from .loading import load_findings
from .stage_frame import read_frame, time_code
from .survey import Checkpoint
from .walk import CHILDREN, GeometryReader
from .xforms import Xforms

_UNMOVED = np.eye(4).tobytes()
_SUB_SCENE_M = 5.0  # a larger reference that places files is a room or a bay, not one object
_MAX_SHARED_POINTS = 5000  # larger meshes are not compared to find copies


def read_scene(stage: Usd.Stage, settings: Settings, checkpoint: Checkpoint) -> tuple[Scene, list[Finding]]:
    frame, findings = read_frame(stage, settings)
    collector = _Collector(stage, GeometryReader(time_code(frame), checkpoint), frame.meters_per_unit)
    pending = [(stage.GetPseudoRoot(), "default")]
    while pending:
        checkpoint()
        prim, purpose = pending.pop()
        if children := collector.visit(prim, purpose):
            purpose = UsdGeom.Imageable(prim).ComputePurpose() if prim.IsA(UsdGeom.Imageable) else purpose
            pending += [(child, purpose) for child in reversed(children)]
        if len(collector.paths) > limits.MAX_AUDIT_OBJECTS:
            raise AssetError(f"it holds more than the limit of {limits.MAX_AUDIT_OBJECTS:,} objects.")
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
    return Scene(
        objects if is_sane.all() else objects.select(sane), sources, frame.meters_per_unit, frame.to_m
    ), findings


class _Collector:
    def __init__(self, stage: Usd.Stage, reader: GeometryReader, meters_per_unit: float) -> None:
        self.reader, self._stage, self._meters_per_unit = reader, stage, meters_per_unit
        self._handles = Handles()
        self.shapes: list[Shape] = []
        self.matrices: list[Gf.Matrix4d] = []
        self.paths: list[str] = []
        self.sources: list[Referenced | None] = []
        self.findings: list[Finding] = []
        self._contents: dict[object, Assembly | None] = {}
        self._sources: dict[object, Referenced | None] = {}
        self._sub_scenes: set[object] = set()
        self._meshes: dict[tuple[bytes, ...], Mesh] = {}
        self._drawn: list[tuple[Usd.Prim, Assembly | None, list[tuple[str, Shape]]]] = []
        self._wholes: list[Assembly] = []  # for each object, the reading that it came from
        self._files: dict[tuple[Sdf.Layer, Any], Referenced | None] = {}

    def visit(self, prim: Usd.Prim, inherited_purpose: str) -> list[Usd.Prim]:
        """Take the prim as an object, or return the children to look at instead."""
        path, type_name = prim.GetPath().pathString, prim.GetTypeName()
        self.reader.survey.prims[path] = prim
        if prim.IsPseudoRoot():
            return prim.GetFilteredChildren(CHILDREN)
        if prim.GetAttribute("visibility").Get(self.reader.xforms.time) == "invisible":
            return []
        is_drawable = type_name in SHAPE_TYPES or type_name == "PointInstancer"
        if not (is_drawable or is_object(prim, self.reader.xforms)):
            return prim.GetFilteredChildren(CHILDREN)
        specs = prim.GetPrimStack()
        # Specs that only place the prim do not change what it draws, so the rest tell which prims draw the same.
        key = (
            type_name,
            inherited_purpose,
            *((spec.layer, spec.path) for spec in specs if _says_more_than_where(spec)),
        )
        if key not in self._contents:
            contents, is_shareable = self._read(prim)
            key = key if is_shareable else (path,)
            self._contents[key] = contents
            if contents and not is_drawable and self._is_sub_scene(prim, contents):
                self._sub_scenes.add(key)
        if key in self._sub_scenes:
            return prim.GetFilteredChildren(CHILDREN)
        if contents := self._contents[key]:
            handle = self._handles.of(prim)
            key = (key, *(spec.layer for spec in specs))  # two files may wrap the same geometry
            if key not in self._sources:
                self._sources[key] = self._source(specs)
            self._add(prim, path if handle is prim else handle.GetPath().pathString, contents, self._sources[key])
        return []

    def leave_out_broken(self) -> Array:
        """Which objects are whole. Meshes are checked here, all at once, since one by one is slow."""
        self.reader.settle_meshes()
        broken = set()
        for prim, contents, shapes in self._drawn:
            if faults := [f"{path} {shape.fault}." for path, shape in shapes if shape.fault]:
                self.findings.append(_left_out(prim, faults[0]))
                broken.add(contents)
        return np.array([contents not in broken for contents in self._wholes], bool)

    def _is_sub_scene(self, prim: Usd.Prim, contents: Assembly) -> bool:
        """A large reference with no kind, which places whole files of its own."""
        if len(contents) < 2 or prim.GetMetadata("kind") or (source := self._source(prim.GetPrimStack())) is None:
            return False
        self.reader.settle_meshes()
        if any(shape.fault for _, shape in self._drawn[-1][2]):
            return False
        world = np.array(self.reader.xforms.world(prim))
        size_m = np.ptp(contents.transformed(world).box, axis=0).max() * self._meters_per_unit
        size_m = min(size_m, np.ptp(contents.box, axis=0).max() * source.meters_per_unit)
        if size_m <= _SUB_SCENE_M or is_body(prim) or is_machine(prim):
            return False
        return sum(bool(self._source(below.GetPrimStack())) for below in descendants(prim)) > 1

    def _read(self, prim: Usd.Prim) -> tuple[Assembly | None, bool]:
        try:
            contents, is_shareable = self.reader.read_contents(prim)
            self._drawn.append((prim, contents, self.reader.take_shapes()))
            if contents and contents.count > limits.MAX_INSTANCES:
                raise AssetError(f"It draws more than the limit of {limits.MAX_INSTANCES:,} instances.")
        except AssetError as error:
            self.findings.append(_left_out(prim, str(error)))
            return None, False
        return contents, is_shareable

    def _add(self, prim: Usd.Prim, path: str, contents: Assembly, source: Referenced | None) -> None:
        world, type_name = self.reader.xforms.world(prim), prim.GetTypeName()
        only = contents.shapes[0]
        if type_name == "PointInstancer" and isinstance(only, Assembly):
            if len(only) > limits.MAX_AUDIT_OBJECTS:
                raise AssetError(f"{path} holds more than the limit of {limits.MAX_AUDIT_OBJECTS:,} objects.")
            sources = [self._source_above(shape) for shape in only.shapes]
            self.shapes += [only.shapes[number] for number in only.shape_ids]
            self.sources += [sources[number] for number in only.shape_ids]
            self.matrices.extend(Vt.Matrix4dArray.FromNumpy(only.matrices @ np.array(world)))
            self.paths += only.paths
            self._wholes += [contents] * len(only)
            return
        is_bare = len(contents) == 1 and contents.matrices.tobytes() == _UNMOVED
        if is_bare and isinstance(only, Mesh) and len(only.points) < _MAX_SHARED_POINTS:  # pasted copies are one shape
            only = self._meshes.setdefault((only.points.tobytes(), only.indices.tobytes(), only.counts.tobytes()), only)
        self._wholes.append(contents)
        self.shapes.append(only if is_bare else contents)
        self.matrices.append(world)
        self.paths.append(path)
        self.sources.append(source)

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


def _left_out(prim: Usd.Prim, cause: str) -> Finding:
    return Code.BROKEN_GEOMETRY.at(prim.GetPath(), f"{cause} It was left out.", Severity.ERROR)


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
