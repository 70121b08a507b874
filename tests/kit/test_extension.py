"""The extension against doubles of Kit, from start-up through clicks to export."""

import itertools
import shutil
import sys

import numpy as np
import pytest
from pxr import Usd, UsdGeom

import oracle
from asset.pivot.validator import Settings, validate
from asset.pivot.validator.render import filming
from asset.pivot.validator.usd.stages import mounting
from builders import (
    CASES,
    codes,
    orange,
    read_report,
    video_frames,
    write_asset,
)
from kit_doubles import StageEventType

PREVIEW = "/AssetPivotValidator/Scene/Sweep"
QUICK = Settings(capture_every=15)


def open_file(kit, path):
    kit.context.replace_stage(Usd.Stage.Open(str(path)))


@pytest.mark.parametrize("kit", ["4.5", "6.0"], indirect=True)
def test_from_the_click_to_the_export(kit, tmp_path):
    user, stage, before = kit.user, kit.context.stage, kit.state()
    rest = oracle.all_points(stage)
    assert kit.menu == {"Window": "Asset Pivot Validator"}
    user.click("validate")
    assert "floats 20 cm" in kit.session.report.message and codes(kit.session.report) == {"needs_conversion"}

    assert str(kit.viewport.camera_path).startswith("/AssetPivotValidator") and len(kit.viewport.views) == 1
    assert not stage.GetPrimAtPath(f"{PREVIEW}/Frame/Asset/Physics").IsActive()
    user.click("shot:spin")
    user.click("scrub", across=0.3)
    turn = np.radians(12 * user.panel.tabs["Asset"].player.step)
    turned = rest @ [[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0], [0, 0, 1]]
    np.testing.assert_allclose(oracle.all_points(stage, root=PREVIEW), turned, atol=1e-6)

    user.click("export")
    kit.dialog("report", str(tmp_path / "out"), ".json")
    user.idle()
    [entry] = read_report(tmp_path / "out")["assets"]
    tilt = video_frames(tmp_path / "out" / entry["videos"]["tilt"])[:, 34:-34]
    lean = [np.nonzero(orange(frame))[1].mean() for frame in tilt]
    assert len(tilt) == 18 and lean[:10] == sorted(lean[:10], reverse=True)
    green = (tilt[..., 1] > tilt[..., 0] + 60) & (tilt[..., 1] > tilt[..., 2] + 60)
    assert green.sum(axis=(1, 2)).max() < 300, "more than the marks is green, so the user's prims show"

    user.click("viewport")
    kit.settle()
    assert kit.state() == before
    assert entry["checks"] == validate(stage).to_dict()["checks"]
    user.click("viewport")
    assert stage.GetPrimAtPath(PREVIEW)


def save(kit):
    kit.context.events.send(StageEventType.SAVING)
    assert "PivotValidator" not in kit.context.stage.Flatten().ExportToString()


def play(kit):
    kit.timeline.play()
    assert not kit.context.stage.GetPrimAtPath(PREVIEW)
    kit.timeline.playing = False


def close_stage(kit):
    stage = kit.context.stage
    kit.context.replace_stage(None)
    kit.settle()
    assert kit.session.report is None
    kit.context.stage, kit.context.selected = stage, ["/Asset/Lid"]


def close_window(kit):
    kit.user.panel.window.visible = False
    kit.settle()
    kit.user.panel.window.visible = True


def reload_extension(kit):
    kit.disable()
    kit.settle()
    kit.enable()


def cancel(kit):
    kit.session.cancel()


@pytest.mark.parametrize("kit", ["4.5", "6.0"], indirect=True)
@pytest.mark.parametrize("interruption", [cancel, save, play, close_stage, close_window, reload_extension])
def test_an_interruption_at_any_await_leaves_everything_as_it_was(interruption, kit, monkeypatch):
    monkeypatch.setattr(filming, "write_videos", lambda *arguments: None)
    kit.user.draws, before = False, kit.state()
    for awaits in itertools.count():
        kit.session.settings, passed, interruption_due = QUICK, [], []
        kit.session.start(counting(kit.session.validate(), passed, awaits, interruption_due))
        kit.user.until(lambda: interruption_due or not kit.session.is_busy)  # noqa: B023
        if not interruption_due:
            break
        interruption(kit)
        passed.append(None)
        kit.settle()
        kit.session.host.end_preview()
        assert kit.state() == before, f"after {awaits} awaits"
    assert awaits > 15


async def counting(coroutine, released, stop_at, stopped):
    """Run a coroutine, and hold it in its nth await: from filling `stopped` until `released` is filled."""

    class Stepper:
        def __await__(self):
            steps, thrown = coroutine.__await__(), None
            for number in itertools.count():
                try:
                    waiting_for = steps.throw(thrown) if thrown else steps.send(None)
                except StopIteration as done:
                    return done.value
                thrown = None
                try:
                    if number == stop_at:
                        stopped.append(True)
                    yield waiting_for
                    while number == stop_at and not released:
                        yield
                except BaseException as error:
                    thrown = error

    return await Stepper()


