"""An edit to a stage that a user has open: made in short steps, and taken back or made again as one."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from pxr import Sdf

from ...core.errors import FixError
from ...core.files import replacing
from ...core.outputs import back_up
from .patch import Patch, apply_patch

_EDITS_PER_STEP = 500


class FileSwap:
    """New content for a file that the stage uses."""

    def __init__(self, path: str, old: bytes, new: bytes, layers: Sequence[Sdf.Layer]) -> None:
        self.path = path
        self.backup: str | None = None
        self._old = old
        self._new = new
        self._layers = layers

    def do(self) -> None:
        self._require(self._old)
        self.backup = self.backup or back_up(self.path)
        self._write(self._new)

    def undo(self) -> None:
        self._require(self._new)
        self._write(self._old)

    def _require(self, content: bytes) -> None:
        if Path(self.path).read_bytes() != content or any(layer and layer.dirty for layer in self._layers):
            raise FixError(f"{Path(self.path).name} has been changed meanwhile, so it is left as it is.")

    def _write(self, content: bytes) -> None:
        with replacing(self.path) as temporary:
            temporary.write_bytes(content)
        for layer in filter(None, self._layers):
            layer.Reload(True)


class LiveEdit:
    def __init__(self, layer: Sdf.Layer, patch: Patch, swap: FileSwap | None = None) -> None:
        self.layer = layer
        self._patch = patch
        self._swap = swap
        self._undos: list[Callable[[], None]] = []
        self._is_swapped = False

    def steps(self) -> Iterator[None]:
        """Make the edit, yielding wherever the caller may draw a frame. After a failure, call `undo`."""
        if not self.layer.permissionToEdit:
            raise FixError(f"{self.layer.GetDisplayName()} cannot be edited; it may be locked. Nothing changed.")
        if self._swap:
            self._swap.do()
            self._is_swapped = True
        edits = iter(self._patch.items())
        while some := dict(islice(edits, _EDITS_PER_STEP)):
            if self._undos:
                yield
            self._undos.append(apply_patch(some, self.layer))

    def undo_steps(self) -> Iterator[None]:
        """The file comes first: if it cannot go back, the scene must not either."""
        if self._swap and self._is_swapped:
            self._swap.undo()
            self._is_swapped = False
        while self._undos:
            self._undos.pop()()
            if self._undos:
                yield

    def do(self) -> None:
        """Nothing happens if it is made already."""
        if not (self._undos or self._is_swapped):
            deque(self.steps(), maxlen=0)

    def undo(self) -> None:
        deque(self.undo_steps(), maxlen=0)
