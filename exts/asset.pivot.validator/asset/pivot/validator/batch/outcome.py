"""What validating one file of a library takes and gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from ..core.files import Stamp, stamp
from ..core.paths import with_paths_like
from ..core.settings import Settings
from ..model.asset_report import AssetReport
from ..model.file_structure import FileStructure
from .tasks import Lost


class Media(IntEnum):
    """Each includes the one before it."""

    NONE = 0
    PICTURES = 1
    VIDEOS = 2


class RunOptions(NamedTuple):
    """What all files of a run share."""

    settings: Settings
    out: str | None = None
    prim: str | None = None
    variant_set: str | None = None
    sweep_link: str | None = None
    save_stage: bool = False


class Outcome(NamedTuple):
    reports: tuple[AssetReport, ...]  # one, or one for each variant
    structure: FileStructure = FileStructure()
    stamps: Mapping[str, Stamp] | None = None  # of each file that the reports depend on; None: do not reuse

    @property
    def is_scored(self) -> bool:
        return any(report.checks for report in self.reports)

    @classmethod
    def of_loss(cls, path: str, lost: Lost) -> Outcome:
        report = AssetReport.failed(path, lost.cause, lost.reason)
        return cls((replace(report, traceback=lost.traceback and with_paths_like(lost.traceback, path)),))


def have_changed(stamps: Mapping[str, Stamp]) -> bool:
    return any(stamp(file) != then for file, then in stamps.items())
