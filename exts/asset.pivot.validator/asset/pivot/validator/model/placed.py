"""A scene as placed objects."""

from __future__ import annotations

from typing import NamedTuple

from ..core.enums import Intent
from ..geometry.assembly import Assembly
from ..geometry.transforms import Array


class Referenced(NamedTuple):
    """The file behind an object."""

    path: str
    meters_per_unit: float
    root_matrix: Array  # its root prim's own transform, in its own units
    to_m: Array
    declared: Intent | None


class Scene(NamedTuple):
    objects: Assembly  # one part for each object; its matrix includes the stage's units
    sources: list[Referenced | None]
    meters_per_unit: float
    to_m: Array
