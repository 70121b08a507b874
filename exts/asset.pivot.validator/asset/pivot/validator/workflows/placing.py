"""Placing an asset in a layout."""

from __future__ import annotations

from collections.abc import Sequence

from pxr import Usd

from ..core.files import PathLike
from ..core.settings import Settings
from ..usd.edit.patch import apply_patch
from ..usd.stages.layout import define_placement


def place_asset(
    stage: Usd.Stage,
    prim_path: str,
    asset_path: PathLike,
    position_m: Sequence[float] = (0, 0, 0),
    heading_deg: float = 0.0,
    settings: Settings | None = None,
    *,
    drop: bool = False,
) -> Usd.Prim:
    """Reference an asset with its pivot at a position, converted from its own units and up axis.

    With `drop`, it is then moved down or up until it stands on what is beneath it.
    """
    holder = define_placement(stage, prim_path, asset_path, position_m, heading_deg, settings or Settings())
    if drop:
        from .dropping import plan_drop

        path = str(holder.GetPath())
        patch = plan_drop(stage, [path], Settings()).patch
        target = stage.GetEditTarget()
        own = {(str(target.MapToSpecPath(prim)), name): edit for (prim, name), edit in patch.items() if prim == path}
        apply_patch(own, target.GetLayer())
    return holder
