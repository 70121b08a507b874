"""The copy that a folder fix writes: every file that its assets need, and a manifest of what moved."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..batch.discovery import MANIFEST_NAME, FoundFile, walk
from ..batch.journal import JOURNAL_NAME
from ..batch.tasks import Executor, Lost, Task
from ..core.decisions import SETTINGS_NAME, TABLES
from ..core.errors import OutputError
from ..core.files import is_usd
from ..core.outputs import OutputGuard, keeping_backup
from ..core.paths import is_within, with_paths_like
from ..core.patterns import own_keys
from ..core.settings import Settings
from ..core.settings_text import lines_of, with_entries
from ..model.file_structure import NamedFiles, follow_files
from ..model.fix_result import FixResult, FixStatus
from ..model.gathering import Gathering
from ..model.library_report import SCHEMA_VERSION, Tool
from ..model.plain import to_plain
from .library_judging import FileProgress, run_with_progress


class FolderCopy:
    def __init__(
        self,
        folder: str,
        out: str,
        settings: Settings,
        assets: Iterable[str],
        usage: Mapping[str, NamedFiles],
        moved: Iterable[str],
    ) -> None:
        """Nothing is written yet. This raises if any file of the copy would replace an input."""
        self._out = out
        self._folder = folder
        self._settings = settings
        self._assets = assets = list(assets)
        self._moved = {os.path.abspath(path) for path in moved}
        needed = follow_files(assets, lambda _: usage)
        self._files = list(dict.fromkeys([*needed, *_other_files(folder, out, settings)]))
        composed = {file for named in needed.values() for file in named.composed}
        self.gathering = Gathering.of(os.path.abspath(folder), self._files, self._moved & composed)
        self._guard = OutputGuard([*usage, *self._files, *settings.files])
        self._guard.check_report(os.path.join(out, MANIFEST_NAME))
        for file in self._files:
            for name in {self.gathering.name_of(file), self.gathering.name_when_placed(file)}:
                self._guard.check_copy(os.path.join(out, name or ""))

    def write_unfixed(self, executor: Executor, progress: FileProgress) -> None:
        """These come first, so that each fixed asset can be proved among the files that it will use."""
        self._write_manifest([])  # from now on a second run knows the copy for ours
        files = [file for file in self._files if file not in self._moved or file in self.gathering.unmoved]
        self._copy(files, executor, partial(progress, "Copying"), as_placed=True)

    def finish(self, results: Sequence[FixResult], executor: Executor) -> None:
        """An asset whose fix was refused is copied as it is."""
        refused = [os.path.abspath(result.before.path) for result in results if result.status == FixStatus.REFUSED]
        self._copy([file for file in refused if os.path.isfile(file)], executor, lambda *_: None, as_placed=False)
        self._write_settings()
        self._write_manifest(results)

    def _write_settings(self) -> None:
        """The settings travel with the copy, where each asset must meet the same decisions under its new path."""
        settings = self._settings
        if settings.file is None:
            return
        path = os.path.join(self._out, SETTINGS_NAME)
        there = replace(settings, file=path)
        assets = [asset for asset in self._assets if settings.for_path(asset).file == settings.file]
        copies = {asset: os.path.abspath(os.path.join(self._out, self._name_of(asset))) for asset in assets}
        keys = own_keys(copies.values(), self._out)
        entries: dict[str, dict[str, Any]] = {}
        for table in TABLES:
            used = {key for copy in copies.values() for key in there.keys_for(table, copy)}
            is_for_a_file = {key: table != "waivers" or not key.startswith("/") for key in getattr(settings, table)}
            entries[table] = {key: None for key in is_for_a_file if is_for_a_file[key] and key not in used}
            for asset, copy in copies.items():
                if (wanted := _decision(settings, table, asset)) and wanted != _decision(there, table, copy):
                    entries[table][keys[copy]] = wanted
        # An override has been written into the files, and would be wrong for those that were converted.
        text = with_entries(lines_of(settings, without=("up_axis", "meters_per_unit")), entries)
        self._guard.check_copy(path)
        with keeping_backup(path) as replacement:
            replacement.temporary.write_bytes(text.encode())

    def _name_of(self, path: str) -> str:
        return self.gathering.name_of(os.path.abspath(path)) or ""

    def _copy(
        self, files: Sequence[str], executor: Executor, progress: Callable[[int, int], None], as_placed: bool
    ) -> None:
        def check(file: str, result: Lost | None) -> None:
            if isinstance(result, Lost):
                raise OutputError(with_paths_like(f"{file} could not be copied: {result.cause}", self._folder))

        task = Task("workflows.copy_file", "copy_into", (self.gathering, self._out, as_placed), is_light=True)
        run_with_progress(executor, task, files, check, progress)

    def _write_manifest(self, results: Sequence[FixResult]) -> None:
        entries = [
            {
                "path": self._name_of(result.before.path),
                "status": result.status.value,
                "offset_m": list(result.offset_m),
                "reshape": to_plain(result.reshape) if result.reshape.is_wanted else None,
                "message": result.message,
            }
            for result in results
        ]
        manifest = {"schema_version": SCHEMA_VERSION, "tool": to_plain(Tool()), "assets": entries}
        self._guard.write_report(os.path.join(self._out, MANIFEST_NAME), json.dumps(manifest, indent=2) + "\n")


def not_in_earlier_copy(folder: str, out: str | None) -> Callable[[str], bool]:
    """A test for paths. Where the copy lies inside the folder, a second run must not take it for more assets."""
    has_copy = out is not None and os.path.exists(os.path.join(out, MANIFEST_NAME))
    if not (out and has_copy and is_within(os.path.realpath(out), os.path.realpath(folder))):
        return lambda path: True
    copy = os.path.realpath(out)
    return lambda path: copy == os.path.realpath(folder) or not is_within(os.path.realpath(path), copy)


def _decision(settings: Settings, table: str, path: str) -> object:
    if table == "waivers":
        return sorted(settings.waivers_for(os.path.abspath(path)))
    return to_plain(settings.intent_for(path) if table == "intents" else settings.fix_for(path))


def _other_files(folder: str, out: str, settings: Settings) -> Iterator[str]:
    """What layers do not name may still be needed: an MDL file's textures, or a licence."""
    if settings.include:
        return
    is_input = not_in_earlier_copy(folder, out)
    for found in walk(folder, settings.exclude):
        is_ours = found.path.endswith((".bak", MANIFEST_NAME)) or _is_in_a_report(found, folder)
        is_ours = is_ours or (settings.file is not None and found.inner == f"/{SETTINGS_NAME}")  # it is rewritten
        if not (is_usd(found.path) or is_ours) and os.path.isfile(found.path) and is_input(found.path):
            yield os.path.abspath(found.path)


def _is_in_a_report(found: FoundFile, folder: str) -> bool:
    return any((Path(folder, above) / JOURNAL_NAME).exists() for above in Path(found.inner[1:]).parents[:-1])
