"""Whether frames from any renderer show what they should."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..geometry.assembly import Assembly
from ..geometry.transforms import BOX_DIRECTIONS, Array
from .shots import Shot

_NOISE = 24  # levels by which a path tracer's pixels wander
_BLANK = 4  # levels
_ROW_STEP = 24
_VISIBLE_MOVE_PX = 4


def is_blank(frame: Array) -> bool:
    """A look at a few of its rows settles most frames."""
    return all(np.ptp(rows[..., :3]) < _BLANK for rows in (frame[::_ROW_STEP, ::4], frame))


def shows_asset(frame: Array) -> bool:
    """Whether any pixel is the diagnostic orange, or the red that it takes below the floor."""
    return any(map(_has_orange, (frame[::_ROW_STEP], frame)))


def capture_fault(frames: Sequence[Array], shot: Shot, geometry: Assembly) -> str | None:
    if any(map(is_blank, frames)):
        return "the renderer returned blank frames"
    if _are_alike([frame[::_ROW_STEP] for frame in frames]) and _are_alike(frames) and _should_change(shot, geometry):
        return "the renderer returned the same frame for every pose"
    return None


def _has_orange(rows: Array) -> bool:
    red, green, blue = (rows[..., channel].astype(np.int16) for channel in range(3))
    return bool(((red > blue + 36) & (red > green + 12)).any())


def _are_alike(frames: Sequence[Array]) -> bool:
    first = frames[0][..., 2].astype(np.int16)  # orange and floor differ most in blue
    return all(np.abs(frame[..., 2] - first).max() <= _NOISE for frame in frames[1:])


def _should_change(shot: Shot, geometry: Assembly) -> bool:
    """A ball or a wheel that turns about its own centre rightly looks the same throughout."""
    if shot.moving_parts is not None:
        return False  # a link may be hidden inside the rest
    poses = [shot.pose(step) for step in shot.captured_steps]
    reach = geometry.reach(np.vstack([BOX_DIRECTIONS @ pose[:3, :3].T for pose in poses])).reshape(len(poses), -1)
    return bool(np.ptp(reach, axis=0).max() > _VISIBLE_MOVE_PX * shot.camera.pixel_m)
