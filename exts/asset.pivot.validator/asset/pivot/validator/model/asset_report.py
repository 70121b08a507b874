"""What a validation returns: paths, numbers and sentences, never live prims. Metres, Z up."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..core.decisions import DecidedFix
from ..core.enums import INTENTS, Intent, Word
from ..core.errors import PivotError, describe, is_unexpected, traceback_text
from ..core.paths import with_paths_like
from ..core.phrases import length
from .findings import Code, Finding
from .measures import Bounds, Point
from .plain import plain_fields

GAP_SHARE = 0.02  # of an asset's height: a smaller gap to the ground is none
NEGLIGIBLE_M = 0.002  # a smaller difference is worth no advice and no warning
CHECK_WEIGHTS = {"base": 0.70, "centered": 0.10, "tilt": 0.10, "spin": 0.10}


class Status(Word):
    PASS = "pass"
    SKIPPED = "skipped"
    ERROR = "error"


class Reason(Word):
    """Why an asset did not pass. The first three go with `skipped`, the rest with `error`."""

    BELOW_THRESHOLD = "below_threshold"
    NOT_VISIBLE = "not_visible"
    INCOMPLETE = "incomplete"
    UNUSABLE = "unusable"
    CRASHED = "crashed"
    TIMED_OUT = "timed_out"


class OriginKind(Word):
    BASE = "base"
    FLOOR = "floor"
    HINGE = "hinge"
    AXLE = "axle"
    ATTACHMENT = "attachment"
    BODY = "body"
    CENTER = "center"
    ARBITRARY = "arbitrary"


class Action(Word):
    """The most pressing first."""

    MOVE = "move"
    REVIEW = "review"
    KEEP = "keep"


class Explanation(Word):
    """Why a failed check is no fault."""

    SHAPE = "shape"
    ORIGIN = "origin"


class Tone(Word):
    """How a result is coloured, by every front end."""

    GOOD = "good"
    NOTE = "note"
    WARN = "warn"
    BAD = "bad"
    DIM = "dim"


class ChainStatus(Word):
    PASS = "pass"
    WARN = "warn"
    NOT_APPLICABLE = "not_applicable"


class Check(NamedTuple):
    passed: bool
    value_m: float
    limit_m: float
    message: str
    unavoidable_m: float | None = None  # tilt only: the depth with the pivot at bottom centre
    depths_m: tuple[float, ...] | None = None  # tilt only: one per step
    explained_by: Explanation | None = None

    @property
    def is_fault(self) -> bool:
        return not self.passed and self.explained_by is None

    @property
    def mark(self) -> str:
        """For a table: "ok", "no", or a dash where failing is no fault."""
        if self.passed:
            return "ok"
        return "no" if self.is_fault else "-"

    @property
    def tone(self) -> Tone:
        if self.passed:
            return Tone.GOOD
        return Tone.WARN if self.is_fault else Tone.DIM

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in plain_fields(self).items() if value is not None}


class Candidate(NamedTuple):
    """A place where the pivot could go. `name` is a target of a fix."""

    name: str
    point_m: Point
    distance_m: float

    @property
    def label(self) -> str:
        return f"{self.name} ({length(self.distance_m)} away)"


class Advice(NamedTuple):
    """What to do about the pivot. For a review, the target is the best candidate."""

    action: Action
    target: str
    point_m: Point
    why: str  # one sentence
    point_stage: Point  # the same move, along the stage's own axes and in its units
    reason: str = ""  # the part of `why` that says what is wrong, or right


class Spawn(NamedTuple):
    """Place this body at this height, and the asset's lowest point touches the ground."""

    body: str
    height_m: float

    @property
    def sentence(self) -> str:
        height_m = round(self.height_m, 4) + 0.0
        return f"With init_state.pos = (0, 0, {height_m:g}), which places {self.body}, it touches the ground."


class Origin(NamedTuple):
    """What the origin sits on."""

    kind: OriginKind = OriginKind.ARBITRARY
    evidence: str = "Nothing was measured."
    axis: Point | None = None
    declared: Intent | None = None
    confirmed: bool | None = None
    candidates: tuple[Candidate, ...] = ()
    video: str | None = None

    @property
    def seeming_intent(self) -> Intent:
        """What to declare, to keep it as it is."""
        return Intent(self.kind) if self.kind in INTENTS else Intent.KEEP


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

    status: ChainStatus = ChainStatus.NOT_APPLICABLE
    evidence: str = "Nothing suggests moving parts."
    links: tuple[Link, ...] = ()
    video: str | None = None


class Views(NamedTuple):
    """What a page needs to show a decision on the asset's picture."""

    projection: tuple[float, ...]  # four rows of three: (x, y, z, 1) to (u w, v w, w), with u and v from 0 to 1
    turned: str  # a strip of pictures
    turns: tuple[str, ...]  # one for each of them


