"""Layers as they are on disk, whatever the calling program holds.

OpenUSD keeps one layer for each file, which may be out of date or have unsaved edits. Reloading it would change the
caller's stage, so in that case the file and all that it uses are opened again under marked names.
"""

from __future__ import annotations

import re
import weakref
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial

from pxr import Ar, Sdf, Tf, Usd

from ...core.files import is_address, is_usd
from .asset_paths import evaluated, is_expression, outer_file, quickly_listed, rename_asset_paths
from .marks import new_mark


def open_layer_from_disk(path: str) -> Sdf.Layer | None:
    """One file. The layers that it names may still be the caller's."""
    return Sdf.Layer.FindOrOpen(path + new_mark() if Sdf.Layer.Find(path) else path)


def open_stage_from_disk(path: str, trusted: Collection[Sdf.Layer]) -> Usd.Stage | None:
    """`trusted` layers are known to be as their files are."""
    if not _uses_a_held_layer(path, trusted):
        root = Sdf.Layer.FindOrOpen(path)
        return Usd.Stage.Open(root, Usd.Stage.LoadAll) if root else None
    mark = new_mark()
    layers = _open_all(path, mark)
    if not layers:
        return None
    for layer in layers.values():
        rename_asset_paths(layer, partial(_marked, layer, layers, mark))
    stage = Usd.Stage.Open(layers[path], Usd.Stage.LoadAll)
    weakref.finalize(stage, layers.clear)  # the layers of other variants must live as long as the stage
    return stage


def _uses_a_held_layer(path: str, trusted: Collection[Sdf.Layer]) -> bool:
    held = set()
    for layer in set(Sdf.Layer.GetLoadedLayers()).difference(trusted):
        with suppress(TypeError):  # it has just expired: OpenUSD takes closed stages apart on another thread
            if not layer.anonymous:
                held.add(outer_file(layer.realPath))
    if not held:
        return False
    return path in held or not held.isdisjoint(_open_all(path, ""))


def _open_all(path: str, mark: str) -> dict[str, Sdf.Layer]:
    """The file and every layer that it names in any variant, by path. One that does not open is left to the stage."""
    root = Sdf.Layer.FindOrOpen(path + mark)
    if not root:
        return {}
    layers = {path: root}
    pending = [root]
    for layer in pending:
        for authored in filter(is_usd, quickly_listed(layer)):
            file = _file_of(layer, authored)
            if file and file not in layers:
                with suppress(Tf.ErrorException):
                    if opened := Sdf.Layer.FindOrOpen(file + mark):
                        layers[file] = opened
                        pending.append(opened)
    return layers


def _file_of(layer: Sdf.Layer, authored: str) -> str:
    if not authored or is_address(authored):
        return ""
    return str(Ar.GetResolver().Resolve(layer.ComputeAbsolutePath(authored)))


def _marked(layer: Sdf.Layer, layers: Mapping[str, Sdf.Layer], mark: str, authored: str) -> str:
    if _file_of(layer, evaluated(authored, layer)) not in layers:
        return authored
    if is_expression(authored):
        return re.sub(r"""(?i)(?<=\.usd)([acz]?)(?=["'])""", lambda suffix: suffix[0] + mark, authored)
    return authored + mark
