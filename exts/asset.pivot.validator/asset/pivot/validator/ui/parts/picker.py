"""A small file browser inside the panel, for hosts and jobs that have no dialog of their own."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import omni.ui as ui

from ...core.files import is_address
from .style import ROW
from .widgets import Controls, card, column, elided, row, text

_LISTED = 200


class PathRequest(NamedTuple):
    verb: str
    path: str
    suffixes: tuple[str, ...]  # of the files listed
    on_chosen: Callable[[str], None]
    is_writing: bool = False
    is_confirming: bool = False


class Picker:
    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self.request: PathRequest | None = None

    def build(self) -> None:
        request, controls = self.request, self._controls
        assert request
        folder = request.path if os.path.isdir(request.path) else os.path.dirname(request.path)
        with card():
            field = controls.add("path", ui.StringField(height=ROW))
            field.model.set_value(request.path)
            with ui.ScrollingFrame(height=220, name="clear"), column(spacing=2):
                for name in ["..", *_listing(folder, request.suffixes)]:
                    with controls.clickable(f"entry:{name}", partial(self._go, folder, name)):
                        elided(name, "note" if name.endswith(("/", "..")) else "", height=18)
            if request.is_confirming:
                text("That file exists.", "warn")
            with row():
                verb = "Replace" if request.is_confirming else request.verb
                controls.button("choose", verb, lambda: self._choose(field.model.as_string), name="main")
                controls.button("dismiss", "Cancel", self._dismiss)

    def _go(self, folder: str, name: str) -> None:
        assert self.request
        path = os.path.normpath(os.path.join(folder, name))
        if self.request.is_writing and os.path.isdir(path):
            path = os.path.join(path, os.path.basename(self.request.path))
        self.request = self.request._replace(path=path, is_confirming=False)

    def _choose(self, typed: str) -> None:
        request, path = self.request, typed.strip().strip('"')
        path = path if is_address(path) else os.path.abspath(os.path.expanduser(path))
        assert request
        if request.suffixes and os.path.isdir(path):
            self._go(path, ".")
            return
        if request.is_writing and not path.lower().endswith(request.suffixes):
            path += request.suffixes[0]
        if request.is_writing and os.path.exists(path) and not (request.is_confirming and path == request.path):
            self.request = request._replace(path=path, is_confirming=True)
        else:
            self._dismiss()
            request.on_chosen(path)

    def _dismiss(self) -> None:
        self.request = None


def _listing(folder: str, suffixes: tuple[str, ...]) -> list[str]:
    try:
        entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
    except OSError:
        return []
    folders = sorted(f"{entry.name}/" for entry in entries if os.path.isdir(entry))
    names = folders + sorted(entry.name for entry in entries if entry.name.lower().endswith(suffixes))
    return [name for name in names if name.isprintable()][:_LISTED]