@dataclass(frozen=True)
class AssetReport:
    """One entry of report.json."""

    path: str
    status: Status
    reason: Reason | None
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
    advice: Advice | None = None  # None without a score
    spawn: Spawn | None = None
    views: Views | None = None  # with the thumbnail
    settings_file: str | None = None
    decided: DecidedFix | None = None  # the entry of [fixes] that it has had
    in_baseline: bool = False  # all that needs attention is in the baseline too, and was no better there
    traceback: str | None = None  # where the fault was ours

    @classmethod
    def failed(cls, path: str, cause: str, reason: Reason) -> AssetReport:
        return cls(path, Status.ERROR, reason, f"{path}: {with_paths_like(cause, path)}")

    @classmethod
    def of_error(cls, path: str, error: Exception) -> AssetReport:
        report = cls.failed(path, describe(error), Reason.UNUSABLE if isinstance(error, PivotError) else Reason.CRASHED)
        if is_unexpected(error):
            return replace(report, traceback=with_paths_like(traceback_text(error), path))
        return report

    @property
    def title(self) -> str:
        """The file, with the prim and the variants that set this entry apart from others of it."""
        details = [f"{{{name}={variant}}}" for name, variant in self.variants.items()]
        return " ".join([self.path, *details])

    @property
    def action(self) -> Action | None:
        return self.advice and self.advice.action

    @property
    def verdict(self) -> str:
        """In a word or two: the advice, or why there is none."""
        if self.action and self.reason in (None, Reason.BELOW_THRESHOLD):
            return self.action.value
        return (self.reason if self.status == Status.SKIPPED and self.reason else self.status).spaced

    @property
    def tone(self) -> Tone:
        if self.status == Status.ERROR:
            return Tone.BAD
        if self.verdict == Action.REVIEW or (self.verdict == Action.KEEP and self.needs_attention):
            return Tone.NOTE
        return Tone.GOOD if self.verdict in (Action.KEEP, Status.PASS) else Tone.WARN

    @property
    def options(self) -> tuple[Candidate, ...]:
        """The places to choose from, best first, where the choice is left to a person."""
        return self.origin.candidates if self.action == Action.REVIEW else ()

    @property
    def awaits_declaring(self) -> bool:
        """Whether it is below the threshold and nobody has said that its origin is meant."""
        is_decided = self.action == Action.KEEP and self.decided and self.decided.to
        return self.reason == Reason.BELOW_THRESHOLD and self.origin.declared is None and not is_decided

    @property
    def needs_attention(self) -> bool:

        is_unjudged = self.reason not in (None, Reason.BELOW_THRESHOLD)
        is_advised_against = self.action in (Action.MOVE, Action.REVIEW)
        has_findings = any(finding.needs_attention for finding in self.findings)
        return is_unjudged or is_advised_against or self.awaits_declaring or has_findings

    @property
    def fails_gate(self) -> bool:
        """What --strict counts."""
        return self.needs_attention and not self.in_baseline

    @property
    def concerns(self) -> list[str]:
        """What needs attention besides the advice, in a word each."""
        words = [str(finding.code) for finding in self.findings if finding.needs_attention]
        if self.action == Action.KEEP and self.awaits_declaring:
            words.append("undeclared")
        return list(dict.fromkeys(words))

    @property
    def media(self) -> list[str]:
        """The files that this entry names, relative to its report."""
        files = [*self.videos.values(), self.origin.video, self.chain.video, self.thumbnail, self.scratch_stage]
        files.append(self.views.turned if self.views else None)
        return [file for file in files if file]

    @property
    def metrics(self) -> dict[str, float | None]:
        """The result under SimReady's metric names."""
        passed = {name: check.passed for name, check in self.checks.items()}
        return {
            "pivot_score": self.score,
            "pivot_pivot_height_pct": self.height_pct,
            "pivot_pivot_at_base": int(passed.get("base", False)),
            "pivot_pivot_centered_xy": int(passed.get("centered", False)),
            "pivot_ground_penetration": int(not passed.get("tilt", True)),
            "pivot_orbital_motion": int(not passed.get("spin", True)),
            "pivot_passed": int(self.status == Status.PASS),
        }

    @property
    def height_pct(self) -> float | None:
        """The pivot's height above the bottom, as a share of the asset's. None for a flat asset that is off it."""
        if not (self.checks and self.bounds_m):
            return None
        height_m = self.bounds_m.size[2]
        if height_m > 0:
            return round(100 * self.checks["base"].value_m / height_m, 2)
        return 0.0 if self.checks["base"].passed else None

    def has(self, code: Code) -> bool:
        return any(finding.code == code for finding in self.findings)

    def with_no_video(self, cause: str) -> AssetReport:
        """The report with a finding that says why a video is missing."""
        finding = Code.NO_VIDEO.at(None, f"No video: {with_paths_like(cause, self.path)}")
        return self if finding in self.findings else replace(self, findings=(*self.findings, finding))

    def without_videos(self, keeps_pictures: bool) -> AssetReport:
        return replace(
            self,
            videos=dict.fromkeys(self.videos),
            thumbnail=self.thumbnail if keeps_pictures else None,
            views=self.views if keeps_pictures else None,
            origin=self.origin._replace(video=None),
            chain=self.chain._replace(video=None),
        )

    def to_dict(self) -> dict[str, Any]:
        entry = plain_fields(self)
        if self.traceback is None:
            del entry["traceback"]
        return {**entry, "metrics": self.metrics}


def worst_first(report: AssetReport) -> tuple[bool, int, bool, float, float]:
    """A sort key: errors, assets without advice, then by advice, by score and by distance from the base."""
    if report.verdict == Action.KEEP:  # a low score is no fault in a pivot that is kept
        return True, len(Action), not report.needs_attention, 0.0, 0.0
    score = -1.0 if report.score is None else report.score
    urgency = list(Action).index(report.action) if report.action else -1
    return report.status != Status.ERROR, urgency, not report.needs_attention, score, -abs(report.height_pct or 0)
