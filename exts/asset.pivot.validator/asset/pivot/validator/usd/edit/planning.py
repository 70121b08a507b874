"""Planning a pivot move over every variant, and proving it by measuring again."""

from __future__ import annotations

import numpy as np
from pxr import Gf, Usd

from ...core.errors import FixError
from ...core.phrases import length
from ...core.settings import Settings
from ...geometry.transforms import Array, apply
from ..read.reading import INTENT_KEY, Asset, intent_holder, read_and_survey
from ..read.survey import Checkpoint, Survey
from .moves import MovePlanner
from .patch import Field, Patch
from .variants import Selection, State, VariantView, check_state_count, further_states, merge_plans, shaping_sets

Landmarks = dict[str, tuple[list[str], Array]]  # what they are: their prims, and (n, 2, 3) positions and sizes


class PivotMove:
    """Moves geometry by `offset_m` relative to the pivot. It edits nothing: `patch` is for the root layer."""

    def __init__(
        self,
        stage: Usd.Stage,
        read: tuple[Asset, Survey],
        prim: str | None,
        offset_m: Array,
        settings: Settings,
        checkpoint: Checkpoint,
    ) -> None:
        self._prim, self._offset_m, self._settings, self._checkpoint = prim, offset_m, settings, checkpoint
        assert read[0].geometry
        self._tolerance_m = 1e-4 * np.ptp(read[0].geometry.box, axis=0).max() + 1e-6 * np.abs(offset_m).max()
        times = {time for layer in stage.GetUsedLayers() for time in layer.ListAllTimeSamples()}
        self._later_times = [max(times)] if len(times) > 1 else []
        self._before: list[tuple[Selection, list[Landmarks]]] = []
        self.notes: list[str] = []

        view, plans = None, []
        states = [State({})]
        for state in states:
            if choices := state.choices:
                view = view or VariantView(stage)
                read = self._read(view.select(choices))
            (asset, survey), current = read, view.stage if view else stage
            if asset.missing:
                raise FixError(f"{_naming(choices)}it is incomplete. {asset.missing[0].message}")
            planner = MovePlanner(current, asset, survey, offset_m, in_scene=prim is not None)
            sets = shaping_sets(survey.prims.values())
            plans.append(({set_id: selected for set_id, (selected, _) in sets.items()}, planner.plan(checkpoint)))
            self.notes += planner.notes
            self._before.append((choices, self._measure(current, read)))
            states += further_states(state, sets)
            check_state_count(len(states))
        self.patch = merge_plans(plans, stage.GetRootLayer())

    def prove(self, fixed: Usd.Stage) -> Asset:
        """Raise unless everything on the fixed stage is where it was, plus the offset."""
        result = self._read(fixed)
        view = VariantView(fixed) if len(self._before) > 1 else None
        for choices, before in self._before:
            stage = view.select(choices) if view and choices else fixed
            read = self._read(stage) if choices else result
            if read[0].missing:
                raise FixError(f"the result would be incomplete. {read[0].missing[0].message}")
            for old, new in zip(before, self._measure(stage, read)):
                if fault := self._first_fault(old, new):
                    raise FixError(f"{_naming(choices)}{fault}, so the fix was not kept.")
        return result[0]

    def _read(self, stage: Usd.Stage, time: float | None = None) -> tuple[Asset, Survey]:
        return read_and_survey(stage, self._prim, self._settings, self._checkpoint, time)

    def _measure(self, stage: Usd.Stage, now: tuple[Asset, Survey]) -> list[Landmarks]:
        return [_landmarks(*read) for read in [now, *(self._read(stage, time) for time in self._later_times)]]

    def _first_fault(self, before: Landmarks, after: Landmarks) -> str | None:
        for kind, (prims, old) in before.items():
            new = after[kind][1] if kind in after else old[:0]
            if new.shape != old.shape:
                return f"a {kind} would be lost or gained"
            errors_m = np.abs(new - old - [self._offset_m, (0, 0, 0)]).max(axis=(1, 2), initial=0)
            if len(prims) and not errors_m.max() <= self._tolerance_m:
                return f"the {kind} {prims[errors_m.argmax()]} would end {length(errors_m.max())} out of place"
        return None


def intent_patch(root: Usd.Prim, intent: str | None) -> Patch:
    holder = intent_holder(root)
    if holder is None or holder.IsInstanceProxy():
        raise FixError("there is no editable prim to store the intent on.")
    spec = root.GetStage().GetRootLayer().GetPrimAtPath(holder.GetPath())
    data = dict(spec.GetInfo("customData")) if spec else {}
    group, key = INTENT_KEY.split(":")
    ours = {name: value for name, value in data.pop(group, {}).items() if name != key}
    ours |= {key: intent} if intent else {}
    return {(str(holder.GetPath()), "customData"): Field(data | ({group: ours} if ours else {}) or None)}


def _landmarks(asset: Asset, survey: Survey) -> Landmarks:
    marks = {
        kind: (list(parts.paths), parts.loose_boxes)
        for kind, parts in (("part", asset.geometry), ("collider", asset.colliders))
        if parts
    }
    frames = [(joint.prim, frame[3, :3]) for joint in asset.joints for frame in joint.frames]
    masses = []
    for path in survey.bodies:
        prim = survey.prims[path]
        center = prim.GetAttribute("physics:centerOfMass").Get(asset.frame.time)
        if center is not None and np.isfinite(center).all():
            world = survey.xforms.GetLocalToWorldTransform(prim).Transform(Gf.Vec3d(center))
            masses.append((path, apply(np.array(world), asset.to_asset_m)))
    for kind, points in (("frame of the joint", frames), ("centre of mass of", masses)):
        marks[kind] = [path for path, _ in points], np.array([[p, (0, 0, 0)] for _, p in points]).reshape(-1, 2, 3)
    return marks


def _naming(choices: Selection) -> str:
    named = dict.fromkeys((name, variant) for (_, name), variant in choices.items())
    return f"with {', '.join(f'{name} = {variant}' for name, variant in named)}, " if choices else ""
