"""What a walk needs to know of each prim.

OpenUSD answers one question about many prims nearly twice as fast as many questions about one prim after another.
So a tree is read level by level and question by question, and the walks over it then ask OpenUSD very little.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pxr import Gf, Usd

from ...core import limits
from ...core.errors import AssetError
from ...geometry.shapes import PointSet, Shape
from ...geometry.transforms import Array
from .gprims import SHAPE_TYPES, is_a, is_unknown_type, read_shape
from .survey import Checkpoint
from .xforms import Xforms

# IsDefined would be false for every prototype that sits under an `over`.
CHILDREN = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier & ~Usd.PrimIsAbstract)
_CLASS_CHILDREN = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier)
_PRIMS_AT_ONCE = 128


@dataclass(slots=True, eq=False)
class Facts:
    """It does not know its parent: a cycle would keep every mesh in memory until the next collection."""

    prim: Usd.Prim
    path: str
    type_name: str
    authored: frozenset[str]  # the names of its properties
    schemas: Sequence[str]
    has_clips: bool
    is_instance: bool
    is_in_class: bool
    is_hidden: bool  # it is invisible, or lies under a prim that is
    local: Gf.Matrix4d | None = None  # None if it has no ops
    resets: bool = False
    is_invisible: bool = False  # by its own word
    purpose: str | None = None  # likewise
    shape: Shape | None = None  # if it has been read ahead
    children: list[Facts] | None = None  # None until they are read

    def placed(self, parent_matrix: Gf.Matrix4d) -> Gf.Matrix4d:
        if self.local is None:
            return parent_matrix
        return self.local if self.resets else self.local * parent_matrix


def holds_shared_contents(facts: Facts) -> bool:
    """What lies below it is read once for all its copies, so it is not read ahead."""
    return facts.is_instance or facts.type_name == "PointInstancer"


class FactReader:
    def __init__(self, xforms: Xforms, checkpoint: Checkpoint) -> None:
        self._xforms = xforms
        self._checkpoint = checkpoint
        self._points = 0

    def of(self, prim: Usd.Prim) -> Facts:
        facts = self._read([prim], [prim.GetPath().pathString], [None])[0]
        facts.is_in_class = prim.IsAbstract()
        return facts

    def children(self, facts: Facts, stops: Callable[[Facts], bool] = holds_shared_contents) -> list[Facts]:
        """If they are not read yet, then all that lies below them is read too, short of where it `stops`."""
        level = [facts] if facts.children is None else []
        while level:
            level = [child for child in self._read_children(level) if not stops(child)]
        return facts.children or []

    def shape(self, facts: Facts, posed_points: Array | None = None) -> Shape | None:
        """None if the prim draws nothing."""
        shape = facts.shape
        if shape is None or posed_points is not None:
            shape = read_shape(facts.prim, facts.type_name, facts.authored, self._xforms.time, posed_points)
            self._points += len(shape.points) if isinstance(shape, PointSet) and facts.shape is None else 0
        if self._points > limits.MAX_POINTS:
            raise AssetError(f"it stores more than the limit of {limits.MAX_POINTS:,} points.")
        return shape

    def _read_children(self, parents: Sequence[Facts]) -> list[Facts]:
        prims: list[Usd.Prim] = []
        owners: list[Facts] = []
        for parent in parents:
            self._checkpoint()
            parent.children = []
            if own := parent.prim.GetFilteredChildren(_CLASS_CHILDREN if parent.is_in_class else CHILDREN):
                prims += own
                owners += [parent] * len(own)
        children = []
        for start in range(0, len(prims), _PRIMS_AT_ONCE):
            self._checkpoint()
            some = slice(start, start + _PRIMS_AT_ONCE)
            paths = [f"{owner.path.rstrip('/')}/{prim.GetName()}" for prim, owner in zip(prims[some], owners[some])]
            children += self._read(prims[some], paths, owners[some])
        for owner, child in zip(owners, children):
            assert owner.children is not None
            owner.children.append(child)
        return children

    def _read(self, prims: Sequence[Usd.Prim], paths: Sequence[str], parents: Sequence[Facts | None]) -> list[Facts]:
        columns = (
            [prim.GetTypeName() for prim in prims],
            [_shared_names(*prim.GetAuthoredPropertyNames()) for prim in prims],
            [prim.GetAppliedSchemas() or () for prim in prims],
            [prim.HasAuthoredMetadata("clips") for prim in prims],
            [prim.IsInstance() for prim in prims],
            [parent is not None and parent.is_in_class for parent in parents],
            [parent is not None and parent.is_hidden for parent in parents],
        )
        found = list(map(Facts, prims, paths, *columns))
        for facts in found:
            if "xformOpOrder" in facts.authored:
                facts.local, facts.resets = self._xforms.local(facts.prim, facts.type_name)
        for facts in found:
            if "visibility" in facts.authored or "purpose" in facts.authored:
                self._read_imaging(facts)
        self._read_meshes_ahead(found)
        return found

    def _read_imaging(self, facts: Facts) -> None:
        prim, type_name = facts.prim, facts.type_name
        if type_name in SHAPE_TYPES or is_unknown_type(type_name) or is_a(type_name, "UsdGeomImageable"):
            facts.is_invisible = prim.GetAttribute("visibility").Get(self._xforms.time) == "invisible"
            facts.is_hidden |= facts.is_invisible
            if "purpose" in facts.authored and (purpose := prim.GetAttribute("purpose")).HasAuthoredValue():
                facts.purpose = purpose.Get()

    def _read_meshes_ahead(self, found: Sequence[Facts]) -> None:
        for facts in found:
            if facts.type_name == "Mesh" and not facts.is_hidden and self._points <= limits.MAX_POINTS:
                try:
                    facts.shape = self.shape(facts)
                except AssetError:
                    continue  # it is raised again if the mesh counts


@lru_cache(maxsize=1024)
def _shared_names(*names: str) -> frozenset[str]:
    return frozenset(names)
