import json
import shutil
import subprocess
import sys

import pytest

import needs
from asset.pivot.validator import validate
from builders import CASES


def issues(path, *flags):
    needs.module("usd_validation_nvidia")
    out = path.with_suffix(".json")
    command = [sys.executable, "-m", "usd_validation_nvidia", "--rule", "AssetPivotChecker", "--json-output", out]
    subprocess.run([*command, *flags, path], capture_output=True)
    return [issue for rule in json.loads(out.read_text())["rules"] for issue in rule["issues"]]


def test_it_runs_our_rule_and_applies_our_fix(tmp_path):
    path = shutil.copy(CASES / "floating.usda", tmp_path / "a.usda")
    [issue] = issues(path)
    assert issue["severity"] == "FAILURE" and "floats 2 m" in issue["message"] and issue["suggestions"]
    issues(path, "--fix")
    assert validate(path).status == "pass" and issues(path) == []


@pytest.mark.parametrize(
    ("name", "severities"), [("wheel.usda", []), ("door.usda", ["WARNING"])], ids=["keep", "review"]
)
def test_fix_leaves_alone_what_is_not_to_be_moved(name, severities, tmp_path):
    source = CASES / ("wheel.usda" if name == "wheel.usda" else "midpoint.usda")
    path = shutil.copy(source, tmp_path / name)
    assert [issue["severity"] for issue in issues(path, "--fix")] == severities
    assert validate(path).bounds_m == validate(source).bounds_m
