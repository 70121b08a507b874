"""The panel's window: a header, a tab for each job, and a footer."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import omni.ui as ui

from ..core.errors import describe
from .parts.asset_tab import AssetTab
from .parts.bars import Footer, Header
from .parts.library_tab import LibraryTab
from .parts.picker import PathRequest, Picker
from .parts.scene_tab import SceneTab
from .parts.settings_form import SettingsTab
from .parts.style import GAP, STYLE, WIDTH
from .parts.tab import PathAction, Shell, Tab
from .parts.widgets import Controls, Section, page, row
from .state.placing import Placing
from .state.scene_review import SceneReview
from .state.session import Session
from .state.subject import Subject
from .state.work_queue import WorkQueue

TITLE = "Asset Pivot Validator"
_PICKER = "picker"


class Panel:
    def __init__(self, session: Session, flags: int = 0, **window_options: Any) -> None:
        self.session = session
        self.controls = Controls()
        self.subject = Subject(session)
        self.placing = Placing(session)
        self.review = SceneReview(session)
        self.queue = WorkQueue(session)
        self.tabs: dict[str, Tab] = {}
        self.tab = "Asset"
        self._picker = Picker(self.controls)
        self._pages: dict[str, Any] = {}
        self._failing: set[str] = set()
        options = {"width": WIDTH, "height": 900, "padding_x": 0, "padding_y": 0, **window_options}
        self.window = ui.Window(TITLE, flags=flags | ui.WINDOW_FLAGS_NO_SCROLLBAR, **options)
        self.window.frame.style = STYLE
        with self.window.frame, ui.ZStack():
            ui.Rectangle(name="window")
            with ui.VStack(spacing=GAP, name="page", style={"VStack::page": {"margin": 5}}):
                self._build(Shell(session, self.controls, self._ask, self._ask_export, self.show_tab))
        self._ticking = session.host.start(self._tick())

    @property
    def is_settled(self) -> bool:
        return not self.session.is_busy and self.placing.is_settled and self.queue.is_settled

    def destroy(self) -> None:
        self._ticking.cancel()
        self.placing.close()
        self.queue.close()
        self.tabs.clear()
        self._bars.clear()
        self.controls.clear()
        self.window.destroy()

    def show_tab(self, name: str) -> None:
        self.tab = name
        self._picker.request = None

    def _build(self, shell: Shell) -> None:
        makers: dict[str, Callable[[], Tab]] = {
            "Asset": partial(AssetTab, shell, self.placing, self.queue),
            "Scene": partial(SceneTab, shell, self.review),
            "Library": partial(LibraryTab, shell, self.queue),
            "Settings": partial(SettingsTab, shell),
        }
        self._bars: list[Tab] = [Header(shell, self.subject)]
        with row():
            for name in makers:
                self.controls.button(f"tab:{name}", name, partial(self.show_tab, name), name="tab", height=22)
        with ui.ZStack():
            for name, make in makers.items():
                self._pages[name] = ui.VStack(spacing=GAP)
                with self._pages[name]:
                    self.tabs[name] = make()
            self._pages[_PICKER] = ui.VStack()
            with self._pages[_PICKER], page():
                self._picking = Section(lambda: [self._picker.request], self._picker.build)
        self._bars.append(Footer(shell))

    def _ask_export(self, name: str, action: PathAction) -> None:
        default = os.path.join(self._folder(), name)
        if not self.session.host.ask_export_path(default, partial(self._run, action)):
            self._ask("Export", (".json",), action, name)

    def _ask(self, verb: str, suffixes: tuple[str, ...], action: PathAction, new_name: str) -> None:
        path = os.path.join(self._folder(), new_name)
        self._picker.request = PathRequest(verb, path, suffixes, partial(self._run, action), is_writing=bool(new_name))

    def _run(self, action: PathAction, path: str) -> None:
        self.session.start(action(path))

    def _folder(self) -> str:
        name = self.session.host.stage_name() or ""
        return os.path.dirname(os.path.abspath(name)) if os.path.isfile(name) else os.getcwd()

    async def _tick(self) -> None:
        while True:
            self._try("placing", partial(self.placing.update, self.window.visible and self.tab == "Asset"))
            if self.window.visible:
                self._try("pages", self._show_page)
                for part in (*self._bars, self.tabs[self.tab]):
                    for name, step in part.steps().items():
                        self._try(name, step)
            await self.session.host.next_frame()

    def _show_page(self) -> None:
        self._picking.refresh()
        shown = _PICKER if self._picker.request else self.tab
        for name, widget in self._pages.items():
            widget.visible = name == shown
        for name in self.tabs:
            self.controls[f"tab:{name}"].checked = name == self.tab

    def _try(self, name: str, step: Callable[[], None]) -> None:
        """One fault must not stop the rest, nor be logged on every frame."""
        try:
            step()
            self._failing.discard(name)
        except Exception as error:
            if name not in self._failing:
                self._failing.add(name)
                self.session.say(describe(error), is_bad=True)
