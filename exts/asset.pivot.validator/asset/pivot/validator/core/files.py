"""Writing files so that a reader sees the old content or the new, never half."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import OutputError

PathLike = str | os.PathLike[str]
USD_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and move it over `path` if the block succeeds."""
    target = Path(os.path.realpath(path) if os.path.islink(path) else os.path.abspath(path))
    temporary = target.with_name(f".{os.urandom(6).hex()}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch()  # a plain reason now beats a library's own error later
        yield temporary
        with suppress(FileNotFoundError):
            temporary.chmod(target.stat().st_mode)
        os.replace(temporary, target)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode("utf-8", "backslashreplace"))


def cannot_write(path: PathLike, error: OSError) -> OutputError:
    in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
    cause = "a file stands where a folder is needed" if in_the_way else error.strerror or str(error)
    return OutputError(f"Cannot write {path}: {cause}.")
