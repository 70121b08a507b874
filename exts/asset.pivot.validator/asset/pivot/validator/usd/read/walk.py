"""One walk over an asset's prims, collecting what is drawn and what collides."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pxr import Gf, Sdf, Usd, Vt

from ...core import limits
from ...core.enums import Word
from ...core.errors import AssetError
from ...geometry.assembly import Assembly
from ...geometry.shapes import Mesh, Shape, settle
from ...model.findings import Code
from .facts import FactReader, Facts, holds_shared_contents
from .gprims import SHAPE_TYPES
from .instancers import InstanceNames, read_instances
from .survey import Checkpoint, Survey, no_pause
from .xforms import IDENTITY, Xforms

if TYPE_CHECKING:
    from .skinning import Poser


class Role(Word):
    DRAWN = "drawn"
    PROXY = "proxy"
    COLLIDER = "collider"


_ROLES = {"default": Role.DRAWN, "render": Role.DRAWN, "proxy": Role.PROXY}
_SETTLE_AT_INDICES = 1 << 19
PIVOT_OPS = ("xformOp:translate:pivot", "xformOp:translate:rotatePivot")


class Inherited(NamedTuple):
    visible: bool = True
    purpose: str = "default"
    collides: bool = False
    poser: Poser | None = None
    nesting: int = 0  # instances around the prim

    def nested(self) -> Inherited:
        return self._replace(poser=None, nesting=self.nesting + 1)

    def with_imaging(self, facts: Facts) -> Inherited:
        return self._replace(visible=self.visible and not facts.is_invisible, purpose=facts.purpose or self.purpose)


class Parts:
    """Shapes of one role, with their matrices and prim paths."""

    def __init__(self) -> None:
        self.shapes: list[Shape] = []
        self.matrices: list[Gf.Matrix4d] = []
        self.paths: list[str] = []

    def add(self, shape: Shape, matrix: Gf.Matrix4d, path: str) -> None:
        self.shapes.append(shape)
        self.matrices.append(matrix)
        self.paths.append(path)

    def assemble(self) -> Assembly | None:
        matrices = np.asarray(Vt.Matrix4dArray(self.matrices))
        return _drawable(Assembly.of(self.shapes, matrices, self.paths), self.paths.__getitem__)

    def as_shape(self) -> Shape | None:
        """One shape that is not moved needs no assembly around it."""
        is_bare = len(self.shapes) == 1 and self.matrices[0] == IDENTITY
        return self.shapes[0] if is_bare else self.assemble()


class GeometryReader:
    """Reads subtrees of one stage. Call `finish` before using their geometry."""

    def __init__(self, time: Usd.TimeCode, checkpoint: Checkpoint = no_pause) -> None:
        self.xforms = Xforms(time)
        self.survey = Survey(self.xforms)
        self.facts = FactReader(self.xforms, checkpoint)
        self._time = time
        self._checkpoint = checkpoint
        self._prototypes: dict[tuple[Sdf.Path, Inherited], dict[Role, Assembly]] = {}
        self._read_in_place: set[tuple[Sdf.Path, Inherited]] = set()
        self._unsettled: list[Mesh] = []
        self._unsettled_indices = 0
        self._unshareable = 0  # counts prims whose place depends on more than their instance's matrix
        self._shapes: list[tuple[str, Shape, Role | None]] = []

    def read(self, root: Usd.Prim) -> dict[Role, Assembly]:
        """The geometry under a prim in the stage's frame, by role."""
        inherited = Inherited()
        for path in root.GetPath().GetPrefixes()[:-1]:
            inherited = self.handed_down(self.facts.of(root.GetStage().GetPrimAtPath(path)), inherited)
        return self._walk([self.facts.of(root)], self.xforms.world(root.GetParent()), inherited)

    def read_contents(self, facts: Facts, inherited: Inherited) -> tuple[Shape | None, bool]:
        """What a prim draws, in its own frame, and whether a copy of the prim elsewhere would draw the same."""
        resets_before = len(self.survey.resets)
        parts = self._collect([facts], None, inherited)
        has_resets = len(self.survey.resets) > resets_before
        if has_resets and (world := self.xforms.world(facts.prim)).GetDeterminant3():
            roles = self.read(facts.prim)
            drawn = roles.get(Role.DRAWN) or roles.get(Role.PROXY)
            return drawn and drawn.transformed(np.array(world.GetInverse())), False
        return parts[Role.DRAWN].as_shape() or parts[Role.PROXY].as_shape(), not has_resets

    def handed_down(self, facts: Facts, inherited: Inherited) -> Inherited:
        """What a prim above the ones to read means for them."""
        if facts.type_name == "SkelRoot":
            inherited = inherited._replace(poser=self._poser(facts.prim, self.xforms.world(facts.prim)))
        return inherited.with_imaging(facts)

    def take_shapes(self) -> list[tuple[str, Shape]]:
        """The drawn prims read since the last call. Their faults are known only after `settle_meshes`."""
        shapes, self._shapes = self._shapes, []
        return [(path, shape) for path, shape, role in shapes if role]

    def settle_meshes(self) -> None:
        if self._unsettled:
            settle(self._unsettled)
            self._unsettled = []
            self._unsettled_indices = 0

    def finish(self, roles: dict[Role, Assembly]) -> Assembly | None:
        """Check everything read, and return what counts as drawn."""
        self.settle_meshes()
        counted = Role.DRAWN if Role.DRAWN in roles else Role.PROXY
        self.survey.drawn = [path for path, _, role in self._shapes if role == counted]
        for path, shape, role in self._shapes:
            if shape.fault and role == counted:
                raise AssetError(f"{path} {shape.fault}.")
            if shape.fault:
                self.survey.findings.append(Code.BROKEN_GEOMETRY.at(path, f"It {shape.fault}."))
                roles.pop(Role.COLLIDER, None)
        drawn = roles.get(counted)
        if drawn is not None and drawn.count > limits.MAX_INSTANCES:
            raise AssetError(f"it draws {drawn.count:,} instances; the limit is {limits.MAX_INSTANCES:,}.")
        return drawn

    def _walk(self, tops: list[Facts], matrix: Gf.Matrix4d, inherited: Inherited) -> dict[Role, Assembly]:
        parts = self._collect(tops, matrix, inherited)
        return {role: whole for role, found in parts.items() if (whole := found.assemble())}

    def _collect(self, tops: list[Facts], matrix: Gf.Matrix4d | None, inherited: Inherited) -> dict[Role, Parts]:
        """`matrix` places the parent of the tops; with None, the result is in the top prim's own frame."""
        if inherited.nesting > limits.MAX_INSTANCING_DEPTH:
            raise AssetError(
                f"{tops[0].path} instances itself, or is more than {limits.MAX_INSTANCING_DEPTH} instances deep."
            )
        parts: dict[Role, Parts] = defaultdict(Parts)
        pending = [(top, matrix, inherited, 0) for top in reversed(tops)]
        while pending:
            self._checkpoint()
            facts, matrix, inherited, depth = pending.pop()
            if depth > limits.MAX_PRIM_DEPTH:
                raise AssetError(f"prims are nested more than {limits.MAX_PRIM_DEPTH:,} deep.")
            self._note(facts)
            matrix = IDENTITY if matrix is None else self._place(facts, matrix)
            inherited = self._enter(facts, matrix, inherited)
            if facts.type_name in SHAPE_TYPES:
                self._add_shape(facts, matrix, inherited, parts)
            if (shared := self._shared(facts, inherited) if holds_shared_contents(facts) else None) is not None:
                for role, assembly in shared.items():
                    parts[role].add(assembly, matrix, facts.path)
            elif children := self.facts.children(facts):
                pending += [(child, matrix, inherited, depth + 1) for child in reversed(children)]
        return parts

    def _note(self, facts: Facts) -> None:
        survey = self.survey
        survey.prims[facts.path] = facts.prim
        survey.by_type[facts.type_name].append(facts.prim)
        if facts.has_clips:
            survey.clipped.append(facts.prim)
        if "extentsHint" in facts.authored:
            survey.hinted.append(facts.path)
        if "PhysicsRigidBodyAPI" in facts.schemas:
            survey.bodies.append(facts.path)

    def _place(self, facts: Facts, parent_matrix: Gf.Matrix4d) -> Gf.Matrix4d:
        if facts.resets:
            self.survey.resets.append(facts.path)
            self._unshareable += 1
        if facts.local is not None and not facts.authored.isdisjoint(PIVOT_OPS) and self._has_pivot_op(facts.prim):
            self.survey.pivot_ops.append(facts.path)
        return facts.placed(parent_matrix)

    def _enter(self, facts: Facts, matrix: Gf.Matrix4d, state: Inherited) -> Inherited:
        """Apply what the prim itself says to what it inherits."""
        if facts.is_invisible or facts.purpose:
            state = state.with_imaging(facts)
        if "PhysicsCollisionAPI" in facts.schemas:
            state = state._replace(collides=facts.prim.GetAttribute("physics:collisionEnabled").Get() is not False)
        if facts.type_name == "SkelRoot":
            state = state._replace(poser=self._poser(facts.prim, matrix))
        return state

    def _has_pivot_op(self, prim: Usd.Prim) -> bool:
        """Maya writes a pivot op on every prim; only one that is not zero says something."""
        return any(any(prim.GetAttribute(name).Get(self._time) or ()) for name in PIVOT_OPS)

    def _poser(self, root: Usd.Prim, matrix: Gf.Matrix4d) -> Poser:
        from .skinning import Poser

        self._unshareable += 1  # each instance may bind its own animation
        return Poser(root, matrix, self.xforms)

    def _add_shape(self, facts: Facts, matrix: Gf.Matrix4d, state: Inherited, parts: dict[Role, Parts]) -> None:
        role = _ROLES.get(state.purpose) if state.visible else None
        if role is None and not state.collides:
            return
        posed = None
        if state.poser:
            posed, matrix = state.poser.pose(facts.prim, matrix)
        shape = self.facts.shape(facts, posed)
        if shape is None:
            return
        self._shapes.append((facts.path, shape, role))
        if role:
            parts[role].add(shape, matrix, facts.path)
        if state.collides:
            parts[Role.COLLIDER].add(shape, matrix, facts.path)
        if "extent" in facts.authored and posed is None:
            self.survey.with_extents[facts.path] = shape
        if facts.type_name in ("Mesh", "TetMesh") and isinstance(shape, Mesh):
            if self._unsettled_indices + len(shape.indices) > _SETTLE_AT_INDICES:
                self.settle_meshes()
            self._unsettled.append(shape)
            self._unsettled_indices += len(shape.indices)

    def _shared(self, facts: Facts, state: Inherited) -> dict[Role, Assembly] | None:
        """The contents of an instance or an instancer, in its own frame. None if they must be read in place."""
        if facts.type_name == "PointInstancer":
            return self._instancer(facts.prim, state)
        key = (facts.prim.GetPrototype().GetPath(), state)
        if key not in self._prototypes and key not in self._read_in_place and state.poser is None:
            before = self._unshareable
            roles = self._walk(self.facts.children(facts), IDENTITY, state.nested())
            if self._unshareable == before:
                self._prototypes[key] = roles
            else:
                self._read_in_place.add(key)
        return self._prototypes.get(key)

    def _instancer(self, prim: Usd.Prim, state: Inherited) -> dict[Role, Assembly]:
        instances = read_instances(prim, self._time) if state.visible or state.collides else None
        if instances is None:
            return {}
        targets, prototype_ids, matrices, shown = instances
        used = np.bincount(prototype_ids[shown], minlength=len(targets))
        prototypes = [self._prototype(prim, target, state) if uses else {} for target, uses in zip(targets, used)]
        path = str(prim.GetPath())
        assemblies = {}
        for role in {role for roles in prototypes for role in roles}:
            has_role = np.array([role in roles for roles in prototypes])
            keep = shown & has_role[prototype_ids]
            some = slice(None) if keep.all() else keep
            shapes = [roles[role] for roles in prototypes if role in roles]
            shape_ids = (has_role.cumsum() - 1)[prototype_ids[some]]
            assembly = Assembly(shapes, shape_ids, matrices[some], InstanceNames(path, np.flatnonzero(keep)))
            assemblies[role] = _drawable(assembly, lambda _: path)
        return {role: assembly for role, assembly in assemblies.items() if assembly}

    def _prototype(self, instancer: Usd.Prim, target: Sdf.Path, state: Inherited) -> dict[Role, Assembly]:
        prototype = instancer.GetStage().GetPrimAtPath(target)
        if not prototype:
            message = f"Its prototype {target} is not on the stage."
            self.survey.findings.append(Code.NOT_LOADED.at(instancer.GetPath(), message))
            return {}
        key = (target, state.nested())
        if key not in self._prototypes:
            self.survey.prototypes.append(str(target))
            before = self._unshareable
            tops = [self.facts.of(prototype)] if prototype.IsActive() else []
            self._prototypes[key] = self._walk(tops, IDENTITY, key[1]) if tops else {}
            self._unshareable = before
        return self._prototypes[key]


def _drawable(assembly: Assembly, path_of: Callable[[int], object]) -> Assembly | None:
    """Refuse NaN matrices, and drop parts that are scaled to nothing."""
    linear = assembly.matrices[:, :3, :3]
    scales = np.einsum("nij,nij->n", linear, linear)
    finite = np.isfinite(scales + assembly.matrices[:, 3, :3] @ np.ones(3))
    if not finite.all():
        raise AssetError(f"{path_of(int(finite.argmin()))} has a transform that is NaN or infinite.")
    return (assembly if scales.all() else assembly.select(np.flatnonzero(scales))) or None
