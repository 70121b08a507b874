"""Objects that rest on nothing because they hang."""

from __future__ import annotations

import numpy as np

from ..checks.origins.classify import classify_origin
from ..checks.origins.clues import Clues
from ..checks.origins.form import Form
from ..checks.origins.hints import read_hints
from ..core.settings import Settings
from ..geometry.assembly import Assembly
from ..geometry.transforms import BOX_DIRECTIONS, Array, Z
from ..model.asset_report import Origin, OriginKind
from ..model.measures import as_bounds
from ..model.placed import Scene
from .building import Building
from .occupancy import WAIST_M
from .support import Contacts

_MOUNT_REACH = 3  # contact tolerances, from a mounting point to its wall


def find_hanging(
    numbers: list[int], scene: Scene, building: Building, contacts: Contacts, settings: Settings
) -> set[int]:
    """Those among these objects that are mounted, or touch the ceiling."""
    return _mounted(numbers, scene, building, contacts, settings) | _against_ceiling(numbers, scene, building, contacts)


def _mounted(numbers: list[int], scene: Scene, building: Building, contacts: Contacts, settings: Settings) -> set[int]:
    """Those that hang by a mounting point from a wall or a ceiling. A declared one may hang from anything."""
    boxes = scene.objects.part_boxes
    known: dict[tuple[int, str | None], Origin] = {}
    origins = {}
    for number in numbers:
        if boxes[number, 0, 2] <= building.floor_z_m:
            continue
        source = scene.sources[number]
        key = (int(scene.objects.shape_ids[number]), source and source.path)
        if key not in known:
            known[key] = _origin(number, scene, settings)
        if known[key].kind in (OriginKind.ATTACHMENT, OriginKind.HINGE):
            origins[number] = known[key]

    pairs = _pairs_of(list(origins), contacts)
    is_declared = np.array([bool(origins[number].confirmed) for number in pairs[:, 0].tolist()], bool)
    item, holder = pairs[building.is_shell[pairs[:, 1]] | is_declared].T
    reach_m = _MOUNT_REACH * contacts.tolerance_m
    directions = np.broadcast_to(BOX_DIRECTIONS, (len(item), 6, 3))
    starts = scene.objects.matrices[item, 3:, :3] - reach_m * directions
    is_at_holder = (contacts.prober.cast(holder, starts, directions) <= 2 * reach_m).any(axis=1)
    mounted = set(item[is_at_holder].tolist())
    has_walls = (boxes[building.is_shell, 1, 2] > building.floor_z_m + WAIST_M).any()
    if not has_walls:
        mounted |= {number for number, origin in origins.items() if origin.confirmed}
    return mounted


def _against_ceiling(numbers: list[int], scene: Scene, building: Building, contacts: Contacts) -> set[int]:
    """Nothing floats up to the ceiling by accident, wherever its pivot is."""
    boxes = scene.objects.part_boxes
    pairs = _pairs_of(numbers, contacts)
    is_high = boxes[pairs[:, 0], 0, 2] > building.floor_z_m + contacts.tolerance_m
    item, shell = pairs[building.is_shell[pairs[:, 1]] & is_high].T
    middles = boxes[item].mean(axis=1)
    ceilings_m = middles[:, 2] + contacts.prober.cast(shell, middles[:, None], Z)[:, 0]
    return set(item[np.abs(ceilings_m - boxes[item, 1, 2]) <= contacts.tolerance_m].tolist())


def _pairs_of(numbers: list[int], contacts: Contacts) -> Array:
    return contacts.pairs[np.isin(contacts.pairs[:, 0], numbers)]


def _origin(number: int, scene: Scene, settings: Settings) -> Origin:
    """As the object's own file would be judged."""
    source = scene.sources[number]
    shape = scene.objects.shapes[scene.objects.shape_ids[number]]
    assembly = shape if isinstance(shape, Assembly) else Assembly.of([shape], np.eye(4), [""])
    own = assembly.transformed(source.root_matrix @ source.to_m if source else scene.to_m)
    declared = source and (source.declared or settings.intent_for(source.path))
    hints = read_hints(source and source.path, scene.objects.paths[number])
    return classify_origin(Clues(Form(own, as_bounds(own.box)), hints), declared).origin
