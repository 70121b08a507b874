"""The cells that real geometry passes through between two heights. Only edges are drawn; a flood fill does the rest."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.threads import map_in_threads
from ..geometry.transforms import Array, batches, ramps
from .probing import Prober, alike
from .raster import Grid

_TRIANGLES_AT_ONCE = 1 << 14
_DOTS_AT_ONCE = 1 << 17
_DOT_CELLS = 0.7  # apart: close enough to leave no gap in a line, even once a copy is turned
_SAME_DOT_CELLS = 0.1
_HAIR = 1e-4  # towards an object's middle, so that a face on a cell's border marks the cell behind it


class Band(NamedTuple):
    low_m: float
    high_m: float


class _Edges(NamedTuple):
    """Seen from above."""

    owners: Array  # numbers in a batch of objects
    starts_m: Array  # (2, n)
    ends_m: Array


class _Dots(NamedTuple):
    owners: Array
    points_m: Array  # (2, n)


def outlines(prober: Prober, objects: Array, grid: Grid, band: Band) -> Array:
    """One object of each kind is drawn, and its dots are carried to its copies."""
    bottoms_m, tops_m = prober.boxes[objects, :, 2].T
    objects = objects[(bottoms_m < band.high_m) & (tops_m > band.low_m)]
    leaders, kinds = alike(_outline_keys(prober, objects, band))
    originals = objects[leaders]
    is_copy = originals[kinds] != objects
    copies, kinds = objects[is_copy], kinds[is_copy]

    mask = np.zeros(grid.shape, bool)

    def draw(some: Array) -> None:
        dots = _dots(_edges(prober, originals[some], grid, band), grid)
        grid.mark(mask, dots.points_m)
        is_of_these = (kinds >= some[0]) & (kinds <= some[-1])
        if is_of_these.any():
            moves = prober.to_own[originals[kinds[is_of_these]]] @ prober.objects.matrices[copies[is_of_these]]
            _mark_copies(mask, grid, dots, kinds[is_of_these] - some[0], moves)

    map_in_threads(draw, batches(prober.triangle_counts[originals], _TRIANGLES_AT_ONCE))
    return mask


def _outline_keys(prober: Prober, objects: Array, band: Band) -> Array:
    """A row for each object. Copies that differ only by a turn and a shift on the floor have the same."""
    matrices = prober.objects.matrices[objects]
    linear = matrices[:, :3, :3]
    stretches = (linear @ linear.swapaxes(1, 2)).reshape(-1, 9)
    scales = np.sqrt(stretches.max(axis=1, keepdims=True)).clip(1e-30)
    ups = linear[:, :, 2] / scales
    bottoms_m, tops_m = prober.boxes[objects, :, 2].T
    heights_m = np.where((bottoms_m < band.low_m) | (tops_m > band.high_m), matrices[:, 3, 2], np.inf)
    shape_ids = prober.objects.shape_ids[objects]
    return np.column_stack([shape_ids, ups, stretches / scales**2, np.log(scales), heights_m]).round(4)


def _edges(prober: Prober, objects: Array, grid: Grid, band: Band) -> _Edges:
    """Of what is left of each triangle within the band."""
    points_m, triangles, _ = prober.triangles(objects)
    owners = np.arange(len(objects)).repeat(prober.atlas.point_counts[prober.objects.shape_ids[objects]])
    points_m = np.ascontiguousarray(points_m.T)
    middles_m = prober.boxes[objects, :, :2].mean(axis=1).T.take(owners, axis=1)
    points_m[:2] += _HAIR * grid.cell_m * np.sign(middles_m - points_m[:2])

    heights_m = points_m[2].take(triangles.T)
    bottoms_m, tops_m = heights_m.min(axis=0), heights_m.max(axis=0)
    is_whole = (bottoms_m > band.low_m) & (tops_m < band.high_m)
    is_cut = (bottoms_m < band.high_m) & (tops_m > band.low_m) & ~is_whole
    first, second = _distinct_edges(triangles[is_whole], len(owners))
    cut = triangles[is_cut].T
    polygons_m = _cut(points_m.take(cut, axis=1), band)
    return _Edges(
        np.concatenate([owners[first], np.tile(owners[cut[0]], polygons_m.shape[1])]),
        np.hstack([points_m[:2].take(first, axis=1), polygons_m.reshape(2, -1)]),
        np.hstack([points_m[:2].take(second, axis=1), np.roll(polygons_m, -1, axis=1).reshape(2, -1)]),
    )


def _distinct_edges(triangles: Array, point_count: int) -> tuple[Array, Array]:
    """The two ends of each. Most edges belong to two triangles."""
    starts = triangles.T.astype(np.int64)
    ends = np.roll(starts, 1, axis=0)
    keys = np.sort(np.minimum(starts, ends) * point_count + np.maximum(starts, ends), axis=None)
    return np.divmod(keys[np.diff(keys, prepend=-1) > 0], point_count)


def _cut(corners_m: Array, band: Band) -> Array:
    """From (3 axes, 3 corners, n) triangles to (2 axes, 6 corners, n) polygons: each edge is cut to the band.

    An edge that lies outside the band takes the place where the one before it ends.
    """
    spans_m = np.roll(corners_m, -1, axis=1) - corners_m
    rises_m = np.where(spans_m[2] == 0, 1e-30, spans_m[2])
    at_low, at_high = ((height_m - corners_m[2]) / rises_m for height_m in band)
    enters, leaves = np.minimum(at_low, at_high), np.maximum(at_low, at_high)
    ends_m = [corners_m[:2] + share.clip(0, 1) * spans_m[:2] for share in (enters, leaves)]
    is_outside = (enters > 1) | (leaves < 0)
    before_m = np.roll(ends_m[1], 1, axis=1)
    return np.stack([np.where(is_outside, before_m, end_m) for end_m in ends_m], axis=2).reshape(2, 6, -1)


def _dots(edges: _Edges, grid: Grid) -> _Dots:
    """Along each edge, with both its ends."""
    sides_m = grid.cell_m * np.array(grid.shape)
    low_m, high_m = (grid.corner_m + sides_m * [[-2], [3]])[..., None]  # a backdrop may be kilometres long
    starts_m = edges.starts_m.clip(low_m, high_m)
    spans_m = edges.ends_m.clip(low_m, high_m) - starts_m
    lengths_m = np.sqrt((spans_m * spans_m).sum(axis=0))
    steps = np.ceil(lengths_m / (_DOT_CELLS * grid.cell_m)).astype(np.intp)
    strides_m = (spans_m / steps.clip(1)).repeat(steps + 1, axis=1)
    return _Dots(edges.owners.repeat(steps + 1), starts_m.repeat(steps + 1, axis=1) + strides_m * ramps(steps + 1))


def _mark_copies(mask: Array, grid: Grid, dots: _Dots, originals: Array, moves: Array) -> None:
    """Each copy has the number of its original among the dots' owners, and the matrix from there to itself."""
    is_wanted = np.isin(dots.owners, originals)
    owners, points_m = dots.owners[is_wanted], dots.points_m[:, is_wanted]
    kept, _ = alike(np.vstack([np.floor(points_m / (_SAME_DOT_CELLS * grid.cell_m)), owners]).T)  # by owner
    totals = np.bincount(owners[kept], minlength=originals.max() + 1)
    firsts, counts = (totals.cumsum() - totals)[originals], totals[originals]
    for some in batches(counts, _DOTS_AT_ONCE):
        x, y = points_m.take(kept[firsts[some].repeat(counts[some]) + ramps(counts[some])], axis=1)
        along_x, along_y, shift = (moves[some, row, :2].T.repeat(counts[some], axis=1) for row in (0, 1, 3))
        grid.mark(mask, x * along_x + y * along_y + shift)
