"""Our log records in Kit's log."""

from __future__ import annotations

import logging

import carb

from ..core.logs import PACKAGE_LOG


class KitLog(logging.Handler):
    """Kit filters by its own levels, so it is given everything."""

    def attach(self) -> None:
        self._before = PACKAGE_LOG.level, PACKAGE_LOG.propagate
        self.setFormatter(logging.Formatter("[%(name)s] %(message)s"))
        PACKAGE_LOG.addHandler(self)
        PACKAGE_LOG.setLevel(logging.DEBUG)
        PACKAGE_LOG.propagate = False  # a handler of Kit's on the root logger would print each record again

    def detach(self) -> None:
        level, PACKAGE_LOG.propagate = self._before
        PACKAGE_LOG.setLevel(level)
        PACKAGE_LOG.removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        if record.levelno >= logging.ERROR:
            carb.log_error(text)
        elif record.levelno >= logging.WARNING:
            carb.log_warn(text)
        elif record.levelno >= logging.INFO:
            carb.log_info(text)
        else:
            carb.log_verbose(text)
