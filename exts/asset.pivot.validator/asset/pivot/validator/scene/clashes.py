"""Which objects really share volume, with each other or with a wall."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.transforms import BOX_DIRECTIONS, Array
from .neighbours import shared_boxes
from .probing import Prober, spread
from .site import Site

_LINES = 32  # from each side, through the box that two objects share
_PAIRS_AT_ONCE = 2048
_SAMPLES = 12
_INWARDS = 0.02  # of the way to the centre, so that a line through a sample does not graze its face
_IN_WALL_M = 0.05
_IN_WALL = 0.2  # of an object's depth
_LINES_IN_WALL = 2


class Clashes(NamedTuple):
    pairs: Array  # (n, 2)
    depths_m: Array  # about how far they would have to part


def find_clashes(site: Site) -> Clashes:
    """The items that interpenetrate by about the tolerance or more, the later one first. Touching does not count."""
    prober = site.prober
    item, other = site.pairs.T
    pairs = site.pairs[site.building.is_item[other] & (item > other)]
    shared = shared_boxes(prober.boxes, pairs)
    depths_m = (shared[:, 1] - shared[:, 0]).min(axis=1)
    are_twins = _are_twins(prober, pairs, site.tolerance_m)
    depths_m[are_twins] = (shared[are_twins, 1] - shared[are_twins, 0])[:, :2].max(axis=1)
    rows = np.flatnonzero(~are_twins & (depths_m > site.tolerance_m))
    depths_m[rows] = np.minimum(depths_m[rows], _level_overlaps(site, pairs[rows]))
    rows = rows[depths_m[rows] > site.tolerance_m]
    clash = are_twins.copy()
    for start in range(0, len(rows), _PAIRS_AT_ONCE):
        some = rows[start : start + _PAIRS_AT_ONCE]
        some = some[_may_clash(prober, pairs[some], shared[some], site.tolerance_m / 3)]
        clash[some] = _interpenetrate(prober, pairs[some], shared[some], site.tolerance_m / 3)
    return Clashes(pairs[clash], depths_m[clash])


def find_wall_clashes(site: Site, counted: Array) -> Clashes:
    """The items that a face of the building cuts through, with much of them on each side. Walls may be mere sheets."""
    prober, bodies = site.prober, site.bodies
    item, other = site.pairs.T
    pairs = site.pairs[site.building.is_shell[other] & (counted & ~site.is_fitting)[item]]
    shared = shared_boxes(prober.boxes, pairs)
    sides_m = shared[:, 1] - shared[:, 0]
    pairs = pairs[(sides_m[:, :2] >= 0).all(axis=1) & (sides_m[:, 2] > _IN_WALL_M)]
    item, wall = pairs.T
    centers_m = bodies.centers_m[item, None]
    samples_m = prober.samples(item, _SAMPLES)
    samples_m += _INWARDS * (centers_m - samples_m)
    is_above_floor = samples_m[..., 2] > site.floors_m[item, None] + _IN_WALL_M
    depths_m = np.zeros(len(pairs))
    for axis in (0, 1):
        along, depth_m = bodies.axes[item, axis, None], bodies.sides_m[item, axis, None]
        middles_m = samples_m - ((samples_m - centers_m) * along).sum(axis=2, keepdims=True) * along
        cuts_m = np.where(is_above_floor, _cut_depths(prober, pairs, middles_m, along, depth_m), 0)
        cut_m = np.sort(cuts_m, axis=1)[:, -_LINES_IN_WALL]
        is_deep = cut_m >= np.maximum(_IN_WALL_M, _IN_WALL * depth_m[:, 0])
        depths_m = np.maximum(depths_m, cut_m * is_deep)
    rows = np.flatnonzero(depths_m)
    rows = rows[np.argsort(-depths_m[rows], kind="stable")]
    rows = rows[np.unique(item[rows], return_index=True)[1]]  # one wall for each
    return Clashes(np.column_stack([item[rows], wall[rows]]), depths_m[rows])


def _cut_depths(prober: Prober, pairs: Array, middles_m: Array, along: Array, depths_m: Array) -> Array:
    """On each line, how much of the item lies behind the wall's first face, seen from the side where that is less."""
    item, wall = pairs.T
    lengths_m = depths_m + 2 * _IN_WALL_M
    ends_m = [middles_m - sign * lengths_m[..., None] / 2 * along for sign in (1, -1)]
    to_wall_m = prober.cast(wall, ends_m[0], along)
    rows = np.flatnonzero((to_wall_m < lengths_m).any(axis=1))
    back_to_wall_m = prober.cast(wall[rows], ends_m[1][rows], -along[rows])
    to_item_m = prober.cast(item[rows], ends_m[0][rows], along[rows])
    back_to_item_m = prober.cast(item[rows], ends_m[1][rows], -along[rows])
    cuts_m = np.zeros(to_wall_m.shape)
    behind_m = np.minimum(
        lengths_m[rows] - back_to_item_m - to_wall_m[rows], lengths_m[rows] - to_item_m - back_to_wall_m
    )
    cuts_m[rows] = behind_m.clip(0)
    return cuts_m


