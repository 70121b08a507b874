"""A pool for someone else's program, which must be neither forked nor imported again. A new Python hosts it."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ..core.errors import PivotError
from ..core.logs import PACKAGE_LOG, RecordSender, log_only_to, replay
from ..core.programs import NO_WINDOW
from .interpreter import find_interpreter
from .pool import Pool
from .tasks import OnResult, Task

_CLEAN_UP_TIME_LIMIT_S = 10


class FreshPython(NamedTuple):
    pool: Pool
    working_folder: str | None = None

    def run(self, task: Task, paths: Sequence[str], on_result: OnResult) -> None:
        if not paths:
            return
        program, variables = find_interpreter()
        child = subprocess.Popen(
            [program, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self.working_folder,
            env=variables,
            creationflags=NO_WINDOW,
            start_new_session=True,  # Ctrl+C reaches it once, through the pipe
        )
        assert child.stdin and child.stdout
        try:
            pickle.dump((self.pool, task, paths, PACKAGE_LOG.getEffectiveLevel()), child.stdin)
            child.stdin.flush()
            while (message := pickle.load(child.stdout)) is not None:
                if isinstance(message, dict):
                    replay(message)
                else:
                    on_result(*message)
        except (EOFError, BrokenPipeError) as error:
            raise PivotError("The process that runs the workers was killed.") from error
        finally:
            try:
                child.communicate(timeout=_CLEAN_UP_TIME_LIMIT_S)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()


def _serve_parent() -> None:
    """Send log records as dicts, results as pairs, and None at the end."""
    pool, task, paths, log_level = pickle.load(sys.stdin.buffer)
    messages = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not reach the messages
    parent_pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, a waiting read of standard input blocks new processes

    def send(message: object) -> None:
        pickle.dump(message, messages)
        messages.flush()

    def stop_with_parent() -> None:
        os.read(parent_pipe, 1)
        if os.name == "nt":  # where os.kill would end the process at once
            signal.raise_signal(signal.SIGINT)
        else:
            os.kill(os.getpid(), signal.SIGINT)

    log_only_to(RecordSender(send), log_level)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt, BrokenPipeError):
        threading.Thread(target=stop_with_parent, daemon=True).start()
        pool.run(task, paths, lambda path, result: send((path, result)))
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        send(None)
    os._exit(0)


if __name__ == "__main__":
    _serve_parent()
