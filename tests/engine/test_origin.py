import math

import numpy as np
import pytest

from asset.pivot.validator import Settings, declare_intent, validate
from asset.pivot.validator.checks.origins.hints import natures_of
from builders import BODY, CASES, SAMPLES, box, codes, instancer, ops, prim, read_report, run, write_asset, xform


def rod(name, at, radius, height, axis="Z"):
    size = f'double radius = {radius}\ndouble height = {height}\nuniform token axis = "{axis}"'
    return prim("Cylinder", name, size, ops(translate=at))


DOOR = box("Leaf", (0, -0.02, 0), (0.9, 0.02, 2)) + box("Knob", (0.78, -0.08, 0.95), (0.84, 0.08, 1.02))
BLADES = "".join(box(f"B{n}", (0.05, -0.06, -0.01), (0.6, 0.06, 0.01), ops(rotateZ=120 * n)) for n in range(3))
HINGE = 'rel physics:body1 = <../Lid>\nuniform token physics:axis = "Y"'
SHAPES = {
    "crate": (box(), "base"),
    "lamp with an overhang": (rod("Foot", (0, 0, 0.5), 0.1, 1) + box("Arm", (0, -0.1, 0.9), (1, 0.1, 1)), "base"),
    "panel on its bottom centre": (box("P", (-0.5, -0.02, 0), (0.5, 0.02, 2)), "base"),
    "door": (DOOR, "hinge"),
    "door, pivot at mid height": (xform("D", ops(translate=(0, 0, -1)), DOOR), "hinge"),
    "door modelled ajar": (xform("D", ops(rotateZ=35), DOOR), "hinge"),
    "lid": (box("L", (0, -0.3, 0), (0.4, 0.3, 0.02)), "hinge"),
    "raised lid": (box("L", (0, -0.3, 0), (0.4, 0.3, 0.02), ops(rotateY=-40)), "hinge"),
    "thick lid on a joint": (
        box("Lid", (-0.1, -0.2, -0.1), (0.5, 0.5, 0.3), meta=BODY) + prim("PhysicsRevoluteJoint", "J", HINGE),
        "hinge",
    ),
    "wheel": (rod("W", (0, 0, 0), 0.3, 0.1, "X"), "axle"),
    "cambered wheel": (xform("T", ops(rotateXYZ=(20, 0, 30)), rod("W", (0, 0, 0), 0.3, 0.1, "Y")), "axle"),
    "wheel with a shaft": (rod("W", (0, 0, 0), 0.3, 0.1, "Y") + rod("S", (0, 0.3, 0), 0.03, 0.6, "Y"), "axle"),
    "propeller": (BLADES, "axle"),
    "box centre": (box("B", (-1, -0.5, -0.3), (1, 0.5, 0.3)), "center"),
    "can": (rod("C", (0, 0, 0), 0.04, 0.12), "center"),
    "pendant": (rod("Cord", (0, 0, -0.4), 0.01, 0.8) + rod("Shade", (0, 0, -0.9), 0.25, 0.2), "attachment"),
    "two-bladed fan": (
        rod("R", (0, 0, -0.25), 0.02, 0.5) + box("B", (-0.6, -0.05, -0.5), (0.6, 0.05, -0.48)),
        "attachment",
    ),
    "camera on a bracket": (
        rod("A", (0.1, 0, 0), 0.02, 0.2, "X") + box("C", (0.15, -0.1, -0.25), (0.4, 0.1, 0)),
        "attachment",
    ),
    "corner of a crate": (box("B", (0, 0, 0), (1, 0.8, 0.6)), "base"),
    "floating": (box("B", (-0.5, -0.5, 0.4), (0.5, 0.5, 1.4)), "arbitrary"),
    "sunk post": (rod("P", (0, 0, 0.25), 0.1, 1), "arbitrary"),
    "door far from its origin": (xform("D", ops(translate=(0, 3, 0)), DOOR), "arbitrary"),
}


@pytest.mark.parametrize(("scale", "up_axis"), [(1, "Z"), (0.3, "Y"), (300, "Z")])
@pytest.mark.parametrize(("body", "kind"), SHAPES.values(), ids=SHAPES)
def test_the_kind_holds_at_any_scale_and_up_axis(body, kind, scale, up_axis, tmp_path):
    turned = xform("Turned", ops(rotateX=-90 * (up_axis == "Y")), body)
    path = write_asset(tmp_path / "a.usda", turned, header=f'metersPerUnit = {scale}\nupAxis = "{up_axis}"')
    assert validate(path).origin.kind == kind


def test_evidence_and_axis():
    door, wheel = (validate(CASES / name).origin for name in ("door.usda", "wheel.usda"))
    assert door.evidence == 'The origin is on the vertical edge of a panel. The name "door" agrees.'
    assert (door.axis, wheel.axis) == ((0, 0, 1), (0, 1, 0))


