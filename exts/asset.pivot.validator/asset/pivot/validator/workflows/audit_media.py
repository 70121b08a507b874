"""The pictures and the maps of an audit, as files."""

from __future__ import annotations

import os
from dataclasses import replace

from ..core.files import PathLike
from ..core.outputs import OutputGuard
from ..model.audit_report import AuditReport
from ..model.findings import Severity
from ..render.drawing import save_picture
from ..render.maps import map_picture, nav_image, nav_yaml
from ..render.scene_pictures import close_up, overviews
from ..scene.inspection import Inspection

_MOST_CLOSE_UPS = 60


def with_media(report: AuditReport, inspection: Inspection, folder: PathLike, guard: OutputGuard) -> AuditReport:
    def checked(name: str) -> str:
        guard.check_report(path := os.path.join(folder, name))
        return path

    numbers = {placed.prim: number for number, placed in enumerate(report.objects)}
    faults = [found for found in report.findings if found.prim in numbers and found.severity != Severity.INFO]
    faulty = sorted({numbers[found.prim] for found in faults if found.prim})
    marked = sorted({numbers[found.prim] for found in report.findings if found.prim and found.prim in numbers})

    faulty_boxes_m = inspection.site.prober.boxes[faulty]
    storeys = []
    for number, (storey, occupancy) in enumerate(zip(report.occupancy.storeys, inspection.maps), 1):
        stem = "occupancy" if number == 1 else f"occupancy-{number}"
        storey = storey._replace(map=f"{stem}.png", yaml=f"{stem}.yaml", pgm=f"{stem}.pgm")
        caption = f"{storey.free_space_pct:.0f}% free below {report.settings.robot_height_m:g} m"
        boxes_m = faulty_boxes_m[inspection.site.floors_m[faulty] == occupancy.level_m]
        save_picture(map_picture(occupancy, report.settings.zones, boxes_m, caption), checked(f"{stem}.png"))
        save_picture(nav_image(occupancy), checked(f"{stem}.pgm"))
        guard.write_report(os.path.join(folder, f"{stem}.yaml"), nav_yaml(occupancy, f"{stem}.pgm"))
        storeys.append(storey)

    pictures = []
    for picture, image in overviews(inspection, faulty, marked):
        save_picture(image, checked(picture.file))
        pictures.append(picture)

    close_ups = {}
    firsts = [group.findings[0] for group in report.groups if group.findings[0].prim in numbers]
    for number, finding in enumerate(firsts[:_MOST_CLOSE_UPS], 1):
        close_ups[finding] = f"findings/{number}.jpg"
        image = close_up(inspection, finding, numbers[finding.prim or ""], numbers.get(finding.other or ""))
        save_picture(image, checked(close_ups[finding]))

    return replace(
        report,
        occupancy=report.occupancy._replace(map=storeys[0].map if storeys else None, storeys=tuple(storeys)),
        pictures=tuple(pictures),
        findings=tuple(finding._replace(picture=close_ups.get(finding)) for finding in report.findings),
    )
