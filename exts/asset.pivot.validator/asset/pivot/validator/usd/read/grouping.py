"""Which prims of a scene make one object, and which prim a user would move."""

from __future__ import annotations

from collections.abc import Iterator

from pxr import Usd

from .walk import CHILDREN
from .xforms import IDENTITY, Xforms

_BODY_SCHEMAS = {"PhysicsRigidBodyAPI", "PhysicsArticulationRootAPI"}
_COLLIDER_NAMES = ("collision", "collider")
_PLACING_OPS = ("xformOp:translate", "xformOp:transform")


def is_object(prim: Usd.Prim, xforms: Xforms) -> bool:
    if is_body(prim):
        return True
    kind = prim.GetMetadata("kind")
    if _is_world(prim):
        return False
    if kind in ("group", "assembly"):
        return is_machine(prim)
    if kind or _is_placed(prim):
        return True
    children = prim.GetFilteredChildren(CHILDREN)
    if len(children) > 1 and (is_machine(prim) or _has_own_collider(children)):
        return True
    # Plain prims are one object if they were moved into place together, and hold nothing that was placed.
    is_moved = xforms.local(prim)[0] != IDENTITY
    return is_moved and not _holds_objects(children)


def is_body(prim: Usd.Prim) -> bool:
    return not _BODY_SCHEMAS.isdisjoint(prim.GetAppliedSchemas())


def is_machine(prim: Usd.Prim) -> bool:
    """Its children are links: there are joints enough to tie them all together."""
    links = sum("PhysicsRigidBodyAPI" in child.GetAppliedSchemas() for child in prim.GetFilteredChildren(CHILDREN))
    return links > 1 and sum(below.GetTypeName().endswith("Joint") for below in descendants(prim)) >= links - 1


class Handles:
    """An object is often wrapped in prims that hold nothing else. The one to move is the one that places it."""

    def __init__(self) -> None:
        self._is_wrapper: dict[Usd.Prim, bool] = {}

    def of(self, prim: Usd.Prim) -> Usd.Prim:
        handle = prim
        while self._wraps(handle.GetParent()) and not _is_positioned(handle):
            handle = handle.GetParent()
        return handle if handle != prim and _is_positioned(handle) else prim

    def _wraps(self, prim: Usd.Prim) -> bool:
        if prim not in self._is_wrapper:
            is_plain = not (prim.IsPseudoRoot() or _is_world(prim))
            self._is_wrapper[prim] = is_plain and len(prim.GetFilteredChildren(CHILDREN)) == 1
        return self._is_wrapper[prim]


def descendants(prim: Usd.Prim) -> Iterator[Usd.Prim]:
    """Less materials, which are often references but never objects."""
    prims = iter(Usd.PrimRange(prim, CHILDREN))
    next(prims)
    for below in prims:
        if below.GetTypeName() == "Material":
            prims.PruneChildren()
        else:
            yield below


def _holds_objects(prims: list[Usd.Prim]) -> bool:
    pending = list(prims)
    for prim in pending:
        type_name = prim.GetTypeName()
        if type_name == "Material":
            continue
        if type_name == "PointInstancer" or _is_placed(prim) or is_body(prim) or prim.GetMetadata("kind"):
            return True
        pending += prim.GetFilteredChildren(CHILDREN)
    return False


def _is_world(prim: Usd.Prim) -> bool:
    if not prim.GetParent().IsPseudoRoot():
        return False
    default = prim.GetStage().GetDefaultPrim()
    return bool(prim == default) if default else prim.GetName() == "World"


def _is_placed(prim: Usd.Prim) -> bool:
    return prim.IsInstance() or prim.HasAuthoredReferences() or prim.HasAuthoredPayloads()


def _is_positioned(prim: Usd.Prim) -> bool:
    """By the scene, not by its own file."""
    return any(name in prim.GetPrimStack()[0].attributes for name in _PLACING_OPS)


def _has_own_collider(children: list[Usd.Prim]) -> bool:
    names = [child.GetName().lower() for child in children]
    return any(name.startswith(_COLLIDER_NAMES) for name in names) and any(name.startswith("visual") for name in names)
