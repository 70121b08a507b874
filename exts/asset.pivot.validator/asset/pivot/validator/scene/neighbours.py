"""Which boxes are near each other, without comparing all with all."""

from __future__ import annotations

import numpy as np

from ..core.errors import AssetError
from ..core.limits import MAX_AUDIT_PAIRS
from ..geometry.transforms import Array, ramps


def neighbours(boxes: Array, margin: float) -> Array:
    """(pairs, 2): each two boxes that overlap seen from above, once, the lower number first."""
    if len(boxes) < 2:
        return np.zeros((0, 2), int)
    low, high = boxes[:, 0, :2] - margin, boxes[:, 1, :2] + margin
    # Clamping keeps every overlap, and stops a ground plane or a stray object from setting the grid's size.
    start, stop = np.quantile(low, 0.01, axis=0, method="higher"), np.quantile(high, 0.99, axis=0, method="lower")
    cell = float(np.median((high - low).max(axis=1)))
    while True:
        first, last = (((np.clip(end, start, stop) - start) / cell).astype(np.int64) for end in (low, high))
        if (last - first + 1.0).prod(axis=1).sum() <= 16 * len(boxes):
            break
        cell *= 2
    owners, cells = cells_under(first, last)
    keys = cells[:, 0] * (cells[:, 1].max() + 1) + cells[:, 1]
    order = np.argsort(keys, kind="stable")
    owners, cells, keys = owners[order], cells[order], keys[order]
    later = np.searchsorted(keys, keys, side="right") - np.arange(len(keys)) - 1
    if later.sum() > MAX_AUDIT_PAIRS:
        raise AssetError(f"its objects are so piled up that over {MAX_AUDIT_PAIRS:,} pairs would need comparing.")
    here = np.repeat(np.arange(len(keys)), later)
    a, b = owners[here], owners[here + ramps(later) + 1]
    keep = np.ones(len(a), bool)
    for axis in (0, 1):  # a pair belongs to the cell where its overlap starts
        keep &= np.maximum(first[a, axis], first[b, axis]) == cells[here, axis]
        keep &= (low[a, axis] <= high[b, axis]) & (low[b, axis] <= high[a, axis])
    return np.stack([a[keep], b[keep]], axis=1)


def shared_boxes(boxes: Array, pairs: Array) -> Array:
    """(pairs, 2, 3): what each two boxes have in common. Where they are apart, its side is negative."""
    first, second = boxes[pairs[:, 0]], boxes[pairs[:, 1]]
    return np.stack([np.maximum(first[:, 0], second[:, 0]), np.minimum(first[:, 1], second[:, 1])], axis=1)


def cells_under(first: Array, last: Array) -> tuple[Array, Array]:
    """For rectangles of cells with these (n, 2) corners, both included: the number of the rectangle, and the cell."""
    spans = np.maximum(last - first + 1, 0)
    totals = spans.prod(axis=1)
    owners, within = np.repeat(np.arange(len(first)), totals), ramps(totals)
    return owners, first[owners] + np.stack(np.divmod(within, spans[owners, 1]), axis=1)
