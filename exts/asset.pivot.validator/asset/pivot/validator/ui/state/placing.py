"""Placing a pivot by hand: the draft, its marker in the user's scene, and clicks on the surface."""

from __future__ import annotations

import numpy as np

from ...core.errors import PivotError
from ...core.packages import EMBREE
from ...geometry.picking import Sight
from ...geometry.transforms import apply
from ...model.measures import as_point
from ...usd.read.opening import find_root
from ...usd.read.stage_frame import time_code
from ...usd.read.xforms import Xforms
from ..host import Marker
from .draft import Choice, Draft
from .runner import Chore
from .session import Session
from .turns import in_thread


class Placing:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._chore = Chore(session)
        self._marked: object = None
        self._failed: Choice | None = None
        self.draft: Draft | None = None
        self._is_live = False
        self.is_open = False
        self.picks_in_viewport = False

    @property
    def is_settled(self) -> bool:
        """Whether the outlook is that of the present choice."""
        draft = self.draft if self._is_live else None
        return draft is None or draft.choice in (draft.outlook and draft.outlook.choice, self._failed)

    def set_open(self, is_open: bool) -> None:
        self.is_open = is_open
        if is_open:
            self._session.host.end_preview()  # the marker is shown in the user's own scene

    def update(self, is_shown: bool) -> None:
        session = self._session
        result = session.result
        if self.draft and self.draft.result is not result:
            self.close()
        if self.draft is None and result and result.asset and result.report.advice:
            self.draft = Draft(result)
        self._is_live = is_shown and self.is_open and not session.is_stale
        draft = self.draft if self._is_live else None
        if draft and not self.is_settled:
            self._chore.start_if_idle(lambda: self._look(draft))
        outlook = draft.outlook if draft and not session.host.is_previewing else None
        if self._marked != (marked := (outlook and outlook.point_m, self.picks_in_viewport)):
            self._marked = marked
            session.host.show_marker(self._marker(draft) if draft and outlook else None)

    def close(self) -> None:
        self._chore.cancel()
        self._session.host.show_marker(None)
        self.draft = self._marked = self._failed = None
        self.is_open = self.picks_in_viewport = False

    async def pick(self, sight: Sight) -> None:
        draft = self._draft()
        await self._session.provide(EMBREE)
        point_m = await in_thread(draft.pick, sight, draft.snap)
        if point_m is None:
            raise PivotError(f"There is no {draft.snap} at that click.")
        draft.choose(point_m)

    async def take_anchor(self, label: str) -> None:
        draft = self._draft()
        draft.choose(await in_thread(draft.anchors[label]))

    async def take_origin(self, path: str) -> None:
        """Of that prim, or else of the selected one. The selection then goes back to what is being placed."""
        draft, host = self._draft(), self._session.host
        asset, stage = draft.result.asset, host.live_stage()
        assert asset and stage
        path = path.strip() or next(iter(host.selected_prims()), "")
        if not path:
            raise PivotError("Select a prim, or type its path.")
        origin = Xforms(time_code(asset.frame)).origin(find_root(stage, path))
        draft.choose(as_point(apply(np.array(origin), asset.to_asset_m)))
        host.select(draft.result.prim)

    def _draft(self) -> Draft:
        self._session.fresh_result()
        assert self.draft
        return self.draft

    async def _look(self, draft: Draft) -> None:
        choice = draft.choice
        await self._session.host.provide(EMBREE, lambda activity, _: self._session.say(activity))
        try:
            draft.outlook = await in_thread(draft.look_at, choice)
        except Exception:
            self._failed = choice
            raise

    def _marker(self, draft: Draft) -> Marker:
        asset, bounds_m = draft.result.asset, draft.result.report.bounds_m
        assert asset and bounds_m and draft.outlook

        def clicked(sight: Sight) -> None:
            self._session.start(self.pick(sight.transformed(asset.to_asset_m)))

        to_stage = np.linalg.inv(asset.to_asset_m)
        return Marker(draft.outlook.point_m, bounds_m, to_stage, clicked if self.picks_in_viewport else None)
