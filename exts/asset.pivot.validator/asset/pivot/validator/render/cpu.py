"""The renderer that needs no GPU."""

from __future__ import annotations

import numpy as np

from ..core.threads import map_in_threads
from ..geometry.assembly import Assembly
from ..geometry.transforms import Array
from .drawing import ORANGE, SLATE
from .figures import Figure, make_figure
from .shots import Shot
from .view import CameraView


class CpuRenderer:
    """Films the shots of one asset."""

    def __init__(self, geometry: Assembly) -> None:
        self._geometry = geometry
        self._whole: Figure | None = None
        self._whole_pixel_m = np.inf

    def figure(self, pixel_m: float) -> Figure:
        """The whole asset. It is made again only where much more detail is needed."""
        if self._whole is None or pixel_m < self._whole_pixel_m / 2:
            self._whole = make_figure(self._geometry, pixel_m)
            self._whole_pixel_m = pixel_m
        return self._whole

    def frames(self, shot: Shot) -> list[Array]:
        moving, still = self._moving_and_still(shot)
        scenes = [still + [body._replace(pose=shot.pose(step)) for body in moving] for step in shot.captured_steps]
        width, height = shot.camera.size
        frames = np.empty((len(scenes), height, width, 4), np.uint8)  # the system gives one large block more quickly
        return map_in_threads(CameraView(shot.camera).render, scenes, frames)

    def _moving_and_still(self, shot: Shot) -> tuple[list[Figure], list[Figure]]:
        pixel_m = shot.camera.pixel_m
        if shot.moving_parts is None:
            return [self.figure(pixel_m)], []
        follows = np.isin(np.arange(len(self._geometry)), shot.moving_parts)
        moving, still = (
            [make_figure(self._geometry.select(np.flatnonzero(chosen)), pixel_m, colour)] if chosen.any() else []
            for chosen, colour in ((follows, ORANGE), (~follows, SLATE))
        )
        return moving, still
