"""Measuring a scene once, for all the rules of an audit."""

from __future__ import annotations

from functools import cached_property

from ..core.settings import Settings
from ..model.audit_report import SceneFinding
from ..model.findings import Code
from ..model.placed import Scene
from .clashes import find_clashes
from .occupancy import Occupancy, map_storeys
from .site import survey_site
from .support import find_support


class Inspection:
    def __init__(self, scene: Scene, settings: Settings) -> None:
        self.scene = scene
        self.settings = settings
        self.site = survey_site(scene, settings.contact_tolerance_m)
        self.clashes = find_clashes(self.site)
        self.support = find_support(scene, self.site, self.clashes, settings)

    @cached_property
    def maps(self) -> list[Occupancy]:
        """One for each storey. A repair needs none."""
        return map_storeys(self.site, self.settings.robot_height_m)

    def finding(self, code: Code, number: int, message: str) -> SceneFinding:
        """A finding about one object. Its position is the middle of the object's underside."""
        source = self.scene.sources[number]
        (left, front, bottom), (right, back, _) = self.site.prober.boxes[number].tolist()
        position_m = (round((left + right) / 2, 3) + 0.0, round((front + back) / 2, 3) + 0.0, round(bottom, 3) + 0.0)
        prim = self.scene.objects.paths[number]
        return SceneFinding(code, code.severity, prim, message, asset=source and source.path, position_m=position_m)
