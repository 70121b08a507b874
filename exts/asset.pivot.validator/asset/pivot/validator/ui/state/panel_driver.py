"""Running a workflow under a window that must stay alive, and showing its results as they come."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pxr import Usd

from ...core.errors import CaptureError
from ...core.files import stamp
from ...core.packages import Package
from ...core.settings import Settings
from ...model.asset import Asset
from ...model.asset_report import AssetReport
from ...render.filming import Filming, Render
from ...usd.read.opening import find_root
from ...usd.read.reading import Reading
from ...usd.read.survey import Checkpoint
from ...usd.read.watching import EditWatch
from ...workflows.driver import Driver
from ..host import Host, Progress
from .asset_result import AssetResult
from .freshness import Freshness
from .turns import in_thread, in_turns

T = TypeVar("T")


@dataclass
class PanelDriver(Driver):
    host: Host
    settings: Settings
    makes_videos: bool = field()  # no default, though a plain driver has one
    on_progress: Progress
    on_score: Callable[[AssetResult], None]
    result: AssetResult | None = None
    _freshness: Freshness = field(default_factory=lambda: Freshness({}))

    async def read(self, stage: Usd.Stage, prim: str | None, work: Callable[[Checkpoint], T]) -> T:
        return await in_turns(stage, find_root(stage, prim).GetPath(), work, self.host.next_frame)

    async def compute(self, work: Callable[..., T], *arguments: Any) -> T:
        return await in_thread(work, *arguments)

    async def provide(self, package: Package) -> None:
        await self.host.provide(package, self.on_progress)

    def report_progress(self, activity: str, share: float) -> None:
        self.on_progress(activity, share)

    def note_reading(self, reading: Reading) -> None:
        asset = reading.asset
        self._freshness = watch(self.host, [asset.root, *asset.borrowed], asset.files)

    async def show_score(self, asset: Asset, report: AssetReport) -> None:

        self.result = AssetResult(report, self.settings, self._freshness, report.prim, asset)
        self.on_score(self.result)
        for _ in range(2):  # let the panel draw the score before a busy thread competes for the GIL
            await self.host.next_frame()

    @asynccontextmanager
    async def renderer(self, asset: Asset, filming: Filming) -> AsyncIterator[Render | None]:
        result = self.result
        assert result
        replaced = {shot.name for shot in filming.shots}
        result.shots = [*(shot for shot in result.shots if shot.name not in replaced), *filming.shots]
        result.clips = ChainMap(filming.clips, dict(result.clips))  # each clip plays as soon as it is filmed
        try:
            if not self.host.is_previewing:
                await self.host.begin_preview(asset, filming.report, result.shots)
            if self.makes_videos:
                async with self.host.renderer(filming, self.on_progress) as render:
                    yield render
            else:
                yield None
        except Exception as error:
            if not isinstance(error, CaptureError):  # the preview may be in any state
                self.host.end_preview()
            raise


def watch(host: Host, prims: Sequence[str], files: Sequence[str]) -> Freshness:
    """In Kit a result describes the open stage, whatever happens to its files."""
    stamps = {file: stamp(file) for file in files} if host.owns_stage else {}
    stage = host.live_stage()
    return Freshness(stamps, stage and EditWatch(stage, prims))
