"""What the panel's tabs have in common."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from ..state.session import Session
from .widgets import Controls

PathAction = Callable[[str], Coroutine[Any, Any, Any]]  # on a path that the user picks
AskPath = Callable[[str, tuple[str, ...], PathAction, str], None]  # the verb, suffixes, action and a new file's name


class Shell(NamedTuple):
    """What a tab is given by the panel around it."""

    session: Session
    controls: Controls
    ask_path: AskPath
    ask_export: Callable[[str, PathAction], None]
    show_tab: Callable[[str], None]


class Tab:
    """Making it builds its widgets."""

    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.session = shell.session
        self.controls = shell.controls

    def steps(self) -> dict[str, Callable[[], None]]:
        """What brings it up to date, by name. One that fails does not stop the others."""
        raise NotImplementedError

    def action(self, identifier: str, text: str, make: Callable[[], Coroutine[Any, Any, Any]], **options: Any) -> None:
        """A button that starts an action."""
        self.controls.button(identifier, text, lambda: self.session.start(make()), **options)
