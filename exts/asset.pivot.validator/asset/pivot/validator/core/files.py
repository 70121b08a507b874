"""Writing files so that a reader sees the old content or the new, never half."""

from __future__ import annotations

import glob
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import OutputError, ProtectedFileError

PathLike = str | os.PathLike[str]
Stamp = tuple[int, ...] | None
USD_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")

_ANY_WRITE_BIT = 0o222
_IS_WINDOWS = os.name == "nt"
_ledger: str | None = None


def is_usd(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith(USD_SUFFIXES)


def is_address(path: PathLike) -> bool:
    """Whether it is a URL, such as omniverse://server/chair.usd."""
    return re.match(r"[A-Za-z][\w+.-]+:[/\\]", os.fspath(path)) is not None


def stamp(path: PathLike) -> Stamp:
    """What changes when a file does; None if there is none. The change time catches edits that hide themselves."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns


def refuse_read_only(path: PathLike) -> None:
    """A rename would replace a read-only file without complaint, and the superuser may write to any."""
    if os.path.isfile(path) and not (os.stat(path).st_mode & _ANY_WRITE_BIT and os.access(path, os.W_OK)):
        raise ProtectedFileError(f"Cannot write {path}: the file is read-only.")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and move it over `path` if the block succeeds and leaves it."""
    if is_address(path):
        raise OutputError(f"Cannot write {path}: it is an address. Write to a folder on this machine, and upload that.")
    refuse_read_only(path)
    target = Path(os.path.realpath(path) if os.path.islink(path) else os.path.abspath(path))
    prefix = target.with_name(f".pivot-{os.urandom(6).hex()}")
    temporary = prefix.with_suffix(Path(path).suffix)
    try:
        if target.exists() and not target.is_file():
            raise OutputError(f"Cannot write {path}: it is a folder or a device, not a file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        _note_in_ledger(prefix)
        temporary.touch()  # a plain reason now beats a library's own error later
        yield temporary
        if temporary.exists():
            copy_access(target, temporary)
            _move_over(temporary, target)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode("utf-8", "backslashreplace"))


def copy_file(source: PathLike, path: PathLike) -> None:
    with replacing(path) as temporary:
        shutil.copyfile(source, temporary)


def copy_access(source: PathLike, copy: Path) -> None:
    """Give a copy the owner, group, mode and access lists of the source, if there is one."""
    if not os.path.exists(source):
        return
    status = os.stat(source)
    if hasattr(os, "chown"):
        # Only the superuser may give a file away, so the group is set apart from the owner.
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(PermissionError):
                os.chown(copy, owner, group)
    with suppress(PermissionError):  # some network drives have no modes
        shutil.copystat(source, copy)
        os.utime(copy)


def cannot_write(path: PathLike, error: OSError) -> OutputError:
    in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
    cause = "a file stands where a folder is needed" if in_the_way else error.strerror or str(error)
    return OutputError(f"Cannot write {path}: {cause}.")


def keep_ledger(path: str) -> None:
    """List this process's temporary files there, so that another can remove them if this one is killed."""
    global _ledger
    _ledger = path


def remove_temporaries(ledger: str) -> None:
    with suppress(FileNotFoundError), open(ledger, "rb") as file:
        for prefix in filter(None, file.read().split(b"\0")):
            # OpenUSD writes through a temporary file of its own, whose name starts with ours.
            for leftover in glob.glob(glob.escape(prefix) + b".*"):
                with suppress(OSError):
                    os.remove(leftover)


def _move_over(temporary: Path, target: Path) -> None:
    """Windows replaces no file that is open or mapped, as OpenUSD keeps a .usdc, but it may let one be renamed."""
    try:
        os.replace(temporary, target)
    except PermissionError:
        if not (_IS_WINDOWS and target.exists()):
            raise
        aside = target.with_name(f".pivot-old-{os.urandom(6).hex()}")
        try:
            os.rename(target, aside)
        except PermissionError as error:
            raise PermissionError(error.errno, "another program has it open") from error
        try:
            os.rename(temporary, target)
        except BaseException:
            os.rename(aside, target)
            raise
        with suppress(OSError):
            aside.unlink()


def _note_in_ledger(prefix: Path) -> None:
    if _ledger:
        with open(_ledger, "ab") as file:
            file.write(os.fsencode(prefix) + b"\0")
