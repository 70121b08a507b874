"""Every finding about a scene's objects."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

import numpy as np

from ..checks.origin import classify_origin
from ..core.phrases import length
from ..core.settings import Settings, matches
from ..geometry.assembly import Assembly
from ..geometry.transforms import BOX_DIRECTIONS, Array, Z
from ..model.asset_report import Bounds, Origin, SceneFinding, as_point, tidy
from ..model.placed import Referenced, Scene
from .building import Building, footprints_m2
from .clashes import find_clashes
from .probing import Prober, neighbours
from .support import FLOOR, Gap, find_gaps

_UNIT_FACTORS = (100, 1000, 1e4, 1e5, 1e6)
_TOO_LARGE = 0.30  # of the usable floor


class Inspection:
    def __init__(self, scene: Scene, settings: Settings) -> None:
        self._scene, self._settings, self._tolerance_m = scene, settings, settings.contact_tolerance_m
        self._paths, self._boxes = scene.objects.paths, scene.objects.part_boxes
        self._prober = Prober(scene.objects)
        self._origins: dict[tuple[int, str | None], Origin] = {}
        factors = _unit_factors(scene)
        # An object at the wrong scale floats, clashes and spills because of it; one finding says it all.
        self.building = Building(scene, counted=factors == 1)
        self.occupancy = self.building.occupancy(self._prober)

        is_item, counted = self.building.is_item, np.flatnonzero(factors == 1)
        self._pairs = counted[neighbours(self._boxes[counted], 2 * self._tolerance_m)]
        between_items = self._pairs[is_item[self._pairs].all(axis=1)]
        clashes = find_clashes(scene.objects, self._prober, between_items, self._tolerance_m)
        floor_z_m = self.building.floor_z_m
        gaps = find_gaps(scene.objects, self._prober, self._pairs, clashes, is_item, floor_z_m, self._tolerance_m)
        attached = self._attached([gap.item for gap in gaps]) | self._against_ceiling([gap.item for gap in gaps])
        gaps = [gap for gap in gaps if gap.item not in attached]
        sunk_pairs = {frozenset((gap.item, gap.support)) for gap in gaps if gap.gap_m < 0}
        self.findings = [
            *(self._scale(number, factors[number]) for number in np.flatnonzero(factors != 1).tolist()),
            *map(self._gap, gaps),
            *(
                self._overlap(*pair)
                for pair in sorted(map(sorted, clashes.tolist()))
                if frozenset(pair) not in sunk_pairs
            ),
            *self._zones(),
            *self._too_large(),
        ]

    def _finding(self, code: str, number: int, message: str, **details: object) -> SceneFinding:
        source = self._scene.sources[number]
        finding = SceneFinding(code, "warning", self._paths[number], message, asset=source.path if source else None)
        return finding._replace(**details)  # type: ignore[arg-type]

    def _scale(self, number: int, factor: float) -> SceneFinding:
        source = self._scene.sources[number]
        assert source
        message = (
            f"It is {max(factor, 1 / factor):.4g} times too {'large' if factor > 1 else 'small'}, at "
            f"{length(np.ptp(self._boxes[number], axis=0).max())} across. Its file has {source.meters_per_unit:g} m "
            f"per unit and the scene {self._scene.meters_per_unit:g}: multiply its scale by {1 / factor:.4g}."
        )
        return self._finding("scale", number, message, blame="placement")

    def _gap(self, gap: Gap) -> SceneFinding:
        number, size = gap.item, length(abs(gap.gap_m))
        support = None if gap.support == FLOOR else self._paths[gap.support]
        message = f"It floats {size} above" if gap.gap_m > 0 else f"It is sunk {size} into"
        surface_z_m = self._boxes[number, 0, 2] - gap.gap_m
        off_surface_m = min(abs(pivot[2] - surface_z_m) for pivot in self._pivots(number))
        is_pivot = self._scene.sources[number] and off_surface_m <= max(self._tolerance_m, 0.1 * abs(gap.gap_m))
        cause = (
            "It was placed on the surface, so its asset's pivot is to blame."
            if is_pivot
            else "Its placement is to blame."
        )
        return self._finding(
            "floating" if gap.gap_m > 0 else "sunk",
            number,
            f"{message} {support or 'the floor'}. {cause}",
            other=support,
            distance_m=tidy(round(abs(gap.gap_m), 5)),
            blame="pivot" if is_pivot else "placement",
        )

    def _overlap(self, first: int, second: int) -> SceneFinding:
        other = self._paths[first]
        return self._finding("overlap", second, f"It overlaps {other}.", other=other, blame="placement")

    def _zones(self) -> Iterator[SceneFinding]:
        zones = self._settings.zones
        for first, second in itertools.combinations(zones, 2):
            if first.overlaps(second):
                message = f"The zones {first.name} and {second.name} overlap."
                yield SceneFinding("zone_overlap", "warning", None, message, other=second.name)
        if not zones:
            return
        items = np.flatnonzero(self.building.is_item).tolist()
        low, high = self._boxes[items, 0].T, self._boxes[items, 1].T
        inside = np.array([zone.contains(low, high, self._tolerance_m) for zone in zones])
        belongs = np.array(
            [[bool(zone.prims) and matches(self._paths[n], zone.prims) for n in items] for zone in zones]
        )
        # An object that no zone names may stand in any zone, or anywhere if every zone names its own.
        belongs = belongs.astype(bool)
        belongs[:, ~belongs.any(axis=0)] = not all(zone.prims for zone in zones)
        for column in np.flatnonzero(belongs.any(axis=0) & ~(belongs & inside).any(axis=0)):
            names = ", ".join(zone.name for zone, is_home in zip(zones, belongs[:, column]) if is_home)
            yield self._finding("outside_zone", items[column], f"It is not wholly inside: {names}.", other=names)

    def _too_large(self) -> Iterator[SceneFinding]:
        if self.building.is_shell.any() and (usable_m2 := self.occupancy.usable_m2):
            shares = footprints_m2(self._scene.objects) / usable_m2
            for number in np.flatnonzero(self.building.is_item & (shares > _TOO_LARGE)).tolist():
                message = f"It covers {shares[number]:.0%} of the usable floor; more than {_TOO_LARGE:.0%} is too much."
                yield self._finding("too_large", number, message)

    def _pivots(self, number: int) -> list[Array]:
        """The prim's origin and, in case the placement kept the asset's own root transform, the origin of its file."""
        matrix, source = self._scene.objects.matrices[number], self._scene.sources[number]
        has_offset = source is not None and source.root_matrix[3, :3].any()
        return [
            matrix[3, :3],
            *([(np.linalg.pinv(source.root_matrix) @ matrix)[3, :3]] if source and has_offset else []),
        ]

    def _attached(self, numbers: list[int]) -> set[int]:
        """Those that hang by a mounting point from a wall or a ceiling. A declared one may hang from anything."""
        above = self._boxes[:, 0, 2] > self.building.floor_z_m
        origins = {
            n: origin for n in numbers if above[n] and (origin := self._origin(n)).kind in ("attachment", "hinge")
        }
        pairs = self._neighbours_of(list(origins))
        declared = np.array([bool(origins[n].confirmed) for n in pairs[:, 0].tolist()], bool)
        pairs = pairs[self.building.is_shell[pairs[:, 1]] | declared]
        reach_m, pivots = 3 * self._tolerance_m, self._scene.objects.matrices[pairs[:, 0], 3:, :3]
        directions = np.broadcast_to(BOX_DIRECTIONS, (len(pairs), 6, 3))
        distances = self._prober.cast(pairs[:, 1], pivots - reach_m * directions, directions)
        attached = set(pairs[(distances <= 2 * reach_m).any(axis=1), 0].tolist())
        has_walls = (self._boxes[self.building.is_shell, 1, 2] > self.building.floor_z_m + 1).any()
        return attached | {number for number, origin in origins.items() if origin.confirmed and not has_walls}

    def _against_ceiling(self, numbers: list[int]) -> set[int]:
        """Nothing floats up to the ceiling by accident, wherever its pivot is."""
        pairs = self._neighbours_of(numbers)
        is_high = self._boxes[pairs[:, 0], 0, 2] > self.building.floor_z_m + self._tolerance_m
        item, shell = pairs[self.building.is_shell[pairs[:, 1]] & is_high].T
        middles = self._boxes[item].mean(axis=1)
        ceilings = middles[:, 2] + self._prober.cast(shell, middles[:, None], Z)[:, 0]
        return set(item[np.abs(ceilings - self._boxes[item, 1, 2]) <= self._tolerance_m].tolist())

    def _neighbours_of(self, numbers: list[int]) -> Array:
        """(pairs, 2): one of these objects, and another that it meets seen from above."""
        pairs = np.vstack([self._pairs, self._pairs[:, ::-1]])
        return pairs[np.isin(pairs[:, 0], numbers)]

    def _origin(self, number: int) -> Origin:
        shape_id, source = int(self._scene.objects.shape_ids[number]), self._scene.sources[number]
        key = (shape_id, source.path if source else None)
        if key not in self._origins:
            to_m = source.root_matrix @ source.to_m if source else self._scene.to_m
            shape = self._scene.objects.shapes[shape_id]
            own = (shape if isinstance(shape, Assembly) else Assembly.of([shape], np.eye(4), [""])).transformed(to_m)
            declared = source and (source.declared or self._settings.intent_for(source.path))
            bounds = Bounds(*map(as_point, own.box))
            self._origins[key] = classify_origin(own, bounds, name=self._paths[number], declared=declared or None)
        return self._origins[key]


def _unit_factors(scene: Scene) -> Array:
    """How many times too large each object is, where that is a unit factor; else 1."""
    factors = np.ones(len(scene.objects))
    scales = np.linalg.norm(scene.objects.matrices[:, :3, :3], axis=2).round(12)
    known: dict[tuple[object, ...], float] = {}
    for number, (source, scale) in enumerate(zip(scene.sources, scales.tolist())):
        if source:
            key = (id(source), *scale)
            if key not in known:
                known[key] = _unit_factor(source, scale, scene.meters_per_unit)
            factors[number] = known[key]
    return factors


def _unit_factor(source: Referenced, scale_m: list[float], scene_meters_per_unit: float) -> float:
    own_scales = np.linalg.norm(source.root_matrix[:3, :3], axis=1)
    ratios = np.array(scale_m) / (own_scales * source.meters_per_unit).clip(1e-300)
    # Ten, or inches to metres, could be a deliberate size; they count only when the two files' units explain them.
    mismatch = scene_meters_per_unit / source.meters_per_unit
    for factor in (*_UNIT_FACTORS, *([mismatch] if abs(math.log10(mismatch)) > 0.35 else [])):
        for candidate in (factor, 1 / factor):
            if np.allclose(ratios, candidate, rtol=0.05, atol=0):
                return candidate
    return 1.0
