"""What the page's script is given. It reads these names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..core.settings_text import Line
from ..model.asset_report import Tone
from ..model.library_report import MarkedPicture


class Fact(NamedTuple):
    label: str
    text: str
    tone: Tone = Tone.DIM  # of the label; a class of the style sheet


class Spot(NamedTuple):
    """A place that the pivot could move to, and where that is in the thumbnail."""

    target: str
    label: str
    at: Sequence[float] | None


class Waivable(NamedTuple):
    code: str
    mend: Mapping[str, Any] | None = None  # the keys of a decided fix that would mend it


class Choices(NamedTuple):
    """What can be decided about a row."""

    file: int  # of the page's settings files
    key: str
    waivable: Sequence[Waivable]
    intent: str | None = None  # that Keep declares; None where the pivot cannot be decided on
    declared: str | None = None  # why it cannot be moved from here
    spots: Sequence[Spot] = ()
    turned: str | None = None
    turns: Sequence[str] = ()
    had_turn: str | None = None
    had_scale: float | None = None


class Row(NamedTuple):
    id: str  # in the address
    name: str
    verdict: str
    tone: Tone
    message: str
    facets: Mapping[str, Sequence[str]]
    tags: Sequence[str] = ()
    subjects: Sequence[str] = ()  # that pictures mark
    facts: Sequence[Fact] = ()
    command: str | None = None
    thumbnail: str | None = None
    videos: Mapping[str, str] | None = None
    choices: Choices | None = None


class SettingsFile(NamedTuple):
    path: str  # where it is to be saved
    lines: Sequence[Line]
    entries: Mapping[str, Mapping[str, Any]]  # by table and key


class Page(NamedTuple):
    title: str
    headline: str
    tone: Tone
    notes: Sequence[str]
    rows: Sequence[Row]
    facets: Sequence[str]
    pictures: Sequence[MarkedPicture] = ()
    parts: Sequence[str] = ()
    files: Sequence[SettingsFile] = ()
    next_commands: Sequence[str] = ()
    without_videos: str | None = None  # why a row may have none
    command_folder: str = ""
