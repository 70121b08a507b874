"""The Script Editor and headless launches."""

import importlib
import runpy
import shutil
import sys
import unittest

import pytest
from pxr import Usd

from asset.pivot.validator import Settings
from builders import CASES, ROOT, read_report

QUICK = Settings(capture_every=15)


def test_from_the_script_editor(kit, tmp_path):
    from asset.pivot.validator.kit import validate_open_stage

    before = kit.state()
    task = kit.user.loop.create_task(validate_open_stage(tmp_path / "out", QUICK))
    kit.user.until(task.done)
    assert kit.state() == before
    assert read_report(tmp_path / "out")["assets"] == [task.result().to_dict()]
    assert (tmp_path / "out" / task.result().videos["spin"]).exists()


def test_a_headless_launch_over_a_list_of_files(kit, tmp_path, monkeypatch):
    kit.viewport = None
    kit.context.replace_stage(None)
    files = [CASES / "crate.usda", tmp_path / "gone.usda", CASES / "floating.usda"]
    monkeypatch.setattr(sys, "argv", ["script", *map(str, files), "--out", str(tmp_path / "out")])
    runpy.run_path(str(ROOT / "exts/asset.pivot.validator/scripts/validate_headless.py"))
    kit.user.until(lambda: kit.exit_code is not None)
    entries = read_report(tmp_path / "out")["assets"]
    assert [(entry["status"], bool(entry["videos"]["tilt"])) for entry in entries] == [
        ("pass", True),
        ("error", False),
        ("skipped", True),
    ]
    assert kit.exit_code == 2


def test_the_tests_for_a_real_isaac_sim_pass_on_the_doubles(kit):
    sys.modules.pop("asset.pivot.validator.tests.test_in_kit", None)
    suite = importlib.import_module("asset.pivot.validator.tests.test_in_kit").TestInKit
    kit.user.draws = False

    async def run(case, name):
        await case.setUp()
        await getattr(case, name)()
        await case.tearDown()

    for name in unittest.defaultTestLoader.getTestCaseNames(suite):
        task = kit.user.loop.create_task(run(suite(name), name))
        kit.user.until(task.done)
        task.result()


def launch(kit, monkeypatch, out, *files):
    kit.user.draws = False
    monkeypatch.setattr(sys, "argv", ["script", *map(str, files), "--out", str(out)])
    runpy.run_path(str(ROOT / "exts/asset.pivot.validator/scripts/validate_headless.py"))


def test_a_launch_waits_for_the_app_and_quits_whatever_kit_has_edited(kit, tmp_path, monkeypatch):
    kit.is_ready = False
    kit.context.on_opened = lambda stage: stage.OverridePrim("/Render")
    files = [shutil.copy(CASES / name, tmp_path) for name in ("crate.usda", "floating.usda")]
    launch(kit, monkeypatch, tmp_path / "out", *files)
    kit.user.frames(20)
    kit.context.replace_stage(Usd.Stage.CreateInMemory())
    kit.is_ready = True
    kit.user.until(lambda: kit.exit_code is not None)
    assert kit.exit_code == 0
    assert [entry["status"] for entry in read_report(tmp_path / "out")["assets"]] == ["pass", "skipped"]


def test_a_launch_does_not_drop_work_that_was_there_before_it(kit, tmp_path, monkeypatch, capsys):
    stage = kit.context.stage
    launch(kit, monkeypatch, tmp_path / "out", CASES / "crate.usda")
    kit.user.until(lambda: kit.exit_code is not None)
    assert (kit.exit_code, kit.context.stage) == (2, stage) and "unsaved changes" in capsys.readouterr().err


@pytest.mark.parametrize("how", ["cancel", "close the stage"])
def test_a_script_can_be_stopped_in_mid_run(how, kit, tmp_path):
    from asset.pivot.validator.kit import validate_open_stage

    kit.user.draws, stage, before = False, kit.context.stage, kit.state()
    task = kit.user.loop.create_task(validate_open_stage(tmp_path / "out", QUICK))
    kit.user.until(lambda: kit.replicator.steps > 4)
    task.cancel() if how == "cancel" else kit.context.replace_stage(None)
    kit.user.until(task.done)
    kit.context.selected = before["selection"]
    assert task.cancelled() and kit.state(stage) == before
