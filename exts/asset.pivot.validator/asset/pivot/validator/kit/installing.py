"""Installing a package on first need. Kit's own way blocks start-up, and ignores a studio's pip configuration."""

from __future__ import annotations

import importlib
import logging
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from ..batch.interpreter import python_program
from ..core.errors import PivotError
from ..core.packages import Package
from ..core.programs import NO_WINDOW
from ..ui.host import Progress

log = logging.getLogger(__name__)

SILENCE_LIMIT_S = 5  # for a server that does not answer
TIME_LIMIT_S = 300  # for one that answers slowly
_USUAL_S = 20


def packages_folder() -> Path:
    """Each folder in it is put on the import path. Builds differ by Python version."""
    return Path.home() / ".asset-pivot-validator" / f"python{sys.version_info.major}.{sys.version_info.minor}"


def use_installed() -> None:
    """Last on the path, so that they never replace a package of Kit's."""
    for folder in sorted(packages_folder().glob("[!.]*")):
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
    importlib.invalidate_caches()


class Installer:
    """It tries each package once, so that a machine without a network does not wait at every click."""

    def __init__(self) -> None:
        self.failures: dict[Package, str] = {}

    async def provide(self, package: Package, progress: Progress, next_frame: Callable[[], Awaitable[None]]) -> None:
        if not package.is_present:
            use_installed()
        if package.is_present or package in self.failures:
            return
        try:
            await _install(package, progress, next_frame)
        except (PivotError, OSError) as error:
            self.failures[package] = str(error)
            log.warning("%s, for %s, was not installed: %s", package.requirement, package.purpose, error)
        use_installed()


async def _install(package: Package, progress: Progress, next_frame: Callable[[], Awaitable[None]]) -> None:
    packages_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=packages_folder(), ignore_cleanup_errors=True) as staging:
        target, output = Path(staging, "target"), Path(staging, "output")
        with output.open("wb") as file:
            pip = subprocess.Popen(
                _pip_command(package, target),
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                creationflags=NO_WINDOW,
            )
        started_s = time.monotonic()
        try:
            while pip.poll() is None:
                taken_s = time.monotonic() - started_s
                if taken_s > TIME_LIMIT_S:
                    raise PivotError(f"pip took longer than {TIME_LIMIT_S} s.")
                progress(f"Installing {package.module}, once", taken_s / (taken_s + _USUAL_S))
                await next_frame()
        finally:
            pip.kill()
            pip.wait()
        if pip.returncode:
            raise PivotError(output.read_text(errors="replace").strip().rpartition("\n")[2] or "pip failed.")
        target.rename(packages_folder() / package.requirement.replace("==", "-"))  # whole, or not at all


def _pip_command(package: Package, target: Path) -> list[str]:
    """No dependencies: a second numpy or pxr would break Kit."""
    flags = (
        f"--no-deps --only-binary :all: --no-input --disable-pip-version-check --timeout {SILENCE_LIMIT_S} --retries 0"
    )
    return [python_program(), "-m", "pip", "install", *flags.split(), "--target", str(target), package.requirement]
