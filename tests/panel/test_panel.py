"""The standalone panel on the real omni.ui, with real clicks."""

import os
import shutil
import subprocess
import sys
import threading
import webbrowser

import numpy as np
import pytest
from PIL import Image

import inputs
import omni_ui
from asset.pivot.validator import validate
from asset.pivot.validator.render.cpu import CpuRenderer
from asset.pivot.validator.ui.state import editing
from builders import COMMAND, SAMPLES, orange, read_report, red, run, video_frames


def test_from_validate_to_the_exported_file(user, tmp_path):
    user.click("validate")
    assert user.panel.controls["score"].text == "0.20"
    user.screenshot(tmp_path / "panel.png")
    pixels = np.asarray(Image.open(tmp_path / "panel.png")).astype(int)
    assert orange(pixels).sum() > 2000 and red(pixels).sum() > 200

    user.click("export")
    user.choose_path(tmp_path / "exported" / "report")
    exported = read_report(tmp_path / "exported")
    run("validate", user.path, "--out", tmp_path / "command")
    assert exported == read_report(tmp_path / "command")
    assert len(video_frames(tmp_path / "exported" / exported["assets"][0]["videos"]["spin"])) == 10


def test_export_asks_before_it_replaces_a_file(user, tmp_path):
    (tmp_path / "report.json").write_text("mine")
    user.click("validate")
    user.click("export")
    user.click("choose")
    assert (tmp_path / "report.json").read_text() == "mine"
    user.click("choose")
    assert read_report(tmp_path)["summary"]["skipped"] == 1


def test_the_score_comes_before_the_videos_and_survives_cancel(user, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(CpuRenderer, "frames", lambda self, shot: release.wait(60))
    user.click("validate", wait=False)
    user.until(lambda: user.session.activity.startswith("Filming") and "score" in user.panel.controls)
    user.click("cancel")
    release.set()
    assert (user.session.report.score, user.session.notice) == (0.2, "Cancelled.")
    assert user.panel.controls["validate"].enabled


def test_play_pause_scrub_and_open_the_video(user, monkeypatch):
    opened, player = [], user.panel.tabs["Asset"].player
    monkeypatch.setattr(webbrowser, "open", opened.append)
    user.click("validate")
    user.click("shot:spin")
    user.until(lambda: player.step > 1)
    user.click("play")
    paused = player.step
    user.frames(5)
    assert (player.name, player.step, user.panel.controls["play"].text) == ("spin", paused, "Play")
    user.click("scrub", across=0.8)
    assert player.step == pytest.approx(0.8 * 29, abs=1.5)
    user.click("mp4")
    assert opened[0].startswith("file:") and opened[0].endswith("spin.mp4")


def test_fix_undo_and_save(user, tmp_path):
    original = (SAMPLES / "chair_sunk.usda").read_text()
    user.click("validate")
    user.click("fix")
    assert user.panel.controls["score"].text == "0.90"
    user.click("undo")
    assert user.panel.controls["score"].text == "0.20"
    user.click("fix")
    user.open(SAMPLES / "chair.usda")
    assert "unsaved changes" in user.session.notice
    user.click("save_as")
    user.click("choose")
    assert validate(tmp_path / "chair_sunk_fixed.usda").status == "pass"
    assert (tmp_path / "chair_sunk.usda").read_text() == original


def test_declare_an_intent(user):
    user.open(SAMPLES / "wheel_on_axle.usda")
    user.click("validate")
    assert set(user.session.clips) == {"tilt", "spin", "axis"}
    user.click("declare")
    assert (user.session.report.origin.declared, user.session.report.origin.confirmed) == ("axle", True)


def test_sweep_a_link(user):
    user.open(SAMPLES / "arm.usda")
    user.click("validate")
    user.click("sweep:/Arm/Base/Shoulder/Elbow")
    assert (
        user.panel.tabs["Asset"].player.name == "link"
        and user.session.clips["link"].shot.readings[0][0] == "moves 6 of 9 parts"
    )
    assert all(user.session.report.videos.values())


def test_settings_apply_and_nonsense_is_refused(user):
    user.click("tab:Settings")
    user.type("setting:base_tolerance", "0,4")
    user.type("setting:base_tolerance", "lots")
    assert "base_tolerance must be a number" in user.session.notice
    user.click("videos")
    user.click("tab:Asset")
    user.click("validate")
    assert (user.session.report.status, user.session.clips) == ("pass", {})


def test_a_file_that_changed_on_disk_and_a_bad_one(user):
    user.session.makes_videos = False
    user.click("validate")
    shutil.copy(SAMPLES / "chair.usda", user.path)
    user.click("validate")
    assert user.session.report.status == "pass"
    with open(user.path, "w"):
        user.click("validate")
    assert "the file is empty" in user.session.report.message


def test_a_result_is_not_acted_on_after_its_file_changed(user):
    user.session.makes_videos = False
    user.click("validate")
    shutil.copy(SAMPLES / "chair.usda", user.path)
    user.session.start(editing.fix(user.session, "top"))
    user.idle()
    assert "has changed" in user.session.notice and user.panel.controls["verdict"].text == "Out of date"
    assert not user.session.host.has_edits


def test_run_a_folder_and_open_a_row(user):
    user.click("tab:Library")
    user.click("folder")
    user.choose_path(SAMPLES)
    assert len(user.panel.queue.library.assets) == 13
    user.click("asset:mug_floating.usda")
    assert user.session.report.path.endswith("mug_floating.usda") and user.session.clips


def test_audit_a_scene_and_export_it(user, tmp_path):
    planted = inputs.warehouse(tmp_path, 40)
    user.open(tmp_path / "warehouse.usdc")
    user.click("tab:Scene")
    user.click("audit")
    assert len(user.panel.review.audit.findings) == len(planted)
    user.click("export_audit")
    user.click("choose")
    assert (tmp_path / "audit.json").exists() and (tmp_path / "occupancy.png").exists()


def test_drop_to_surface_is_one_step_to_undo(anywhere, tmp_path):
    inputs.warehouse(tmp_path, 40)
    anywhere.open(tmp_path / "warehouse.usdc")
    anywhere.click("tab:Scene")
    anywhere.click("audit")
    review = anywhere.panel.review
    layer = anywhere.panel.session.host.live_stage().GetRootLayer()
    before = layer.ExportToString()

    def gaps():
        return [finding for finding in review.audit.findings if finding.code in ("floating", "sunk")]

    first, *others = gaps()
    review.show(first)
    anywhere.click("drop")
    assert [finding.prim for finding in gaps()] == [finding.prim for finding in others]
    anywhere.undo()
    assert layer.ExportToString() == before
    anywhere.click("tab:Scene")
    anywhere.click("audit")
    anywhere.click("drop_all")
    assert gaps() == []


def test_the_command_opens_the_panel_or_says_what_is_missing():
    omni_ui.load()
    hidden = "import sys; sys.modules['omni'] = None; from asset.pivot.validator.__main__ import run; run()"
    result = subprocess.run([sys.executable, "-c", hidden, "panel"], capture_output=True, text=True)
    assert result.returncode == 2 and "[panel] extra" in result.stderr

    environment = {**os.environ, "LD_LIBRARY_PATH": omni_ui.cuda_placeholder().name}
    with pytest.raises(subprocess.TimeoutExpired) as still_open:
        subprocess.run([*COMMAND, "panel", SAMPLES / "chair.usda"], env=environment, capture_output=True, timeout=4)
    assert b"Traceback" not in (still_open.value.stderr or b"")
