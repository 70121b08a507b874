"""How a workflow's steps are run.

Workflows are coroutines, so that the panel can keep its window alive between and within their steps. Everyone else uses
the plain driver, which never waits, and `run_now`, which needs no event loop.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from pxr import Usd

from ..model.asset import Asset
from ..model.asset_report import AssetReport
from ..usd.read.reading import Reading
from ..usd.read.survey import Checkpoint, no_pause

if TYPE_CHECKING:
    from ..render.filming import Filming, Render

T = TypeVar("T")


class Driver:
    async def read(self, stage: Usd.Stage, prim: str | None, work: Callable[[Checkpoint], T]) -> T:
        """Run work that reads this prim, or the asset, of a stage that someone else may be editing."""
        return work(no_pause)

    async def compute(self, work: Callable[..., T], *arguments: Any) -> T:
        """Run work that touches no such stage."""
        return work(*arguments)

    def report_progress(self, activity: str, share: float) -> None:
        """`share` is how much of the whole job is done."""

    def note_reading(self, reading: Reading) -> None:
        """The asset has been read; any edit from now on makes its result out of date."""

    async def show_score(self, asset: Asset, report: AssetReport) -> None:
        """The score is known; the videos are still to come."""

    @asynccontextmanager
    async def renderer(self, asset: Asset, filming: Filming) -> AsyncIterator[Render | None]:
        """What renders a shot's frames, or None for no videos. Raise CaptureError to say why that is not possible."""
        from ..render.cpu import CpuRenderer

        yield partial(self.compute, CpuRenderer(filming.geometry).frames)


def run_now(workflow: Coroutine[Any, Any, T]) -> T:
    try:
        workflow.send(None)
    except StopIteration as finished:
        return finished.value
    raise RuntimeError("a workflow waited, which only the panel's driver may do")
