"""Sizes that only a mistake of units explains. The limits are wide: toys and game props are no mistakes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from ...core.phrases import length
from ...model.findings import Code, Finding
from ..origins.clues import Clues
from ..origins.hints import Nature
from .bodies import unit_ratio
from .measured import Measured
from .strays import embedded_ground


class _Sizes(NamedTuple):
    """Of the largest side."""

    least_m: float
    usual_m: float
    most_m: float


_ANYTHING = _Sizes(0.003, 1, 150)
_LANDSCAPE = _Sizes(0.003, 20, 1000)
_SIZES = {
    Nature.HANDHELD: _Sizes(0.003, 0.15, 2),
    Nature.PROP: _Sizes(0.003, 0.4, 8),
    Nature.FITTING: _Sizes(0.003, 0.15, 8),
    Nature.FURNITURE: _Sizes(0.05, 1.2, 10),
    Nature.HINGED: _Sizes(0.005, 1, 30),
    Nature.MOUNTABLE: _Sizes(0.003, 0.6, 30),
    Nature.VEHICLE: _Sizes(0.03, 4, 40),
    Nature.CRAFT: _Sizes(0.02, 1, 400),
    Nature.PLACE: _Sizes(0.2, 15, 1000),
    Nature.GROUND: _LANDSCAPE,
    Nature.PLANTED: _LANDSCAPE,
}
_FACTORS = (0.001, 0.01, 0.1, 10, 100, 1000)
_MANY_PARTS = 200
_FLAT = 0.25  # height over width


def implausible_units(measured: Measured) -> Iterator[Finding]:
    asset, clues, _, _ = measured
    side_m = clues.form.largest
    sizes, word = _sizes_for(clues)
    if side_m > 0 and not sizes.least_m <= side_m <= sizes.most_m and not any(embedded_ground(measured)):
        factor = min(_FACTORS, key=lambda factor: abs(math.log(side_m * factor / sizes.usual_m)))
        thing = f', which no "{word}" is' if word else ""
        message = f"The asset is {length(side_m)} across at {asset.frame.meters_per_unit:g} m per unit{thing}. "
        message += f"If its units are wrong, a scale of {factor:g} makes it {length(side_m * factor)}."
        yield Code.IMPLAUSIBLE_UNITS.at(None, message, mend=f"--scale {factor:g}")
    if asset.geometry and asset.colliders and (ratio := unit_ratio(asset.geometry.box, asset.colliders.box)):
        message = f"What is drawn is {length(side_m)} across and what collides {length(side_m * ratio)}."
        yield Code.IMPLAUSIBLE_UNITS.at(asset.colliders.paths[0], f"{message} One of them is in other units.")


def _sizes_for(clues: Clues) -> tuple[_Sizes, str | None]:
    form, hints, mechanism, _ = clues
    is_one_thing = len(form.geometry) < _MANY_PARTS or len(mechanism.bodies) == 1
    for nature, sizes in _SIZES.items():
        if word := hints.says(nature):
            # A "table_leg" may be small, and "chairs" may be a hall full of them.
            least_m = sizes.least_m if word == hints.last_word else _ANYTHING.least_m
            return _Sizes(least_m, sizes.usual_m, sizes.most_m if is_one_thing else _LANDSCAPE.most_m), word
    is_flat = form.height <= _FLAT * min(form.sides[:2])
    return (_ANYTHING if is_one_thing and not is_flat else _LANDSCAPE), None
