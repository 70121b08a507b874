"""Copies of a root layer that still find their references and textures."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sized
from pathlib import Path

from pxr import Sdf

from ...core.files import PathLike
from .copying import copy_of_opened, export, is_binary, saving_again, write_package
from .patch import Patch, Value, apply_patch
from .repointing import Repoint, repoint, seen_from, unchanged

_MOST_VALUES_LEFT_BEHIND = 64  # of one array


def write_patched(source: Sdf.Layer, patch: Patch, out: PathLike, temporary: Path, new_path: Repoint) -> None:
    """Write the patched layer to `temporary`, which is to become `out`."""
    if _can_append(source, patch, out):
        shutil.copyfile(source.realPath, temporary)
        with saving_again(temporary) as copy:
            apply_patch(patch, copy)
            repoint(copy, source, new_path)
        return
    copy = copy_of_opened(source)
    apply_patch(patch, copy)
    if os.fspath(out).lower().endswith(".usdz"):
        write_package(copy, source, temporary)
    else:
        repoint(copy, source, new_path)
        export(copy, temporary, like=source.realPath)


def repointing_for(source: Sdf.Layer, given: PathLike, out: PathLike) -> Repoint:
    """For a copy at `out` of the file that the user named `given`."""
    is_beside = os.path.dirname(source.realPath) == os.path.dirname(os.path.abspath(out))
    if is_beside and not source.realPath.lower().endswith(".usdz"):
        return unchanged
    return seen_from(out, may_be_absolute=os.path.isabs(given))


def _can_append(source: Sdf.Layer, patch: Patch, out: PathLike) -> bool:
    """A binary file takes edits at its end, much faster than it is written anew. Old values stay in it, unused."""
    if source.dirty or not os.fspath(out).lower().endswith((".usd", ".usdc")) or not is_binary(source.realPath):
        return False
    edits = [edit for edit in patch.values() if isinstance(edit, Value)]
    values = (value for edit in edits for value in (edit.default, edit.samples))
    return all(len(value) <= _MOST_VALUES_LEFT_BEHIND for value in values if isinstance(value, Sized))
