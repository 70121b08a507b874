import subprocess
import time

import inputs
import needs
from builders import COMMAND, read_report, run


def test_a_cluster_that_loses_a_worker_gives_the_same_report(tmp_path):
    distributed = needs.module("distributed")
    inputs.library(tmp_path / "assets", 120, 50)
    (tmp_path / "assets" / "empty.usd").write_bytes(b"")
    run("validate", "assets", "--no-video", "--out", "local", expect=2, cwd=tmp_path)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options, silence_logs=50) as cluster:
        flags = ["--no-video", "--out", "remote", "--scheduler", cluster.scheduler_address]
        process = subprocess.Popen([*COMMAND, "validate", "assets", *flags], cwd=tmp_path)
        journal, deadline = tmp_path / "remote" / ".results.jsonl", time.monotonic() + 60
        while not (journal.exists() and journal.read_bytes().count(b"\n") > 1) and time.monotonic() < deadline:
            time.sleep(0.01)
        subprocess.run(["kill", "-9", str(cluster.workers[0].pid)], check=True)
        assert journal.read_bytes().count(b"\n") < 100
        assert process.wait(120) == 2
    assert read_report(tmp_path / "remote") == read_report(tmp_path / "local")
