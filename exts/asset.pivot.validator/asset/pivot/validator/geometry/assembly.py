"""Shapes placed by matrices. An assembly is itself a shape, so nested instancing is never multiplied out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from .shapes import Mesh, Shape, thinned
from .surface import Surface, dots_along, join, join_placed
from .transforms import BOX_DIRECTIONS, Array, apply, batches, box_from_reach, groups

_PAIRS_AT_ONCE = 1 << 20
_TRIANGLE_BUDGET = 1_500_000  # that repeating shapes may make
_TRIANGLES_WORTH_DRAWING = 600_000
_TRIANGLES_AT_ONCE = 200_000
_SMALL_MESH_INDICES = 60_000
_COARSER = 1.5  # from one try to the next
_FINEST_CELLS_ACROSS = 2000
_SAMPLED_PARTS = 128


class Assembly(Shape):
    """Part n is `shapes[shape_ids[n]]` under `matrices[n]`, drawn by the prim `paths[n]` if paths are given."""

    def __init__(self, shapes: Sequence[Shape], shape_ids: Array, matrices: Array, paths: Sequence[str] = ()) -> None:
        self.shapes = shapes
        self.shape_ids = shape_ids
        self.matrices = matrices
        self.paths = paths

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
        is_used = np.zeros(len(self.shapes), bool)
        is_used[self.shape_ids[parts]] = True
        shapes = [self.shapes[number] for number in np.flatnonzero(is_used).tolist()]
        return Assembly(shapes, is_used.cumsum()[self.shape_ids[parts]] - 1, self.matrices[parts], paths)

    @cached_property
    def count(self) -> int:  # type: ignore[override]
        return sum(self.shapes[number].count * uses for number, uses in enumerate(np.bincount(self.shape_ids).tolist()))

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
        if len(self) == 1 and not cell:
            return self.shapes[self.shape_ids[0]].surface().repeated(self.matrices)
        while (surface := self._surface_within_budget(cell)) is None:
            cell = max(_COARSER * cell, float(np.ptp(self.box, axis=0).max()) / _FINEST_CELLS_ACROSS)
        while cell and len(self) > 1 and len(surface.triangles) > _TRIANGLES_WORTH_DRAWING:
            cell *= _COARSER
            surface = surface.simplified(cell)
        return surface

    def sample(self, limit: int) -> Array:
        if len(self) == 1:
            return apply(self.shapes[self.shape_ids[0]].sample(max(limit, 8)), self.matrices[0])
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

    @cached_property
    def _axis_scales(self) -> Array:
        """(parts, 3): how much each part is stretched along its own axes."""
        linear = self.matrices[:, :3, :3]
        return np.sqrt(np.einsum("nij,nij->ni", linear, linear))

    def _surface_within_budget(self, cell: float) -> Surface | None:
        """None if the copies of its shapes would make too many triangles at this cell."""
        sides = (self.own_boxes[:, 1] - self.own_boxes[:, 0])[self.shape_ids] * self._axis_scales
        is_speck = (sides < cell).sum(axis=1) >= 2  # no ray would find it
        is_small = np.array(
            [isinstance(each, Mesh) and len(each.indices) < _SMALL_MESH_INDICES for each in self.shapes], bool
        )
        is_lone_mesh = (is_small & (np.bincount(self.shape_ids, minlength=len(is_small)) == 1))[self.shape_ids]
        is_lone_mesh &= len(self) > 1

        others = np.flatnonzero(~is_speck & ~is_lone_mesh)
        pieces = []
        for shape_id, members in groups(self.shape_ids[others]):
            parts = others[members]
            own_cell = cell / (self._axis_scales[parts].max() or 1.0)
            pieces.append((self.shapes[shape_id].surface(own_cell), parts))
        total = sum((len(piece.triangles) + len(piece.dots)) * len(parts) for piece, parts in pieces)
        if total > _TRIANGLE_BUDGET * (1 if cell else 4) and any(len(parts) > 1 for _, parts in pieces):
            return None

        surfaces = [piece.repeated(self.matrices[parts]) for piece, parts in pieces]
        surfaces += self._lone_meshes(np.flatnonzero(is_lone_mesh & ~is_speck), cell)
        if is_speck.any():
            surfaces.append(self._specks(np.flatnonzero(is_speck), sides[is_speck], cell))
        return join(surfaces)

    def _lone_meshes(self, parts: Array, cell: float) -> Iterator[Surface]:
        """Small meshes that are drawn once are cheaper to simplify together, and only if they are too much to draw."""
        surfaces = [self.shapes[shape_id].surface() for shape_id in self.shape_ids[parts].tolist()]
        counts = np.array([len(surface.triangles) for surface in surfaces], int)
        is_too_much = counts.sum() > _TRIANGLES_WORTH_DRAWING
        for some in batches(counts, _TRIANGLES_AT_ONCE):
            batch = join_placed(surfaces[some[0] : some[-1] + 1], self.matrices[parts[some]])
            yield batch.simplified(cell) if is_too_much else batch

    def _specks(self, parts: Array, sides: Array, cell: float) -> Surface:
        """Dots along the longest side of each part."""
        longest = sides.argmax(axis=1)
        own_lengths = sides.max(axis=1) / self._axis_scales[parts, longest].clip(1e-300)
        halves = self.matrices[parts, longest, :3] * own_lengths[:, None] / 2
        centers = self.loose_boxes[parts, 0]
        return Surface(dots=dots_along(centers - halves, centers + halves, cell / 2)).simplified(cell)

    def _reach_of_parts(self, parts: Array, directions: Array, measure: str = "reach") -> Array:
        """The reach of each part, or its ceiling, along the direction beside it."""
        turned = np.einsum("nij,nj->ni", self.matrices[parts, :, :3], directions)
        own_directions = np.ascontiguousarray(turned[:, :3])
        own = np.empty(len(parts))
        for shape_id, members in groups(self.shape_ids[parts]):
            own[members] = getattr(self.shapes[shape_id], measure)(own_directions.take(members, axis=0))
        return own + turned[:, 3]
