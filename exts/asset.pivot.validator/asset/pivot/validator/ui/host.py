"""What the panel needs from the program around it. Kit and the standalone window each provide one."""

from __future__ import annotations

import asyncio
import webbrowser
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pxr import Usd

from ..core.packages import Package
from ..core.settings import Settings
from ..geometry.picking import Sight
from ..geometry.transforms import Array
from ..model.asset import Asset
from ..model.asset_report import AssetReport
from ..model.measures import Bounds, Point
from ..render.filming import Render
from ..usd.edit.live_edit import LiveEdit

if TYPE_CHECKING:
    from ..render.filming import Filming
    from ..render.shots import Shot

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is done


class Marker(NamedTuple):
    """Where a pivot would go, to show in the user's own scene. Points are in the frame of the report."""

    point_m: Point
    bounds_m: Bounds
    to_stage: Array
    on_click: Callable[[Sight], None] | None  # given in the stage's frame


class Host(ABC):
    """Methods with a body describe a host that has no viewport, selection or dialogs of its own."""

    owns_stage = False  # if so, the panel offers Undo and Save As
    how_to_undo = "Ctrl+Z undoes it."
    has_edits = False  # that Undo would take back
    is_previewing = False
    console: Sequence[str] = ()  # what OpenUSD said when the stage was opened
    on_stage_closing: Callable[[], None] | None = None

    @abstractmethod
    async def next_frame(self) -> None: ...

    @abstractmethod
    def stage_name(self) -> str | None: ...

    @abstractmethod
    async def stage(self) -> Usd.Stage:
        """The stage as it is now."""

    @abstractmethod
    def live_stage(self) -> Usd.Stage | None:
        """The stage that `stage` last gave, to listen to."""

    @abstractmethod
    async def open(self, path: str, drops_edits: bool = False) -> None:
        """Make a file the stage, unless that would lose unsaved work."""

    @abstractmethod
    def has_unsaved_work(self) -> bool: ...

    @abstractmethod
    async def save(self) -> str:
        """Save the stage over its own file, and say what was done."""

    @abstractmethod
    def copy_text(self, text: str) -> None:
        """Put it on the clipboard."""

    @abstractmethod
    async def apply(self, edit: LiveEdit) -> None:
        """Make it, as one step that can be undone."""

    @abstractmethod
    def selected_prims(self) -> list[str]: ...

    @abstractmethod
    def select(self, prim: str | None, frames: bool = False) -> None:
        """`frames` also brings it into view."""

    async def _make(self, edit: LiveEdit, steps: Iterator[None]) -> None:
        try:
            for _ in steps:
                await self.next_frame()
        except BaseException:
            edit.undo()
            raise

    @asynccontextmanager
    async def renderer(self, filming: Filming, progress: Progress) -> AsyncIterator[Render | None]:
        """The host's own renderer, or None. Raise CaptureError to say why it cannot be used."""
        yield None

    async def provide(self, package: Package, progress: Progress) -> str | None:
        """Install a package if it is missing. Returns why that failed."""
        return None

    async def self_test(self, progress: Progress) -> dict[str, str | None]:
        """Replace the stage with a sample, and try the host on it. Returns each check with its fault, if any."""
        return {}

    def describe(self) -> dict[str, str]:
        """Facts for a bug report."""
        return {}

    def start(self, coroutine: Coroutine[Any, Any, Any]) -> asyncio.Future[Any]:
        return asyncio.ensure_future(coroutine)

    async def undo(self) -> None:
        raise NotImplementedError

    async def save_as(self, path: str) -> str:
        """Write the stage's root layer, and say what was done."""
        raise NotImplementedError

    def show_marker(self, marker: Marker | None) -> None:
        return None

    async def begin_preview(self, asset: Asset, report: AssetReport, shots: Sequence[Shot]) -> None:
        """Show the scratch stage in the viewport."""
        return

    def show_pose(self, shot: Shot, step: float) -> None:
        return None

    def end_preview(self) -> None:
        return None

    def ask_export_path(self, default: str, on_chosen: Callable[[str], None]) -> bool:
        """Open the host's own dialog; False if it has none."""
        return False

    def show_file(self, path: str) -> None:
        webbrowser.open(Path(path).resolve().as_uri())

    def load_settings(self) -> Settings:
        return Settings().looking_up()

    def save_settings(self, settings: Settings) -> None:
        return None
