"""The host of the standalone panel: it opens files itself, and renders on the CPU."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable

from pxr import Usd

from ..core.errors import PivotError
from ..core.settings import Settings
from ..usd.edit.patch import Patch, apply_patch
from ..workflows.fixing import save_as
from ..workflows.sources import Opened, open_source
from .host import Host
from .turns import in_thread


class FileHost(Host):
    owns_stage = True

    def __init__(self, path: str | None, settings: Settings, next_frame: Callable[[], Awaitable[None]]) -> None:
        self._path = path
        self._settings = settings
        self._next_frame = next_frame
        self._opened: Opened | None = None
        self._undos: list[Callable[[], None]] = []
        self._is_warned = False

    async def next_frame(self) -> None:
        await self._next_frame()

    def stage_name(self) -> str | None:
        return self._path

    async def stage(self) -> Usd.Stage:
        """Files are read anew unless there are edits, so that a change made elsewhere shows."""
        if self._path is None:
            raise PivotError("Open an asset first.")
        if self._opened is None or not self.has_edits:
            self._opened = None
            self._opened = await in_thread(open_source, self._path)
            self.console = self._opened.console
        return self._opened.stage

    def live_stage(self) -> Usd.Stage | None:
        return self._opened and self._opened.stage

    async def open(self, path: str, drops_edits: bool = False) -> None:
        if self.has_edits and not (drops_edits or self._is_warned):
            self._is_warned = True
            raise PivotError(f"{self._path} has unsaved changes. Use Save As, or open again to drop them.")
        while self.has_edits:
            self.undo()
        self._path = path
        self._opened = None

    def apply(self, patch: Patch) -> None:
        assert self._opened
        self._undos.append(apply_patch(patch, self._opened.stage.GetRootLayer()))
        self.has_edits = True
        self._is_warned = False

    def undo(self) -> None:
        self._undos.pop()()
        self.has_edits = bool(self._undos)

    async def save_as(self, path: str) -> str:
        backup = await in_thread(save_as, self._opened, path, self._settings)
        await self.open(path, drops_edits=True)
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
