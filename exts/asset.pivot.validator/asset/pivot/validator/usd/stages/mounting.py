"""Showing the scratch stage inside a user's stage, from a sublayer of its session layer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pxr import Sdf, Usd, UsdGeom

from ...core.errors import CaptureError
from ...core.settings import Settings
from ...geometry.surface import Surface
from ...model.asset import Asset
from ...render.shots import Shot
from ..read.stage_frame import read_frame
from ..read.watching import PREVIEW_ROOT, is_kit_prim, own_edit
from .scratch import Scratch

_PRIMS_PER_STEP = 400
_MAX_REFERENCED_PRIMS = 5000
# Kit's usual exposure. From Isaac Sim 6 a camera carries its own, and OpenUSD's fallback is over 1,000 times as much.
_EXPOSURE = {"exposure:time": 0.02, "exposure:fStop": 5.0, "exposure:responsivity": 1.10267}


def stand_in_for(asset: Asset, shots: Sequence[Shot], has_links: bool) -> Surface | None:
    """Composing a copy of thousands of prims, and removing it, would each freeze the window. Links need their prims."""
    is_heavy = asset.prim_count > _MAX_REFERENCED_PRIMS and not has_links
    return asset.geometry.surface(shots[0].camera.pixel_m) if asset.geometry and is_heavy else None


class Mount:
    def __init__(self, stage: Usd.Stage, asset: Asset, shots: Sequence[Shot], stand_in: Surface | None) -> None:
        if stage.GetPopulationMask() != Usd.StagePopulationMask.All():
            raise CaptureError("the stage was opened with a population mask, which would hide the preview.")
        root = PREVIEW_ROOT
        while stage.GetPrimAtPath(root):
            root += "_"
        frame, _ = read_frame(stage, Settings())
        self.scratch = Scratch(asset, shots, root, frame.up_axis, frame.meters_per_unit)
        self._stage = stage
        self._overlay = Sdf.Layer.CreateAnonymous("pivot-preview")
        self._source = Sdf.Layer.CreateAnonymous("pivot-asset")
        self._has_load_rule = False
        self._hidden = list(_topmost_imageables(stage))
        self._stand_in = stand_in
        self._pixel_m = shots[0].camera.pixel_m

    def steps(self) -> Iterator[None]:
        """Mount it, yielding wherever the caller may draw a frame."""
        with own_edit():
            self._attach()
        for start in range(0, len(self._hidden), _PRIMS_PER_STEP):
            yield
            with own_edit(), Sdf.ChangeBlock():
                for path in self._hidden[start : start + _PRIMS_PER_STEP]:
                    spec = Sdf.CreatePrimInLayer(self._overlay, path)
                    Sdf.AttributeSpec(spec, "visibility", Sdf.ValueTypeNames.Token).default = "invisible"
        yield
        with own_edit():
            if self._stand_in:
                self.scratch.add_stand_in(self._stand_in, 2 * self._pixel_m)
            else:
                self.scratch.add_asset(self._stage, self._source.identifier)

    def remove(self) -> None:
        with own_edit():
            self._detach()

    def _attach(self) -> None:
        stage, scratch, session = self._stage, self.scratch, self._stage.GetSessionLayer()
        # The asset is referenced as the stage composes it: session opinions over the root layer, unsaved edits and all.
        self._source.TransferContent(session)
        self._source.subLayerPaths.append(stage.GetRootLayer().identifier)
        self._source.defaultPrim = stage.GetRootLayer().defaultPrim
        self._source.timeCodesPerSecond = self._overlay.timeCodesPerSecond = stage.GetTimeCodesPerSecond()
        session.subLayerPaths.insert(0, self._overlay.identifier)  # while empty, so that nothing recomposes
        scratch.move_into(self._overlay)
        # Moving a camera that the viewport looks through would author into the user's edit target.
        camera = self._overlay.GetPrimAtPath(scratch.camera_path)
        Sdf.AttributeSpec(camera, "omni:kit:cameraLock", Sdf.ValueTypeNames.Bool).default = True
        for name, value in _EXPOSURE.items():
            Sdf.AttributeSpec(camera, name, Sdf.ValueTypeNames.Float).default = value
        if not stage.GetLoadRules().IsLoadedWithAllDescendants(scratch.root):
            self._has_load_rule = True
            stage.Load(scratch.root)

    def _detach(self) -> None:
        stage, paths = self._stage, self._stage.GetSessionLayer().subLayerPaths
        if self._overlay.identifier in paths:
            if stage.GetEditTarget().GetLayer() == self._overlay:
                stage.SetEditTarget(stage.GetRootLayer())
            with Sdf.ChangeBlock():  # apart from their prims, whose removal would then recompose the user's
                for path in self._hidden:
                    if spec := self._overlay.GetPrimAtPath(path):
                        spec.RemoveProperty(spec.attributes["visibility"])
            with Sdf.ChangeBlock():
                for name in self._overlay.rootPrims.keys():  # noqa: SIM118
                    del self._overlay.rootPrims[name]
            paths.remove(self._overlay.identifier)
            name = self.scratch.root[1:]
            for layer in stage.GetLayerStack():  # Kit writes to the edit target when a prim of ours is touched
                if name in layer.rootPrims and layer.permissionToEdit:
                    del layer.rootPrims[name]
        if self._has_load_rule:
            rules = stage.GetLoadRules()
            self._has_load_rule = False
            rules.SetRules([rule for rule in rules.GetRules() if rule[0] != self.scratch.root])
            stage.SetLoadRules(rules)


def _topmost_imageables(stage: Usd.Stage) -> Iterator[Sdf.Path]:
    """Visibility does nothing on a typeless prim, so its children take it instead."""
    pending = [prim for prim in stage.GetPseudoRoot().GetChildren() if not is_kit_prim(prim.GetName())]
    for prim in pending:
        if prim.IsA(UsdGeom.Imageable):
            yield prim.GetPath()
        else:
            pending += prim.GetChildren()
