"""Input that cannot be used is an exception. A defect in a usable asset is a Finding."""

from __future__ import annotations

import logging
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

log = logging.getLogger(__name__)


class PivotError(Exception):
    """Base of every error that this package raises. The text is written for users."""


class SettingsError(PivotError):
    """A setting or an argument makes no sense."""


class AssetError(PivotError):
    """A file or stage cannot be measured."""


class OutputError(PivotError):
    """A result cannot be written."""


class ProtectedFileError(OutputError, SettingsError):
    """An output was aimed at a file that must not be replaced."""


class CallError(SettingsError, TypeError):
    """A function was given an argument of the wrong type."""


class CaptureError(PivotError):
    """Frames or videos cannot be made."""


class FixError(PivotError):
    """A fix was refused, and nothing changed."""


class Cancelled(BaseException):
    """Raised by a checkpoint to stop a run. Like KeyboardInterrupt, it passes `except Exception`."""


def describe(error: BaseException) -> str:
    """One line for users. An error that nobody foresaw is ours, and is logged with its traceback."""
    if isinstance(error, PivotError):
        return str(error)
    if isinstance(error, MemoryError):
        return "it needs more memory than the limit allows."
    log.error("An unexpected error in Asset Pivot Validator", exc_info=error)
    detail = " ".join(str(error).split())
    return f"Asset Pivot Validator failed with {type(error).__name__}: {detail}. This is our fault. Please report it."


def is_unexpected(error: BaseException) -> bool:
    return not isinstance(error, PivotError | MemoryError)


def traceback_text(error: BaseException) -> str:
    """The traceback for a report, which names source files without the folders of this machine."""
    lines = []
    for frame in traceback.extract_tb(error.__traceback__):
        file = "/".join(frame.filename.replace(os.sep, "/").split("/")[-2:])
        lines.append(f"{file}:{frame.lineno} in {frame.name}: {frame.line}")
    lines.append(f"{type(error).__name__}: {error}")
    return "\n".join(lines)


@contextmanager
def about(name: str) -> Iterator[None]:
    """Put a file's name in front of any PivotError raised in the block."""
    try:
        yield
    except PivotError as error:
        raise type(error)(f"{name}: {error}") from error


@contextmanager
def contained(what: str) -> Iterator[None]:
    """Log a failure in the block, and go on."""
    try:
        yield
    except Exception:
        log.exception("%s failed", what)


def expect(argument: str, value: object, kind: Any, wanted: str) -> None:
    """Raise for a caller's mistake, before it can be taken for a fault in a file."""
    if not isinstance(value, kind):
        raise CallError(f"`{argument}` must be {wanted}, not {value!r}.")