def _are_twins(prober: Prober, pairs: Array, tolerance_m: float) -> Array:
    """A copy pasted in place. It may be too thin or too open for the other test."""
    first, second = pairs.T
    counts = prober.atlas.point_counts[prober.objects.shape_ids]
    rows = np.flatnonzero(counts[first] == counts[second])
    rows = rows[np.abs(prober.boxes[first[rows]] - prober.boxes[second[rows]]).max(axis=(1, 2)) < tolerance_m / 10]
    apart_m = np.abs(prober.samples(first[rows], _SAMPLES) - prober.samples(second[rows], _SAMPLES)).max(axis=(1, 2))
    are_twins = np.zeros(len(pairs), bool)
    are_twins[rows] = apart_m < tolerance_m
    return are_twins


def _level_overlaps(site: Site, pairs: Array) -> Array:
    """The least move along one of their own level axes that parts the two bodies."""
    axes, centers_m, sides_m = (values[pairs] for values in site.bodies)
    directions = axes.reshape(-1, 4, 3)
    reaches_m = np.abs(directions @ directions.swapaxes(1, 2)) @ sides_m[..., :2].reshape(-1, 4, 1) / 2
    apart_m = np.abs(directions @ (centers_m[:, 0] - centers_m[:, 1])[..., None])
    return (reaches_m - apart_m).min(axis=(1, 2), initial=np.inf)


def _may_clash(prober: Prober, pairs: Array, shared: Array, clearance: float) -> Array:
    """A crate in a rack is cleared cheaply: the box that they share meets none of the rack, and is not inside it."""
    volumes = np.ptp(prober.boxes[pairs], axis=2).prod(axis=2)
    large = pairs[np.arange(len(pairs)), volumes.argmax(axis=1)]
    inner = shared + clearance * np.array([[1], [-1]])
    return prober.may_cross(large, inner) | prober.inside(large, shared.mean(axis=1), clearance)


def _interpenetrate(prober: Prober, pairs: Array, shared: Array, clearance: float) -> Array:
    """Look just behind where lines enter either object, for a point that is inside both."""
    found = np.zeros(len(pairs), bool)
    for square in np.split(spread(_LINES), [3]):  # a few lines find most clashes
        rows = np.flatnonzero(~found)
        fractions = np.vstack(
            [np.insert(np.abs(end - square), axis, end, axis=1) for end in (1, 0) for axis in range(3)]
        )
        directions, sides = np.repeat(BOX_DIRECTIONS, len(square), axis=0), shared[rows, 1] - shared[rows, 0]
        starts = shared[rows, :1] + fractions * sides[:, None] - clearance * directions
        members = pairs[rows].T
        entries = prober.cast(members.ravel(), np.vstack([starts, starts]), directions[None])
        entries = entries.reshape(2, len(rows), len(directions))
        # Inside an object, a line meets that object again; so both must be met.
        entered, row, line = np.nonzero((entries < sides @ np.abs(directions).T) & np.isfinite(entries[::-1]))
        points = starts[row, line] + (entries[entered, row, line, None] + 1.5 * clearance) * directions[line]
        both = np.flatnonzero(prober.inside(members[1 - entered, row], points, clearance))
        both = both[prober.inside(members[entered[both], row[both]], points[both], clearance)]
        found[rows[row[both]]] = True
    return found
