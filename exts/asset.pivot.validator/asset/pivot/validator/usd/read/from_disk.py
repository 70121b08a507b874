"""Layers as they are on disk, whatever the calling program holds.

OpenUSD keeps one layer for each file, which may be out of date or have unsaved edits. Reloading it would change the
caller's stage, so in that case the file and all that it uses are opened again under marked names.
"""

from __future__ import annotations

import re
import weakref
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial

from pxr import Ar, Sdf, Tf, Usd

from ...core.files import is_address, is_usd
from .asset_paths import evaluated, is_expression, quickly_listed, rename_asset_paths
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
    layers: dict[str, Sdf.Layer] = {}
    deque(_opening_all(path, mark, layers), maxlen=0)
    if not layers:
        return None
    for layer in layers.values():
        rename_asset_paths(layer, partial(_marked, layer, layers, mark))
    stage = Usd.Stage.Open(layers[path], Usd.Stage.LoadAll)
    weakref.finalize(stage, layers.clear)  # the layers of other variants must live as long as the stage
    return stage


def _uses_a_held_layer(path: str, trusted: Collection[Sdf.Layer]) -> bool:
    own = set(trusted)
    if not any(_is_a_file(layer) for layer in Sdf.Layer.GetLoadedLayers() if layer not in own):
        return False
    return any((layer := Sdf.Layer.Find(file)) and layer not in own for file in _opening_all(path, "", {}))


def _is_a_file(layer: Sdf.Layer) -> bool:
    with suppress(TypeError):  # it has just expired: OpenUSD takes closed stages apart on another thread
        return not layer.anonymous
    return False


def _opening_all(path: str, mark: str, layers: dict[str, Sdf.Layer]) -> Iterator[str]:
    """Yield the file and every layer that it names in any variant, each just before it is opened into `layers`.

    A named layer that does not open is left to the stage.
    """
    yield path
    if root := Sdf.Layer.FindOrOpen(path + mark):
        layers[path] = root
    pending = list(layers.values())
    for layer in pending:
        for authored in filter(is_usd, quickly_listed(layer)):
            file = _file_of(layer, authored)
            if file and file not in layers:
                yield file
                with suppress(Tf.ErrorException):
                    if opened := Sdf.Layer.FindOrOpen(file + mark):
                        layers[file] = opened
                        pending.append(opened)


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
