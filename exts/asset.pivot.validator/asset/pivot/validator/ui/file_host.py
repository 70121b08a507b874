"""The host of the standalone panel: it opens files itself, and renders on the CPU."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable

from pxr import Usd

from ..core.errors import PivotError
from ..core.settings import Settings
from ..render.cpu import CpuRenderer
from ..render.filming import Filming
from ..usd.edit.patch import Patch, apply_patch
from ..usd.edit.saving import back_up, saving
from ..usd.read.opening import open_stage, usd_session
from ..usd.read.reading import Asset
from .host import Host, Progress
from .turns import in_thread


class FileHost(Host):
    owns_stage = True

    def __init__(self, path: str | None, settings: Settings, next_frame: Callable[[], Awaitable[None]]) -> None:
        self._path, self._settings, self._next_frame = path, settings, next_frame
        self._stage: Usd.Stage | None = None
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
        if not self.has_edits:
            self._stage = None
            self._stage, self.console = await in_thread(_opened, self._path)
        return self._stage

    async def open(self, path: str) -> None:
        if self.has_edits and not self._is_warned:
            self._is_warned = True
            raise PivotError(f"{self._path} has unsaved changes. Use Save As, or open again to drop them.")
        while self.has_edits:
            self.undo()
        self._path, self._stage = path, None

    def apply(self, patch: Patch) -> None:
        assert self._stage
        self._undos.append(apply_patch(patch, self._stage.GetRootLayer()))
        self.has_edits, self._is_warned = True, False

    def undo(self) -> None:
        self._undos.pop()()
        self.has_edits = bool(self._undos)

    async def save_as(self, path: str) -> str:
        backup = await in_thread(self._write, path)
        self._is_warned = True
        await self.open(path)
        return f"Saved {path}" + (f", and kept the old file as {os.path.basename(backup)}." if backup else ".")

    async def film(self, asset: Asset, filming: Filming, progress: Progress) -> None:
        renderer = CpuRenderer(filming.geometry)
        for shot in filming.takes():
            progress(f"Filming: {shot.title}", 0.3 + 0.6 * len(filming.clips) / len(filming.shots))
            await in_thread(filming.submit, shot, await in_thread(renderer.frames, shot))

    def load_settings(self) -> Settings:
        return self._settings

    def _write(self, path: str) -> str | None:
        assert self._stage
        with usd_session(), saving(self._stage.GetRootLayer(), {}, path):
            return back_up(path) if os.path.exists(path) else None


def _opened(path: str) -> tuple[Usd.Stage, list[str]]:
    with usd_session() as console:
        stage = open_stage(path)
        if stage.GetRootLayer().dirty:  # something still holds the layer that an earlier fix edited
            stage.Reload()
    return stage, console
