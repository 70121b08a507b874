"""The copy that a folder fix writes: every file that its assets need, and a manifest of what moved."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..batch.discovery import MANIFEST_NAME, FoundFile, walk
from ..batch.journal import JOURNAL_NAME
from ..batch.tasks import Executor, Lost, Task
from ..core.errors import OutputError
from ..core.files import is_usd
from ..core.outputs import OutputGuard
from ..core.paths import is_within, with_paths_like
from ..core.settings import Settings
from ..model.file_structure import NamedFiles, follow_files
from ..model.fix_result import FixResult, FixStatus
from ..model.gathering import Gathering
from ..model.library_report import SCHEMA_VERSION, Tool
from ..model.plain import to_plain
from .library import FileProgress, run_with_progress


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
        self._write_manifest(results)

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
                "path": self.gathering.name_of(os.path.abspath(result.before.path)),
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


def _other_files(folder: str, out: str, settings: Settings) -> Iterator[str]:
    """What layers do not name may still be needed: an MDL file's textures, a licence, the settings."""
    if settings.include:
        return
    is_input = not_in_earlier_copy(folder, out)
    for found in walk(folder, settings.exclude):
        is_ours = found.path.endswith((".bak", MANIFEST_NAME)) or _is_in_a_report(found, folder)
        if not (is_usd(found.path) or is_ours) and os.path.isfile(found.path) and is_input(found.path):
            yield os.path.abspath(found.path)


def _is_in_a_report(found: FoundFile, folder: str) -> bool:
    return any((Path(folder, above) / JOURNAL_NAME).exists() for above in Path(found.inner[1:]).parents[:-1])
