"""The result of an audit: audit.json."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..core.enums import Word
from ..core.paths import with_paths_like
from ..core.settings import Settings
from .findings import Code, Finding, Severity
from .library_report import Tool, document_header
from .measures import Bounds
from .plain import plain_fields


class AuditStatus(Word):
    DONE = "done"
    ERROR = "error"


class Blame(Word):
    PIVOT = "pivot"
    PLACEMENT = "placement"


class Rating(Word):
    """What the share of free floor means."""

    TOO_DENSE = "too dense for robots"
    DENSE = "dense"
    SUITS_A_WAREHOUSE = "suits a warehouse"
    SPARSE = "sparse"
    WASTED = "wasted space"


class SceneFinding(NamedTuple):
    code: Code
    severity: Severity
    prim: str | None
    message: str
    other: str | None = None  # the prim or zone that it concerns
    distance_m: float | None = None
    blame: Blame | None = None
    asset: str | None = None

    @classmethod
    def of(cls, finding: Finding, other: str | None = None) -> SceneFinding:
        return cls(finding.code, finding.severity, finding.prim, finding.message, other)


class SceneObject(NamedTuple):
    prim: str
    bounds_m: Bounds
    asset: str | None
    is_building: bool

    def to_dict(self) -> dict[str, Any]:
        """Spelled out, since a scene can hold a million."""
        bounds_m = {"min": list(self.bounds_m.min), "max": list(self.bounds_m.max)}
        return {"prim": self.prim, "bounds_m": bounds_m, "asset": self.asset, "is_building": self.is_building}


class FloorUse(NamedTuple):
    rating: Rating | None = None
    usable_m2: float | None = None
    message: str = "No floor was found."
    map: str | None = None


class FaultyAsset(NamedTuple):
    """A file whose pivot misplaces these prims, with the command that fixes it."""

    asset: str
    prims: tuple[str, ...]
    fix: str


@dataclass(frozen=True)
class AuditReport:
    path: str
    settings: Settings
    status: AuditStatus = AuditStatus.DONE
    message: str = ""
    free_space_pct: float | None = None
    occupancy: FloorUse = field(default_factory=FloorUse)
    findings: tuple[SceneFinding, ...] = ()
    faulty_assets: tuple[FaultyAsset, ...] = ()
    objects: tuple[SceneObject, ...] = ()
    tool: Tool = field(default_factory=Tool)

    @classmethod
    def failed(cls, path: str, cause: str, settings: Settings) -> AuditReport:
        message = f"{path}: {with_paths_like(cause, path)}"
        return cls(path, settings, AuditStatus.ERROR, message, occupancy=FloorUse(message=message))

    @property
    def needs_attention(self) -> bool:
        return any(finding.severity != Severity.INFO for finding in self.findings)

    @property
    def media(self) -> list[str]:
        return [self.occupancy.map] if self.occupancy.map else []

    def to_dict(self) -> dict[str, Any]:
        summary = Counter(finding.code.value for finding in self.findings)
        return {**document_header(self.tool, self.settings), "summary": dict(summary), **plain_fields(self)}
