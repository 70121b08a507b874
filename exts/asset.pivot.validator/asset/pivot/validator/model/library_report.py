"""The result of a run over assets: report.json, and lineup.json."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..core.settings import Settings
from ..core.version import NAME, VERSION
from .asset_report import Action, AssetReport, Status
from .plain import from_plain, to_plain

SCHEMA_VERSION = 1


class Tool(NamedTuple):
    name: str = NAME
    version: str = VERSION


class IncludedFile(NamedTuple):
    """A file that is no asset of its own, such as a payload. The JSON lists these under `parts`."""

    path: str
    used_by: str | None


class Mark(NamedTuple):
    """Where something is in a picture, in shares of its width and of its height."""

    subject: str  # an asset's path, or a prim's
    u: float
    v: float


class MarkedPicture(NamedTuple):
    file: str
    title: str
    marks: tuple[Mark, ...] = ()


class Lineup(NamedTuple):
    pictures: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    marked: tuple[MarkedPicture, ...] = ()  # the same pictures


@dataclass(frozen=True)
class LibraryReport:
    assets: tuple[AssetReport, ...]
    settings: Settings
    included_files: tuple[IncludedFile, ...] = ()
    is_complete: bool = True  # false after Ctrl+C
    lineup: Lineup | None = None
    tool: Tool = field(default_factory=Tool)
    notes: tuple[str, ...] = ()  # about the settings, such as a pattern that matches nothing

    @property
    def attention_count(self) -> int:
        """What --strict counts."""
        return sum(asset.fails_gate for asset in self.assets)

    @property
    def baseline_count(self) -> int:
        return sum(asset.in_baseline for asset in self.assets)

    @property
    def settings_files(self) -> list[str]:
        return list(filter(None, dict.fromkeys([self.settings.file, *(asset.settings_file for asset in self.assets)])))

    @property
    def media(self) -> list[str]:
        return [file for asset in self.assets for file in asset.media]

    def count(self, status: Status) -> int:
        return sum(asset.status == status for asset in self.assets)

    def advised(self, action: Action) -> int:
        return sum(asset.action == action for asset in self.assets)

    def to_dict(self) -> dict[str, Any]:
        summary = {
            "total": len(self.assets),
            **{status.value: self.count(status) for status in Status},
            "needs_attention": self.attention_count,
            "in_baseline": self.baseline_count,
            "complete": self.is_complete,
            "advice": {action.value: self.advised(action) for action in Action},
        }
        document = {
            **document_header(self.tool, self.settings),
            "summary": summary,
            "assets": to_plain(self.assets),
            "parts": to_plain(self.included_files),
            "notes": list(self.notes),
        }
        if self.lineup:
            document["lineup"] = to_plain(self.lineup)
        return document

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> LibraryReport:
        return cls(
            assets=tuple(from_plain(AssetReport, entry) for entry in document["assets"]),
            settings=Settings.from_dict(document["settings"]),
            included_files=tuple(from_plain(IncludedFile, entry) for entry in document["parts"]),
            is_complete=document["summary"]["complete"],
            lineup=from_plain(Lineup, document["lineup"]) if "lineup" in document else None,
            tool=from_plain(Tool, document["tool"]),
            notes=tuple(document.get("notes", ())),
        )


def document_header(tool: Tool, settings: Settings) -> dict[str, Any]:
    return {"schema_version": SCHEMA_VERSION, "tool": to_plain(tool), "settings": settings.to_dict()}
