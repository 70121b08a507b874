"""Shapes placed by matrices. An assembly is itself a shape, so nested instancing is never multiplied out."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .shapes import Mesh, Shape, thinned
from .surface import Surface, dots_along, join
from .transforms import BOX_DIRECTIONS, Array, apply, box_from_reach, groups

_PAIRS_AT_ONCE = 1 << 20
_TRIANGLE_BUDGET = 1_500_000  # that repeating shapes may make
_TRIANGLES_WORTH_DRAWING = 600_000
_SAMPLED_PARTS = 128


class Assembly(Shape):
    """Part n is `shapes[shape_ids[n]]` under `matrices[n]`, drawn by the prim `paths[n]` if paths are given."""

    def __init__(self, shapes: Sequence[Shape], shape_ids: Array, matrices: Array, paths: Sequence[str] = ()) -> None:
        self.shapes, self.shape_ids, self.matrices, self.paths = shapes, shape_ids, matrices, paths
        uses = np.bincount(shape_ids, minlength=len(shapes)).tolist()
        self.count = sum(shape.count * used for shape, used in zip(shapes, uses))

    @classmethod
    def of(cls, shapes: Sequence[Shape], matrices: Array, paths: Sequence[str] = ()) -> Assembly:
        """One part for each shape listed; a shape may be listed many times."""
        numbers: dict[Shape, int] = {}
        shape_ids = np.array([numbers.setdefault(shape, len(numbers)) for shape in shapes], int)
        return cls(list(numbers), shape_ids, np.asarray(matrices, float).reshape(-1, 4, 4), paths)

    def __len__(self) -> int:
        return len(self.shape_ids)

    def transformed(self, matrix: Array) -> Assembly:
        return Assembly(self.shapes, self.shape_ids, self.matrices @ matrix, self.paths)

    def select(self, parts: Array) -> Assembly:
        """The parts with these numbers."""
        paths = [self.paths[part] for part in parts] if self.paths else ()
        return Assembly(self.shapes, self.shape_ids[parts], self.matrices[parts], paths)

    @cached_property
    def box(self) -> Array:  # type: ignore[override]
        return box_from_reach(self.reach(BOX_DIRECTIONS))

    @cached_property
    def loose_boxes(self) -> Array:
        """(parts, 2, 3): centre and half sides of a box around each part's own box."""
        own = self.own_boxes
        boxes = np.empty((len(self), 2, 3))
        for start in range(0, len(self), 1 << 14):
            some = slice(start, start + (1 << 14))
            linear, (low, high) = self.matrices[some, :3, :3], own[self.shape_ids[some]].swapaxes(0, 1)
            boxes[some, 0] = np.einsum("ni,nij->nj", (low + high) / 2, linear) + self.matrices[some, 3, :3]
            boxes[some, 1] = np.einsum("ni,nij->nj", (high - low) / 2, np.abs(linear))
        return boxes

    @cached_property
    def own_boxes(self) -> Array:
        """(shapes, 2, 3): each shape's box in its own frame."""
        return np.array([shape.box for shape in self.shapes]).reshape(-1, 2, 3)

    @cached_property
    def part_boxes(self) -> Array:
        """(parts, 2, 3): the exact box of each part."""
        centers, halves = self.loose_boxes.swapaxes(0, 1)
        reach = np.hstack([halves - centers, halves + centers])
        linear = np.abs(self.matrices[:, :3, :3])
        askew = linear.sum(axis=1) > linear.max(axis=1) * (1 + 1e-12)  # elsewhere the loose box is exact
        parts, sides = np.nonzero(np.tile(askew, 2))
        reach[parts, sides] = self._reach_of_parts(parts, BOX_DIRECTIONS[sides])
        return box_from_reach(reach)

    def reach(self, directions: Array) -> Array:
        if len(self) == 1:
            matrix = self.matrices[0]
            own = self.shapes[self.shape_ids[0]].reach(directions @ matrix[:3, :3].T)
            return own + directions @ matrix[3, :3]
        # Branch and bound: only parts whose box beats the best so far have their points read.
        best = np.full(len(directions), -np.inf)
        weights = np.hstack([directions, np.abs(directions)])
        step = max(1, _PAIRS_AT_ONCE // len(directions))
        for start in range(0, len(self), step):
            ceilings = weights @ self.loose_boxes[start : start + step].reshape(-1, 6).T
            leaders = ceilings.argmax(axis=1)
            which = np.flatnonzero(ceilings[np.arange(len(best)), leaders] > best)
            best[which] = np.maximum(best[which], self._reach_of_parts(leaders[which] + start, directions[which]))
            ceilings[which, leaders[which]] = -np.inf
            rows, parts = np.nonzero(ceilings[which] > (best[which] + 1e-13 * np.abs(best[which]))[:, None])
            self._raise(best, directions, which[rows], parts + start)
        return best

    def _raise(self, best: Array, directions: Array, rows: Array, parts: Array) -> None:
        """Raise `best` by what these parts reach along these rows of `directions`."""
        if len(parts) > 64 * len(self.shapes):  # enough to pay for a tighter bound
            ceilings, highest = self._reach_of_parts(parts, directions[rows], "ceiling"), best.copy()
            np.maximum.at(highest, rows, ceilings)
            leading = ceilings == highest[rows]
            np.maximum.at(best, rows[leading], self._reach_of_parts(parts[leading], directions[rows[leading]]))
            possible = ~leading & (ceilings > best[rows])
            rows, parts = rows[possible], parts[possible]
        np.maximum.at(best, rows, self._reach_of_parts(parts, directions[rows]))

    def surface(self, cell: float = 0.0) -> Surface:
        if not cell and len(self) == 1:
            return self.shapes[self.shape_ids[0]].surface().repeated(self.matrices)
        linear = self.matrices[:, :3, :3]
        axis_scales = np.sqrt(np.einsum("nij,nij->ni", linear, linear))
        sides = (self.own_boxes[:, 1] - self.own_boxes[:, 0])[self.shape_ids] * axis_scales
        while True:
            is_speck = (sides < cell).sum(axis=1) >= 2  # no ray would find it
            solid = np.flatnonzero(~is_speck)
            pieces = []
            for shape_id, members in groups(self.shape_ids[solid]):
                parts = solid[members]
                shared = len(parts) > 1 or len(self) == 1 or isinstance(self.shapes[shape_id], Assembly)
                own_cell = cell / (axis_scales[parts].max() or 1.0)
                pieces.append((self._surface_of(shape_id, own_cell, shared), parts))
            total = sum((len(piece.triangles) + len(piece.dots)) * len(parts) for piece, parts in pieces)
            if total <= _TRIANGLE_BUDGET * (1 if cell else 4) or all(len(parts) == 1 for _, parts in pieces):
                break
            cell = max(1.5 * cell, float(np.ptp(self.box, axis=0).max()) / 2000)
        surfaces = [piece.repeated(self.matrices[parts]) for piece, parts in pieces]
        if is_speck.any():
            specks = np.flatnonzero(is_speck)
            longest = sides[specks].argmax(axis=1)
            scale = np.maximum(axis_scales[specks, longest], 1e-300)
            half = linear[specks, longest] * (sides[specks, longest] / scale / 2)[:, None]
            centers = self.loose_boxes[specks, 0]
            surfaces.append(Surface(dots=dots_along(centers - half, centers + half, cell / 2)).simplified(cell))
        whole = join(surfaces)
        while cell and len(self) > 1 and len(whole.triangles) > _TRIANGLES_WORTH_DRAWING:
            whole, cell = whole.simplified(cell), 1.5 * cell
        return whole

    def sample(self, limit: int) -> Array:
        parts = np.arange(len(self))
        if len(self) > _SAMPLED_PARTS:
            centers, halves = self.loose_boxes.swapaxes(0, 1)
            outermost = [*(centers - halves).argmin(axis=0), *(centers + halves).argmax(axis=0)]
            largest = np.argpartition(halves.max(axis=1), -16)[-16:]
            parts = np.r_[thinned(parts, _SAMPLED_PARTS - 22), outermost, largest]
        each = max(limit // len(parts), 8)
        if limit < 8 * len(parts):
            parts = thinned(parts, max(limit // 8, 1))
        samples = [
            apply(self.shapes[shape_id].sample(each), self.matrices[parts[members]]).reshape(-1, 3)
            for shape_id, members in groups(self.shape_ids[parts])
        ]
        return np.concatenate(samples)

    def _surface_of(self, shape_id: int, cell: float, shared: bool) -> Surface:
        """Small meshes that are drawn once are cheaper to simplify together, afterwards."""
        shape = self.shapes[shape_id]
        small = isinstance(shape, Mesh) and len(shape.indices) < 60_000
        return shape.surface(0.0 if small and not shared else cell)

    def _reach_of_parts(self, parts: Array, directions: Array, measure: str = "reach") -> Array:
        """The reach of each part, or its ceiling, along the direction beside it."""
        turned = np.einsum("nij,nj->ni", self.matrices[parts, :, :3], directions)
        reach = turned[:, 3].copy()
        for shape_id, members in groups(self.shape_ids[parts]):
            reach[members] += getattr(self.shapes[shape_id], measure)(turned[members, :3])
        return reach
