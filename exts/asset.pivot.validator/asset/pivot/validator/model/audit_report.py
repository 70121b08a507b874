"""The result of an audit: audit.json."""

from __future__ import annotations

import math
import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ..core.enums import Word
from ..core.files import PathLike
from ..core.paths import with_paths_like
from ..core.phrases import count
from ..core.settings import Settings
from .findings import Code, Finding, Severity
from .library_report import MarkedPicture, Tool, document_header
from .measures import Bounds, Point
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


class AuditFiles(NamedTuple):
    """What an audit reads and writes, beside the scene."""

    out: PathLike | None = None  # the folder for the report, its pictures and its maps
    repair: PathLike | None = None
    baseline: PathLike | None = None


class SceneFinding(NamedTuple):
    code: Code
    severity: Severity
    prim: str | None
    message: str
    other: str | None = None  # the prim or zone that it concerns
    distance_m: float | None = None
    blame: Blame | None = None
    asset: str | None = None
    position_m: Point | None = None  # the middle of its underside
    picture: str | None = None  # a close-up, for the first of a group
    waived: bool = False
    in_baseline: bool = False

    @property
    def fails_gate(self) -> bool:
        return self.severity != Severity.INFO and not self.in_baseline

    @classmethod
    def of(cls, finding: Finding, other: str | None = None) -> SceneFinding:
        return cls(finding.code, finding.severity, finding.prim, finding.message, other)


class FindingGroup(NamedTuple):
    """The findings of one kind about the copies of one asset, the largest first."""

    code: Code
    severity: Severity
    asset: str | None
    findings: tuple[SceneFinding, ...]

    @property
    def name(self) -> str:
        if len(self.findings) == 1 or self.asset is None:
            return self.findings[0].prim or "The scene"
        return f"{os.path.basename(self.asset)}, {len(self.findings):,} copies"


class SceneObject(NamedTuple):
    prim: str
    bounds_m: Bounds
    asset: str | None
    is_building: bool

    def to_dict(self) -> dict[str, Any]:
        """Spelled out, since a scene can hold a million."""
        bounds_m = {"min": list(self.bounds_m.min), "max": list(self.bounds_m.max)}
        return {"prim": self.prim, "bounds_m": bounds_m, "asset": self.asset, "is_building": self.is_building}


class Storey(NamedTuple):
    level_m: float
    usable_m2: float
    free_space_pct: float | None
    map: str | None = None
    yaml: str | None = None  # the map for a robot, and
    pgm: str | None = None  # its image


class FloorUse(NamedTuple):
    rating: Rating | None = None
    usable_m2: float | None = None
    message: str = "No floor was found."
    map: str | None = None
    storeys: tuple[Storey, ...] = ()


class Repair(NamedTuple):
    file: str
    moved: tuple[str, ...]
    left: tuple[str, ...]  # that float or are sunk, and could not be moved

    @property
    def sentence(self) -> str:
        left = f" {len(self.left):,} with nothing beneath, or inside an instance, stay as they are." * bool(self.left)
        return f"Open {self.file} in place of the scene: it moves {count(len(self.moved), 'object')}.{left}"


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
    pictures: tuple[MarkedPicture, ...] = ()
    repair: Repair | None = None
    notes: tuple[str, ...] = ()
    tool: Tool = field(default_factory=Tool)

    @classmethod
    def failed(cls, path: str, cause: str, settings: Settings) -> AuditReport:
        message = f"{path}: {with_paths_like(cause, path)}"
        return cls(path, settings, AuditStatus.ERROR, message, occupancy=FloorUse(message=message))

    @property
    def needs_attention(self) -> bool:
        return any(finding.fails_gate for finding in self.findings)

    @cached_property
    def groups(self) -> list[FindingGroup]:
        """In the order of their largest findings."""
        members = defaultdict(list)
        for number, finding in enumerate(sorted(self.findings, key=largest_first)):
            members[finding.code, finding.severity, finding.asset or number].append(finding)
        return [FindingGroup(*key[:2], group[0].asset, tuple(group)) for key, group in members.items()]

    @property
    def media(self) -> list[str]:
        files = [self.occupancy.map, *(picture.file for picture in self.pictures)]
        files += [file for storey in self.occupancy.storeys for file in (storey.map, storey.yaml, storey.pgm)]
        files += [finding.picture for finding in self.findings]
        return list(dict.fromkeys(filter(None, files)))

    @property
    def totals(self) -> str:
        faults = sum(finding.fails_gate for finding in self.findings)
        known = sum(finding.in_baseline for finding in self.findings)
        parts = [count(len(self.objects), "object"), f"{count(faults, 'finding')} to look at"]
        parts += [f"{known:,} in the baseline"] * bool(known)
        parts += [count(len(self.findings) - faults - known, "note")] * (len(self.findings) > faults + known)
        return f"{', '.join(parts)}."

    def to_dict(self) -> dict[str, Any]:
        summary = Counter(finding.code.value for finding in self.findings)
        return {**document_header(self.tool, self.settings), "summary": dict(summary), **plain_fields(self)}


def largest_first(finding: SceneFinding) -> tuple[int, float]:
    """A sort key."""
    return list(Severity).index(finding.severity), -(finding.distance_m or math.inf)
