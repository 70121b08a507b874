"""The Settings tab."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import omni.ui as ui

from ...core.errors import SettingsError
from ...core.packages import TOMLKIT
from ...core.settings import Settings
from .tab import Shell, Tab
from .widgets import Section, elided, page, row, text

_FIELDS = {
    "base_tolerance": ("Base tolerance", "Share of the height"),
    "centered_tolerance": ("Centred tolerance", "Share of the width"),
    "tilt_tolerance": ("Tilt tolerance", "Share of the height"),
    "spin_tolerance": ("Spin tolerance", "Share of the width"),
    "pass_threshold": ("Pass threshold", "The lowest score that passes"),
    "tilt_steps": ("Tilt steps", "Angles measured"),
    "spin_steps": ("Spin steps", "Angles measured"),
    "capture_every": ("Capture every", "1 gives smooth video"),
    "meters_per_unit": ("Metres per unit", "Empty: as the file says"),
    "up_axis": ("Up axis", "Y or Z. Empty: as the file says"),
    "robot_height_m": ("Robot height", "In metres, for the audit's map"),
}


class SettingsTab(Tab):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        session, controls = self.session, self.controls
        with page():
            with row():
                controls.button("diagnostics", "Copy Diagnostics", session.copy_diagnostics)
                if not session.host.owns_stage:
                    self.action("self_test", "Self Test", session.self_test)
            controls.tick("videos", "Make videos", session.makes_videos, partial(setattr, session, "makes_videos"))
            self._form = Section(lambda: [session.settings], self._build_form)

    def steps(self) -> dict[str, Callable[[], None]]:
        return {"form": self._form.refresh}

    def _build_form(self) -> None:
        session, controls = self.session, self.controls
        for name, (label, tip) in _FIELDS.items():
            with row():
                ui.Label(label, tooltip=tip)
                model = controls.add(f"setting:{name}", ui.StringField(width=90, height=20, tooltip=tip)).model
                model.set_value(_shown(session.settings, name))
                model.add_end_edit_fn(partial(self._take, name))
        if session.settings.file:
            elided(f"From {session.settings.file}", "dim", height=0)
        else:
            text("What a pivot-validator.toml near the asset sets counts over these.", "dim")
        with row():
            controls.button(
                "load_settings", "Load File...", partial(self.shell.ask_path, "Load", (".toml",), self._load, "")
            )
            controls.button("reset_settings", "Reset", lambda: session.change_settings(Settings().looking_up()))

    async def _load(self, path: str) -> None:
        if sys.version_info < (3, 11):
            await self.session.provide(TOMLKIT)
        self.session.change_settings(Settings.load(path))

    def _take(self, name: str, model: Any) -> None:
        session = self.session
        value: Any = model.as_string.strip() or None
        try:
            value = float(value.replace(",", ".")) if value and name != "up_axis" else value
        except ValueError:
            value = model.as_string  # Settings says what it expects
        try:
            if value != getattr(session.settings, name):
                changed = replace(session.settings, **{name: value}, lookup=None)
                session.change_settings(changed.looking_up() if session.settings.lookup else changed)
                session.say("")
        except SettingsError as error:
            session.say(f"{error}.", is_bad=True)
            model.set_value(_shown(session.settings, name))


def _shown(settings: Settings, name: str) -> str:
    value = getattr(settings, name)
    return "" if value is None else str(value)
