"""What a walk over a stage notes for the steps that follow it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from pxr import Usd, UsdGeom

from ...geometry.shapes import Shape
from ...model.asset_report import Finding

Checkpoint = Callable[[], None]  # called often; it may wait, or raise Cancelled


class Survey:
    """What the walk met besides geometry. A shared prototype is met once, through its first instance."""

    def __init__(self, xforms: UsdGeom.XformCache) -> None:
        self.xforms = xforms
        self.prims: dict[str, Usd.Prim] = {}
        self.by_type: dict[str, list[Usd.Prim]] = defaultdict(list)
        self.bodies: list[str] = []
        self.resets: list[str] = []
        self.pivot_ops: list[str] = []
        self.extents: list[tuple[str, Shape, Any]] = []
        self.hinted: list[str] = []
        self.findings: list[Finding] = []
