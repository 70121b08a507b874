"""One file of a folder's copy, inside the process that may crash."""

from __future__ import annotations

import os

from ..core.outputs import keeping_backup
from ..model.fix_result import FixRequest, FixResult
from ..model.gathering import Gathering
from ..usd.edit.copying import within, write_copy
from ..usd.read.console import usd_session
from .fixing import fix_file


def copy_into(file: str, gathering: Gathering, out: str, as_placed: bool) -> None:
    name = gathering.name_when_placed(file) if as_placed else gathering.name_of(file)
    assert name
    with usd_session(), keeping_backup(os.path.join(out, name)) as replacement:
        write_copy(file, gathering, name, replacement.temporary)


def fix_into_copy(path: str, request: FixRequest, gathering: Gathering, out: str) -> FixResult:
    name = gathering.name_of(os.path.abspath(path))
    assert name
    return fix_file(path, request, os.path.join(out, name), False, False, within(gathering, name))
