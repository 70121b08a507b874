"""Every check that needs the measured geometry. A new one is a function in this list."""

from __future__ import annotations

from collections.abc import Iterator

from ...model.findings import Code, Finding
from .bodies import center_of_mass, collider_bottom, collider_mismatch
from .frames import body_frame, needs_conversion, root_transform
from .measured import Measured
from .strays import embedded_ground, stray_part
from .units import implausible_units
from .upright import not_upright


def _intent_unconfirmed(measured: Measured) -> Iterator[Finding]:
    origin = measured.origin
    if origin.confirmed is False:
        message = f"The declared intent is {origin.declared}, but the geometry disagrees. {origin.evidence}"
        yield Code.INTENT_UNCONFIRMED.at(measured.asset.root, message)


READINESS_CHECKS = (
    implausible_units,
    needs_conversion,
    root_transform,
    body_frame,
    not_upright,
    embedded_ground,
    stray_part,
    collider_bottom,
    collider_mismatch,
    center_of_mass,
    _intent_unconfirmed,
)
