"""A run's temporary folder. It holds what workers log and print, and lets the run clean up after one that is killed."""

from __future__ import annotations

import json
import logging
import os
import shutil
import tempfile
from contextlib import suppress
from typing import Any

from ..core.files import cannot_write, keep_ledger, remove_temporaries
from ..core.logs import PACKAGE_LOG, RecordSender, log_only_to, replay

log = logging.getLogger(__name__)

_RECORD_MARK = b"\x1e"  # starts a line that is a log record, among whatever else a worker prints


class Workspace:
    def __init__(self) -> None:
        try:
            self._folder = tempfile.mkdtemp(prefix="pivot-validator-")
        except OSError as error:
            raise cannot_write("a temporary folder", error) from error
        self._output = os.path.join(self._folder, "output")
        self._ledger = os.path.join(self._folder, "ledger")
        self._level = PACKAGE_LOG.getEffectiveLevel()
        self._relayed_bytes = 0

    def enter_as_worker(self) -> None:
        """OpenUSD prints a page when it crashes, so a worker's output goes to the log and not to the terminal."""
        tempfile.tempdir = self._folder
        keep_ledger(self._ledger)
        os.dup2(os.open(self._output, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
        log_only_to(RecordSender(_print_record), self._level)

    def relay(self) -> None:
        """Log here what the workers have logged or printed since the last call."""
        try:
            with open(self._output, "rb") as file:
                file.seek(self._relayed_bytes)
                lines = [line for line in file if line.endswith(b"\n")]
        except FileNotFoundError:
            return
        for line in lines:
            self._relayed_bytes += len(line)
            printed, _, record = line.partition(_RECORD_MARK)
            if printed.strip():
                log.debug("A worker printed: %s", printed.decode(errors="replace").rstrip())
            with suppress(ValueError):
                replay(json.loads(record))

    def remove(self) -> None:
        remove_temporaries(self._ledger)
        shutil.rmtree(self._folder, ignore_errors=True)


def _print_record(fields: dict[str, Any]) -> None:
    with suppress(OSError):
        os.write(2, _RECORD_MARK + json.dumps(fields).encode() + b"\n")
