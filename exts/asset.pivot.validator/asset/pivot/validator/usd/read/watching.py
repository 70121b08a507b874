"""Noticing edits that make a result out of date."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pxr import Sdf, Tf, Usd

KIT_PRIMS = ("Render", "Orchestrator", "Replicator", "WriterOrchestrator")
PREVIEW_ROOT = "/AssetPivotValidator"

_STAGE_FIELDS = {"upAxis", "metersPerUnit", "defaultPrim", "startTimeCode", "timeCodesPerSecond"}
_INHERITED = ("xformOp", "visibility", "purpose")
_own_edits = 0


@contextmanager
def own_edit() -> Iterator[None]:
    """Edits in the block are the preview's, which leaves the user's prims as they were."""
    global _own_edits
    _own_edits += 1
    try:
        yield
    finally:
        _own_edits -= 1


def is_kit_prim(name: str) -> bool:
    """Root prims that Kit and Replicator keep for themselves."""
    return name in KIT_PRIMS or name.startswith("OmniverseKit_")


class EditWatch:
    """Listens to a stage for edits to some prims, to what lies below them, or to what they inherit from above."""

    def __init__(self, stage: Usd.Stage, prim_paths: Iterable[object]) -> None:
        self.values_changed = False
        self.prims_changed = False  # so that prims read before may no longer exist
        self._watched = [Sdf.Path(str(path)) for path in prim_paths]
        self._listener = Tf.Notice.Register(Usd.Notice.ObjectsChanged, self._note, stage)

    @property
    def has_changed(self) -> bool:
        return self.values_changed or self.prims_changed

    def close(self) -> None:
        self._listener.Revoke()

    def _note(self, notice: Any, stage: Usd.Stage) -> None:
        if _own_edits:
            return
        if any(map(self._concerns, notice.GetResyncedPaths())):
            self.prims_changed = True
        for path in () if self.values_changed else notice.GetChangedInfoOnlyPaths():
            if path == Sdf.Path.absoluteRootPath:  # Kit stores its cameras there at every save
                self.values_changed |= not _STAGE_FIELDS.isdisjoint(notice.GetChangedFields(path))
            elif path.IsPropertyPath() or notice.GetChangedFields(path):
                self.values_changed |= self._concerns(path)

    def _concerns(self, path: Sdf.Path) -> bool:
        top = path.pathString.split("/")[1].split(".")[0]
        if is_kit_prim(top) or path.pathString.startswith(PREVIEW_ROOT):
            return False
        if top.startswith("__Prototype_") or any(path.HasPrefix(watched) for watched in self._watched):
            return True
        is_above = any(watched.HasPrefix(path.GetPrimPath() or path) for watched in self._watched)
        return is_above and (not path.IsPropertyPath() or path.name.startswith(_INHERITED))
