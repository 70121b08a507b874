"""What a workflow is given: a file, or an open stage."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from pxr import Sdf, Usd

from ..core.errors import expect
from ..core.files import PathLike
from ..core.outputs import OutputGuard
from ..core.settings import Settings
from ..usd.read.console import usd_session
from ..usd.read.opening import fully_loaded, layer_files, open_stage, stage_name
from .usage import guard_for

Source: TypeAlias = PathLike | Usd.Stage


class Opened(NamedTuple):
    stage: Usd.Stage
    name: str  # for reports: the path as the user gave it
    is_file: bool  # we opened it, so it is as its files hold it
    console: Sequence[str] = ()  # what OpenUSD said meanwhile


def name_of(source: Source) -> str:
    expect("source", source, str | os.PathLike | Usd.Stage, "a path or a Usd.Stage")
    return stage_name(source) if isinstance(source, Usd.Stage) else os.fspath(source)


def open_source(source: Source) -> Opened:
    with usd_session() as console:
        stage = fully_loaded(source) if isinstance(source, Usd.Stage) else open_stage(os.fspath(source))
    return Opened(stage, name_of(source), not isinstance(source, Usd.Stage), console)


def prim_path_of(prim: str | Sdf.Path | None) -> str | None:
    expect("prim", prim, str | Sdf.Path | None, "a prim's path or None")
    return None if prim is None else str(prim)


def guard_of(opened: Opened, settings: Settings) -> OutputGuard:
    return guard_for(layer_files(opened.stage), settings)
