"""The pictures of a line-up. Their labels are in the page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from ..core.names import nearest
from ..core.phrases import count, length
from ..geometry.assembly import Assembly
from ..geometry.camera import Camera
from ..geometry.transforms import Array, corners
from ..model.asset_report import AssetReport
from ..model.library_report import MarkedPicture
from ..scene.grid import grid_positions
from ..scene.lineup_layout import LineupLayout
from .drawing import ORANGE, SLATE, canvas, mark_pivot
from .figures import Figure, make_figure
from .pictures import add_caption, marks_in
from .view import CameraView

_MOST_PIVOTS = 500
_BAND = 5  # the largest asset of one picture over its smallest
_BAND_ASSETS = 32
_MOST_BANDS = 12
_BAND_PX = (1600, 800)
_TOWARD_EYE = (0, -1, 0.9)


def lineup_pictures(
    geometry: Assembly, prims: Sequence[str], assets: Sequence[AssetReport], layout: LineupLayout
) -> Iterator[tuple[MarkedPicture, Image.Image]]:
    """`prims` holds the prim of each asset. Where sizes differ much, assets of like size come first, by themselves."""
    numbers = {prim: number for number, prim in enumerate(prims)}
    owners = np.array([numbers[nearest(path, numbers) or ""] for path in geometry.paths])
    for number, band in enumerate(_bands(assets), 1):
        bounds_m = [assets[member].bounds_m for member in band]
        positions_m = layout.positions_m.copy()
        positions_m[band] = grid_positions([bounds for bounds in bounds_m if bounds])
        boxes = np.array(bounds_m) + positions_m[band, None]
        camera = Camera.framing(np.vstack([*corners(boxes), positions_m[band]]), _TOWARD_EYE, _BAND_PX)
        moves = np.tile(np.eye(4), (len(geometry), 1, 1))
        moves[:, 3, :3] = (positions_m - layout.positions_m)[owners]
        figures = _figures(geometry.transformed(moves), owners, assets, band, camera.pixel_m)
        sizes_m = np.ptp(boxes, axis=1).max(axis=1)
        title = f"{count(len(band), 'asset')} of {length(sizes_m.min())} to {length(sizes_m.max())}"
        yield _picture(
            f"sizes-{number}.png", title, figures, camera, [assets[member] for member in band], positions_m[band]
        )
    figures = _figures(geometry, owners, assets, list(range(len(assets))), min(layout.top.pixel_m, layout.hero.pixel_m))
    for file, title, camera in (("hero.png", "From the front", layout.hero), ("top.png", "From above", layout.top)):
        yield _picture(file, f"{title}: {count(len(assets), 'asset')}", figures, camera, assets, layout.positions_m)


def _bands(assets: Sequence[AssetReport]) -> list[list[int]]:
    """Of like size, from the smallest."""
    sizes_m = [max(asset.bounds_m.size) if asset.bounds_m else 0.0 for asset in assets]
    if max(sizes_m) <= _BAND * min(sizes_m):
        return []
    most = max(_BAND_ASSETS, -(-len(assets) // _MOST_BANDS))
    bands: list[list[int]] = []
    for number in np.argsort(sizes_m).tolist():
        if not bands or len(bands[-1]) == most or sizes_m[number] > _BAND * sizes_m[bands[-1][0]]:
            bands.append([])
        bands[-1].append(number)
    return bands


def _figures(
    geometry: Assembly, owners: Array, assets: Sequence[AssetReport], shown: list[int], pixel_m: float
) -> list[Figure]:
    figures = []
    for colour, needs_attention in ((ORANGE, True), (SLATE, False)):
        parts = np.flatnonzero(np.isin(owners, [n for n in shown if assets[n].needs_attention == needs_attention]))
        if len(parts):
            figures.append(make_figure(geometry.select(parts), pixel_m, colour))
    return figures


def _picture(
    file: str, title: str, figures: Sequence[Figure], camera: Camera, assets: Sequence[AssetReport], pivots_m: Array
) -> tuple[MarkedPicture, Image.Image]:
    image = canvas(CameraView(camera).render(figures))
    marks = marks_in(camera, [asset.path for asset in assets], pivots_m)
    for mark in marks[:_MOST_PIVOTS]:
        mark_pivot(image, np.array([mark.u, mark.v]) * image.size, 16)
    add_caption(image, f"{title}, at true scale. Orange needs attention; red is below the floor.", camera)
    return MarkedPicture(file, title, marks), image
