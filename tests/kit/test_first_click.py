"""Missing packages, faults of ours, workers and other extensions."""

import importlib
import logging
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from pxr import Sdf, Usd

from asset.pivot.validator import Settings, validate, validate_library
from asset.pivot.validator.batch import interpreter
from asset.pivot.validator.core.packages import PACKAGES, Package
from builders import CASES

QUICK = Settings(capture_every=15)


SAMPLE = Package("pivot_sample", "pivot-sample==1.0", "this test")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """With a pip configuration of the user's own, and none of this machine's."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


def provide(kit):
    kit.user.draws = False
    kit.session.start(kit.session.provide(SAMPLE))
    kit.settle()


def test_a_package_is_installed_on_first_need_as_the_user_configured_pip(home, kit, monkeypatch):
    with zipfile.ZipFile(home / "pivot_sample-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("pivot_sample/__init__.py", "")
        info = "pivot_sample-1.0.dist-info"
        wheel.writestr(
            f"{info}/METADATA", "Metadata-Version: 2.1\nName: pivot-sample\nVersion: 1.0\nRequires-Dist: absent\n"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(home))
    activities = set()
    kit.user.on_frame.append(lambda: activities.add(kit.session.activity))
    provide(kit)
    assert SAMPLE.is_present and "Installing pivot_sample, once" in activities


def test_a_server_that_never_answers_costs_one_short_wait(home, kit, monkeypatch):
    monkeypatch.setattr(sys.modules["asset.pivot.validator.kit.installing"], "SILENCE_LIMIT_S", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{silent.getsockname()[1]}/simple")
        provide(kit)
    assert "pivot_sample, which is needed for this test, was not installed" in kit.session.notice
    assert not list(home.glob(".asset-pivot-validator/*/*")) and kit.log.pop()
    monkeypatch.setattr(subprocess, "Popen", None)
    provide(kit)
    assert "was not installed" in kit.session.notice


def test_without_any_package_it_scores_previews_and_fixes(home, kit, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    for package in PACKAGES:
        monkeypatch.setitem(sys.modules, package.module, None)
    reload_calls = []
    with monkeypatch.context() as enabling:
        enabling.setattr(subprocess, "Popen", reload_calls.append)
        kit.disable()
        kit.enable()
    assert not reload_calls
    kit.context.replace_stage(Usd.Stage.Open(shutil.copy(CASES / "floating.usda", home)))
    kit.session.settings = QUICK
    kit.user.click("validate")
    assert kit.session.clips and kit.session.host.is_previewing
    assert "ffmpeg was not found" in kit.session.report.findings[0].message
    kit.user.click("fix")
    assert kit.session.report.status == "pass"
    assert all("was not installed" in line for line in kit.log)
    kit.log.clear()


def test_a_fault_in_drawing_costs_only_its_section_and_is_in_the_diagnostics(kit, monkeypatch):
    monkeypatch.setattr(sys.modules["asset.pivot.validator.ui.parts.asset_tab"], "tilt_chart", lambda *_: 1 / 0)
    monkeypatch.setattr(kit.user.panel.tabs["Asset"].player, "update", lambda *_: [][0])
    kit.session.makes_videos = False
    kit.user.click("validate")
    kit.user.click("validate")
    assert kit.user.panel.controls["score"].text == "0.30"
    assert ["IndexError" in line for line in kit.log] == [True, False, False]
    kit.log.clear()
    logging.getLogger("asset.pivot.validator").info(
        "Read /home/ada/a.usd and C:\\Users\\Ada L\\b.usd from https://a:b@c/"
    )
    kit.session.copy_diagnostics()
    for part in ("Kit: 107.3.3", "OpenUSD: 0.", "embreex: ", "STEP Measuring", "Traceback", "ZeroDivisionError"):
        assert part in kit.clipboard
    assert "Read ~/a.usd and ~\\b.usd from https://c/" in kit.clipboard and f"{Path.home()}/" not in kit.clipboard


def test_the_self_test_asks_to_save_and_opens_the_stage_again(kit):
    path = kit.context.stage.GetRootLayer().realPath
    kit.session.start(kit.session.self_test())
    kit.user.click("answer:0", wait=False)
    kit.user.draws = False
    kit.settle()
    assert "checks passed" in kit.session.notice, kit.session.self_test_faults
    assert kit.context.stage.GetRootLayer().realPath == path and "(0, 10, 0)" in Path(path).read_text()
    kit.session.copy_diagnostics()
    assert "cancel in mid run: ok" in kit.clipboard


def test_the_self_test_does_nothing_unless_it_is_answered(kit):
    before = kit.state()
    kit.session.start(kit.session.self_test())
    kit.user.click("cancel")
    assert kit.state() == before and kit.session.question is None


def test_an_export_to_an_address_is_refused(kit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kit.session.settings = QUICK
    kit.user.click("validate")
    for folder in ("omniverse://server/Projects/", (tmp_path / "a b").as_uri()):
        kit.user.click("export")
        kit.dialog("report", folder, ".json")
        kit.user.idle()
        assert ("it is an address" in kit.session.notice) == folder.startswith("omni")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a b", "a.usda"]


def test_our_rule_is_in_the_asset_validator_while_both_are_on(kit):
    kit.extensions.switch_validator(True)
    [(rule, category)] = kit.extensions.rules.items()
    checker, stage = rule(), Usd.Stage.Open(Sdf.Layer.OpenAsAnonymous(str(CASES / "floating.usda")))
    checker.CheckStage(stage)
    [(message, suggestion)] = checker.issues
    suggestion.callable(stage, None)
    assert (rule.__name__, category, validate(stage).status) == ("AssetPivotChecker", "Pivot", "pass")
    assert "floats 2 m" in message
    kit.extensions.switch_validator(False)
    assert not kit.extensions.rules
    kit.disable()
    kit.extensions.switch_validator(True)
    kit.enable()
    assert len(kit.extensions.rules) == 1


@pytest.fixture
def embedded(tmp_path, monkeypatch):
    """As in Kit: the executable is no Python, and the import path does not hold the packages."""
    (tmp_path / "kit" / "python" / "bin").mkdir(parents=True)
    program = tmp_path / "kit" / "python" / "bin" / "python3"
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(os.path.realpath(sys.executable))} -S "$@"\n')
    program.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "kit" / "kit"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "kit" / "python"))
    for name in ("PIL", "pebble"):
        importlib.import_module(name)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if not re.search("site-packages|exts", folder)])
    interpreter.why_workers_cannot_start.cache_clear()
    yield program
    interpreter.why_workers_cannot_start.cache_clear()


def test_a_folder_is_read_by_workers_on_kits_own_python(kit, embedded, monkeypatch):
    monkeypatch.setattr(Usd.Stage, "Open", None)
    kit.user.click("tab:Library")
    kit.user.click("folder")
    kit.user.choose_path(CASES)
    assert len(kit.user.panel.queue.library.assets) == 46 and not kit.user.panel.queue.library.count("error")
    assert validate_library(CASES / "crate.usda").result.assets[0].status == "pass"


@pytest.mark.parametrize(("script", "cause"), [(None, "was not found"), ("echo no libusd >&2; exit 1", "no libusd")])
def test_where_workers_cannot_start_it_says_so_and_goes_on(script, cause, kit, embedded):
    embedded.write_text(f"#!/bin/sh\n{script}") if script else embedded.unlink()
    kit.user.click("tab:Library")
    kit.user.click("folder")
    kit.user.choose_path(CASES)
    assert len(kit.user.panel.queue.library.assets) == 46
    assert "Files are read in this process" in kit.log.pop() and cause in kit.session.notice
