"""Copies of a root layer that still find their references and textures, in memory or in a file."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path

from pxr import Sdf, Usd

from ...core.files import PathLike
from ..read.asset_paths import anchored, evaluated, may_name_files, rename_asset_paths
from ..read.opening import stage_like
from .copying import copy_of, copy_of_opened, export, write_package
from .patch import Patch, apply_patch
from .repointing import Repoint, repoint, seen_from, unchanged


def patched_stage(stage: Usd.Stage, patch: Patch) -> Usd.Stage:
    """What the stage would be with the patch on its root layer."""
    source = stage.GetRootLayer()
    copy = copy_of(source)
    apply_patch(patch, copy)
    if not source.anonymous and may_name_files(source):
        rename_asset_paths(copy, partial(_anchored_in_memory, source))
    return stage_like(stage, copy, stage.GetSessionLayer())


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


def _anchored_in_memory(source: Sdf.Layer, path: str) -> str:
    """A layer in memory has no folder. It is never saved, so an expression may give way to its value."""
    value = evaluated(path, source)
    return anchored(source, value) if value else path
