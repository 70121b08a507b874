"""Finished results, kept on disk as they come, and reused only while nothing that they depend on has changed."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Any

from ..core.files import cannot_write, write_text
from ..core.version import VERSION
from ..report.entries import media_of
from .jobs import Job, Options, Outcome, stamp

_NAME = ".results.jsonl"
_UNRELATED_SETTINGS = ("include", "exclude", "zones", "contact_tolerance_m", "time_limit_s", "memory_limit_gb")


class Journal:
    def __init__(self, out: str, options: Options) -> None:
        self._out, self._path = out, os.path.join(out, _NAME)
        settings = {key: value for key, value in options.settings.to_dict().items() if key not in _UNRELATED_SETTINGS}
        header = json.dumps([VERSION, os.getcwd(), settings, *options[2:]])
        self._records: dict[str, tuple[bool, Outcome]] = {}
        lines: dict[str, str] = {}
        with suppress(OSError), open(self._path, encoding="ascii", errors="replace") as file:
            for line in file if file.readline().strip() == header else ():
                with suppress(ValueError, TypeError):  # a kill can tear the last line
                    path, video, outcome = json.loads(line)
                    self._records[path], lines[path] = (video, outcome), line.strip()
        write_text(self._path, "".join(line + "\n" for line in [header, *lines.values()]))
        self._file = open(self._path, "ab", buffering=0)  # noqa: SIM115

    def recall(self, job: Job) -> Outcome | None:
        video, outcome = self._records.get(job.path, (False, None))
        if outcome is None or video < job.video:
            return None
        if any(stamp(file) != then for file, then in (outcome["stamps"] or {}).items()):
            return None
        entries = outcome["entries"]
        if video > job.video:  # the score serves, unless the frames decided it
            if any(entry["reason"] == "not_visible" and entry["checks"] for entry in entries):
                return None
            entries = [_without_videos(entry) for entry in entries]
        is_whole = all(os.path.isfile(os.path.join(self._out, file)) for entry in entries for file in media_of(entry))
        return {**outcome, "entries": entries} if is_whole else None

    def keep(self, job: Job, outcome: Outcome) -> None:
        if outcome["stamps"] is not None:
            try:
                self._file.write(json.dumps([job.path, job.video, outcome]).encode() + b"\n")
            except OSError as error:
                raise cannot_write(self._path, error) from error

    def close(self) -> None:
        self._file.close()


def _without_videos(entry: dict[str, Any]) -> dict[str, Any]:
    cleared = {key: {**entry[key], "video": None} for key in ("origin", "chain")}
    return {**entry, **cleared, "videos": dict.fromkeys(entry["videos"]), "thumbnail": None}
