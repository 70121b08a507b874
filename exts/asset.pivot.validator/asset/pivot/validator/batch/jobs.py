"""What workers are asked, and what they answer. Both are plain data, so they cross processes and machines."""

from __future__ import annotations

import os
from typing import Any, NamedTuple, TypedDict

from ..core.settings import Settings
from ..model.asset_report import AssetReport

Entry = dict[str, Any]  # one item of report.json's assets


class Job(NamedTuple):
    path: str
    video: bool = False


class Options(NamedTuple):
    """What all jobs of a run share."""

    settings: Settings
    out: str | None = None
    prim: str | None = None
    variant_set: str | None = None
    sweep_link: str | None = None
    save_stage: bool = False


class Outcome(TypedDict):
    entries: list[Entry]
    stamps: dict[str, list[int] | None] | None  # of each file that the entries depend on; None: do not reuse
    uses: list[tuple[str, str]]
    is_library: bool


def stamp(path: str) -> list[int] | None:
    """The change time catches edits that keep both size and modification time."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns]


def failure(job: Job, cause: str, reason: str) -> Outcome:
    entry = AssetReport.failed(job.path, cause, reason).to_dict()
    return {"entries": [entry], "stamps": None, "uses": [], "is_library": False}
