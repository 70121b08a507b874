"""Running jobs from a process that must not fork: a program that has loaded OpenUSD, or a Dask worker."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence

from ..core.errors import PivotError
from .jobs import Job, Options, Outcome, failure
from .processes import Results, chunks, run_in_processes

_CLUSTER_CHUNK = 64
_CONNECT_TIME_LIMIT_S = 10


def run_in_fresh_python(jobs: Sequence[Job], options: Options, workers: int, cwd: str | None = None) -> Results:
    if not jobs:
        return
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in sys.path)}
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-m", __name__], stdin=pipe, stdout=pipe, cwd=cwd, env=environment) as child:
        assert child.stdin and child.stdout
        try:
            pickle.dump((jobs, options, workers), child.stdin)
            child.stdin.flush()
            for _ in jobs:
                yield pickle.load(child.stdout)
        except (EOFError, BrokenPipeError) as error:
            raise PivotError("The process that runs the workers was killed.") from error
        finally:
            child.kill()


def run_on_cluster(jobs: Sequence[Job], options: Options, scheduler: str) -> Results:
    """Workers must see the assets and the output folder at the same paths as this machine does."""
    try:
        import distributed
    except ImportError as error:
        raise PivotError("--scheduler needs Dask: install this package with its [cluster] extra.") from error
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_TIME_LIMIT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PivotError(f"Cannot reach the Dask scheduler at {scheduler}: {error}") from error
    with client:
        threads = max(sum(client.nthreads().values()), 1)
        parts = chunks(jobs, max(1, min(_CLUSTER_CHUNK, len(jobs) // (4 * threads))))
        futures = {
            client.submit(_run_on_node, part, options, os.getcwd(), pure=False, retries=2): part for part in parts
        }
        for future in distributed.as_completed(list(futures), loop=client.loop):
            part = futures.pop(future)
            try:
                results = future.result()
            except Exception as error:
                results = [(job, failure(job, f"the cluster could not run it: {error}", "crashed")) for job in part]
            future.release()
            yield from results


def _run_on_node(jobs: Sequence[Job], options: Options, cwd: str) -> list[tuple[Job, Outcome]]:
    is_needed = not all(os.path.isabs(path) for path in [options.out or os.sep, *(job.path for job in jobs)])
    return list(run_in_fresh_python(jobs, options, 1, cwd if is_needed else None))


def _serve_parent() -> None:
    request = pickle.load(sys.stdin.buffer)
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not reach the results

    def die_with_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()
    try:
        for result in run_in_processes(*request):
            pickle.dump(result, results)
            results.flush()
    except KeyboardInterrupt:
        pass  # the parent got it too


if __name__ == "__main__":
    _serve_parent()
