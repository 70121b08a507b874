"""Objects whose placement disagrees with their file's units."""

from __future__ import annotations

import numpy as np

from ..geometry.transforms import Array
from ..model.placed import Referenced, Scene

_UNIT_FACTORS = (100, 1000, 1e4, 1e5, 1e6)
_SAME_FACTOR = 0.05
_DIFFERENT_UNITS = 10**0.35  # between two files; inches to centimetres is just over this


def unit_factors(scene: Scene) -> Array:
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
    factors = list(_UNIT_FACTORS)
    # Ten, or inches to metres, could be a deliberate size; they count only when the two files' units explain them.
    mismatch = scene_meters_per_unit / source.meters_per_unit
    if max(mismatch, 1 / mismatch) > _DIFFERENT_UNITS:
        factors.append(mismatch)
    for factor in factors:
        for candidate in (factor, 1 / factor):
            if np.allclose(ratios, candidate, rtol=_SAME_FACTOR, atol=0):
                return candidate
    return 1.0