def test_edits_and_a_selection_made_during_a_run_are_kept(kit):
    stage, kit.session.settings = kit.context.stage, QUICK
    kit.user.click("validate", wait=False)
    kit.user.until(lambda: kit.replicator.steps > 4)
    stage.DefinePrim("/Things/New", "Cube")
    kit.history.record("the user's edit")
    kit.context.selected = ["/Things/New"]
    kit.user.idle()
    kit.user.click("viewport")
    assert stage.GetRootLayer().GetPrimAtPath("/Things/New")
    assert (kit.context.selected, kit.history.done) == (["/Things/New"], ["the user's edit"])


def test_a_read_starts_again_if_the_asset_changes_under_it(kit, monkeypatch):
    monkeypatch.setattr(sys.modules["asset.pivot.validator.ui.state.turns"], "_TURN_S", 0)
    kit.user.draws = kit.session.makes_videos = False
    kit.session.start(kit.session.validate())
    kit.user.frames(4)
    assert kit.session.report is None
    kit.context.stage.RemovePrim("/Asset/Lid")
    kit.settle()
    assert kit.session.report.bounds_m.max[2] == pytest.approx(0.7)


def test_the_selected_prim_and_a_click_on_a_finding(kit):
    kit.session.settings = QUICK
    kit.user.click("selected")
    kit.user.click("validate")
    assert (kit.session.report.prim, kit.session.report.bounds_m.min[2]) == ("/Asset/Lid", pytest.approx(0.6))
    assert all(kit.session.report.videos.values())
    open_file(kit, CASES / "stale_extent.usda")
    kit.user.click("validate")
    assert "Select a prim" in kit.session.notice
    kit.user.click("selected")
    kit.user.click("validate")
    kit.user.click("finding:0")
    assert kit.context.selected == ["/Asset/Box"] and not kit.session.host.is_previewing


def test_fix_is_one_undoable_step(kit, tmp_path):
    open_file(kit, shutil.copy(CASES / "flat_arm_with_joints.usda", tmp_path))
    layer, kit.session.settings = kit.context.stage.GetRootLayer(), QUICK
    original = layer.ExportToString()
    kit.user.click("validate")
    kit.user.click("fix")
    fixed = layer.ExportToString()
    assert kit.session.report.status == "pass" and len(kit.history.done) == 1
    kit.history.undo()
    assert layer.ExportToString() == original
    kit.history.redo()
    assert layer.ExportToString() == fixed


def test_a_result_goes_stale_with_undo_and_is_then_neither_shown_nor_exported(kit, tmp_path):
    open_file(kit, shutil.copy(CASES / "floating.usda", tmp_path))
    kit.session.settings, controls = QUICK, kit.user.panel.controls
    kit.user.click("validate")
    kit.user.click("fix")
    kit.user.click("export")
    assert controls["score"].text == "0.90" and not kit.session.is_stale
    kit.history.undo()
    kit.dialog("report", str(tmp_path), ".json")
    kit.user.idle()
    assert (controls["score"].text, controls["verdict"].text) == ("-", "Out of date")
    assert not (controls["export"].enabled or controls["fix"].enabled or (tmp_path / "report.json").exists())
    assert "floating.usda has changed" in kit.session.notice


EDITS = {
    "a value below it": (lambda stage: stage.GetAttributeAtPath("/Asset/Lid.xformOp:translate").Set((0, 0, 0)), True),
    "a new child": (lambda stage: stage.DefinePrim("/Asset/Lid/Knob", "Cube"), True),
    "its parent moves": (lambda stage: UsdGeom.Xformable.Get(stage, "/Asset").AddScaleOp().Set((2, 2, 2)), True),
    "the units": (lambda stage: UsdGeom.SetStageMetersPerUnit(stage, 1), True),
    "its sibling": (lambda stage: stage.RemovePrim("/Asset/Body"), False),
    "another prim": (lambda stage: stage.DefinePrim("/Things/New", "Cube"), False),
    "Kit's notes at a save": (lambda stage: setattr(stage.GetRootLayer(), "customLayerData", {"camera": 1}), False),
}


@pytest.mark.parametrize(("edit", "is_stale"), EDITS.values(), ids=EDITS)
def test_a_result_goes_stale_on_an_edit_to_its_prim_and_on_no_other(edit, is_stale, kit):
    kit.user.draws, kit.session.settings = False, QUICK
    kit.session.start(kit.session.validate("/Asset/Lid"))
    kit.settle()
    kit.session.host.end_preview()
    assert not kit.session.is_stale
    edit(kit.context.stage)
    assert kit.session.is_stale == is_stale


def test_a_result_names_its_prim_and_a_fix_never_changes_another_than_the_selected(kit):
    kit.session.makes_videos, layer = False, kit.context.stage.GetRootLayer()
    kit.user.click("selected")
    kit.user.click("validate")
    assert kit.user.panel.controls["subject"].text == "/Asset/Lid"
    kit.user.click("mode:place")
    kit.user.click("box:top")
    original, kit.context.selected = layer.ExportToString(), ["/Asset/Body"]
    kit.user.click("apply")
    assert "for /Asset/Lid, and /Asset/Body is selected" in kit.session.notice and layer.ExportToString() == original
    kit.context.selected = ["/Asset/Lid"]
    kit.user.click("apply")
    assert "Moved the geometry of /Asset/Lid" in kit.session.notice


