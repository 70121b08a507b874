"""What a walk over a stage notes for the steps that follow it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from pxr import Usd

from ...geometry.shapes import Shape
from ...geometry.transforms import Array
from ...model.findings import Finding
from .xforms import Xforms

Checkpoint = Callable[[], None]  # called often; it may wait, or raise Cancelled


class Survey:
    """What the walk met besides geometry. A shared prototype is met once, through its first instance."""

    def __init__(self, xforms: Xforms) -> None:
        self.xforms = xforms
        self.prims: dict[str, Usd.Prim] = {}
        self.by_type: dict[str, list[Usd.Prim]] = defaultdict(list)
        self.drawn: list[str] = []
        self.bodies: list[str] = []
        self.resets: list[str] = []
        self.pivot_ops: list[str] = []
        self.prototypes: list[str] = []  # of point instancers
        self.clipped: list[Usd.Prim] = []
        self.with_extents: dict[str, Shape] = {}  # by path
        self.stale_extents: dict[str, Array] = {}  # the true box of each of those that is wrong
        self.hinted: list[str] = []
        self.findings: list[Finding] = []


def no_pause() -> None:
    """The checkpoint of a caller that has nothing else to do."""