def test_a_name_chooses_among_what_the_geometry_allows_and_no_more(tmp_path):
    hung = box("P", (-0.5, -0.01, -0.6), (0.5, 0.01, 0))
    assert validate(write_asset(tmp_path / "flap.usda", hung)).origin.kind == "hinge"
    assert validate(write_asset(tmp_path / "sign.usda", hung)).origin.kind == "attachment"
    disc = rod("C", (0, -0.02, 0), 0.2, 0.04, "Y")
    assert validate(write_asset(tmp_path / "wheel.usda", disc)).origin.kind == "axle"
    assert validate(write_asset(tmp_path / "clock.usda", disc)).origin.kind == "attachment"
    assert validate(write_asset(tmp_path / "door_hinge.usda", SHAPES["floating"][0])).origin.kind == "arbitrary"


def test_an_arbitrary_origin_comes_with_candidates():
    base, nearest, _ = validate(SAMPLES / "chair_sunk.usda").origin.candidates
    assert (base.name, base.point_m, nearest.name) == ("base", pytest.approx((0, 0, -0.3)), "center")


def test_a_declared_intent_is_checked_and_never_changes_the_score(tmp_path):
    for intent, confirmed in (("axle", True), ("keep", True), ("hinge", False)):
        declare_intent(CASES / "wheel.usda", intent, out=tmp_path / f"{intent}.usda")
        report = validate(tmp_path / f"{intent}.usda")
        assert (report.origin.declared, report.origin.confirmed, report.score) == (intent, confirmed, 0.2)
        assert codes(report) == (set() if confirmed else {"intent_unconfirmed"})
        run(
            "validate",
            tmp_path / f"{intent}.usda",
            "--no-video",
            "--strict",
            "--out",
            tmp_path,
            expect=int(not confirmed),
        )
        assert read_report(tmp_path)["assets"][0]["status"] == "skipped"


def test_declaring_and_clearing_from_the_command_line_keeps_other_custom_data(tmp_path):
    path = write_asset(tmp_path / "a.usda", DOOR, meta='customData = {\nstring owner = "props"\n}')
    original = path.read_text()
    run("declare", path, "hinge", expect=2)
    assert "The geometry agrees" in run("declare", path, "hinge", "--in-place").stdout
    assert (tmp_path / "a.usda.bak").read_text() == original
    run("declare", path, "none", "--in-place")
    assert "owner" in path.read_text() and "pivotValidator" not in path.read_text()


def test_intents_by_pattern():
    settings = Settings(intents={"doors/*": "hinge", "SAMPLE_ASSETS/wheel*": "axle"})
    assert validate(SAMPLES / "wheel_on_axle.usda", settings).origin.confirmed
    assert validate(CASES / "wheel.usda", settings).origin.declared is None


@pytest.mark.parametrize(
    ("body", "intent"),
    [
        (box("B", (-1, -0.5, -0.3), (1, 0.5, 0.3)), "axle"),
        (box("B", (-1, -0.5, -0.3), (1, 0.5, 0.3)), "body"),
        (box("B", (0.02, -0.1, -0.3), (0.6, 0.3, 0.5)), "hinge"),
        (box("B", (-0.1, -0.1, -0.3), (0.6, 0.3, 0.5)), "attachment"),
        (box("B", (-0.1, -0.1, 0), (0.6, 0.3, 0.5)), "base"),
        (box("B", (-1, -1, -0.2), (3, 2, 0.1)), "floor"),
    ],
)
def test_a_declaration_is_believed_unless_it_is_plainly_impossible(body, intent, tmp_path):
    settings = Settings(intents={"*": intent})
    near = validate(write_asset(tmp_path / "near.usda", body), settings)
    assert (near.origin.kind, near.origin.confirmed, near.action, codes(near)) == (intent, True, "keep", set())
    far = validate(write_asset(tmp_path / "far.usda", xform("Far", ops(translate=(20, 20, 20)), body)), settings)
    assert (far.origin.confirmed, far.action, codes(far)) == (False, "keep", {"intent_unconfirmed"})


@pytest.mark.parametrize(
    ("name", "natures"),
    [
        ("SM_FridgeDoor_02", {"hinged"}),
        ("cabinet_with_door", {"furniture"}),
        ("cabinet_two_doors", {"furniture"}),
        ("kitchencabinet", {"furniture"}),
        ("wall_lamp", {"mountable", "mounted"}),
        ("fan_on_ceiling", {"turns", "mounted"}),
        ("wall_corner", {"module"}),
        ("floor_lamp", {"mountable"}),
        ("outdoor", set()),
        ("pecan", set()),
    ],
)
def test_what_a_name_says(name, natures):
    assert set(natures_of(name)) == natures


@pytest.mark.parametrize("count", [12, 40, 2000])
def test_scattered_stones_with_none_over_the_origin_have_no_floor(count, tmp_path):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    ring = [(20 * math.cos(angle), 20 * math.sin(angle), -0.2) for angle in angles]
    stones = instancer("Stones", ring, "</Asset/Stones/Stone>", box("Stone", (0, 0, 0), (0.02, 0.02, 0.4)))
    report = validate(write_asset(tmp_path / "a.usda", stones))
    assert report.checks and report.origin.kind != "floor"


@pytest.mark.parametrize("angle", range(10, 90, 13))
def test_an_asset_of_no_size_is_advised(angle, tmp_path):
    speck = prim("Points", "Speck", "point3f[] points = [(0.004, 0.065, 0.02)]", ops(rotateZ=angle))
    assert validate(write_asset(tmp_path / "a.usda", speck)).advice.action == "move"
