"""The pictures and the maps of an audit, as files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from PIL import Image

from ..core.files import PathLike
from ..core.outputs import OutputGuard
from ..core.threads import side_by_side
from ..model.audit_report import AuditReport, SceneFinding, Storey
from ..model.findings import Severity
from ..model.library_report import MarkedPicture
from ..render.drawing import save_picture
from ..render.maps import map_picture, nav_image, nav_yaml
from ..render.scene_pictures import close_up, overviews
from ..scene.inspection import Inspection

_MOST_CLOSE_UPS = 60


def with_media(report: AuditReport, inspection: Inspection, folder: PathLike, guard: OutputGuard) -> AuditReport:
    media = _Media(report, inspection, folder, guard)
    storeys = tuple(media.maps())
    pictures, close_ups = side_by_side(media.overviews, media.close_ups)
    return replace(
        report,
        occupancy=report.occupancy._replace(map=storeys[0].map if storeys else None, storeys=storeys),
        pictures=pictures,
        findings=tuple(finding._replace(picture=close_ups.get(finding)) for finding in report.findings),
    )


class _Media:
    """Each method writes some files, and returns what the report should say of them."""

    def __init__(self, report: AuditReport, inspection: Inspection, folder: PathLike, guard: OutputGuard) -> None:
        self._report = report
        self._inspection = inspection
        self._folder = folder
        self._guard = guard
        self._numbers: dict[str | None, int] = {placed.prim: number for number, placed in enumerate(report.objects)}
        self._marked = self._objects_of(report.findings)
        self._faulty = self._objects_of(found for found in report.findings if found.severity != Severity.INFO)

    def maps(self) -> Iterator[Storey]:
        site, settings = self._inspection.site, self._report.settings
        for number, (storey, occupancy) in enumerate(zip(self._report.occupancy.storeys, self._inspection.maps), 1):
            stem = "occupancy" if number == 1 else f"occupancy-{number}"
            caption = f"{storey.free_space_pct:.0f}% free below {settings.robot_height_m:g} m"
            boxes_m = site.prober.boxes[self._faulty][site.floors_m[self._faulty] == occupancy.level_m]
            self._save(map_picture(occupancy, settings.zones, boxes_m, caption), f"{stem}.png")
            self._save(nav_image(occupancy), f"{stem}.pgm")
            self._guard.write_report(os.path.join(self._folder, f"{stem}.yaml"), nav_yaml(occupancy, f"{stem}.pgm"))
            yield storey._replace(map=f"{stem}.png", yaml=f"{stem}.yaml", pgm=f"{stem}.pgm")

    def overviews(self) -> tuple[MarkedPicture, ...]:
        images = dict(overviews(self._inspection, self._faulty, self._marked))
        for picture, image in images.items():
            self._save(image, picture.file)
        return tuple(images)

    def close_ups(self) -> dict[SceneFinding, str]:
        numbers = self._numbers
        firsts = [group.findings[0] for group in self._report.groups if group.findings[0].prim in numbers]
        files = {finding: f"findings/{number}.jpg" for number, finding in enumerate(firsts[:_MOST_CLOSE_UPS], 1)}
        for finding, file in files.items():
            self._save(close_up(self._inspection, finding, numbers[finding.prim], numbers.get(finding.other)), file)
        return files

    def _objects_of(self, findings: Iterable[SceneFinding]) -> list[int]:
        return sorted({self._numbers[found.prim] for found in findings if found.prim in self._numbers})

    def _save(self, image: Image.Image, name: str) -> None:
        path = os.path.join(self._folder, name)
        self._guard.check_report(path)
        save_picture(image, path)
