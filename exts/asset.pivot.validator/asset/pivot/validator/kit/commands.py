"""Edits to the user's stage, as entries in Kit's undo history."""

from __future__ import annotations

from collections.abc import Callable

import omni.kit.commands
from pxr import Sdf

from ..usd.edit.patch import Patch, apply_patch


class FixPivotCommand(omni.kit.commands.Command):
    """Authors a planned fix, or a declared intent, in one layer."""

    def __init__(self, layer_identifier: str, patch: Patch) -> None:
        self._layer_identifier, self._patch = layer_identifier, patch
        self._undo: Callable[[], None] | None = None

    def do(self) -> None:
        self._undo = apply_patch(self._patch, Sdf.Layer.Find(self._layer_identifier))

    def undo(self) -> None:
        undo, self._undo = self._undo, None  # Kit also calls this after a do() that raised
        if undo:
            undo()
