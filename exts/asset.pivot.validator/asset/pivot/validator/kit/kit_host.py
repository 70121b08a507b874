"""The panel's host inside Kit: the open stage, the viewport, Replicator and the undo history."""

from __future__ import annotations

import asyncio
import json
import logging
import os
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any, ClassVar
from urllib.parse import urlparse
from urllib.request import url2pathname

import carb.settings
import omni.kit.app
import omni.kit.clipboard
import omni.kit.commands
import omni.kit.undo
import omni.timeline
import omni.usd
from omni.kit.async_engine import run_coroutine
from omni.kit.viewport.utility import disable_selection, frame_viewport_prims, get_active_viewport_window
from pxr import Usd

from ..core.errors import AssetError, CaptureError, FixError, OutputError, PivotError
from ..core.packages import Package
from ..core.settings import Settings
from ..geometry.transforms import Array, translation
from ..model.asset import Asset
from ..model.asset_report import AssetReport
from ..render.filming import Filming, Render
from ..render.shots import Shot
from ..ui.host import Host, Marker, Progress
from ..ui.state.turns import in_thread
from ..usd.edit.live_edit import LiveEdit
from ..usd.read.opening import stage_name
from ..usd.stages.mounting import Mount, stand_in_for
from .capture import Capture
from .events import on_play, on_stage_event
from .installing import Installer
from .overlay import MarkerOverlay, SweepOverlay
from .teardown import Teardown

log = logging.getLogger(__name__)

SETTINGS_KEY = "/persistent/exts/asset.pivot.validator/settings"
_WATCHED_EXTENSIONS = ("omni.replicator.core", "omni.hydra.rtx", "omni.asset_validator.core", "isaacsim.core.version")


