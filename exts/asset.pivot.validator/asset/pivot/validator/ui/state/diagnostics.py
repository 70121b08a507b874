"""Everything that a bug report needs, as one piece of text."""

from __future__ import annotations

import logging
import platform
import re
import sys
from collections import deque
from pathlib import Path

import numpy as np
import PIL
from pxr import Usd

from ...core.errors import contained
from ...core.logs import PACKAGE_LOG
from ...core.packages import PACKAGES, Package
from ...core.version import NAME, VERSION
from ..host import Host

_KEPT_STEPS = 150
_KEPT_FAULTS = 10
_ANY_HOME = re.compile(r"(?i)(?:[a-z]:)?[/\\]+(?:home|users)[/\\]+[^/\\\n'\"]+")
_PASSWORD = re.compile(r"(?<=://)[^/\s@]+@")


class RecentLog(logging.Handler):
    """Faults are kept apart, so that a long run does not push them out."""

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S"))
        self.steps: deque[str] = deque(maxlen=_KEPT_STEPS)
        self.faults: deque[str] = deque(maxlen=_KEPT_FAULTS)
        PACKAGE_LOG.addHandler(self)

    def note(self, step: str) -> None:
        """A step of the panel's own, kept whatever the level of the log."""
        self.emit(logging.makeLogRecord({"msg": step, "levelno": logging.INFO, "levelname": "STEP"}))

    def emit(self, record: logging.LogRecord) -> None:
        (self.faults if record.levelno >= logging.WARNING else self.steps).append(self.format(record))

    def close(self) -> None:
        PACKAGE_LOG.removeHandler(self)
        super().close()


def diagnostics(host: Host, recent: RecentLog, self_test: dict[str, str | None]) -> str:
    facts = {
        NAME: VERSION,
        "System": platform.platform(),
        "Python": f"{platform.python_version()}, run by {sys.executable}",
        "OpenUSD": ".".join(map(str, Usd.GetVersion())),
        "numpy": np.__version__,
        "Pillow": PIL.__version__,
        **{package.module: _state_of(package) for package in PACKAGES},
        "Stage": host.stage_name() or "none",
    }
    with contained("Describing the host"):
        facts |= host.describe()
    sections = {
        "Versions": [f"{name}: {value}" for name, value in facts.items()],
        "Self test": [f"{check}: {fault or 'ok'}" for check, fault in self_test.items()],
        "Steps": list(recent.steps),
        "Faults": list(recent.faults),
    }
    return masked("\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items() if lines))


def masked(text: str) -> str:
    """Without the names of home folders, and without any password in an address."""
    home = Path.home()
    for spelling in {str(home), home.as_posix()} if home != home.parent else ():
        text = re.sub(re.escape(spelling) + r"(?![\w.-])", "~", text)
    return _PASSWORD.sub("", _ANY_HOME.sub("~", text))


def _state_of(package: Package) -> str:
    if module := sys.modules.get(package.module):
        return f"loaded, {getattr(module, '__version__', 'of unknown version')}"
    return "present" if package.is_present else "missing"
