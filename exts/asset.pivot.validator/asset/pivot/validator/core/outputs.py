"""The guard on every output: nothing that a run reads is replaced, and no USD file is lost."""

from __future__ import annotations

import filecmp
import itertools
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .errors import OutputError, ProtectedFileError
from .files import USD_SUFFIXES, PathLike, copy_access, is_usd, refuse_read_only, replacing, write_text
from .version import NAME

log = logging.getLogger(__name__)

CSV_START = "path,status,reason,score,"
_OUR_MARKS = (f'"{NAME}"'.encode(), b"<title>Asset Pivot Validator</title>", CSV_START.encode())
_MARK_WITHIN_BYTES = 512


@dataclass
class Replacement:
    """A USD file on its way to its name."""

    temporary: Path
    backup: str | None = None  # set afterwards, if different content was replaced


class OutputGuard:
    """`dependencies` lists the files that the inputs use in any variant. It is slow, so it is asked only in doubt."""

    def __init__(self, inputs: Iterable[PathLike] = (), dependencies: Callable[[], Iterable[str]] = tuple) -> None:
        self._inputs = list(inputs)
        self._list_dependencies = dependencies

    def check_report(self, path: PathLike) -> None:
        """Raise unless a report, a table or a picture may be written there."""
        if is_usd(path) or is_usd(os.path.realpath(path)):
            raise ProtectedFileError(f"Cannot write {path}: a report does not go to a USD file's name.")
        self.check_copy(path)

    def check_usd(self, path: PathLike) -> None:
        """Raise unless a USD file may be written there."""
        if not is_usd(path):
            raise OutputError(f"Cannot write {path}: the name must end in {', '.join(USD_SUFFIXES)}.")
        self.check_copy(path)

    def write_report(self, path: PathLike, text: str) -> None:
        self.check_report(path)
        write_text(path, text)

    @contextmanager
    def writing_usd(self, path: PathLike) -> Iterator[Replacement]:
        """Yield a temporary file to fill and to check. What it replaces is first kept as a backup, if it differs."""
        self.check_usd(path)
        with keeping_backup(path) as replacement:
            yield replacement

    def check_copy(self, path: PathLike) -> None:
        """Raise unless a file of any kind may be written there."""
        refuse_read_only(path)
        identity = _identity(path)
        if identity is None:
            return
        if identity in self._input_identities:
            raise ProtectedFileError(f"{path} is an input of this run, and will not be overwritten.")
        if not _is_our_report(path) and identity in self._dependency_identities:
            raise ProtectedFileError(f"{path} is used by an input of this run, and will not be overwritten.")

    @cached_property
    def _input_identities(self) -> set[object]:
        return {_identity(path) for path in self._inputs}

    @cached_property
    def _dependency_identities(self) -> set[object]:
        return {_identity(path) for path in self._list_dependencies()}


@contextmanager
def keeping_backup(path: PathLike) -> Iterator[Replacement]:
    """Like `replacing`, but an existing file is left as it is if nothing changes, and is kept as a backup otherwise."""
    with replacing(path) as temporary:
        replacement = Replacement(temporary)
        yield replacement
        with open(temporary, "rb+") as file:
            os.fsync(file.fileno())  # a network drive may report a full disk only now
        if not os.path.exists(path):
            return
        if filecmp.cmp(temporary, path, shallow=False):
            temporary.unlink()
        else:
            replacement.backup = back_up(path)


def replace_together(writers: Mapping[str, Callable[[Path], None]]) -> dict[str, str]:
    """Replace every file or none, and return their backups. Each writer fills the temporary file that it is given."""
    backups: dict[str, str] = {}
    try:
        with ExitStack() as renames:
            for path, write in writers.items():
                write(renames.enter_context(replacing(path)))
            for path in writers:
                backups[path] = back_up(path)
    except BaseException:
        for path, backup in backups.items():
            os.replace(backup, os.path.realpath(path))
        raise
    return backups


def back_up(path: PathLike) -> str:
    """Copy a file to a name that is not taken."""
    names = (f"{path}.bak" if number == 1 else f"{path}.{number}.bak" for number in itertools.count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    with replacing(backup) as temporary:
        shutil.copyfile(path, temporary)
        copy_access(path, temporary)
    log.info("Kept %s as %s", path, backup)
    return backup


def _identity(path: PathLike) -> tuple[int, int] | None:
    """The same for every name of one file: links, and other letter cases where those do not count."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _is_our_report(path: PathLike) -> bool:
    if is_usd(path) or not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        head = file.read(_MARK_WITHIN_BYTES)
    return any(mark in head for mark in _OUR_MARKS)
