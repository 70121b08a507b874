"""The cells that real geometry passes through between two heights. Only edges are drawn; a flood fill does the rest."""

from __future__ import annotations

import numpy as np

from ..geometry.transforms import Array, apply, ramps
from .probing import Prober, alike, batches
from .raster import Grid, along_segments

_TRIANGLES_AT_ONCE = 1 << 15
_DOTS_AT_ONCE = 1 << 19
_DOT_CELLS = 0.7  # apart: close enough to leave no gap in a line, even once a copy is turned
_HAIR = 1e-4  # towards an object's middle, so that a face on a cell's border marks the cell behind it


def outlines(prober: Prober, objects: Array, grid: Grid, low_m: float, high_m: float) -> Array:
    boxes, matrices = prober.boxes, prober.objects.matrices
    objects = objects[(boxes[objects, 0, 2] < high_m) & (boxes[objects, 1, 2] > low_m)]
    # Copies that differ only by a turn and a shift on the floor have one outline.
    is_cut = (boxes[objects, 0, 2] < low_m) | (boxes[objects, 1, 2] > high_m)
    linear = matrices[objects, :3, :3]
    stretches = (linear @ linear.swapaxes(1, 2)).reshape(-1, 9)
    scales = np.sqrt(stretches.max(axis=1, keepdims=True)).clip(1e-30)
    poses = np.hstack([linear[:, :, 2] / scales, stretches / scales**2, np.log(scales)])
    cuts_m = np.where(is_cut, matrices[objects, 3, 2], np.inf)
    leaders, kinds = alike(np.column_stack([prober.objects.shape_ids[objects], poses, cuts_m]).round(4))

    mask = np.zeros(grid.shape, bool)
    for some in batches(prober.atlas.triangle_counts[prober.objects.shape_ids[objects[leaders]]], _TRIANGLES_AT_ONCE):
        owners, dots_m = _dots(prober, objects[leaders[some]], grid, low_m, high_m)
        grid.mark(mask, dots_m)
        is_copy = (kinds >= some[0]) & (kinds <= some[-1]) & (leaders[kinds] != np.arange(len(objects)))
        if is_copy.any():
            originals = objects[leaders[kinds[is_copy]]]
            moves = prober.to_own[originals] @ matrices[objects[is_copy]]
            _mark_copies(mask, grid, owners, dots_m, kinds[is_copy] - some[0], moves)
    return mask


def _dots(prober: Prober, objects: Array, grid: Grid, low_m: float, high_m: float) -> tuple[Array, Array]:
    """Dots along the edges of what is left of each triangle between the heights, and whose they are."""
    shape_ids = prober.objects.shape_ids[objects]
    owners = np.arange(len(objects)).repeat(prober.atlas.triangle_counts[shape_ids])
    own = prober.atlas.triangles_of(shape_ids)
    corners_m = apply(own, prober.objects.matrices[objects[owners] if len(objects) > 1 else objects])
    middles_m = prober.boxes[objects, :, :2].mean(axis=1)[owners, None]
    corners_m[..., :2] += _HAIR * grid.cell_m * np.sign(middles_m - corners_m[..., :2])
    first_m, second_m, third_m = corners_m[..., 2].T
    bottoms_m = np.minimum(np.minimum(first_m, second_m), third_m)
    tops_m = np.maximum(np.maximum(first_m, second_m), third_m)
    is_whole = (bottoms_m > low_m) & (tops_m < high_m)
    is_cut = (bottoms_m < high_m) & (tops_m > low_m) & ~is_whole

    limits_m = grid.corner_m + grid.cell_m * np.array(grid.shape) * [[-2], [3]]  # a backdrop may be kilometres long
    found = []
    for rows, polygons_m in ((is_whole, corners_m[is_whole, :, :2]), (is_cut, _cut(corners_m[is_cut], low_m, high_m))):
        starts_m = polygons_m.clip(*limits_m)
        ends_m = np.roll(starts_m, -1, axis=1)
        edges, dots_m = along_segments(starts_m.reshape(-1, 2), ends_m.reshape(-1, 2), _DOT_CELLS * grid.cell_m)
        found.append((owners[rows][edges // polygons_m.shape[1]], dots_m))
    return np.concatenate([whose for whose, _ in found]), np.concatenate([dots_m for _, dots_m in found])


def _cut(corners_m: Array, low_m: float, high_m: float) -> Array:
    """(n, 6, 2): each edge is cut to the band. Its two ends then follow each other round the polygon that is left."""
    spans_m = np.roll(corners_m, -1, axis=1) - corners_m
    rises_m = np.where(spans_m[..., 2:] == 0, 1e-30, spans_m[..., 2:])
    shares = np.sort((np.array([low_m, high_m]) - corners_m[..., 2:]) / rises_m, axis=2)
    is_left = (shares[..., 0] <= 1) & (shares[..., 1] >= 0)
    ends_m = corners_m[..., None, :2] + shares.clip(0, 1)[..., None] * spans_m[..., None, :2]
    return np.where(is_left[..., None, None], ends_m, np.roll(ends_m, 1, axis=1)[:, :, 1:]).reshape(-1, 6, 2)


def _mark_copies(mask: Array, grid: Grid, owners: Array, dots_m: Array, originals: Array, moves: Array) -> None:
    is_wanted = np.isin(owners, originals)
    owners, dots_m = owners[is_wanted], dots_m[is_wanted]
    kept, _ = alike(np.column_stack([np.floor(dots_m * (10 / grid.cell_m)), owners]))
    counts = np.bincount(owners[kept], minlength=originals.max() + 1)
    firsts, counts = (counts.cumsum() - counts)[originals], counts[originals]
    for some in batches(counts, _DOTS_AT_ONCE):
        x, y = dots_m[kept[firsts[some].repeat(counts[some]) + ramps(counts[some])]].T[..., None]
        along_x, along_y, shift = (moves[some, row, :2].repeat(counts[some], axis=0) for row in (0, 1, 3))
        grid.mark(mask, x * along_x + y * along_y + shift)
