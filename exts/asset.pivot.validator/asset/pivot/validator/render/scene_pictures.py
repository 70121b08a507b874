"""The pictures of an audit: each storey from above, a view from inside, and close-ups of findings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from PIL import Image

from ..core.threads import map_in_threads
from ..geometry.camera import Camera
from ..geometry.surface import Surface
from ..geometry.transforms import Array, box_of, circle, corners
from ..model.audit_report import SceneFinding
from ..model.findings import Code
from ..model.library_report import MarkedPicture
from ..scene.building import WALL_HEIGHT_M
from ..scene.inspection import Inspection
from ..scene.occupancy import Occupancy
from ..scene.site import SLIGHT_M, Site
from .drawing import ORANGE, SLATE, canvas
from .figures import Figure, figure_of
from .pictures import add_bar, marks_in
from .view import CameraView

_SIZE_PX = (1200, 800)
_CLOSE_UP_PX = (384, 288)
_BUILDING = (232, 228, 220)
_MAT = (196, 202, 210)
_DRAWN_WHOLE = 300_000  # triangles
_UNDER_FLOOR_M = 0.3
_HERO_FOV_DEG = 80
_HERO_INSET = 0.06  # of the floor's sides, from its corner
_HERO_RISE = 0.4  # of its longer side
_LOW_VIEW, _HIGH_VIEW = 0.16, 1.4  # the rise of the direction towards a close-up's eye
_HEADINGS = circle(np.arange(-60, 300, 45))


def overviews(
    inspection: Inspection, faulty: Sequence[int], marked: Sequence[int]
) -> Iterator[tuple[MarkedPicture, Image.Image]]:
    """Ceilings are left out. What is `faulty` is orange."""
    site = inspection.site
    paths, boxes = inspection.scene.objects.paths, site.prober.boxes
    is_faulty = np.isin(np.arange(len(boxes)), faulty)
    is_mat = _are_mats(site)
    for number, occupancy in enumerate(inspection.maps, 1):
        is_here = site.floors_m == occupancy.level_m
        own_marks = [each for each in marked if is_here[each]]
        points_m = boxes[own_marks].mean(axis=1)
        points_m[:, 2] = np.minimum(points_m[:, 2], boxes[own_marks, 0, 2] + WALL_HEIGHT_M)
        floor_m = _floor_box(occupancy)
        cameras = {"top": Camera.framing(np.vstack([corners(floor_m), points_m]), (0, -1e-3, 1), _SIZE_PX)}
        if number == 1:
            cameras["hero"] = _hero_camera(floor_m)

        pixel_m = cameras["top"].pixel_m
        is_item = site.building.is_item & is_here
        surfaces = {
            _BUILDING: _cut_open(inspection, np.flatnonzero(site.building.is_shell), occupancy.level_m),
            _MAT: _surface(inspection, np.flatnonzero(is_item & ~is_faulty & is_mat), pixel_m),
            SLATE: _surface(inspection, np.flatnonzero(is_item & ~is_faulty & ~is_mat), pixel_m),
            ORANGE: _surface(inspection, np.flatnonzero(is_item & is_faulty), pixel_m),
        }
        ground_m = occupancy.level_m - _UNDER_FLOOR_M * site.building.has_floor
        storey = f", storey {number}" * (len(inspection.maps) > 1)
        figures = _figures(surfaces, pixel_m)
        images = map_in_threads(partial(_render, figures, ground_m=ground_m), cameras.values())
        for (name, camera), image in zip(cameras.items(), images):
            title = {"top": "From above", "hero": "From inside"}[name] + storey

            add_bar(image, title, "Orange has a finding")
            marks = marks_in(camera, [paths[each] for each in own_marks], points_m)
            yield MarkedPicture(f"audit-{name}{f'-{number}' * (number > 1)}.jpg", title, marks), image


def close_up(inspection: Inspection, finding: SceneFinding, number: int, other: int | None) -> Image.Image:
    """The object, with what it misses or meets. A gap is seen from the side, and an overlap from above."""
    site = inspection.site
    box_m = site.prober.boxes[number].copy()
    ground_m = min(site.floors_m[number], box_m[0, 2]) if finding.code == Code.SCALE else site.floors_m[number]
    is_gap = finding.code in (Code.FLOATING, Code.SUNK) and finding.distance_m is not None
    if is_gap:
        surface_m = box_m[0, 2] - inspection.support.standing.gaps_m[number]
        box_m[0, 2] = min(box_m[0, 2], surface_m)
        if other is not None and (site.building.is_shell[other] or _are_mats(site, other)):
            ground_m, other = surface_m, None  # the grid takes a shadow, and shows what is below it

    toward_eye = _clear_view(site, number, other, _LOW_VIEW if is_gap else _HIGH_VIEW)
    camera = Camera.framing(corners(box_m), toward_eye, _CLOSE_UP_PX, margin_px=40)
    surfaces = {ORANGE: _surface(inspection, np.array([number]), camera.pixel_m)}
    if other is not None and site.building.is_shell[other]:
        surfaces[_BUILDING] = _cut_open(inspection, np.array([other]), ground_m)
        ground_m -= _UNDER_FLOOR_M
    elif other is not None:
        surfaces[SLATE] = _surface(inspection, np.array([other]), camera.pixel_m)
    return _render(_figures(surfaces, camera.pixel_m), camera, float(ground_m), casts_shadows=True)


def _clear_view(site: Site, number: int, other: int | None, rise: float) -> Array:
    """The first direction from which the other object does not hide this one."""
    directions = np.insert(_HEADINGS, 2, rise, axis=1)
    if other is None:
        return directions[0]
    starts_m = np.broadcast_to(site.bodies.centers_m[number], (1, len(directions), 3))
    is_hidden = np.isfinite(site.prober.cast(np.array([other]), starts_m, directions[None])[0])
    return directions[is_hidden.argmin()]


def _are_mats(site: Site, objects: int | slice = slice(None)) -> Array:
    return site.prober.boxes[objects, 1, 2] - site.floors_m[objects] < SLIGHT_M


def _floor_box(occupancy: Occupancy) -> Array:
    plan_m = box_of(occupancy.grid.centers_m(np.argwhere(occupancy.usable)))
    return np.column_stack([plan_m, occupancy.level_m + np.array([0, WALL_HEIGHT_M])])


def _hero_camera(floor_m: Array) -> Camera:
    """Over one corner of the floor, high enough to see over partitions."""
    low, high = floor_m
    eye_m, target_m = low + _HERO_INSET * (high - low), low + 0.4 * (high - low)
    eye_m[2] = high[2] + _HERO_RISE * (high - low)[:2].max()
    target_m[2] = low[2]
    return Camera(eye_m, target_m, _HERO_FOV_DEG, _SIZE_PX)


def _surface(inspection: Inspection, objects: Array, pixel_m: float) -> Surface:
    surface = inspection.site.prober.surface(objects, pixel_m)
    return surface.simplified(2 * pixel_m) if len(surface.triangles) > _DRAWN_WHOLE else surface


def _cut_open(inspection: Inspection, shell: Array, level_m: float) -> Surface:
    """The floor, and the walls up to a door's height."""
    surface = _surface(inspection, shell, 0.0)
    heights_m = surface.points[:, 2][surface.triangles] - level_m
    is_kept = (heights_m < WALL_HEIGHT_M).any(axis=1) & (heights_m > -_UNDER_FLOOR_M).any(axis=1)
    surface = surface.with_only(surface.triangles[is_kept])
    surface.points[:, 2] = surface.points[:, 2].clip(level_m - _UNDER_FLOOR_M, level_m + WALL_HEIGHT_M)
    return surface


def _figures(surfaces: dict[tuple[int, int, int], Surface], pixel_m: float) -> list[Figure]:
    return [figure_of(each, pixel_m, colour) for colour, each in surfaces.items() if len(each.points) + len(each.dots)]


def _render(figures: Sequence[Figure], camera: Camera, ground_m: float, casts_shadows: bool = False) -> Image.Image:
    return canvas(CameraView(camera, ground_m, casts_shadows).render(figures))
