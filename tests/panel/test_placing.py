"""Putting the pivot anywhere, and fixing placed copies, with real clicks in both hosts."""

import re
import shutil

import numpy as np
import pytest
from pxr import Gf, Usd, UsdGeom

import oracle
from asset.pivot.validator import validate
from asset.pivot.validator.ui.state.draft import PICTURE_PX
from asset.pivot.validator.usd.read.marks import unmarked
from builders import BODY, SAMPLES, assert_box, box, ops, plate_with_holes, prim, snapshot, write, write_asset, xform

CENTIMETRES_Y_UP = 'metersPerUnit = 0.01\nupAxis = "Y"'
CRATE = box("Box", (1, 2, 3), (2, 4, 7))


def place(user, path):
    user.open(path)
    user.click("validate")
    user.click("mode:place")
    return user.panel.placing.draft


def text_of(user):
    """The standalone panel may have opened its files again, under marked names that no saved file gets."""
    text = user.stage().GetRootLayer().ExportToString()
    return text if user.kit else unmarked(text)


def points_of(user):
    user.session.host.end_preview()
    return oracle.all_points(user.stage())


def test_one_of_the_27_points_in_one_undo_step(anywhere, tmp_path):
    user = anywhere
    draft = place(user, write_asset(tmp_path / "a.usda", CRATE))
    before = text_of(user)
    assert len([name for name in user.panel.controls if name.startswith("box:")]) == 27
    user.click("box:top-back-left")
    assert draft.outlook.point_m == (1, 4, 7) and text_of(user) == before
    user.click("apply")
    assert_box(user.session.report, (0, -2, -4), (1, 0, 0))
    user.undo()
    assert text_of(user) == before


def test_the_fields_are_in_the_stages_own_axes_and_units(anywhere, tmp_path):
    user = anywhere
    place(user, write_asset(tmp_path / "a.usda", box("Box", (0, 30, 0), (20, 70, 10)), header=CENTIMETRES_Y_UP))
    fields = [user.panel.controls[f"at:{axis}"].model for axis in "XYZ"]
    assert [field.as_float for field in fields] == pytest.approx([10, 30, 5])
    widget = user.panel.controls["at:Y"]
    widget.scroll_here_y(0.5)
    user.frames(3)
    x, y = widget.screen_position_x + 10, widget.screen_position_y + 10
    user.loop.run_until_complete(user.ui.testing.mouse_drag(x, y, x + 40, y))
    user.idle()
    assert fields[1].as_float > 31
    fields[1].set_value(70)
    user.idle()
    user.click("apply")
    assert_box(user.session.report, (-0.1, -0.05, -0.4), (0.1, 0.05, 0))


@pytest.mark.parametrize(
    ("label", "point_m"),
    [
        ("Joint Hinge", (1, 2, 5)),
        ("Centre of mass of Body", (1.5, 3, 4)),
        ("Centre of mass, at even density", (1.5, 3, 5)),
    ],
)
def test_a_joint_or_a_centre_of_mass(label, point_m, user, tmp_path):
    frames = [f"point3f physics:localPos{side} = (1, 2, 5)" for side in (0, 1)]
    hinge = "\n".join(["rel physics:body1 = </Asset/Body>", *frames])
    body = xform("Body", CRATE, "point3f physics:centerOfMass = (1.5, 3, 4)", meta=BODY)
    user.session.makes_videos = False
    draft = place(user, write_asset(tmp_path / "a.usda", body, prim("PhysicsRevoluteJoint", "Hinge", hinge)))
    user.choose("anchor", label)
    assert draft.outlook.point_m == pytest.approx(point_m)


def test_another_prims_origin(anywhere, tmp_path):
    user = anywhere
    draft = place(user, write_asset(tmp_path / "a.usda", CRATE, xform("Hook", ops(translate=(1, 3, 7)))))
    user.select("/Asset/Hook")
    user.click("take_origin")
    assert draft.outlook.point_m == (1, 3, 7)
    user.panel.controls["other_prim"].model.set_value("/Nowhere")
    user.click("take_origin")
    assert "no prim /Nowhere" in user.session.notice


