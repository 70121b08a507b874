"""Starting a Python like this one, also where this one is embedded in Kit."""

from __future__ import annotations

import logging
import os
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ..core.errors import PivotError
from ..core.packages import PACKAGES
from ..core.programs import NO_WINDOW

log = logging.getLogger(__name__)

_IMPORTED = ("pxr", "numpy", "PIL", *(package.module for package in PACKAGES))
_OUR_FOLDER = Path(__file__).parents[4]
_LIBRARY_VARIABLES = ("PATH", "PXR_USD_WINDOWS_DLL_PATH") if os.name == "nt" else ("LD_LIBRARY_PATH",)
_TRIAL = "import numpy; from pxr import Usd, UsdGeom; UsdGeom.Xform.Define(Usd.Stage.CreateInMemory(), '/A')"
_TRIAL_TIME_LIMIT_S = 60


class Interpreter(NamedTuple):
    program: str
    variables: dict[str, str]


def is_embedded() -> bool:
    """In Kit, `sys.executable` is Kit itself."""
    return not Path(sys.executable or "").name.lower().startswith("python")


def python_program() -> str:
    if not is_embedded():
        return sys.executable
    for name in ("bin/python3", "python.exe"):
        if (program := Path(sys.prefix, name)).is_file():
            return str(program)
    raise PivotError("this program's own Python was not found")


def find_interpreter() -> Interpreter:
    """It imports what this process imports."""
    folders = [os.path.abspath(folder) for folder in sys.path]
    variables = dict(os.environ)
    if is_embedded():  # Kit finds modules and libraries by itself, so neither is on a path that a child inherits
        folders += [str(_OUR_FOLDER), *(str(home) for name in _IMPORTED for home in _homes(name))]
        beside = [home / inner for home in (*_homes("pxr"), Path(sys.prefix)) for inner in ("bin", "lib")]
        libraries = [str(folder) for folder in (*beside, Path(sys.executable).parent) if folder.is_dir()]
        for name in _LIBRARY_VARIABLES:
            variables[name] = os.pathsep.join(filter(None, [*libraries, variables.get(name)]))
    variables["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(folders))
    return Interpreter(python_program(), variables)


@cache
def why_workers_cannot_start() -> str | None:
    """Tried once, since a Python that Kit has not set up may not load Kit's OpenUSD."""
    try:
        program, variables = find_interpreter()
        trial = subprocess.run(
            [program, "-c", _TRIAL],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TRIAL_TIME_LIMIT_S,
            creationflags=NO_WINDOW,
        )
    except (PivotError, OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if trial.returncode:
        log.info("The trial of a worker printed: %s", trial.stderr)
        last_line = trial.stderr.strip().rpartition("\n")[2]
        return f"this program's own Python did not load OpenUSD: {last_line}"
    return None


def _homes(module: str) -> list[Path]:
    """The folders that hold a package. Kit spreads pxr over several."""
    spec = find_spec(module) if sys.modules.get(module, True) else None
    return [Path(folder).parent for folder in (spec and spec.submodule_search_locations) or ()]
