"""Copies of a root layer that still find their references and textures."""

from __future__ import annotations

import os
from pathlib import Path

from pxr import Sdf

from ...core.files import PathLike
from .copying import copy_of_opened, export, write_package
from .patch import Patch, apply_patch
from .repointing import Repoint, repoint, seen_from, unchanged


def write_patched(source: Sdf.Layer, patch: Patch, out: PathLike, temporary: Path, new_path: Repoint) -> None:
    """Write the patched layer to `temporary`, which is to become `out`."""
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