@pytest.mark.parametrize(
    ("snap", "aimed_at", "wanted"),
    [
        ("vertex", (0.39, 0.01, 0.12), (0.4, 0, 0.12)),
        ("face centre", (0.05, 0.25, 0.12), (0.2, 0.15, 0.12)),
        ("hole centre", (0.305, 0.1, 0.12), (0.3, 0.1, 0.12)),
    ],
)
def test_a_click_on_the_picture_snaps(snap, aimed_at, wanted, anywhere, tmp_path):
    user = anywhere
    draft = place(user, write_asset(tmp_path / "a.usda", plate_with_holes((0.3, 0.1, 0.03))))
    user.click("orbit_right")
    user.choose("snap", f"Click a {snap}")
    across, down = draft.outlook.camera.project(np.array([aimed_at]))[0, :2] / PICTURE_PX
    user.click("picture", across, down)
    assert draft.outlook.point_m == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("anywhere", ["kit"], indirect=True)
def test_the_marker_and_picking_in_the_users_own_viewport(anywhere, tmp_path):
    user, viewport = anywhere, anywhere.kit.viewport
    plate = xform("Turned", ops(rotateX=-90, scale=(100, 100, 100)), plate_with_holes((0.3, 0.1, 0.03)))
    draft = place(user, write_asset(tmp_path / "a.usda", plate, header=CENTIMETRES_Y_UP))
    stage = user.stage()
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        view = Gf.Matrix4d().SetLookAt((50, 110, 70), (20, 10, -15), (0, 1, 0))
        UsdGeom.Xformable.Get(stage, "/OmniverseKit_Persp").AddTransformOp().Set(view.GetInverse())
    assert not user.session.host.is_previewing and len(viewport.views) == 1

    user.choose("snap", "Click a hole centre")
    user.click("pick")
    assert viewport.selection_locks
    user.click_at(*viewport.pixel_of((30.5, 12, -10)))
    user.idle()
    assert draft.outlook.point_m == pytest.approx((0.3, 0.1, 0.12), abs=1e-6)

    pixels = user.screenshot(tmp_path / "viewport.png")
    x, y = map(round, viewport.pixel_of((30, 12, -10)))
    assert (pixels[y - 3 : y + 4, x - 3 : x + 4, 1] > pixels[y - 3 : y + 4, x - 3 : x + 4, 0] + 40).any(), (
        "a green cross"
    )
    assert not stage.GetRootLayer().dirty
    user.click("mode:watch")
    assert not (viewport.views or viewport.selection_locks)


def test_turn_scale_and_normalize_are_one_step(anywhere, tmp_path):
    user = anywhere
    place(user, write_asset(tmp_path / "a.usda", box("Box", (0, 30, 0), (20, 70, 10)), header=CENTIMETRES_Y_UP))
    before = text_of(user)
    for identifier in ("turn:X+", "turn:X+", "turn:X-", "normalize"):
        user.click(identifier)
    user.type("scale", "2")
    user.click("apply")
    assert_box(user.session.report, (-0.2, -0.4, 0), (0.2, 0.4, 0.2))
    assert (user.session.report.up_axis, user.session.report.meters_per_unit) == ("Z", 1)
    user.undo()
    assert text_of(user) == before


def test_a_finding_is_mended_by_a_button_and_no_text_has_a_flag(anywhere, tmp_path):
    user = anywhere
    user.open(shutil.copy(SAMPLES / "table_y_up_cm.usda", tmp_path))  # an edited layer may outlive its test
    user.click("validate")
    assert not [text for text in user.texts() if re.search(r"--\w|\de-\d", text)]
    user.click("fix")
    user.click("apply")
    assert not user.session.report.needs_attention


def test_moving_a_declared_origin_asks_first(anywhere, tmp_path):
    user = anywhere
    intent = 'customData = {dictionary pivotValidator = {string intent = "keep"}}'
    place(user, write_asset(tmp_path / "a.usda", CRATE, meta=intent))
    before = text_of(user)
    user.click("box:base")
    user.click("apply")
    assert "declared as keep" in user.panel.controls["question"].text
    user.click("cancel")
    assert text_of(user) == before
    user.click("apply")
    user.answer("Move It")
    assert user.session.report.status == "pass"


