"""What the panel holds about the asset that it last validated."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from ...core.settings import Settings
from ...model.asset import Asset
from ...model.asset_report import AssetReport
from ...render.shots import Shot
from ...render.video import Clip
from .freshness import Freshness


@dataclass
class AssetResult:
    """The last validation, and what the panel has made of it since."""

    report: AssetReport
    settings: Settings  # as they were then
    freshness: Freshness
    prim: str | None = None
    asset: Asset | None = None
    shots: list[Shot] = field(default_factory=list)
    clips: Mapping[str, Clip] = field(default_factory=dict)

    @property
    def subject(self) -> str:
        """What was measured, by name."""
        return self.prim or os.path.basename(self.report.path)

    def require_fresh(self) -> None:
        self.freshness.require(self.subject, "Validate it again.")
