"""How a workflow's steps are run.

Workflows are coroutines, so that the panel can keep its window alive between and within their steps. Everyone else uses
the plain driver, which never waits, and `run_now`, which needs no event loop.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from pxr import Usd

from ..core.packages import Package
from ..model.asset import Asset
from ..model.asset_report import AssetReport
from ..usd.read.reading import Reading
from ..usd.read.survey import Checkpoint, no_pause

if TYPE_CHECKING:
    from ..render.filming import Filming, Render

T = TypeVar("T")


class Driver:
    makes_videos = True

    async def read(self, stage: Usd.Stage, prim: str | None, work: Callable[[Checkpoint], T]) -> T:
        """Run work that reads this prim, or the asset, of a stage that someone else may be editing."""
        return work(no_pause)

    async def compute(self, work: Callable[..., T], *arguments: Any) -> T:
        """Run work that touches no such stage."""
        return work(*arguments)

    async def provide(self, package: Package) -> None:
        """Install a package if it is missing, where that is our job. The step that needs it reports its absence."""

    def report_progress(self, activity: str, share: float) -> None:
        """`share` is how much of the whole job is done."""

    def note_reading(self, reading: Reading) -> None:
        """The asset has been read; any edit from now on makes its result out of date."""

    async def show_score(self, asset: Asset, report: AssetReport) -> None:
        """The score is known; the videos are still to come."""

    @asynccontextmanager
    async def renderer(self, asset: Asset, filming: Filming) -> AsyncIterator[Render | None]:
        """The host's own renderer, or None if it has none. Raise CaptureError to say why it cannot be used."""
        yield None


def run_now(workflow: Coroutine[Any, Any, T]) -> T:
    try:
        workflow.send(None)
    except StopIteration as finished:
        return finished.value
    raise RuntimeError("a workflow waited, which only the panel's driver may do")
