"""Where the centre of mass would be at an even density."""

from __future__ import annotations

import numpy as np

from .assembly import Assembly
from .surface import Surface
from .transforms import Array

_MOST_PARTS = 2000
_CLOSED = 1e-4  # of its area: what the faces of a closed surface, taken as vectors, add up to at most


def even_center_of_mass(geometry: Assembly) -> Array:
    """Of the closed parts as solids. Where none is closed, of the surface as a shell."""
    middle = geometry.box.mean(axis=0)
    # Each part by itself, since a mirrored one is wound the other way.
    parts = (
        [geometry.select(np.array([part])) for part in range(len(geometry))]
        if len(geometry) <= _MOST_PARTS
        else [geometry]
    )
    solid, shell = np.sum([_moments(part.surface(), middle) for part in parts], axis=0)
    moments = solid if solid[3] > 0 else shell
    return middle + moments[:3] / moments[3] if moments[3] > 0 else middle


def _moments(surface: Surface, middle: Array) -> Array:
    """(2, 4): the first moment and the amount, of the volume and of the area."""
    corners = surface.corners() - middle
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
    areas = np.linalg.norm(normals, axis=1)
    volumes = np.einsum("ij,ij->i", corners[:, 0], normals) / 3
    volumes *= np.sign(volumes.sum()) * (np.linalg.norm(normals.sum(axis=0)) <= _CLOSED * areas.sum())
    sums = corners.sum(axis=1)
    return np.array([[*volumes @ sums / 4, volumes.sum()], [*areas @ sums / 3, areas.sum()]])
