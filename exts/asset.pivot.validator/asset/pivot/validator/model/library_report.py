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


class Lineup(NamedTuple):
    pictures: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class LibraryReport:
    assets: tuple[AssetReport, ...]
    settings: Settings
    included_files: tuple[IncludedFile, ...] = ()
    is_complete: bool = True  # false after Ctrl+C
    lineup: Lineup | None = None
    tool: Tool = field(default_factory=Tool)

    @property
    def attention_count(self) -> int:
        return sum(asset.needs_attention for asset in self.assets)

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
            "complete": self.is_complete,
            "advice": {action.value: self.advised(action) for action in Action},
        }
        document = {
            **document_header(self.tool, self.settings),
            "summary": summary,
            "assets": to_plain(self.assets),
            "parts": to_plain(self.included_files),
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
        )


def document_header(tool: Tool, settings: Settings) -> dict[str, Any]:
    return {"schema_version": SCHEMA_VERSION, "tool": to_plain(tool), "settings": settings.to_dict()}
