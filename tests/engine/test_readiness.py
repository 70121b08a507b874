"""What is said about spawning an asset, in the situations that people report."""

import json

import numpy as np
import pytest
from pxr import Gf

import oracle
from asset.pivot.validator import fix, validate
from builders import BODY, COLLIDER, ROOT, box, ops, prim, run, write_asset, xform

SITUATIONS = ROOT / "tests" / "situations"
EXPECTED = json.loads((SITUATIONS / "expected.json").read_text())
FIXES = [(name, each) for name, expected in EXPECTED.items() for each in expected.get("fixes", [])]
HIDDEN = 'uniform token purpose = "guide"'
CRATE = (-0.3, -0.2, 0), (0.3, 0.2, 0.9)


def warnings(report):
    return {str(finding.code) for finding in report.findings if finding.needs_attention}


def assert_as_expected(path, expected):
    report = validate(path)
    found = {
        "status": report.status,
        "reason": report.reason,
        "advice": report.action,
        "origin": report.origin.kind,
        "chain": report.chain.status,
    }
    for key in expected.keys() & found.keys():
        assert found[key] == expected[key]
    if "warns" in expected:
        assert warnings(report) >= set(expected["warns"]) if expected["warns"] else not warnings(report)
    assert expected.get("message_has", "") in report.message
    if "spawn_height_m" in expected:
        assert report.spawn.height_m == pytest.approx(expected["spawn_height_m"], abs=1e-4)
    if "bounds_m" in expected:
        np.testing.assert_allclose(report.bounds_m, expected["bounds_m"], atol=1e-4)
    if "placed_m" in expected:
        points = oracle.placed_points(path)
        np.testing.assert_allclose([points.min(axis=0), points.max(axis=0)], expected["placed_m"], atol=1e-4)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_reported_situation(name):
    assert_as_expected(SITUATIONS / name, EXPECTED[name])


@pytest.mark.parametrize(("name", "expected"), FIXES)
def test_its_fix(name, expected, tmp_path):
    run("fix", SITUATIONS / name, "--out", tmp_path / name, *expected["flags"].split())
    assert_as_expected(tmp_path / name, expected)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("convention", "needs_conversion"),
        ("millimetres", "implausible_units"),
        ("rootturn", "root_transform"),
        ("bodyframe", "body_frame"),
        ("leaning", "not_upright"),
    ],
)
def test_the_command_that_a_warning_gives_mends_it(name, code, tmp_path):
    [finding] = [finding for finding in validate(SITUATIONS / f"{name}.usda").findings if finding.code == code]
    run("fix", SITUATIONS / f"{name}.usda", "--out", tmp_path / f"{name}.usda", *finding.mend.split())
    assert not validate(tmp_path / f"{name}.usda").needs_attention


@pytest.mark.parametrize("seed", range(20))
def test_at_the_spawn_height_the_lowest_point_touches_the_ground(seed, tmp_path):
    random = np.random.default_rng(seed)

    def pose():
        scale = (round(random.uniform(0.5, 2), 2),) * 3
        return ops(translate=tuple(random.uniform(-1, 1, 3).tolist()), rotateX=random.uniform(0, 360), scale=scale)

    body = xform("Body", pose(), box("Shape", *CRATE, pose()), meta=BODY if seed % 2 else "")
    header = f'upAxis = "{"YZ"[seed // 2 % 2]}"\nmetersPerUnit = {(1, 0.01)[seed // 4 % 2]}'
    path = write_asset(tmp_path / "a.usda", pose(), body, header=header)
    spawn = validate(path).spawn
    assert spawn.body == ("/Asset/Body" if seed % 2 else "/Asset")
    assert spawn.height_m == pytest.approx(-oracle.placed_points(path)[:, 2].min(), abs=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_the_turn_that_is_given_stands_a_leaning_crate_up(seed, tmp_path):
    random = np.random.default_rng(seed)
    about_x, about_y = (random.uniform(5, 14, 2) * random.choice([-1, 1], 2)).tolist()
    path = write_asset(tmp_path / "crate.usda", box("Crate", *CRATE, ops(rotateY=about_y, rotateX=about_x)))
    [finding] = [finding for finding in validate(path).findings if finding.code == "not_upright"]
    after = fix(path, turn=finding.mend.split()[1], dry_run=True).after
    assert after.bounds_m.size[2] == pytest.approx(0.9, abs=0.003)
    assert not warnings(after)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("ball", prim("Sphere", "Ball", ops(translate=(0, 0, 1)))),
        ("log", prim("Cylinder", "Log", 'uniform token axis = "X"', "double height = 8", ops(translate=(0, 0, 1)))),
        ("pill", prim("Capsule", "Pill", 'uniform token axis = "X"', ops(translate=(0, 0, 0.5)))),
        ("crate", box("Crate", *CRATE, ops(rotateZ=33))),
    ],
)
def test_what_rests_as_it_is_does_not_lean(name, shape, tmp_path):
    assert not warnings(validate(write_asset(tmp_path / f"{name}.usda", shape)))


