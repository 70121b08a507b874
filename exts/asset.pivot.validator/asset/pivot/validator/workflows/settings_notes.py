"""Decisions in a settings file that can have no effect."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from ..batch.discovery import walk
from ..core.decisions import TABLES
from ..core.settings import Settings
from ..model.findings import Code


def library_notes(settings: Settings, files: Collection[str], is_whole_folder: bool) -> Iterator[str]:
    """A run over single files cannot tell what the other patterns are for."""
    yield from unknown_codes(settings)
    for table in TABLES if is_whole_folder else ():
        unused = _unmatched(settings, table, getattr(settings, table), files)
        if unused and settings.file:  # the run may cover only a part of the library
            beside = [found.path for found in walk(os.path.dirname(settings.file) or ".")]
            unused = _unmatched(settings, table, unused, beside)
        for key in unused:
            if not (table == "waivers" and key.startswith("/")):  # a prim's path, for an audit
                yield f"{_name(settings)}: {key!r} in [{table}] matches no file."


def audit_notes(settings: Settings, prims: Collection[str]) -> Iterator[str]:
    yield from unknown_codes(settings)
    keys = [key for key in settings.waivers if key.startswith("/")]
    used = {key for prim in prims for key in settings.keys_for("waivers", prim)} if keys else set()
    yield from (f"{_name(settings)}: {key!r} in [waivers] matches no object." for key in keys if key not in used)


def unknown_codes(settings: Settings) -> Iterator[str]:
    known = [code.value for code in Code]
    for code in dict.fromkeys(code for codes in settings.waivers.values() for code in codes if code not in known):
        hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(code, known, n=1))
        yield f"{_name(settings)}: {code!r} in [waivers] is no finding's code.{hint}"


def _unmatched(settings: Settings, table: str, keys: Collection[str], files: Collection[str]) -> list[str]:
    used = {key for file in files for key in settings.keys_for(table, os.path.abspath(file))} if keys else set()
    return [key for key in keys if key not in used]


def _name(settings: Settings) -> str:
    return settings.file or "Settings"
