"""Finished results, kept on disk as they come, and reused only while nothing that they depend on has changed."""

from __future__ import annotations

import json
import logging
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from operator import attrgetter
from typing import NamedTuple

from ..core.errors import SettingsError
from ..core.files import Stamp, cannot_write, stamp, write_text
from ..core.settings import RANGES
from ..core.version import VERSION
from ..model.asset_report import Reason
from ..model.plain import from_plain, to_plain
from .outcome import Media, Outcome, RunOptions, have_changed

log = logging.getLogger(__name__)

JOURNAL_NAME = ".results.jsonl"
_UNRELATED_SETTINGS = ("contact_tolerance_m", "robot_height_m", "time_limit_s", "memory_limit_gb")
_related_settings = attrgetter("file", "up_axis", *(name for name in RANGES if name not in _UNRELATED_SETTINGS))
_OPENUSD_VARIABLES = ("PXR_", "USD")  # such as the search path


class _Record(NamedTuple):
    path: str
    media: int  # a Media
    settings: str  # a digest of those that concern this file, so that one decision does not redo the library
    outcome: Outcome
    media_stamps: Mapping[str, Stamp]  # by name in the output folder


class Journal:
    """It travels with the report, so it names files from the working folder, and the run only by a digest."""

    def __init__(self, out: str, options: RunOptions) -> None:
        self._out = out
        self._settings_in = cache(options.settings.for_path)  # by folder
        self._path = os.path.join(out, JOURNAL_NAME)
        self._records: dict[str, _Record] = {}
        header = _run_digest(options)
        lines: dict[str, str] = {}
        with suppress(OSError), open(self._path, encoding="ascii", errors="replace") as file:
            for line in file if file.readline().strip() == header else ():
                with suppress(ValueError, TypeError):  # a kill can tear the last line
                    record = from_plain(_Record, json.loads(line))
                    self._records[record.path] = record
                    lines[record.path] = line.strip()
        write_text(self._path, "".join(line + "\n" for line in [header, *lines.values()]))
        self._file = open(self._path, "ab", buffering=0)  # noqa: SIM115

    def recall(self, path: str, media: Media) -> Outcome | None:
        record = self._records.get(path)
        if record is None or record.media < media or record.settings != self._settings_digest(path):
            return None
        if have_changed(record.outcome.stamps or {}):
            return None
        outcome = record.outcome
        if record.media > media:
            if any(report.reason == Reason.NOT_VISIBLE and report.checks for report in outcome.reports):
                return None  # the frames decided it
            reports = (report.without_videos(keeps_pictures=media == Media.PICTURES) for report in outcome.reports)
            outcome = outcome._replace(reports=tuple(reports))
        if any(record.media_stamps.get(name) != now for name, now in self._media_stamps(outcome).items()):
            return None
        log.debug("Reusing the result of %s", path)
        return outcome

    def keep(self, path: str, media: Media, outcome: Outcome) -> None:
        if outcome.stamps is None:
            return
        record = _Record(path, int(media), self._settings_digest(path), outcome, self._media_stamps(outcome))
        try:
            self._file.write(json.dumps(to_plain(record)).encode() + b"\n")
        except OSError as error:
            raise cannot_write(self._path, error) from error

    def close(self) -> None:
        self._file.close()

    def _settings_digest(self, path: str) -> str:
        try:
            settings = self._settings_in(os.path.dirname(path) or os.curdir)
        except SettingsError:
            return ""
        waivers = sorted(settings.waivers_for(os.path.abspath(path)))
        return _digest([_related_settings(settings), settings.intent_for(path), waivers])

    def _media_stamps(self, outcome: Outcome) -> dict[str, Stamp]:
        return {name: stamp(os.path.join(self._out, name)) for report in outcome.reports for name in report.media}


def _run_digest(options: RunOptions) -> str:
    """Of all that a result depends on besides its own files."""

    variables = sorted(item for item in os.environ.items() if item[0].startswith(_OPENUSD_VARIABLES))
    openusd = find_spec("pxr")
    installs = [stamp(__file__), openusd and openusd.origin and stamp(openusd.origin)]
    flags = [options.prim, options.variant_set, options.sweep_link, options.save_stage]
    return _digest([VERSION, installs, os.getcwd(), variables, flags])


def _digest(values: list[object]) -> str:
    described = ascii(values).encode()
    return f"{zlib.crc32(described):08x}{zlib.adler32(described):08x}"
