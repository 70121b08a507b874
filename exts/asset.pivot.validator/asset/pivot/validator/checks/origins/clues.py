"""All that speaks of an origin: the shape, the names and the physics."""

from __future__ import annotations

from typing import NamedTuple

from ...geometry.assembly import Assembly
from ..mechanism import Mechanism
from .form import Form
from .hints import Hints


class Clues(NamedTuple):
    form: Form
    hints: Hints
    mechanism: Mechanism = Mechanism()
    colliders: Assembly | None = None
