"""The pictures of a line-up."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ..core.names import nearest
from ..core.phrases import count, length
from ..geometry.assembly import Assembly
from ..geometry.transforms import Array
from ..model.asset_report import Action, AssetReport
from ..scene.lineup_layout import LineupLayout
from .cpu import ORANGE, SLATE, make_figure
from .pictures import Label, labelled_picture

_ODD_SIZE = 20  # times the median, either way
_MAX_NAME_CHARACTERS = 28


def lineup_pictures(
    geometry: Assembly, prims: Sequence[str], assets: Sequence[AssetReport], layout: LineupLayout
) -> dict[str, Image.Image]:
    """By file name. `prims` holds the prim of each asset."""
    boxes = np.array([asset.bounds_m for asset in assets], float)
    sizes_m = np.ptp(boxes, axis=1).max(axis=1)
    usual_m = float(np.median(sizes_m)) or 1.0
    labels = [
        _label(asset, position_m, box, usual_m) for asset, position_m, box in zip(assets, layout.positions_m, boxes)
    ]
    faulty = {prim for prim, label in zip(prims, labels) if not label.is_fine}
    is_faulty = np.array([nearest(path, faulty) is not None for path in geometry.paths])
    pixel_m = min(layout.top.pixel_m, layout.hero.pixel_m)
    bodies = [
        make_figure(geometry.select(np.flatnonzero(chosen)), pixel_m, colour)
        for chosen, colour in ((is_faulty, ORANGE), (~is_faulty, SLATE))
        if chosen.any()
    ]
    labels.sort(key=lambda label: label.is_fine)
    caption = (
        f"{count(len(assets), 'asset')} at true scale; {len(faulty):,} in orange to look at; red is below the floor"
    )
    cameras = {"hero.png": layout.hero, "top.png": layout.top}
    return {name: labelled_picture(bodies, camera, labels, caption) for name, camera in cameras.items()}


def _label(asset: AssetReport, position_m: Array, box_m: Array, usual_m: float) -> Label:
    size_m = float(np.ptp(box_m, axis=0).max())
    faults = []
    if not asset.checks:
        faults.append("incomplete")
    elif asset.action == Action.REVIEW:
        faults.append("review")
    elif asset.advice and asset.action == Action.MOVE:
        x_m, y_m, bottom_m = asset.advice.point_m
        if asset.checks["base"].passed and math.hypot(x_m, y_m) > abs(bottom_m):
            faults.append(f"{length(math.hypot(x_m, y_m))} to one side")
        else:
            faults.append(f"{'sinks' if bottom_m < 0 else 'floats'} {length(abs(bottom_m))}")
    if size_m > _ODD_SIZE * usual_m:
        faults.append(f"{size_m / usual_m:.0f}x larger than most")
    elif 0 < size_m < usual_m / _ODD_SIZE:
        faults.append(f"{usual_m / size_m:.0f}x smaller than most")
    name = Path(asset.path).stem[:_MAX_NAME_CHARACTERS]
    return Label(position_m, box_m + position_m, name, ", ".join([length(size_m), *faults]), not faults)