class KitHost(Host):
    # A stage shows one preview at a time, whether the panel or a script asked for it.
    _previewing: ClassVar[KitHost | None] = None
    _settling: ClassVar[asyncio.Future[Any] | None] = None
    _installer: ClassVar[Installer] = Installer()

    def __init__(self) -> None:
        self._context = omni.usd.get_context()
        self._subscriptions = Teardown()
        self._preview = Teardown()
        self._mount: Mount | None = None
        self._overlay: SweepOverlay | None = None
        self._marker = Teardown()
        self._steps: Iterator[None] = iter(())  # of an edit that is being made
        self._shown: tuple[object, ...] = ()
        self._selected_before: list[str] = []  # the preview
        self._is_capturing = self._is_opening = False
        events = omni.usd.StageEventType
        on_stage_event(events.CLOSING, self._stage_closing, self._subscriptions)
        on_stage_event(events.SAVING, self._before_saving, self._subscriptions)
        on_play(self.end_preview, self._subscriptions)  # the asset's copy must not be simulated

    def close(self) -> None:
        self.end_preview()
        self._marker.run()
        self._subscriptions.run()

    async def next_frame(self) -> None:
        await omni.kit.app.get_app().next_update_async()

    def start(self, coroutine: Coroutine[Any, Any, Any]) -> asyncio.Future[Any]:
        return run_coroutine(coroutine)

    def stage_name(self) -> str | None:
        stage = self._context.get_stage()
        return stage_name(stage) if stage else None

    async def stage(self) -> Usd.Stage:
        if self._context.get_stage_state() != omni.usd.StageState.OPENED:
            raise PivotError("Open a stage first.")
        if KitHost._previewing:  # its layer hides the user's prims
            KitHost._previewing.end_preview()
        return self._context.get_stage()

    def live_stage(self) -> Usd.Stage | None:
        return self._context.get_stage()

    async def open(self, path: str, drops_edits: bool = False) -> None:
        self.end_preview()
        if not drops_edits:
            self.require_saved()
        with self.replacing_stage():
            is_open, cause = await self._context.open_stage_async(path)
        if not is_open:
            raise AssetError(f"{path} did not open: {cause}")

    def require_saved(self) -> None:
        if self.has_unsaved_work():
            raise PivotError("The open stage has unsaved changes. Save them first, or start a new stage.")

    def has_unsaved_work(self) -> bool:
        """The session layer does not count: it is never saved, and Replicator writes to it."""
        stage = self._context.get_stage()
        layers = [layer for layer in stage.GetUsedLayers() if layer != stage.GetSessionLayer()] if stage else []
        return self._context.has_pending_edit() and any(layer.dirty for layer in layers)

    async def save(self) -> str:
        self.end_preview()
        layer = self._context.get_stage().GetRootLayer()
        if layer.anonymous:
            raise PivotError("The stage has no file yet. Use File > Save As.")
        is_saved, cause, _ = await self._context.save_stage_async()
        if not is_saved:
            raise OutputError(f"{layer.GetDisplayName()} was not saved: {cause}")
        return f"Saved {layer.GetDisplayName()}."

    @contextmanager
    def replacing_stage(self) -> Iterator[None]:
        """A stage that closes in the block does not cancel the action that closed it."""
        self._is_opening = True
        try:
            yield
        finally:
            self._is_opening = False

    async def provide(self, package: Package, progress: Progress) -> str | None:
        await KitHost._installer.provide(package, progress, self.next_frame)
        return None if package.is_present else KitHost._installer.failures.get(package)

    async def self_test(self, progress: Progress) -> dict[str, str | None]:
        from .self_test import run_checks

        self.end_preview()
        stage = self._context.get_stage()
        reopened = None if not stage or stage.GetRootLayer().anonymous else stage.GetRootLayer().identifier
        del stage
        with self.replacing_stage():
            faults = await run_checks(progress)
        if reopened:
            await self.open(reopened, drops_edits=True)
        return faults

    def describe(self) -> dict[str, str]:
        app = omni.kit.app.get_app()
        manager = app.get_extension_manager()
        facts = {"Kit": str(app.get_build_version())}
        facts |= {name: str(manager.get_enabled_extension_id(name) or "off") for name in _WATCHED_EXTENSIONS}
        return facts | {f"Installing {package.module}": why for package, why in KitHost._installer.failures.items()}

    def copy_text(self, text: str) -> None:
        omni.kit.clipboard.copy(text)

    async def apply(self, edit: LiveEdit) -> None:
        self._steps = edit.steps()
        await self._make(edit, self._steps)
        if not omni.kit.commands.execute("FixPivotCommand", edit=edit)[0]:
            raise FixError("Kit did not take the edit. Nothing changed.")

    def selected_prims(self) -> list[str]:
        """The user's own: neither a click on the preview counts, nor that Replicator clears the selection."""
        paths = self._context.get_selection().get_selected_prim_paths()
        own = [path for path in paths if not (self._mount and path.startswith(self._mount.scratch.root))]
        return own or (self._selected_before if paths or self._is_capturing else [])

    def select(self, prim: str | None, frames: bool = False) -> None:
        self.end_preview()
        self._context.get_selection().set_selected_prim_paths([prim] if prim else [], True)
        if prim and frames and (window := get_active_viewport_window()):
            with omni.kit.undo.disabled():  # Ctrl+Z is for the user's edits
                frame_viewport_prims(window.viewport_api, [prim])

    def show_marker(self, marker: Marker | None) -> None:
        self._marker.run()
        if marker and (window := get_active_viewport_window()):
            self._marker.add(MarkerOverlay(window, marker).destroy)
            if marker.on_click:
                held = [disable_selection(window)]  # a click would select what it hits, for as long as this is held
                self._marker.add(held.clear)

    async def begin_preview(self, asset: Asset, report: AssetReport, shots: Sequence[Shot]) -> None:
        stand_in = await in_thread(stand_in_for, asset, shots, bool(report.chain.links))
        if not omni.timeline.get_timeline_interface().is_stopped():
            raise CaptureError("the timeline is playing or paused.")
        mount = self._mount = Mount(await self.stage(), asset, shots, stand_in)
        KitHost._previewing = self
        self._selected_before = self.selected_prims()
        self._preview.add(self._restore_selection)
        self._preview.add(mount.remove)
        try:
            for _ in mount.steps():
                await self.next_frame()
                self._check_still(mount)
            if window := get_active_viewport_window():
                self._preview.add(
                    _restore_camera, window.viewport_api, window.viewport_api.camera_path, mount.scratch.root
                )
                window.viewport_api.camera_path = mount.scratch.camera_path
                self._overlay = SweepOverlay(window, report, mount.scratch.to_host)
                self._preview.add(self._overlay.destroy)
        except BaseException:
            self.end_preview()
            raise
        self.is_previewing = True

    def show_pose(self, shot: Shot, step: float) -> None:
        if self.is_previewing and not self._is_capturing:
            self._pose(shot, step)

    def end_preview(self) -> None:
        self._preview.run()
        self.is_previewing = False
        self._mount = None
        self._overlay = None
        self._shown = ()
        self._selected_before = []
        if KitHost._previewing is self:
            KitHost._previewing = None

    @asynccontextmanager
    async def renderer(self, filming: Filming, progress: Progress) -> AsyncIterator[Render | None]:
        mount = self._mount
        await self.settled()
        self._check_still(mount)
        assert mount
        capture = Capture(self.next_frame)

        async def render(shot: Shot) -> list[Array]:
            frames = []
            for step in shot.captured_steps:
                self._check_still(mount)
                self._pose(shot, step)
                frames.append(await capture.frame())
            return frames

        ending = Teardown()
        ending.add(lambda: setattr(KitHost, "_settling", run_coroutine(capture.settle())))
        ending.add(self._restore_selection)  # Replicator's first step clears it
        ending.add(capture.close)
        self._preview.add(ending.run)
        self._selected_before = self.selected_prims()
        self._is_capturing = True
        try:
            progress("Starting Replicator", 0.15)
            self._pose(filming.shots[0], 0)
            await capture.begin(mount.scratch.camera_path, filming.shots[0].camera.size)
            yield render
        finally:
            ending.run()
            self._is_capturing = False

    async def settled(self) -> None:
        """Wait until Replicator has stopped and its settings are back."""
        if KitHost._settling:
            await asyncio.wait([KitHost._settling])

    def ask_export_path(self, default: str, on_chosen: Callable[[str], None]) -> bool:
        try:
            from omni.kit.window.file_exporter import get_file_exporter
        except ImportError:
            return False
        if (dialog := get_file_exporter()) is None:
            return False

        def chosen(filename: str, dirname: str, extension: str = "", selections: object = None) -> None:
            folder = url2pathname(urlparse(dirname).path) if dirname.startswith("file:") else dirname
            on_chosen(os.path.join(folder, filename))

        self._subscriptions.add(dialog.hide_window)
        dialog.show_window(
            title="Export Report",
            export_button_label="Export",
            file_extension_types=[(".json", "JSON")],
            filename_url=os.path.splitext(default)[0],
            export_handler=chosen,
        )
        return True

    def load_settings(self) -> Settings:
        try:
            return Settings.from_dict(json.loads(carb.settings.get_settings().get(SETTINGS_KEY) or "{}")).looking_up()
        except (PivotError, ValueError, TypeError) as error:
            log.warning("The stored settings are ignored: %s", error)
            return Settings().looking_up()

    def save_settings(self, settings: Settings) -> None:
        carb.settings.get_settings().set(SETTINGS_KEY, json.dumps(settings.to_dict()))

    def _pose(self, shot: Shot, step: float) -> None:
        if self._mount and self._shown != (shown := (id(shot), step)):
            self._shown = shown
            self._mount.scratch.free_links(self._context.get_stage(), shot)
            self._mount.scratch.show(shot, step)
            if self._overlay:
                self._overlay.show(shot.pose(step) if shot.moving_parts is None else translation(0))

    def _check_still(self, mount: Mount | None) -> None:
        if mount is None or mount is not self._mount:
            raise CaptureError("the preview was closed.")

    def _stage_closing(self) -> None:
        """The user's stage is put back at once; the run learns of it at its next await."""
        self.end_preview()
        if self.on_stage_closing and not self._is_opening:
            self.on_stage_closing()

    def _before_saving(self) -> None:
        """A flattened save would hold the preview, and any save half of an edit."""
        self.end_preview()
        deque(self._steps, maxlen=0)

    def _restore_selection(self) -> None:
        """What the user selected meanwhile stays selected."""
        selection = self._context.get_selection()
        if (wanted := self.selected_prims()) != selection.get_selected_prim_paths():
            selection.set_selected_prim_paths(wanted, False)


def _restore_camera(viewport: Any, before: Any, preview_root: str) -> None:
    if str(viewport.camera_path).startswith(preview_root):
        viewport.camera_path = before
