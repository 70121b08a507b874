"""A stage on copies of its layers, to edit or to read on another thread while the original stays as it is."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Mapping
from functools import cache, partial

from pxr import Sdf, Usd

from ...core.files import is_usd
from ..read.asset_paths import anchored, evaluated, may_name_files, rename_asset_paths
from ..read.marks import unmarked
from ..read.survey import Checkpoint, no_pause
from .copying import copy_in_parts, copy_of
from .patch import Patch, apply_patch


class LayerCopies:
    """Making it reads the stage. `open` does not read the stage, and may run on any thread."""

    def __init__(self, stage: Usd.Stage, layers: Iterable[Sdf.Layer], checkpoint: Checkpoint = no_pause) -> None:
        self._root = stage.GetRootLayer()
        self._session = stage.GetSessionLayer()
        self._context = stage.GetPathResolverContext()
        self._muted = stage.GetMutedLayers()
        copy = copy_of if checkpoint is no_pause else partial(copy_in_parts, checkpoint=checkpoint)
        self._copies = {layer: copy(layer) for layer in _with_their_users(stage, {self._root, *layers})}

    def open(self, patches: Mapping[Sdf.Layer, Patch] = {}) -> Usd.Stage:
        """Once only."""
        for layer, copy in self._copies.items():
            apply_patch(patches.get(layer, {}), copy)
            is_alone = len(self._copies) == 1
            if not (is_alone and (layer.anonymous or not may_name_files(layer))):
                rename_asset_paths(copy, cache(partial(self._new_path, layer)))
        stage = Usd.Stage.Open(self._copies[self._root], self._copies.get(self._session, self._session), self._context)
        stage.MuteAndUnmuteLayers(self._muted, [])
        weakref.finalize(stage, self._copies.clear)  # those of other variants must live as long as the stage
        return stage

    def _new_path(self, layer: Sdf.Layer, path: str) -> str:
        """A layer in memory has no folder. It is never saved, so an expression may give way to its value."""
        value = evaluated(path, layer, self._root)
        if not value:
            return path
        if len(self._copies) > 1 and (copy := self._copies.get(_layer_at(layer, value))):
            return copy.identifier
        return value if layer.anonymous else anchored(layer, value)


def patched_stage(stage: Usd.Stage, patch: Patch, checkpoint: Checkpoint = no_pause) -> Usd.Stage:
    """What the stage would be with the patch on its root layer."""
    return LayerCopies(stage, (), checkpoint).open({stage.GetRootLayer(): patch})


def _with_their_users(stage: Usd.Stage, layers: set[Sdf.Layer]) -> set[Sdf.Layer]:
    """A layer that names a copied one must be copied too, to name the copy."""
    if layers <= set(stage.GetLayerStack()):
        return layers if len(layers) == 1 else set(stage.GetLayerStack())
    uses = {
        user: {_layer_at(user, evaluated(path, user)) for path in user.GetCompositionAssetDependencies() if path}
        for user in stage.GetUsedLayers()
    }
    while users := {user for user, used in uses.items() if user not in layers and not used.isdisjoint(layers)}:
        layers = layers | users
    return layers


def _layer_at(user: Sdf.Layer, path: str) -> Sdf.Layer | None:
    may_be_a_layer = path and (Sdf.Layer.IsAnonymousLayerIdentifier(path) or is_usd(unmarked(path).rstrip("]")))
    return Sdf.Layer.FindRelativeToLayer(user, path) if may_be_a_layer else None