@pytest.mark.parametrize(
    ("collider", "expected"),
    [
        (box("Hull", (-0.33, -0.22, 0), (0.31, 0.24, 0.85), HIDDEN, meta=COLLIDER), set()),
        (box("Hull", (-0.3, -0.2, 0), (0.3, 0.2, 0.1), HIDDEN, meta=COLLIDER), set()),
        (box("Hull", (0.2, -0.2, 0), (0.8, 0.2, 0.9), HIDDEN, meta=COLLIDER), {"collider_mismatch"}),
        (box("Hull", (-0.3, -0.45, 0), (0.3, 0.45, 0.4), HIDDEN, meta=COLLIDER), {"collider_mismatch"}),
        (box("Hull", (-30, -20, 0), (30, 20, 90), HIDDEN, meta=COLLIDER), {"implausible_units"}),
    ],
    ids=["rough", "only a foot", "shifted", "turned", "in centimetres"],
)
def test_colliders_against_what_is_drawn(collider, expected, tmp_path):
    assert warnings(validate(write_asset(tmp_path / "a.usda", box("Box", *CRATE), collider, meta=BODY))) == expected


def test_a_collider_is_measured_from_the_visible_bottom_and_not_from_the_pivot(tmp_path):
    def raised(low_m):
        hull = box("Hull", (-0.3, -0.2, low_m), (0.3, 0.2, 1.9), HIDDEN, meta=COLLIDER)
        report = validate(write_asset(tmp_path / "a.usda", box("Box", (-0.3, -0.2, 1), (0.3, 0.2, 1.9)), hull))
        return [finding.message for finding in report.findings if finding.code == "collider_bottom"]

    assert raised(1) == []
    assert "10 cm below" in raised(0.9)[0]


@pytest.mark.parametrize(("height_m", "expected"), [(0.1, set()), (0.9, set()), (1.4, {"center_of_mass"})])
def test_a_centre_of_mass_must_lie_in_its_body(height_m, expected, tmp_path):
    center = f"point3f physics:centerOfMass = {Gf.Vec3f(0, 0, height_m)}"
    assert warnings(validate(write_asset(tmp_path / "a.usda", center, box("Box", *CRATE), meta=BODY))) == expected


@pytest.mark.parametrize(("gap_m", "expected"), [(0.001, False), (0.03, False), (2, True)])
def test_a_stray_part_is_one_that_lies_far_off(gap_m, expected, tmp_path):
    screw = box("Screw", (0.3 + gap_m, 0, 0), (0.31 + gap_m, 0.01, 0.01))
    findings = validate(write_asset(tmp_path / "a.usda", box("Box", *CRATE), screw)).findings
    assert [finding.prim for finding in findings if finding.code == "stray_part"] == ["/Asset/Screw"] * expected


@pytest.mark.parametrize(("name", "expected"), [("crate", {"embedded_ground"}), ("room", set())])
def test_a_floor_belongs_in_a_room_but_not_in_a_prop(name, expected, tmp_path):
    floor = box("Floor", (-5, -5, -0.01), (5, 5, 0))
    assert warnings(validate(write_asset(tmp_path / f"{name}.usda", box("Box", *CRATE), floor))) == expected


def test_a_doubt_about_size_or_uprightness_makes_the_advice_a_review():
    assert {validate(SITUATIONS / f"{name}.usda").action for name in ("millimetres", "leaning")} == {"review"}


def test_the_console_gives_the_number_to_type(tmp_path):
    printed = run("validate", SITUATIONS / "rootlink.usda", "--no-video", "--out", tmp_path).stdout
    assert "init_state.pos = (0, 0, 0.38)" in printed
