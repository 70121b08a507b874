"""The settings section."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import omni.ui as ui

from ..core.errors import SettingsError
from ..core.settings import Settings
from .session import Session
from .widgets import Controls, row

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
}


def build_settings_form(session: Session, controls: Controls, ask_for_file: Callable[[], None]) -> None:
    controls.tick("videos", "Make videos", session.makes_videos, partial(setattr, session, "makes_videos"))
    for name, (label, tip) in _FIELDS.items():
        with row():
            ui.Label(label, tooltip=tip)
            model = controls.add(f"setting:{name}", ui.StringField(width=90, height=20, tooltip=tip)).model
            model.set_value(_shown(session.settings, name))
            model.add_end_edit_fn(partial(_take, session, name))
    with row():
        controls.button(
            "load_settings", "Load File...", ask_for_file, tooltip="A TOML file, with intents and zones too"
        )
        controls.button("reset_settings", "Reset", lambda: session.change_settings(Settings()))


def _shown(settings: Settings, name: str) -> str:
    value = getattr(settings, name)
    return "" if value is None else str(value)


def _take(session: Session, name: str, model: Any) -> None:
    value: Any = model.as_string.strip() or None
    try:
        value = float(value.replace(",", ".")) if value and name != "up_axis" else value
    except ValueError:
        value = model.as_string  # Settings says what it expects
    try:
        if value != getattr(session.settings, name):
            session.change_settings(replace(session.settings, **{name: value}))
            session.say("")
    except SettingsError as error:
        session.say(f"{error}.", is_bad=True)
        model.set_value(_shown(session.settings, name))
