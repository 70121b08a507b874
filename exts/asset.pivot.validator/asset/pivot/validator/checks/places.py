"""Where each named target lies on an asset, in metres from its present pivot."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..core.errors import FixError
from ..geometry.transforms import Z, rotation
from ..model.asset import Asset
from ..model.asset_report import Candidate
from ..model.measures import Bounds, Point, as_bounds, as_point, tidy
from .origins.form import Form
from .targets import Named, box_fractions

_FLAT_FOOT = 0.7  # a sole's size over the foot's just above it; a rounded bottom has less
_SOLE = 0.003  # of the asset's height
_SMALLEST_FOOT = 0.04  # of the asset's width
_SAME_PLACE = 0.02  # of the asset's width


class Places:
    """Targets lie on the asset in its own heading, so that a turned prim's edges are its own."""

    def __init__(self, asset: Asset, bounds_m: Bounds) -> None:
        assert asset.geometry
        self._asset = asset
        self._heading = rotation(Z, asset.heading_deg)[:3, :3] if asset.heading_deg else None
        if self._heading is None:
            self.form = Form(asset.geometry, bounds_m)
        else:
            unturned = asset.geometry.transformed(rotation(Z, -asset.heading_deg))
            self.form = Form(unturned, as_bounds(unturned.box))

    def locate(self, name: str) -> Point:
        """Any named target but `suggested`."""
        if name == Named.KEEP:
            return 0.0, 0.0, 0.0
        if name == Named.PIVOT_OP:
            if self._asset.pivot_op_m is None:
                raise FixError("it has no pivot op that speaks for the whole asset.")
            return self._asset.pivot_op_m
        if name == Named.FLOOR:
            height_m = self.form.walking_height_m
            if height_m is None:
                raise FixError("it has no walking surface above or below its origin.")
            return as_point((0, 0, height_m))
        if name == Named.FOOT:
            x_m, y_m, _ = self.form.end(2, 0).mean(axis=0)
            return self.to_world((x_m, y_m, self.form.low[2]))
        return self.to_world(self._on_box(name))

    def candidate(self, name: str) -> Candidate:
        point_m = self.locate(name)
        return Candidate(str(name), point_m, tidy(math.hypot(*point_m)))

    def nearest_on_box(self, names: Iterable[str]) -> list[str]:
        """These names of points on the box, nearest to the origin first."""
        return sorted(names, key=lambda name: math.hypot(*self._on_box(name)))

    def has_own_foot(self) -> bool:
        """Whether it stands on something flat that is not under the middle of its box, as a mug or a lamp post does."""
        form = self.form
        foot = form.end(2, 0)
        if math.dist(foot.mean(axis=0)[:2], form.center[:2]) <= _SAME_PLACE * form.width:
            return False
        foot_m = np.ptp(foot[:, :2], axis=0)
        sole_m = np.ptp(form.end(2, 0, _SOLE)[:, :2], axis=0)
        return bool(foot_m.min() >= _SMALLEST_FOOT * form.width and (sole_m >= _FLAT_FOOT * foot_m).all())

    def to_world(self, own: Any) -> Point:
        return as_point(own if self._heading is None else np.array(own) @ self._heading)

    def _on_box(self, name: str) -> list[float]:
        return [low + part * side for part, low, side in zip(box_fractions(name), self.form.low, self.form.sides)]
