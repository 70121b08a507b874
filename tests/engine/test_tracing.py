"""Our own faults can be traced, a caller's raise, and stored results open."""

import json
import logging
import os
import pickle
import re
import subprocess

import pytest

import update_catalogue
from asset.pivot.validator import (
    Code,
    Settings,
    SettingsError,
    audit,
    export_report,
    fix,
    line_up,
    load_report,
    validate,
    validate_library,
)
from asset.pivot.validator.checks import judging
from builders import CASES, COMMAND, ROOT, SAMPLES, measure, read_report, run

STORED = ROOT / "tests" / "stored" / "0.1.0"
CRATE = CASES / "crate.usda"
BUG = """
import os, sys
def stat(path, *arguments, real=os.stat, **options):
    if "pxr.Usd" in sys.modules and str(path).endswith("crate.usda"):
        os.write(2, b"a library's last words\\n")
        return {}["planted"]
    return real(path, *arguments, **options)
import functools
os.stat = functools.partial(stat)
"""


@pytest.fixture
def buggy(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(BUG)
    return {**os.environ, "PYTHONPATH": str(tmp_path)}


def test_a_fault_of_ours_is_called_ours_and_keeps_its_traceback(monkeypatch, caplog):
    monkeypatch.setattr(judging, "score", lambda *arguments: {}["planted"])
    report = validate(CRATE)
    assert report.reason == "crashed" and "our fault" in report.message
    assert "checks/judging.py" in report.traceback and str(ROOT) not in report.traceback
    assert caplog.records[-1].exc_info[0] is KeyError


@pytest.mark.parametrize("command", ["validate", "fix --dry-run", "audit", "declare --out b.usda", "lineup"])
def test_a_workers_traceback_and_output_reach_the_log(command, buggy, tmp_path):
    name, *flags = command.split()
    arguments = [*COMMAND, name, CRATE, *["keep"] * (name == "declare"), *flags, "--verbose"]
    result = subprocess.run(arguments, env=buggy, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 2 and "our fault" in result.stdout + result.stderr
    assert "KeyError: 'planted'" in result.stderr and "a library's last words" in result.stderr


def test_a_command_logs_only_when_asked(tmp_path):
    assert run("validate", CRATE, "--no-video", "--out", tmp_path / "a").stderr == ""
    assert "Opening" in run("validate", CRATE, "--no-video", "--out", tmp_path / "b", "--verbose").stderr


def test_workers_log_through_the_callers_logging(caplog):
    with caplog.at_level(logging.INFO, "asset.pivot.validator"):
        validate_library(CRATE)
    assert f"{CRATE}: keep, score 0.9" in caplog.messages


@pytest.mark.parametrize(
    "call",
    [
        lambda: validate(CRATE, "/Asset"),
        lambda: validate(None),
        lambda: validate(CRATE, prim=3),
        lambda: validate(CRATE, out=True),
        lambda: fix(CRATE, Settings(), dry_run=True),
        lambda: audit(CRATE, {"zones": []}),
        lambda: validate_library([CRATE, 3]),
        lambda: validate_library(CRATE, jobs="2"),
        lambda: line_up(CRATE, None),
        lambda: export_report([validate(CRATE).to_dict()], "report.json"),
    ],
)
def test_a_callers_mistake_raises(call):
    with pytest.raises(TypeError, match="must be") as raised:
        call()
    assert isinstance(raised.value, SettingsError)


def test_the_schemas_and_the_manual_follow_the_catalogue():
    for path, text in update_catalogue.wanted_texts():
        assert path.read_text(encoding="utf-8") == text, "run tools/update_catalogue.py"


def test_every_finding_code_is_named_in_a_test():
    text = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    assert [code for code in Code if not re.search(f'"{code}"', text)] == []


def test_what_is_read_and_what_is_found_can_cross_processes():
    asset, report = measure(SAMPLES / "arm.usda")
    assert judging.judge(pickle.loads(pickle.dumps(asset)), report.path, Settings()) == pickle.loads(
        pickle.dumps(report)
    )


def test_every_report_loads_as_it_was_written(tmp_path):
    run("lineup", SAMPLES, "--out", tmp_path)
    run("audit", tmp_path / "lineup.usda", "--out", tmp_path)
    run("validate", CASES, tmp_path / "gone.usda", "--no-video", "--out", tmp_path, expect=2)
    for name in ("report.json", "lineup.json", "audit.json"):
        assert load_report(tmp_path / name).to_dict() == read_report(tmp_path / name)


def holds_all_of(new, old):
    if isinstance(old, dict):
        return all(key in new and holds_all_of(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds_all_of, new, old))
    return new == old


@pytest.mark.parametrize("name", ["report.json", "lineup.json", "audit.json"])
def test_a_report_of_version_0_1_0_opens_whole(name):
    assert holds_all_of(load_report(STORED / name).to_dict(), read_report(STORED / name))


def test_settings_intents_and_fixes_of_version_0_1_0_mean_the_same():
    settings = Settings.load(STORED / "settings.toml")
    assert holds_all_of(settings.to_dict(), json.loads((STORED / "report.json").read_text())["settings"])
    assert validate(STORED / "declared.usda").origin[3:5] == ("hinge", True)
    assert fix(STORED / "fixed.usda", dry_run=True).status == "unchanged"


@pytest.mark.parametrize("text", ["", "[]", '{"schema_version": 2}', '{"schema_version": 1, "assets": [{}]}'])
def test_what_is_no_report_is_named(text, tmp_path):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(SettingsError, match=r"r\.json: "):
        load_report(tmp_path / "r.json")
