"""Zones that overlap, and objects outside the zones that they belong in."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from ...core.patterns import matches
from ...model.audit_report import SceneFinding
from ...model.findings import Code
from ..inspection import Inspection


def zone_findings(inspection: Inspection) -> Iterator[SceneFinding]:
    zones = inspection.settings.zones
    for first, second in itertools.combinations(zones, 2):
        if first.overlaps(second):
            message = f"The zones {first.name} and {second.name} overlap."
            yield SceneFinding.of(Code.ZONE_OVERLAP.at(None, message), other=second.name)
    if not zones:
        return
    objects = inspection.scene.objects
    items = np.flatnonzero(inspection.site.building.is_item).tolist()
    low = objects.part_boxes[items, 0].T
    high = objects.part_boxes[items, 1].T
    is_inside = np.array([zone.contains(low, high, inspection.settings.contact_tolerance_m) for zone in zones])
    belongs = np.array([[matches(objects.paths[number], zone.prims) for number in items] for zone in zones], bool)
    # An object that no zone names may stand in any zone, or anywhere if every zone names its own.
    belongs[:, ~belongs.any(axis=0)] = not all(zone.prims for zone in zones)
    is_astray = belongs.any(axis=0) & ~(belongs & is_inside).any(axis=0)
    for column in np.flatnonzero(is_astray):
        names = ", ".join(zone.name for zone, is_home in zip(zones, belongs[:, column]) if is_home)
        finding = inspection.finding(Code.OUTSIDE_ZONE, items[column], f"It is not wholly inside: {names}.")
        yield finding._replace(other=names)
