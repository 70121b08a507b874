"""The host of the standalone panel: it opens files itself, and renders on the CPU."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable

from pxr import Usd

from ..batch.outcome import have_changed
from ..core.errors import PivotError
from ..core.files import Stamp, stamp
from ..core.settings import Settings
from ..usd.edit.live_edit import LiveEdit
from ..usd.read.opening import layer_files
from ..workflows.fixing import save_as
from ..workflows.sources import Opened, open_source
from .host import Host
from .state.turns import in_thread


class FileHost(Host):
    owns_stage = True
    how_to_undo = "It is not saved yet."

    def __init__(self, path: str | None, settings: Settings, next_frame: Callable[[], Awaitable[None]]) -> None:
        self._path = path
        self._settings = settings
        self._next_frame = next_frame
        self._opened: Opened | None = None
        self._edits: list[LiveEdit] = []
        self._selected: list[str] = []
        self._stamps: dict[str, Stamp] = {}
        self._is_warned = False

    async def next_frame(self) -> None:
        await self._next_frame()

    def stage_name(self) -> str | None:
        return self._path

    async def stage(self) -> Usd.Stage:
        """A change made elsewhere shows, unless there are edits here. A file that was missing may have come."""
        if self._path is None:
            raise PivotError("Open an asset first.")
        is_current = self._opened and not (have_changed(self._stamps) or self._opened.stage.GetCompositionErrors())
        if self._opened is None or not (self.has_edits or is_current):
            self._opened = None
            self._opened = await in_thread(open_source, self._path)
            self._stamps = {file: stamp(file) for file in layer_files(self._opened.stage)}
            self.console = self._opened.console
        return self._opened.stage

    def live_stage(self) -> Usd.Stage | None:
        return self._opened and self._opened.stage

    async def open(self, path: str, drops_edits: bool = False) -> None:
        if self.has_edits and not (drops_edits or self._is_warned):
            self._is_warned = True
            raise PivotError(f"{self._path} has unsaved changes. Use Save As, or open again to drop them.")
        while self.has_edits:
            await self.undo()
        self._selected = self._selected if path == self._path else []
        self._path = path
        self._opened = None

    async def apply(self, edit: LiveEdit) -> None:
        await self._make(edit, edit.steps())
        self._edits.append(edit)
        self.has_edits = True
        self._is_warned = False

    def selected_prims(self) -> list[str]:
        return self._selected

    def select(self, prim: str | None, frames: bool = False) -> None:
        self._selected = [prim] if prim else []

    async def undo(self) -> None:
        steps = self._edits[-1].undo_steps()
        try:
            for _ in steps:
                await self.next_frame()
        except asyncio.CancelledError:
            self._edits[-1].undo()  # half of it must not stay
        self._edits.pop()
        self.has_edits = bool(self._edits)

    async def save_as(self, path: str) -> str:
        backup = await in_thread(save_as, self._opened, path, self._settings)
        self._edits.clear()  # a source file that was fixed stays fixed
        self.has_edits = False
        self._path = path
        self._opened = None
        return f"Saved {path}" + (f", and kept the old file as {os.path.basename(backup)}." if backup else ".")

    def has_unsaved_work(self) -> bool:
        return self.has_edits

    async def save(self) -> str:
        assert self._path
        return await self.save_as(self._path)

    def copy_text(self, text: str) -> None:
        from omni.ui.testing import set_clipboard_text  # the only way to the clipboard that ovui has

        set_clipboard_text(text)

    def load_settings(self) -> Settings:
        return self._settings
