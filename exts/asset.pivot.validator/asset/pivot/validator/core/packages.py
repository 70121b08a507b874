"""The packages that Isaac Sim lacks. Scoring, the preview and the fix need none of them."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from typing import NamedTuple


class Package(NamedTuple):
    module: str
    requirement: str  # for pip
    purpose: str

    @property
    def is_present(self) -> bool:
        return sys.modules[self.module] is not None if self.module in sys.modules else bool(find_spec(self.module))


FFMPEG = Package("imageio_ffmpeg", "imageio-ffmpeg==0.8.2", "MP4s")
EMBREE = Package("embreex", "embreex==4.4.0.post1", "pictures, picking and the audit")
PEBBLE = Package("pebble", "pebble==5.2.3", "validating a folder on every core")
TOMLKIT = Package("tomlkit", "tomlkit==0.15.3", "settings files")
PACKAGES = (FFMPEG, EMBREE, PEBBLE, TOMLKIT)
