"""Planning a pivot move over every variant, and proving it."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from typing import NamedTuple

from pxr import Gf, Usd

from ...core.errors import FixError
from ...core.settings import Settings
from ...geometry.transforms import Array
from ...model.asset import Asset
from ..read.reading import Reading, read_asset
from ..read.survey import Checkpoint
from ..read.variant_view import Selection, VariantView, naming, shaping_states
from .merging import merge_plans
from .motion import Motion, choose_motion
from .moves import plan_edits
from .patch import Patch
from .proof import first_fault
from .recording import lags_in_own_frames, record_patch

log = logging.getLogger(__name__)


class _Planned(NamedTuple):
    choices: Selection
    asset: Asset
    motion: Motion


@dataclass(frozen=True)
class PivotMove:
    """A plan. It has edited nothing: `patch` is for the root layer."""

    patch: Patch
    notes: list[str]
    stage: Usd.Stage
    settings: Settings
    states: list[_Planned]

    def prove(self, fixed: Usd.Stage, checkpoint: Checkpoint) -> Asset:
        """Raise unless, in every variant, everything on the fixed stage is where it was, plus the offset."""
        old_view = VariantView(self.stage)
        new_view = VariantView(fixed)
        assets = []
        for choices, old_asset, motion in self.states:
            new = _read_like(old_asset, new_view.select(choices), self.settings, checkpoint)
            if new.asset.missing:
                raise FixError(f"{naming(choices)}the result would be incomplete. {new.asset.missing[0].message}")
            if fault := first_fault(old_view.select(choices), old_asset, new, motion, self.patch, checkpoint):
                raise FixError(f"{naming(choices)}{fault}, so the fix was not kept.")
            assets.append(new.asset)
        log.debug("Proved %d edits under %d choices of variants", len(self.patch), len(self.states))
        return assets[0]


def plan_move(reading: Reading, offset_m: Array, settings: Settings, checkpoint: Checkpoint) -> PivotMove:
    """Plan to move the geometry by `offset_m` relative to the pivot."""
    stage = reading.stage
    states = []
    plans = []
    notes = []
    lags: dict[str, Gf.Vec3d] = {}
    for state in shaping_states(stage, reading.asset.root):
        current = _read_like(reading.asset, state.stage, settings, checkpoint) if state.choices else reading
        if current.asset.missing:
            raise FixError(f"{naming(state.choices)}it is incomplete. {current.asset.missing[0].message}")
        motion, motion_notes = choose_motion(current, offset_m)
        motion = motion._replace(size=motion.size or reading.asset.size_in_stage)
        edits = plan_edits(current, motion, checkpoint)
        states.append(_Planned(state.choices, current.asset, motion))
        plans.append((state.selection, edits.patch))
        notes += motion_notes + edits.notes
        lags = lags_in_own_frames(current, motion) | lags
    patch = merge_plans(plans, stage.GetRootLayer())
    if patch:
        patch |= record_patch(stage, patch, [state.choices for state in states], states[0].motion, lags)
    return PivotMove(patch, list(dict.fromkeys(notes)), stage, settings, states)


def _read_like(asset: Asset, stage: Usd.Stage, settings: Settings, checkpoint: Checkpoint) -> Reading:
    return read_asset(stage, asset.root if asset.is_named else None, settings, checkpoint)
