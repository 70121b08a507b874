"""The panel's window: its actions on top, then a section for each kind of result."""

from __future__ import annotations

import os
from collections.abc import Callable, Coroutine
from functools import partial
from time import perf_counter
from typing import Any

import omni.ui as ui

from ..core.errors import describe
from ..core.files import USD_SUFFIXES
from ..core.settings import Settings
from .picker import PathRequest, Picker
from .player import Player
from .session import Session
from .settings_form import build_settings_form
from .style import GAP, STYLE, WIDTH
from .views import ResultViews
from .widgets import Controls, Section, elided, row, text

TITLE = "Asset Pivot Validator"
_NEED_IDLE = {"validate", "audit", "folder", "open"}
_NEED_FRESH_RESULT = {"export", "fix", "preview_fix", "declare"}

PathAction = Callable[[str], Coroutine[Any, Any, Any]]  # of the session, on a path that the user picks


class Panel:
    def __init__(self, session: Session, **window_options: Any) -> None:
        self.session, self.controls = session, Controls()
        self.player, self._picker = Player(session, self.controls), Picker(self.controls)
        self._views = ResultViews(session, self.controls, self._export)
        self.window = ui.Window(
            TITLE, **{"width": WIDTH, "height": 900, "padding_x": 0, "padding_y": 0, **window_options}
        )
        self.window.frame.style = STYLE
        no_bar = ui.ScrollBarPolicy.SCROLLBAR_ALWAYS_OFF
        with self.window.frame:
            self.scroll = ui.ScrollingFrame(horizontal_scrollbar_policy=no_bar)
            with self.scroll, ui.VStack(height=0, spacing=GAP, name="page", style={"VStack::page": {"margin": 6}}):
                self._build()
        self._failing: set[str] = set()
        self._ticking = session.host.start(self._tick())

    def destroy(self) -> None:
        self._ticking.cancel()
        self.sections.clear()
        self.controls.clear()
        self.window.destroy()

    def _build(self) -> None:
        session, controls, views, host = self.session, self.controls, self._views, self.session.host
        with row():
            self._name = elided("")
            controls.button("open", "Open...", partial(self._ask, "Open", USD_SUFFIXES, session.open), width=62)
        controls.button("validate", "Validate Pivot", lambda: session.start(session.validate()), name="main", height=34)
        if not host.owns_stage:
            controls.tick(
                "selected", "Selected prim, not the default prim", False, partial(setattr, session, "uses_selection")
            )
        with row():
            controls.button("audit", "Audit Scene", lambda: session.start(session.audit_scene()))
            controls.button("folder", "Validate Folder...", partial(self._ask, "Validate", (), session.validate_folder))
        self._busy = row()
        with self._busy:
            with ui.ZStack():
                self._bar = ui.ProgressBar()
                self._activity = ui.Label("", alignment=ui.Alignment.CENTER)
            controls.button("cancel", "Cancel", session.cancel, width=62)
        self._notice = controls.add("notice", text(""))

        def report(part: Callable[[Any], object]) -> Callable[[], list[object]]:
            return lambda: [session.report and part(session.report)]

        self.sections = {
            "question": Section(lambda: [session.question], self._build_question),
            "picker": Section(lambda: [self._picker.request], self._picker.build),
            "verdict": Section(lambda: [session.report, session.is_stale], views.verdict),
            "keep": Section(lambda: [host.owns_stage and host.has_edits], self._build_keep),
            "player": Section(lambda: [session.shots], self.player.build),
            "actions": Section(lambda: [session.report is not None], self._build_actions),
            "checks": Section(report(lambda r: r.checks), views.checks, "Checks"),
            "findings": Section(report(lambda r: r.findings), views.findings, "Findings"),
            "fix": Section(report(lambda r: r.checks), views.fix, "Fix Pivot"),
            "fix_preview": Section(lambda: [session.result and session.result.fix_preview], views.fix_preview),
            "origin": Section(report(lambda r: r.checks), views.origin, "Origin"),
            "chain": Section(report(lambda r: r.chain.links), views.chain, "Kinematic Chain"),
            "audit": Section(lambda: [session.audit, session.audit_freshness.looks_stale], views.audit, "Scene Audit"),
            "library": Section(
                lambda: [session.library, session.library_freshness.looks_stale], views.library, "Folder"
            ),
            "settings": Section(lambda: [session.settings], self._build_settings, "Settings", collapsed=True),
        }

    def _build_question(self) -> None:
        question = self.session.question
        assert question
        text(question.text, "note")
        for number, choice in enumerate(question.choices):
            self.controls.button(f"answer:{number}", choice, partial(question.answer.set_result, choice))

    def _build_actions(self) -> None:
        with row():
            self.controls.button(
                "export", "Export Report (JSON)", partial(self._export, "report.json", self.session.export)
            )
            if not self.session.host.owns_stage:
                self.controls.button("viewport", "Back to Scene", self._toggle_preview)

    def _build_keep(self) -> None:
        session, host = self.session, self.session.host

        async def undo() -> None:
            host.undo()
            await session.revalidate()

        async def save(path: str) -> None:
            session.say(await host.save_as(path))
            await session.revalidate()

        stem, suffix = os.path.splitext(os.path.basename(host.stage_name() or ""))
        with row():
            self.controls.button("undo", "Undo", lambda: session.start(undo()))
            ask = partial(self._ask, "Save", (suffix, *USD_SUFFIXES), save, f"{stem}_fixed{suffix}")
            self.controls.button("save", "Save As...", ask, name="main")

    def _build_settings(self) -> None:
        async def load(path: str) -> None:
            self.session.change_settings(Settings.load(path))

        session = self.session
        build_settings_form(session, self.controls, partial(self._ask, "Load", (".toml",), load))
        with row():
            self.controls.button("diagnostics", "Copy Diagnostics", session.copy_diagnostics)
            if not session.host.owns_stage:
                self.controls.button("self_test", "Self Test", lambda: session.start(session.self_test()))

    def _toggle_preview(self) -> None:
        if self.session.host.is_previewing:
            self.session.cancel()
            self.session.host.end_preview()
        else:
            self.session.start(self.session.show_in_viewport())

    def _export(self, name: str, action: PathAction) -> None:
        if not self.session.host.ask_export_path(os.path.join(self._folder(), name), lambda p: self._run(action, p)):
            self._ask("Export", (".json",), action, name)

    def _ask(self, verb: str, suffixes: tuple[str, ...], action: PathAction, new_name: str = "") -> None:
        path = os.path.join(self._folder(), new_name)
        self._picker.request = PathRequest(verb, path, suffixes, partial(self._run, action), is_writing=bool(new_name))
        self.scroll.scroll_y = 0

    def _run(self, action: PathAction, path: str) -> None:
        self.session.start(action(path))

    def _folder(self) -> str:
        name = self.session.host.stage_name() or ""
        return os.path.dirname(os.path.abspath(name)) if os.path.isfile(name) else os.getcwd()

    async def _tick(self) -> None:
        then = perf_counter()
        while True:
            now = perf_counter()
            if self.window.visible:
                steps = {name: section.refresh for name, section in self.sections.items()}
                steps |= {"controls": self._refresh, "playing": partial(self.player.update, min(now - then, 0.25))}
                for name, step in steps.items():
                    self._try(name, step)
            then = now
            await self.session.host.next_frame()

    def _try(self, name: str, step: Callable[[], None]) -> None:
        """One fault must not stop the rest, nor be logged on every frame."""
        try:
            step()
            self._failing.discard(name)
        except Exception as error:
            if name not in self._failing:
                self._failing.add(name)
                self.session.say(describe(error), is_bad=True)

    def _refresh(self) -> None:
        session, controls = self.session, self.controls

        for picture in self._views.pictures.values():
            picture.fit()
        self._name.text = os.path.basename(session.host.stage_name() or "") or "No asset is open"
        self._busy.visible, self._activity.text = session.is_busy, session.activity
        self._bar.model.set_value(session.progress)
        self._notice.visible, self._notice.text = bool(session.notice), session.notice
        self._notice.name = "bad" if session.is_notice_bad else "note"
        for name in controls.keys() & _NEED_IDLE:
            controls[name].enabled = not session.is_busy
        for name in controls.keys() & _NEED_FRESH_RESULT:
            controls[name].enabled = not (session.is_busy or session.is_stale)
        if "viewport" in controls:
            controls["viewport"].visible = bool(session.shots)
            controls["viewport"].text = "Back to Scene" if session.host.is_previewing else "Show in Viewport"
