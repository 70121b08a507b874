"""What differs on Windows and macOS, as far as it can be tried anywhere."""

import multiprocessing
import os

import pytest

from asset.pivot.validator import OutputError, Settings, validate
from asset.pivot.validator.batch import pool
from asset.pivot.validator.batch.outcome import RunOptions
from asset.pivot.validator.core import files
from asset.pivot.validator.core.phrases import quoted_for_windows
from asset.pivot.validator.workflows.library import find_assets, run_library
from builders import CASES, snapshot


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("--to", "--to"),
        (r"C:\props\a.usd", r"C:\props\a.usd"),
        ("my chair.usd", '"my chair.usd"'),
        ("a&b.usd", '"a&b.usd"'),
        ("0,0,1", '"0,0,1"'),
        ("my props\\", '"my props\\\\"'),
        ("$(calc) it's.usd", "'$(calc) it''s.usd'"),
    ],
)
def test_a_printed_command_is_quoted_for_windows(word, quoted):
    assert quoted_for_windows(word) == quoted


def deny(*paths):
    raise PermissionError(13, "Access is denied")


def test_a_file_that_is_mapped_is_moved_aside_and_one_that_is_locked_is_named(tmp_path, monkeypatch):
    path = tmp_path / "tilt.mp4"
    path.write_text("old")
    monkeypatch.setattr(files, "_IS_WINDOWS", True)
    monkeypatch.setattr(os, "replace", deny)
    files.write_text(path, "new")
    monkeypatch.setattr(os, "rename", deny)
    with pytest.raises(OutputError, match=r"tilt\.mp4: another program has it open"):
        files.write_text(path, "newer")
    assert snapshot(tmp_path) == {"tilt.mp4": b"new"}


@pytest.mark.parametrize("workers", [1, 2])
def test_workers_that_are_spawned_give_the_same_results(workers, monkeypatch):
    monkeypatch.setattr(pool, "_CONTEXT", multiprocessing.get_context("spawn"))
    run = run_library(find_assets(CASES, Settings()), RunOptions(Settings()), pool.Pool(workers, Settings()))
    assert len(run.result.assets) == 46
    assert all(report == validate(report.path) for report in run.result.assets)


def test_nothing_is_written_to_an_address(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = validate(CASES / "crate.usda", out="omniverse://server/reports")
    assert "it is an address" in report.findings[0].message and not snapshot(tmp_path)
