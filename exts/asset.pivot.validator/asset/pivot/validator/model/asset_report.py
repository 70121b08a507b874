"""What a validation returns: paths, numbers and sentences, never live prims. Metres, Z up."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from ..core.errors import AssetError, describe

Point = tuple[float, float, float]
Severity = Literal["info", "warning", "error"]
Status = Literal["pass", "skipped", "error"]

CHECK_WEIGHTS = {"base": 0.70, "centered": 0.10, "tilt": 0.10, "spin": 0.10}


class Finding(NamedTuple):
    code: str
    severity: Severity
    prim: str | None
    message: str


class SceneFinding(NamedTuple):
    code: str
    severity: Severity
    prim: str | None
    message: str
    other: str | None = None  # the prim or zone that it concerns
    distance_m: float | None = None
    blame: Literal["pivot", "placement"] | None = None
    asset: str | None = None


class Bounds(NamedTuple):
    min: Point
    max: Point

    @property
    def size(self) -> Point:
        return as_point([high - low for low, high in zip(self.min, self.max)])

    @property
    def center(self) -> Point:
        return as_point([(high + low) / 2 for low, high in zip(self.min, self.max)])


class Check(NamedTuple):
    passed: bool
    value_m: float
    limit_m: float
    message: str
    unavoidable_m: float | None = None  # tilt only: the depth with the pivot at bottom centre
    depths_m: tuple[float, ...] | None = None  # tilt only: one per step

    @property
    def fact(self) -> str:
        """The message without its advice."""
        return self.message.partition(". ")[0].rstrip(".") + "."


class Candidate(NamedTuple):
    """A place where the pivot could go. `name` is a target of a fix."""

    name: str
    point_m: Point
    distance_m: float


class Origin(NamedTuple):
    """What the origin sits on."""

    kind: str = "arbitrary"
    evidence: str = "Nothing was measured."
    axis: Point | None = None
    declared: str | None = None
    confirmed: bool | None = None
    candidates: tuple[Candidate, ...] = ()
    video: str | None = None

    @property
    def looks_meant(self) -> bool:
        """The centre of a box, which has no axis, is as often a modelling tool's default."""
        return self.axis is not None or self.kind == "attachment"


class Link(NamedTuple):
    """A moving part. It turns about `axis` through `pivot_m`."""

    prim: str
    parent: str | None
    depth: int
    pivot_m: Point
    axis: Point
    joint: str | None = None


class Chain(NamedTuple):
    """The links in tree order: each parent comes before its children."""

    status: Literal["pass", "warn", "not_applicable"] = "not_applicable"
    evidence: str = "Nothing suggests moving parts."
    links: tuple[Link, ...] = ()
    video: str | None = None


@dataclass(frozen=True)
class AssetReport:
    """One entry of report.json."""

    path: str
    status: Status
    reason: str | None
    message: str
    prim: str | None = None  # if the user named one
    variants: Mapping[str, str] = field(default_factory=dict)
    score: float | None = None
    up_axis: str | None = None
    meters_per_unit: float | None = None
    bounds_m: Bounds | None = None
    checks: Mapping[str, Check] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    chain: Chain = field(default_factory=Chain)
    findings: tuple[Finding, ...] = ()
    videos: Mapping[str, str | None] = field(default_factory=lambda: {"tilt": None, "spin": None})
    thumbnail: str | None = None
    scratch_stage: str | None = None

    @classmethod
    def failed(cls, path: str, cause: str, reason: str) -> AssetReport:
        return cls(path, "error", reason, f"{path}: {cause}")

    @classmethod
    def of_error(cls, path: str, error: Exception) -> AssetReport:
        return cls.failed(path, describe(error), "unusable" if isinstance(error, AssetError) else "crashed")

    def without_video(self, cause: str) -> AssetReport:
        finding = no_video(cause)
        return self if finding in self.findings else replace(self, findings=(*self.findings, finding))

    @property
    def metrics(self) -> dict[str, float | None]:
        """The result under SimReady's metric names."""
        passed = {name: check.passed for name, check in self.checks.items()}
        height_m = self.bounds_m.size[2] if self.bounds_m else 0.0
        height_pct = None
        if passed and height_m > 0:
            height_pct = round(100 * self.checks["base"].value_m / height_m, 2)
        elif passed.get("base"):
            height_pct = 0.0
        return {
            "pivot_score": self.score,
            "pivot_pivot_height_pct": height_pct,
            "pivot_pivot_at_base": int(passed.get("base", False)),
            "pivot_pivot_centered_xy": int(passed.get("centered", False)),
            "pivot_ground_penetration": int(not passed.get("tilt", True)),
            "pivot_orbital_motion": int(not passed.get("spin", True)),
            "pivot_passed": int(self.status == "pass"),
        }

    def to_dict(self) -> dict[str, Any]:
        entry = {name: plain(value) for name, value in vars(self).items()}
        for name, check in entry["checks"].items():
            entry["checks"][name] = {key: value for key, value in check.items() if value is not None}
        return {**entry, "metrics": self.metrics}


def no_video(cause: str) -> Finding:
    return Finding("no_video", "info", None, f"No video: {cause}")


def as_point(values: Any) -> Point:
    x, y, z = (tidy(value) for value in values)
    return x, y, z


def tidy(metres: float) -> float:
    """Round to a nanometre, which drops float noise and the sign of zero."""
    return round(float(metres), 9) + 0.0


def plain(value: Any) -> Any:
    """Results as the lists and dicts of JSON."""
    if isinstance(value, tuple):
        if hasattr(value, "_fields"):
            return dict(zip(value._fields, map(plain, value)))
        return [plain(item) for item in value] if value and isinstance(value[0], tuple) else list(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value