@pytest.fixture
def shelf(anywhere, tmp_path):
    """30 instanced books whose pivot is in their middle. One is selected by a part of it, and validated."""
    write_asset(tmp_path / "book.usda", box("Cover", (-0.1, -0.02, -0.15), (0.1, 0.02, 0.15)))
    arc = "instanceable = true\nreferences = @./book.usda@"
    books = [prim("", f"Book{n}", ops(translate=(n, 0, 1), rotateZ=12 * n), meta=arc) for n in range(30)]
    anywhere.open(write(tmp_path / "shelf.usda", xform("World", *books), default="World"))
    anywhere.click("validate")
    anywhere.select("/World/Book3/Cover")
    anywhere.click("validate")
    anywhere.session.host.end_preview()
    return anywhere


def test_the_header_follows_the_selection(shelf):
    controls = shelf.panel.controls
    assert (controls["name"].text, controls["source"].text) == ("/World/Book3", "book.usda, 30 copies here")
    shelf.select()
    shelf.frames()
    assert (controls["name"].text, controls["subject"].text) == ("shelf.usda", "/World/Book3")


@pytest.mark.parametrize(("scope", "opened"), [("This Copy", [3]), ("2 Selected", [3, 7]), ("Source File", [])])
def test_a_placed_copy_is_fixed_alone_with_others_or_in_its_file(scope, opened, shelf, tmp_path):
    user = shelf
    files, text, points = snapshot(tmp_path), text_of(user), oracle.all_points(user.stage())
    user.select("/World/Book3", "/World/Book7")
    user.click("fix")
    question = user.panel.controls["question"].text
    assert "rewrites book.usda" in question and "ends its instancing" in question
    user.answer(scope)

    assert user.session.report.action == "keep", user.session.notice
    np.testing.assert_allclose(points_of(user), points, atol=1e-6)
    assert [n for n in range(30) if not user.stage().GetPrimAtPath(f"/World/Book{n}").IsInstance()] == opened
    assert (validate(tmp_path / "book.usda").action == "keep") == (scope == "Source File")

    user.undo()
    backup = {"book.usda.bak": files["book.usda"]} if scope == "Source File" else {}
    assert (text_of(user), snapshot(tmp_path)) == (text, files | backup)
    np.testing.assert_allclose(points_of(user), points, atol=1e-6)


@pytest.mark.parametrize("anywhere", ["standalone"], indirect=True)
def test_a_scene_that_was_opened_again_under_marked_names_saves_as_any_other(shelf, tmp_path):
    user, points = shelf, oracle.all_points(shelf.stage())
    held = user.stage()
    user.open(tmp_path / "shelf.usda")
    user.select("/World/Book3")
    user.click("validate")
    assert user.stage() != held and "SDF_FORMAT_ARGS" in user.stage().GetRootLayer().ExportToString()
    user.click("fix")
    user.answer("Source File")
    user.click("save")

    assert not [name for name, content in snapshot(tmp_path).items() if b"SDF_FORMAT_ARGS" in content]
    assert validate(tmp_path / "book.usda").action == "keep"
    held.Reload()
    np.testing.assert_allclose(oracle.all_points(held), points, atol=1e-6)


def test_a_point_and_a_turn_on_a_turned_copy_reach_its_file(shelf, tmp_path):
    user, points = shelf, oracle.all_points(shelf.stage())
    user.select("/World/Book15")  # turned by 180°
    user.click("validate")
    user.click("mode:place")
    user.panel.placing.draft.choose((-0.1, 0, 0.15))
    user.click("turn:Y+")
    user.click("apply")
    assert user.session.question.choices == ("Source File",)
    user.answer("Source File")
    assert_box(validate(tmp_path / "book.usda"), (0, -0.02, -0.2), (0.3, 0.02, 0))
    np.testing.assert_allclose(points_of(user), points, atol=1e-6)


@pytest.mark.parametrize("width", [300, 500])
def test_nothing_widens_the_page_and_errors_stay_in_view(width, shelf):
    user, controls = shelf, shelf.panel.controls
    user.resize(width, 500)
    for step in ("mode:place", "tab:Settings", "tab:Scene", "audit", "tab:Asset", "apply"):
        user.click(step)
        shown = [widget for widget in user.widgets() if widget.computed_width]
        assert max(widget.screen_position_x + widget.computed_width for widget in shown) <= width, step
    assert 400 < controls["cancel"].screen_position_y < 500 - 20
    user.click("cancel")
    user.session.say("A long error. " * 60, is_bad=True)
    user.frames(4)
    assert 380 < controls["notice"].screen_position_y < 480 and controls["name"].screen_position_y < 40
