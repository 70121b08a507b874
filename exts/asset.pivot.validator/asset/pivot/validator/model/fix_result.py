"""What a fix did, to one asset or to a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.decisions import DecidedFix
from ..core.enums import Word
from ..core.errors import SettingsError, expect
from ..core.files import PathLike
from ..core.phrases import point
from ..core.settings import Settings
from .asset_report import Action, AssetReport
from .measures import Point
from .reshape import Reshape


class Moves(Word):
    """When a fix moves the pivot to its target. Otherwise it only reshapes."""

    ALWAYS = "always"
    NEVER = "never"
    AS_ADVISED = "as_advised"
    UNLESS_DECLARED = "unless_declared"

    def includes(self, report: AssetReport) -> bool:
        if self == Moves.AS_ADVISED:
            return report.action == Action.MOVE
        return self == Moves.ALWAYS or (self == Moves.UNLESS_DECLARED and not report.origin.declared)


class FixRequest(NamedTuple):
    settings: Settings
    target: str | Point
    prim: str | None = None
    reshape: Reshape = Reshape()
    moves: Moves = Moves.ALWAYS
    decided: DecidedFix | None = None  # to note in the asset, so that it is not done twice

    @property
    def rewrites(self) -> bool:
        """Whether there is work to do even where the pivot stays."""
        has_overrides = self.settings.up_axis or self.settings.meters_per_unit
        return bool(self.reshape.is_wanted or has_overrides or self.decided is not None)


class FixStatus(Word):
    FIXED = "fixed"
    UNCHANGED = "unchanged"
    DRY_RUN = "dry_run"
    LEFT_ALONE = "left_alone"
    REFUSED = "refused"  # only in a folder; a fix of one asset raises instead


class HeldScene(NamedTuple):
    """A scene whose placements were kept where they are."""

    path: str
    placements: int
    backup: str | None


@dataclass(frozen=True)
class FixResult:
    status: FixStatus
    offset_m: Point  # how far the geometry moves relative to the pivot
    before: AssetReport
    after: AssetReport | None = None
    notes: tuple[str, ...] = ()  # or why it was left alone or refused
    is_mended: bool = False  # an earlier fix had gone stale
    reshape: Reshape = field(default_factory=Reshape)  # what was done before the move; `offset_m` follows it
    written: str | None = None
    backup: str | None = None
    undo: Callable[[], None] | None = field(default=None, repr=False)  # for an open stage

    @property
    def message(self) -> str:
        return " ".join([self.summary, *self.remaining])

    @property
    def summary(self) -> str:
        """What was done."""
        if self.status == FixStatus.REFUSED:
            return " ".join(self.notes)
        if self.status == FixStatus.LEFT_ALONE:
            return f"Left alone. {' '.join(self.notes)}"
        if self.status == FixStatus.UNCHANGED:
            return "The pivot is already there."
        assert self.after
        is_done = self.status == FixStatus.FIXED
        sentences = []
        if self.is_mended:
            sentences.append(f"{'Mended' if is_done else 'Would mend'} an earlier fix that had gone stale.")
        if self.reshape.is_wanted:
            sentences.append(f"It {'is' if is_done else 'would be'} {self.reshape.phrase}.")
        if any(self.offset_m):
            subject = f"the geometry of {self.before.prim}" if self.before.prim else "the geometry"
            sentences.append(
                f"{'Moved' if is_done else 'Would move'} {subject} by {point(self.offset_m)} relative to the pivot."
            )
        elif not (self.is_mended or self.reshape.is_wanted):
            sentences.append(
                f"The geometry stays; only frames, units or extents {'were' if is_done else 'would be'} corrected."
            )
        sentences.append(f"Score {self.before.score:.2f} -> {self.after.score:.2f}.")
        return " ".join([*sentences, *self.notes])

    @property
    def remaining(self) -> list[str]:
        """What is still wrong with the result: a sentence for each kind of fault."""
        if self.after is None:
            return []
        faults = {finding.code: finding for finding in reversed(self.after.findings) if finding.needs_attention}
        sentences = [f"Still wrong ({code}): {finding.message}" for code, finding in reversed(faults.items())]
        if self.after.action == Action.MOVE:
            sentences.append(f"The advice is now: {self.after.message}")
        return sentences

    @classmethod
    def untouched(cls, status: FixStatus, report: AssetReport, why: str) -> FixResult:
        return cls(status, (0.0, 0.0, 0.0), report, notes=(why,))


class Fixes(NamedTuple):
    """Of one command."""

    results: list[FixResult]
    scenes: Sequence[HeldScene] = ()
    settings_files: Sequence[str] = ()
    notes: Sequence[str] = ()


def scene_paths(scenes: Iterable[PathLike], out: PathLike | None) -> list[str]:
    """The scenes that a fix is to hold."""
    expect("scenes", scenes, list | tuple | set, "a list of paths")
    if scenes and out:
        raise SettingsError("--scene goes with --in-place: with --out, the files that the scene places do not change.")
    return [os.fspath(scene) for scene in scenes]
