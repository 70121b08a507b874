"""What OpenUSD prints and raises, as findings and errors of ours."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pxr import Ar, Tf

from ...core.errors import AssetError
from ...model.findings import Code, Finding, Severity
from .marks import unmarked

log = logging.getLogger(__name__)

_MAX_ERROR_CHARACTERS = 200
_BRACKETED_FILE = re.compile(r"<([^<>]*\.usd[acz]?\]?)>", re.IGNORECASE)
_NOT_UNPACKED = "exception thrown unpacking a value"  # which OpenUSD also says when it is out of memory
_CORE_SOURCE = re.compile(r"pxr[\\/]usd[\\/]")


@contextmanager
def usd_session() -> Iterator[list[str]]:
    """Keep OpenUSD's warnings off the console; the list holds them after the block. Its errors become AssetError."""
    messages: list[str] = []
    try:
        with Ar.ResolverScopedCache(), _trapping(messages):
            yield messages
    except Tf.ErrorException as error:
        log.debug("OpenUSD raised", exc_info=error)
        if _NOT_UNPACKED in str(error):
            raise AssetError("the file is damaged, or needs more memory than the limit allows.") from error
        raise AssetError(f"OpenUSD reports: {usd_error_text(error)}") from error
    except UnicodeDecodeError as error:
        raise AssetError("the file is damaged: it holds names that are not text.") from error
    finally:
        for message in messages:
            log.debug("OpenUSD warned: %s", message)


def warning_findings(console_messages: Iterable[str], root: str, files: Iterable[str]) -> list[Finding]:
    """About this prim and these files. Composition errors, which OpenUSD also prints, have findings of their own."""
    texts = list(dict.fromkeys(one_line(text) for text in console_messages if " on stage @" not in text))
    if texts and not _can_trap_one_thread():
        names = [root, *map(os.path.basename, files)]
        texts = [text for text in texts if any(name in text for name in names)]
    return [Code.USD_WARNING.at(None, text, Severity.INFO if "deprecated" in text else None) for text in texts]


def usd_error_text(error: Exception) -> str:
    """The first complaint, without the C++ source location or grammar rule."""
    first = getattr(error.args[0], "commentary", None) if error.args else None
    return re.sub(r" matching .*? at ", " at ", one_line(first or str(error)))[:_MAX_ERROR_CHARACTERS]


def one_line(text: str) -> str:
    """A file's name loses the angle brackets that would make it pass for a prim's path."""
    return _BRACKETED_FILE.sub(r"\1", " ".join(unmarked(text).split()))


def _can_trap_one_thread() -> bool:
    """Otherwise we hear the whole process, and in Kit that is mostly the renderer and other extensions."""
    return hasattr(Tf, "DiagnosticTrap")


@contextmanager
def _trapping(messages: list[str]) -> Iterator[None]:
    if _can_trap_one_thread():
        with Tf.DiagnosticTrap() as trap:
            try:
                yield
            finally:
                messages += [warning.commentary for warning in trap.GetWarnings()]
                trap.Clear()
    else:
        from pxr import UsdUtils

        delegate = UsdUtils.CoalescingDiagnosticDelegate()
        try:
            yield
        finally:
            heard = delegate.TakeUncoalescedDiagnostics()
            messages += [item.commentary for item in heard if _CORE_SOURCE.search(item.sourceFileName)]
            del delegate
