"""Which prims of a scene make one object, and which prim a user would move."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...core.names import leaf
from .facts import FactReader, Facts
from .xforms import IDENTITY

_BODY_SCHEMAS = {"PhysicsRigidBodyAPI", "PhysicsArticulationRootAPI"}
_COLLIDER_NAMES = ("collision", "collider")
_PLACING_OPS = ("xformOp:translate", "xformOp:transform")


class Grouping:
    def __init__(self, reader: FactReader) -> None:
        self._reader = reader
        self._placed: dict[Facts, bool] = {}

    def children(self, facts: Facts) -> list[Facts]:
        """Most of what is placed is a copy, so nothing is read ahead below it."""
        return self._reader.children(facts, self._is_copy_or_hidden)

    def descendants(self, facts: Facts) -> Iterator[Facts]:
        """Less materials, which are often references but never objects."""
        found = [facts]
        for above in found:
            for child in self.children(above):
                if child.type_name != "Material":
                    found.append(child)
                    yield child

    def is_object(self, facts: Facts) -> bool:
        if is_body(facts):
            return True
        if _is_world(facts):
            return False
        kind = facts.prim.GetMetadata("kind")
        if kind in ("group", "assembly"):
            return self.is_machine(facts)
        if kind or self._is_placed(facts):
            return True
        children = self.children(facts)
        if len(children) > 1 and (self.is_machine(facts) or _has_own_collider(children)):
            return True
        # Plain prims are one object if they were moved into place together, and hold nothing that was placed.
        is_moved = facts.local is not None and facts.local != IDENTITY
        return is_moved and not any(map(self._stands_alone, self.descendants(facts)))

    def is_machine(self, facts: Facts) -> bool:
        """Its children are links: there are joints enough to tie them all together."""
        links = sum("PhysicsRigidBodyAPI" in child.schemas for child in self.children(facts))
        return links > 1 and sum(below.type_name.endswith("Joint") for below in self.descendants(facts)) >= links - 1

    def _stands_alone(self, facts: Facts) -> bool:
        if facts.type_name == "PointInstancer" or self._is_placed(facts) or is_body(facts):
            return True
        return bool(facts.prim.GetMetadata("kind"))

    def _is_placed(self, facts: Facts) -> bool:
        if facts not in self._placed:
            prim = facts.prim
            self._placed[facts] = facts.is_instance or prim.HasAuthoredReferences() or prim.HasAuthoredPayloads()
        return self._placed[facts]

    def _is_copy_or_hidden(self, facts: Facts) -> bool:
        return self._is_placed(facts) or facts.type_name == "PointInstancer" or facts.is_hidden


def is_body(facts: Facts) -> bool:
    return not _BODY_SCHEMAS.isdisjoint(facts.schemas)


def handle_of(facts: Facts, wrappers: Sequence[Facts]) -> Facts:
    """The prim that a user would move: the object, or the nearest of the wrappers around it that places it."""
    return next(filter(_is_positioned, (facts, *wrappers)), facts) if wrappers else facts


def is_wrapper(facts: Facts) -> bool:
    """It holds one prim and nothing else."""
    return len(facts.children or ()) == 1 and facts.path != "/" and not _is_world(facts)


def _is_world(facts: Facts) -> bool:
    if facts.path.count("/") > 1:
        return False
    default = facts.prim.GetStage().GetDefaultPrim()
    return bool(facts.prim == default) if default else facts.path == "/World"


def _is_positioned(facts: Facts) -> bool:
    """By the scene, not by its own file."""
    return any(name in facts.prim.GetPrimStack()[0].attributes for name in _PLACING_OPS)


def _has_own_collider(children: list[Facts]) -> bool:
    names = [leaf(child.path).lower() for child in children]
    return any(name.startswith(_COLLIDER_NAMES) for name in names) and any(name.startswith("visual") for name in names)
