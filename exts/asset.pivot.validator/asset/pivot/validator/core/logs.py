"""Where log records go. Every module logs under the package's name, and each front end attaches a handler."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from .phrases import printable

PACKAGE_LOG = logging.getLogger("asset.pivot.validator")


class _TerminalFormatter(logging.Formatter):
    """Records name users' files, whose control characters must not reach a terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(printable(line) for line in super().format(record).split("\n"))


def log_to_stderr(is_verbose: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_TerminalFormatter("%(asctime)s %(levelname)s %(module)s: %(message)s", "%H:%M:%S"))
    log_only_to(handler, logging.DEBUG if is_verbose else logging.WARNING)


def log_only_to(handler: logging.Handler, level: int) -> None:
    """For a process of our own, where nobody else has a say in logging."""
    PACKAGE_LOG.handlers = [handler]
    PACKAGE_LOG.propagate = False
    PACKAGE_LOG.setLevel(level)


class RecordSender(logging.Handler):
    """Hands each record to `send` as a dict of JSON values, for `replay` in another process."""

    def __init__(self, send: Callable[[dict[str, Any]], object]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self.format(record)  # this fills exc_text
        kept = ("name", "levelno", "levelname", "module", "created", "process", "exc_text")
        fields = {name: getattr(record, name) for name in kept}
        self._send({**fields, "msg": record.getMessage()})


def replay(fields: dict[str, Any]) -> None:
    record = logging.makeLogRecord(fields)
    logging.getLogger(record.name).handle(record)
