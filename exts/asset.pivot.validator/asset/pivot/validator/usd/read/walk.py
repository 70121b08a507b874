"""One walk over an asset's prims, collecting what is drawn and what collides."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, Vt

from ...core import limits
from ...core.enums import Word
from ...core.errors import AssetError
from ...geometry.assembly import Assembly
from ...geometry.shapes import Mesh, PointSet, Shape, settle
from ...model.findings import Code
from .gprims import SHAPE_TYPES, is_unknown_type, read_array, read_shape
from .instancers import InstanceNames, instance_matrices, shown_instances
from .survey import Checkpoint, Survey, no_pause
from .xforms import IDENTITY, Xforms

if TYPE_CHECKING:
    from .skinning import Poser


class Role(Word):
    DRAWN = "drawn"
    PROXY = "proxy"
    COLLIDER = "collider"


# IsDefined would be false for every prototype that sits under an `over`.
CHILDREN = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier & ~Usd.PrimIsAbstract)
_CLASS_CHILDREN = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier)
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
        self._time = time
        self._checkpoint = checkpoint
        self._prototypes: dict[tuple[Sdf.Path, Inherited], dict[Role, Assembly]] = {}
        self._read_in_place: set[tuple[Sdf.Path, Inherited]] = set()
        self._unsettled: list[Mesh] = []
        self._unsettled_indices = self._points = 0
        self._unshareable = 0  # counts prims whose place depends on more than their instance's matrix
        self._shapes: list[tuple[str, Shape, Role | None]] = []
        self._inherited: dict[Usd.Prim, Inherited] = {}  # what each prim hands down

    def read(self, root: Usd.Prim) -> dict[Role, Assembly]:
        """The geometry under a prim in the stage's frame, by role."""
        parent = root.GetParent()
        return self._walk([root], self.xforms.world(parent), self._inherited_from(parent))

    def read_contents(self, prim: Usd.Prim) -> tuple[Shape | None, bool]:
        """What a prim draws, in its own frame, and whether a copy of the prim elsewhere would draw the same."""
        resets_before = len(self.survey.resets)
        parts = self._collect([prim], None, self._inherited_from(prim.GetParent()))
        has_resets = len(self.survey.resets) > resets_before
        if has_resets and (world := self.xforms.world(prim)).GetDeterminant3():
            roles = self.read(prim)
            drawn = roles.get(Role.DRAWN) or roles.get(Role.PROXY)
            return drawn and drawn.transformed(np.array(world.GetInverse())), False
        return parts[Role.DRAWN].as_shape() or parts[Role.PROXY].as_shape(), not has_resets

    def take_shapes(self) -> list[tuple[str, Shape]]:
        """The drawn prims read since the last call. Their faults are known only after `settle_meshes`."""
        shapes, self._shapes = self._shapes, []
        return [(path, shape) for path, shape, role in shapes if role]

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

    def _walk(self, tops: list[Usd.Prim], matrix: Gf.Matrix4d, inherited: Inherited) -> dict[Role, Assembly]:
        parts = self._collect(tops, matrix, inherited)
        return {role: whole for role, found in parts.items() if (whole := found.assemble())}

    def _collect(self, tops: list[Usd.Prim], matrix: Gf.Matrix4d | None, inherited: Inherited) -> dict[Role, Parts]:
        """`matrix` places the parent of the tops; with None, the result is in the top prim's own frame."""
        if inherited.nesting > limits.MAX_INSTANCING_DEPTH:
            raise AssetError(
                f"{tops[0].GetPath()} instances itself, or is more than {limits.MAX_INSTANCING_DEPTH} instances deep."
            )
        parts: dict[Role, Parts] = defaultdict(Parts)
        which = _CLASS_CHILDREN if tops and tops[0].IsAbstract() else CHILDREN
        pending = [(top, matrix, inherited, 0) for top in reversed(tops)]
        while pending:
            self._checkpoint()
            prim, matrix, inherited, depth = pending.pop()
            path, type_name = prim.GetPath().pathString, prim.GetTypeName()
            if depth > limits.MAX_PRIM_DEPTH:
                raise AssetError(f"prims are nested more than {limits.MAX_PRIM_DEPTH:,} deep.")
            authored = prim.GetAuthoredPropertyNames()
            matrix, inherited = self._enter(prim, path, type_name, authored, matrix, inherited)
            if type_name in SHAPE_TYPES:
                self._add_shape(prim, path, type_name, authored, matrix, inherited, parts)
            elif type_name == "PointInstancer":
                for role, assembly in self._instancer(prim, inherited).items():
                    parts[role].add(assembly, matrix, path)
                continue
            if prim.IsInstance() and (shared := self._shared(prim, inherited, which)) is not None:
                for role, assembly in shared.items():
                    parts[role].add(assembly, matrix, path)
            elif children := prim.GetFilteredChildren(which):
                pending += [(child, matrix, inherited, depth + 1) for child in reversed(children)]
        return parts

    def _enter(
        self,
        prim: Usd.Prim,
        path: str,
        type_name: str,
        authored: list[str],
        matrix: Gf.Matrix4d | None,
        state: Inherited,
    ) -> tuple[Gf.Matrix4d, Inherited]:
        """Apply what the prim itself says to what it inherits."""
        survey = self.survey
        survey.prims[path] = prim
        survey.by_type[type_name].append(prim)
        if matrix is None:
            matrix = IDENTITY
        elif "xformOpOrder" in authored:
            local, resets = self.xforms.local(prim)
            matrix = local if resets else local * matrix
            if resets:
                survey.resets.append(path)
                self._unshareable += 1
            if (PIVOT_OPS[0] in authored or PIVOT_OPS[1] in authored) and self._has_pivot_op(prim):
                survey.pivot_ops.append(path)
        if prim.HasAuthoredMetadata("clips"):
            survey.clipped.append(prim)
        if "visibility" in authored or "purpose" in authored:
            state = self._with_imaging(prim, state)
        if "extentsHint" in authored:
            survey.hinted.append(path)
        if schemas := prim.GetAppliedSchemas():
            if "PhysicsRigidBodyAPI" in schemas:
                survey.bodies.append(path)
            if "PhysicsCollisionAPI" in schemas:
                state = state._replace(collides=prim.GetAttribute("physics:collisionEnabled").Get() is not False)
        if type_name == "SkelRoot":
            state = state._replace(poser=self._poser(prim, matrix))
        return matrix, state

    def _has_pivot_op(self, prim: Usd.Prim) -> bool:
        """Maya writes a pivot op on every prim; only one that is not zero says something."""
        return any(any(prim.GetAttribute(name).Get(self._time) or ()) for name in PIVOT_OPS)

    def _with_imaging(self, prim: Usd.Prim, state: Inherited) -> Inherited:
        if prim.GetAttribute("visibility").Get(self._time) == "invisible" and _is_imageable(prim):
            state = state._replace(visible=False)
        purpose = prim.GetAttribute("purpose")
        if purpose.HasAuthoredValue() and _is_imageable(prim):
            state = state._replace(purpose=purpose.Get())
        return state

    def _inherited_from(self, parent: Usd.Prim) -> Inherited:
        if (known := self._inherited.get(parent)) is not None:
            return known
        ancestors = []
        above = parent
        while above and not above.IsPseudoRoot():
            ancestors.append(above)
            above = above.GetParent()
        state = Inherited()
        for prim in reversed(ancestors):
            state = self._with_imaging(prim, state)
            if prim.GetTypeName() == "SkelRoot":
                state = state._replace(poser=self._poser(prim, self.xforms.world(prim)))
        self._inherited[parent] = state
        return state

    def _poser(self, root: Usd.Prim, matrix: Gf.Matrix4d) -> Poser:
        from .skinning import Poser

        self._unshareable += 1  # each instance may bind its own animation
        return Poser(root, matrix, self.xforms)

    def _add_shape(
        self,
        prim: Usd.Prim,
        path: str,
        type_name: str,
        authored: list[str],
        matrix: Gf.Matrix4d,
        state: Inherited,
        parts: dict[Role, Parts],
    ) -> None:
        role = _ROLES.get(state.purpose) if state.visible else None
        if role is None and not state.collides:
            return
        posed = None
        if state.poser:
            posed, matrix = state.poser.pose(prim, matrix)
        shape = read_shape(prim, type_name, authored, self._time, posed)
        if shape is None:
            return
        self._shapes.append((path, shape, role))
        if role:
            parts[role].add(shape, matrix, path)
        if state.collides:
            parts[Role.COLLIDER].add(shape, matrix, path)
        if "extent" in authored and posed is None:
            self.survey.with_extents[path] = shape
        if isinstance(shape, PointSet):
            self._points += len(shape.points)
            if self._points > limits.MAX_POINTS:
                raise AssetError(f"it stores more than the limit of {limits.MAX_POINTS:,} points.")
        if isinstance(shape, Mesh) and type_name in ("Mesh", "TetMesh"):
            if self._unsettled_indices + len(shape.indices) > _SETTLE_AT_INDICES:
                self.settle_meshes()
            self._unsettled.append(shape)
            self._unsettled_indices += len(shape.indices)

    def settle_meshes(self) -> None:
        if self._unsettled:
            settle(self._unsettled)
            self._unsettled, self._unsettled_indices = [], 0

    def _shared(self, instance: Usd.Prim, state: Inherited, which: Any) -> dict[Role, Assembly] | None:
        """A native instance's contents in its own frame, or None if they must be read in place."""
        key = (instance.GetPrototype().GetPath(), state)
        if key not in self._prototypes and key not in self._read_in_place and state.poser is None:
            before = self._unshareable
            roles = self._walk(instance.GetFilteredChildren(which), IDENTITY, state.nested())
            if self._unshareable == before:
                self._prototypes[key] = roles
            else:
                self._read_in_place.add(key)
        return self._prototypes.get(key)

    def _instancer(self, prim: Usd.Prim, state: Inherited) -> dict[Role, Assembly]:
        instancer, path = UsdGeom.PointInstancer(prim), prim.GetPath()
        prototype_ids = read_array(prim, "protoIndices", self._time)
        if prototype_ids is None or not (state.visible or state.collides):
            return {}
        targets = instancer.GetPrototypesRel().GetForwardedTargets()
        if prototype_ids.view(np.uint32).max() >= len(targets):
            raise AssetError(f"{path} has protoIndices out of range for its {len(targets)} prototypes.")
        if len(prototype_ids) > limits.MAX_LISTED_INSTANCES:
            raise AssetError(f"{path} lists more than the limit of {limits.MAX_LISTED_INSTANCES:,} instances.")
        matrices = instance_matrices(instancer, self._time)
        shown = shown_instances(instancer, len(prototype_ids), self._time)
        if not len(matrices) == len(shown) == len(prototype_ids):
            raise AssetError(f"{path} has arrays that do not match its {len(prototype_ids):,} instances.")
        used = np.bincount(prototype_ids[shown], minlength=len(targets))
        prototypes = [self._prototype(prim, target, state) if uses else {} for target, uses in zip(targets, used)]
        assemblies = {}
        for role in {role for roles in prototypes for role in roles}:
            has_role = np.array([role in roles for roles in prototypes])
            keep = shown & has_role[prototype_ids]
            some = slice(None) if keep.all() else keep
            shapes = [roles[role] for roles in prototypes if role in roles]
            shape_ids = (has_role.cumsum() - 1)[prototype_ids[some]]
            assembly = Assembly(shapes, shape_ids, matrices[some], InstanceNames(str(path), np.flatnonzero(keep)))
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
            self._prototypes[key] = self._walk([prototype], IDENTITY, key[1]) if prototype.IsActive() else {}
            self._unshareable = before
        return self._prototypes[key]


def _is_imageable(prim: Usd.Prim) -> bool:
    type_name = prim.GetTypeName()
    return type_name in SHAPE_TYPES or is_unknown_type(type_name) or prim.IsA(UsdGeom.Imageable)


def _drawable(assembly: Assembly, path_of: Callable[[int], object]) -> Assembly | None:
    """Refuse NaN matrices, and drop parts that are scaled to nothing."""
    linear = assembly.matrices[:, :3, :3]
    scales = np.einsum("nij,nij->n", linear, linear)
    finite = np.isfinite(scales + assembly.matrices[:, 3, :3] @ np.ones(3))
    if not finite.all():
        raise AssetError(f"{path_of(int(finite.argmin()))} has a transform that is NaN or infinite.")
    return (assembly if scales.all() else assembly.select(np.flatnonzero(scales))) or None
