"""Finding every file that some files use, in any variant."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from ..batch.tasks import Executor, InProcess, Lost, Task, run_all
from ..core.outputs import OutputGuard
from ..core.settings import Settings
from ..model.file_structure import NamedFiles, follow_files


def survey_usage(paths: Iterable[str], executor: Executor) -> dict[str, NamedFiles]:
    """These files and all that they lead to, by absolute path, each with the files that it names."""

    def read(layers: list[str]) -> dict[str, NamedFiles]:
        results = run_all(executor, Task("usd.read.arcs", "read_named_files", is_light=True), layers)
        return {path: named for path, named in results.items() if not isinstance(named, Lost)}

    return follow_files(paths, read)


def guard_for(inputs: Iterable[str], settings: Settings, executor: Executor | None = None) -> OutputGuard:
    """The guard for the outputs of a run over these files."""
    files = list(inputs)
    return OutputGuard([*files, *settings.files], partial(survey_usage, files, executor or InProcess()))