def test_an_audit_is_not_exported_after_the_scene_changed(kit, tmp_path):
    kit.user.click("tab:Scene")
    kit.user.click("audit")
    kit.context.stage.RemovePrim("/Things")
    kit.user.click("export_audit")
    kit.dialog("audit", str(tmp_path), ".json")
    kit.user.idle()
    assert "The scene has changed" in kit.session.notice and not (tmp_path / "audit.json").exists()


def test_a_locked_layer_or_a_stronger_session_opinion_refuses_the_fix(kit):
    kit.session.makes_videos, layer = False, kit.context.stage.GetRootLayer()
    original = layer.ExportToString()
    kit.user.click("validate")
    kit.user.click("fix")
    assert kit.session.is_notice_bad
    kit.context.stage.GetSessionLayer().Clear()
    kit.user.click("validate")
    layer.SetPermissionToEdit(False)
    kit.user.click("fix")
    assert "locked" in kit.session.notice
    assert (layer.ExportToString(), kit.history.done) == (original, [])


def test_a_swept_link_moves_in_the_viewport_with_what_its_joints_carry(kit):
    open_file(kit, CASES / "flat_arm_with_joints.usda")
    kit.session.settings = QUICK
    kit.user.click("validate")
    for link, moved in (("Elbow", [False, True]), ("Shoulder", [True, True])):
        kit.user.click(f"sweep:/Asset/{link}")
        kit.user.click("scrub", across=0.1)
        rest = oracle.points_by_prim(Usd.Stage.Open(str(CASES / "flat_arm_with_joints.usda")))
        now = oracle.points_by_prim(kit.context.stage, root=PREVIEW)
        assert [not np.allclose(a, b) for a, b in zip(rest.values(), now.values())] == moved


@pytest.mark.parametrize("name", ["no_default_prim", "mirrored", "time_samples_only", "instanced"])
def test_other_kinds_of_asset_are_seen_by_the_camera(name, kit):
    open_file(kit, CASES / f"{name}.usda")
    kit.session.settings = QUICK
    kit.user.click("validate")
    assert kit.session.report.reason == validate(CASES / f"{name}.usda").reason and all(
        kit.session.report.videos.values()
    )


def test_an_asset_of_very_many_prims_is_drawn_from_what_was_measured(kit, monkeypatch):
    monkeypatch.setattr(mounting, "_MAX_REFERENCED_PRIMS", 2)
    kit.session.settings, rest = QUICK, oracle.all_points(kit.context.stage)
    kit.user.click("validate")
    kit.user.click("shot:spin")
    kit.user.click("scrub", across=0.02)
    np.testing.assert_allclose(oracle.all_points(kit.context.stage, root=PREVIEW), rest, atol=1e-6)
    assert all(kit.session.report.videos.values()) and not kit.context.stage.GetPrimAtPath(f"{PREVIEW}/Frame/Asset")


def test_a_stage_opened_without_its_payloads(kit, tmp_path):
    path = write_asset(tmp_path / "p.usda", meta=f"payload = @{CASES / 'crate.usda'}@")
    kit.context.replace_stage(Usd.Stage.Open(str(path), Usd.Stage.LoadNone))
    kit.session.settings, before = QUICK, kit.state()
    kit.user.click("validate")
    kit.user.click("viewport")
    kit.settle()
    assert kit.session.report.status == "pass" and kit.state() == before


def test_settings_and_the_menu_survive_a_reload(kit):
    kit.session.change_settings(Settings(base_tolerance=0.25, intents={"*": "keep"}))
    reload_extension(kit)
    assert kit.session.settings == Settings(base_tolerance=0.25, intents={"*": "keep"})
    kit.user.panel.window.visible = False
    kit.user.ui.Workspace.show_window("Asset Pivot Validator")
    assert kit.user.panel.window.visible


def test_opening_a_row_never_drops_unsaved_work(kit):
    stage = kit.context.stage
    kit.user.click("selected")  # a row is a whole file, whatever was selected on the old stage
    kit.user.click("tab:Library")
    kit.user.click("folder")
    kit.user.choose_path(CASES)
    kit.user.click("asset:missing_part.usda")
    assert "unsaved changes" in kit.session.notice and kit.context.stage is stage
    stage.Save()
    kit.user.click("tab:Library")
    kit.user.click("asset:missing_part.usda")
    assert kit.session.report.reason == "incomplete"


def test_a_click_on_an_audit_finding_selects_its_prim(kit):
    kit.user.click("tab:Scene")
    kit.user.click("audit")
    kit.user.click("audit:0")
    assert [kit.context.selected] == kit.viewport.framed == [
        [kit.user.panel.review.current.prim]
    ] and not kit.history.done
