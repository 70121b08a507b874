"""Edits to the user's stage, as entries in Kit's undo history."""

from __future__ import annotations

import omni.kit.commands

from ..usd.edit.live_edit import LiveEdit


class FixPivotCommand(omni.kit.commands.Command):
    """A fix, a drop or a declared intent. The first time it has been made already, a step a frame."""

    def __init__(self, edit: LiveEdit) -> None:
        self._edit = edit

    def do(self) -> None:
        self._edit.do()

    def undo(self) -> None:
        self._edit.undo()  # Kit also calls this after a do() that raised
