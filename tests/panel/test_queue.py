"""The Library and Scene tabs, in both hosts."""

import shutil
from dataclasses import replace

import pytest

import inputs
from asset.pivot.validator import Settings, validate
from builders import SAMPLES, read_report

NAMES = ["chair.usda", "chair_sunk.usda", "mug_floating.usda", "wheel_on_axle.usda"]


@pytest.fixture
def queue(anywhere, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / "lib" / folder).mkdir(parents=True)
        for name in NAMES:
            shutil.copy(SAMPLES / name, tmp_path / "lib" / folder)
    anywhere.click("tab:Library")
    anywhere.click("folder")
    anywhere.choose_path(tmp_path / "lib")
    return anywhere


def rows(user):
    return {report.path[len(user.panel.queue.folder) + 1 :]: report.verdict for report in user.panel.queue.rows}


def test_rows_have_a_folder_a_picture_and_a_reason_and_can_be_filtered(queue):
    queue.until(lambda: all(report.thumbnail for report in queue.panel.queue.rows))
    queue.frames(3)
    assert {"a", "b", "floats 2.2 cm", "undeclared"} <= set(queue.texts())
    queue.choose("shown", "Move")
    queue.type("search", "B/ FLOATS")
    assert rows(queue) == {"b/mug_floating.usda": "move"}


def test_fix_selected_asks_and_the_rows_update(queue, tmp_path):
    for name in ("a/mug_floating.usda", "a/wheel_on_axle.usda"):
        queue.click(f"tick:{name}")
    queue.click("fix_ticked")
    queue.answer("Fix Files")
    assert (rows(queue)["a/mug_floating.usda"], rows(queue)["b/mug_floating.usda"]) == ("keep", "move")
    assert queue.session.notice.startswith("Fixed 1 of 2 files. wheel_on_axle.usda: Left alone")
    assert [path.name for path in tmp_path.rglob("*.bak")] == ["mug_floating.usda.bak"]


def test_keep_writes_the_settings_file_and_keeps_its_comments(queue, tmp_path):
    file = tmp_path / "lib" / "pivot-validator.toml"
    file.write_text('# Ours.\n[intents]\n"fan_*" = "attachment"  # on the ceiling\n')
    queue.click("tick:a/wheel_on_axle.usda")
    queue.click("keep_ticked")
    assert Settings.load(file).intents == {"a/wheel_on_axle.usda": "axle", "fan_*": "attachment"}
    assert "# Ours." in file.read_text() and "# on the ceiling" in file.read_text()
    assert queue.panel.controls["totals"].text == "8 assets, 5 to look at"


def test_save_and_next_works_through_the_queue(queue, tmp_path):
    queue.choose("shown", "Move")
    first, second, *_ = rows(queue)
    queue.click(f"asset:{first}")
    queue.click("fix")
    queue.click("tab:Library")
    assert "keep, unsaved" in queue.texts()
    queue.click("next_asset")
    assert validate(tmp_path / "lib" / first).action == "keep" and first not in rows(queue)
    assert queue.session.report.path.endswith(second) and queue.panel.tab == "Asset"


def test_a_file_that_changes_on_disk_updates_its_row_and_the_export(queue, tmp_path):
    shutil.copy(SAMPLES / "chair.usda", tmp_path / "lib" / "a" / "chair_sunk.usda")
    queue.until(lambda: rows(queue)["a/chair_sunk.usda"] == "keep")
    queue.idle()
    shutil.copy(SAMPLES / "chair.usda", tmp_path / "lib" / "b" / "chair_sunk.usda")
    queue.session.start(queue.panel.queue.export(str(tmp_path / "report.json")))
    queue.idle()
    assert read_report(tmp_path)["summary"]["advice"]["move"] == 2


def test_only_the_rows_in_view_exist(queue):
    work, view = queue.panel.queue, queue.panel.tabs["Library"].list
    queue.idle()
    many = [replace(work.rows[0], path=f"{work.folder}/c/prop{n}.usda", checks={}) for n in range(10_000)]
    work.library = replace(work.library, assets=tuple(many))
    work.filter(work.shown, "")
    queue.frames(3)
    view.scroll_to(9_999)
    queue.frames(4)
    assert "prop9999.usda" in queue.texts() and len(queue.widgets()) < 500


def test_scene_findings_are_grouped_largest_first_and_next_steps_through_them(anywhere, tmp_path):
    user, review = anywhere, anywhere.panel.review
    planted = inputs.warehouse(tmp_path, 200)
    user.open(tmp_path / "warehouse.usdc")
    user.click("tab:Scene")
    user.click("audit")
    assert len(review.audit.groups) < len(planted) == len(review.audit.findings)
    sizes_m = [group.findings[0].distance_m or float("inf") for group in review.audit.groups]  # a scale
    assert sizes_m == sorted(sizes_m, reverse=True)
    for finding in [finding for group in review.audit.groups for finding in group.findings][:3]:
        user.click("next_finding")
        assert user.session.host.selected_prims() == [finding.prim] == [user.panel.controls["name"].text]
