import csv
import json
from collections import Counter

import pytest

from asset.pivot.validator import FixError, Settings, fix, fix_folder, validate
from builders import BODY, CASES, assert_box, box, by_name, ops, prim, read_report, run, write_asset, xform
from families import FAMILIES, member

SEEDS = range(6)
CAN = prim("Cylinder", "Can", "double radius = 0.04\ndouble height = 0.12")
LEAF = box("Leaf", (0, -0.02, 0), (0.9, 0.02, 2))
MUG = box("Cup", (-0.04, -0.04, 0), (0.04, 0.04, 0.1)) + box("Handle", (0.04, -0.005, 0.03), (0.1, 0.005, 0.08))
ROOM = box("Slab", (-3, -2, 0), (3, 2, 0.2)) + box("North", (-3, 1.9, 0.2), (3, 2, 2.8))


def moved(body, *offset):
    return xform("Moved", ops(translate=offset), body)


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_a_family_gets_the_advice_that_its_maker_would_want(family, tmp_path):
    for seed in SEEDS:
        name, body = member(family, seed)
        report = validate(write_asset(tmp_path / f"{name}.usda", body))
        assert report.action == family.advice, (seed, report.message)
        assert report.origin.kind in family.kinds or not family.kinds, (seed, report.origin.evidence)
        if report.action == "move":
            after = fix(report.path, "suggested", dry_run=True).after
            assert (after.action, after.origin.kind) == ("keep", "base"), (seed, after.message)


def test_without_names_shape_alone_is_never_wrong_and_seldom_in_doubt(tmp_path):
    outcomes = Counter()
    for family in FAMILIES.values():
        for seed in SEEDS:
            action = validate(write_asset(tmp_path / f"a{seed}.usda", member(family, seed)[1])).action
            outcomes["right" if action == family.advice else "review" if action == "review" else "wrong"] += 1
    assert outcomes["wrong"] == 0
    assert outcomes["review"] < 0.12 * outcomes.total()


def test_a_kept_origin_is_offered_no_fix_and_shows_no_fault():
    report = validate(CASES / "door.usda")
    assert report.message == "Keep the pivot: it is on the vertical edge of a panel."
    assert not report.checks["centered"].passed and not any(check.is_fault for check in report.checks.values())
    printed = run("validate", CASES / "door.usda", "--no-video").stdout
    assert printed.startswith("keep") and " fix " not in printed and " no " not in printed


def test_tilt_is_no_fault_where_the_shape_alone_makes_it_fail(tmp_path):
    tilt = validate(write_asset(tmp_path / "crate.usda", box())).checks["tilt"]
    assert (tilt.passed, tilt.is_fault) == (False, False)
    assert validate(write_asset(tmp_path / "crate.usda", moved(box(), 0, 0, -0.3))).checks["tilt"].is_fault


def test_a_pass_can_be_a_move(tmp_path):
    report = validate(write_asset(tmp_path / "microwave.usda", moved(box(), 3, 0, 0)))
    assert (report.status, report.action, report.advice.target) == ("pass", "move", "base")
    assert report.needs_attention


@pytest.mark.parametrize(("gap_m", "action"), [(0.015, "keep"), (-0.015, "keep"), (0.03, "move"), (-0.03, "move")])
def test_a_gap_counts_from_two_percent_of_the_height(gap_m, action, tmp_path):
    assert validate(write_asset(tmp_path / "crate.usda", moved(box(), 0, 0, gap_m))).action == action


def test_a_gap_under_two_millimetres_never_counts(tmp_path):
    coaster = box("B", (-0.05, -0.05, 0.0015), (0.05, 0.05, 0.01))
    assert validate(write_asset(tmp_path / "coaster.usda", coaster)).action == "keep"


@pytest.mark.parametrize(
    ("header", "offset", "way", "point_m", "point_stage"),
    [
        ('metersPerUnit = 1\nupAxis = "Z"', (3, -4, 0.5), "3 m along +X and 4 m along -Y:", (3, -4, 0), (3, -4, 0)),
        (
            'metersPerUnit = 0.1\nupAxis = "Y"',
            (-3, 2.5, 4),
            "30 cm along -X, 20 cm along +Y and 40 cm along +Z, which is (-3, 2, 4) in stage units:",
            (-0.3, -0.4, 0.2),
            (-3, 2, 4),
        ),
    ],
)
def test_directions_are_along_the_stages_own_axes(header, offset, way, point_m, point_stage, tmp_path):
    cube = prim("Cube", "C", "double size = 1", ops(translate=offset))
    advice = validate(write_asset(tmp_path / "crate.usda", cube, header=header)).advice
    assert way in advice.why
    assert (advice.point_m, advice.point_stage) == (pytest.approx(point_m), pytest.approx(point_stage))


def test_the_smallest_move_keeps_a_mug_on_its_foot(tmp_path):
    advice = validate(write_asset(tmp_path / "mug.usda", moved(MUG, 0, 0, -0.05))).advice
    assert (advice.action, advice.target, advice.point_m) == ("move", "foot", pytest.approx((0, 0, -0.05)))


def test_when_name_and_shape_disagree_a_person_chooses(tmp_path):
    report = validate(write_asset(tmp_path / "door.usda", moved(LEAF, -0.4, 0, -1)))
    assert report.action == "review" and '"door"' in report.message
    assert report.advice.target == report.origin.candidates[0].name
    assert "candidates" in run("validate", report.path, "--no-video").stdout


def test_the_folder_names_a_file_that_has_no_name_of_its_own(tmp_path):
    disc = prim("Cylinder", "C", "double radius = 0.1\ndouble height = 0.02")
    advice = {
        name: validate(write_asset(tmp_path / name / "model.usda", disc)).action for name in ("gear", "plate", "x")
    }
    assert advice == {"gear": "keep", "plate": "move", "x": "review"}


def test_a_scene_is_left_to_a_person_with_its_floor_first(tmp_path):
    report = validate(write_asset(tmp_path / "room.usda", moved(ROOM, 0, 0, 0.5)))
    assert (report.action, report.advice.target, report.advice.point_m) == (
        "review",
        "floor",
        pytest.approx((0, 0, 0.7)),
    )


def test_a_robot_keeps_the_frame_of_its_root_link(tmp_path):
    links = [box("trunk", (-0.3, -0.1, -0.05), (0.3, 0.1, 0.05), meta=BODY)]
    for n, x in enumerate((-0.25, 0.25)):
        links.append(box(f"limb{n}", (x - 0.02, -0.1, -0.4), (x + 0.02, 0.1, 0), meta=BODY))
        bodies = f"rel physics:body0 = <../trunk>\nrel physics:body1 = <../limb{n}>"
        frames = "\n".join(f"point3f physics:localPos{end} = ({x}, 0, 0)" for end in (0, 1))
        links.append(prim("PhysicsRevoluteJoint", f"j{n}", bodies, frames))
    report = validate(write_asset(tmp_path / "a.usda", *links))
    assert (report.action, report.origin.kind) == ("keep", "body")


@pytest.mark.parametrize(
    ("body", "target", "low", "high"),
    [
        (moved(MUG, 1, 1, 1), "foot", (-0.04, -0.04, 0), (0.1, 0.04, 0.1)),
        (moved(ROOM, 1, 0, 0), "floor", (-2, -2, -0.2), (4, 2, 2.6)),
        (moved(LEAF, 1, 2, 3), "keep", (1, 1.98, 3), (1.9, 2.02, 5)),
        (LEAF, "suggested", (0, -0.02, 0), (0.9, 0.02, 2)),
    ],
)
def test_targets_that_are_no_point_of_the_box(body, target, low, high, tmp_path):
    fix(write_asset(tmp_path / "a.usda", body), target, out=tmp_path / "fixed.usda")
    assert_box(validate(tmp_path / "fixed.usda"), low, high)


def test_the_artists_pivot_op_is_a_target(tmp_path):
    order = "['xformOp:translate:pivot', '!invert!xformOp:translate:pivot']"
    pivot = f"double3 xformOp:translate:pivot = (0.9, 0, 0.3)\nuniform token[] xformOpOrder = {order}\n"
    fix(write_asset(tmp_path / "a.usda", xform("Door", pivot, LEAF)), "pivot-op", out=tmp_path / "fixed.usda")
    assert_box(validate(tmp_path / "fixed.usda"), (-0.9, -0.02, -0.3), (0, 0.02, 1.7))
    with pytest.raises(FixError, match=r"b\.usda: it has no pivot op"):
        fix(write_asset(tmp_path / "b.usda", LEAF), "pivot-op", dry_run=True)


@pytest.fixture
def mixed(tmp_path):
    write_asset(tmp_path / "in" / "can.usda", CAN)
    write_asset(tmp_path / "in" / "mug.usda", moved(MUG, 0, 0, 0.05))
    write_asset(tmp_path / "in" / "gate.usda", LEAF)
    write_asset(tmp_path / "in" / "door.usda", moved(LEAF, -0.4, 0, -1))
    return tmp_path / "in"


def test_a_folder_fix_obeys_the_advice(mixed, tmp_path):
    printed = run("fix", mixed, "--out", tmp_path / "out").stdout
    assert "4 assets: 2 fixed, 2 left alone. 1 left for review." in printed
    assert_box(validate(tmp_path / "out" / "can.usda"), (-0.04, -0.04, 0), (0.04, 0.04, 0.12))
    assert_box(validate(tmp_path / "out" / "mug.usda"), (-0.04, -0.04, 0), (0.1, 0.04, 0.1))
    for name in ("gate.usda", "door.usda"):
        assert (tmp_path / "out" / name).read_bytes() == (mixed / name).read_bytes()


def test_a_folder_fix_takes_another_target_or_moves_all(mixed):
    def offsets(**options):
        return [result.offset_m for result in fix_folder(mixed, dry_run=True, jobs=1, **options)]

    still = (0, 0, 0)
    assert offsets(to="top") == [(0, 0, -0.06), still, still, pytest.approx((-0.03, 0, -0.15))]
    assert offsets(move_all=True)[1:3] == [pytest.approx((-0.05, 0, 1)), pytest.approx((-0.45, 0, 0))]


def test_every_format_gives_the_same_advice(mixed, tmp_path):
    wanted = {"can.usda": "move", "mug.usda": "move", "gate.usda": "keep", "door.usda": "review"}
    printed = run("validate", mixed, "--no-video", "--out", tmp_path / "out", "--csv", tmp_path / "a.csv").stdout
    report = read_report(tmp_path / "out")
    assert {name: entry["advice"]["action"] for name, entry in by_name(report).items()} == wanted
    assert report["summary"]["advice"] == {"keep": 1, "move": 2, "review": 1}
    assert "Advice: keep 1, move 2, review 1." in printed
    with open(tmp_path / "a.csv", encoding="utf-8-sig") as table:
        assert sorted(row["advice"] for row in csv.DictReader(table)) == sorted(wanted.values())
    page = (tmp_path / "out" / "report.html").read_text()
    rows = json.loads(page.split('type="application/json">')[1].split("</script>")[0])["rows"]
    assert [(row["verdict"], " fix " in (row["command"] or "")) for row in rows] == [
        ("move", True),
        ("move", True),
        ("review", False),
        ("keep", False),
    ]


@pytest.mark.parametrize(("name", "code"), [("can.usda", 1), ("door.usda", 1), ("gate.usda", 0)])
def test_strict_obeys_the_advice(name, code, mixed):
    assert run("validate", mixed / name, "--no-video", "--strict", expect=code).returncode == code


@pytest.mark.parametrize(
    ("name", "target"), [("door", "bottom-front-left"), ("wheel", "center"), ("ceiling_lamp", "top")], ids=str
)
def test_a_review_offers_first_what_the_name_suggests(name, target, tmp_path):
    report = validate(write_asset(tmp_path / f"{name}.usda", box("B", (0.4, 0.5, -2.4), (1.4, 1.1, -1.1))))
    assert (report.action, report.advice.target) == ("review", target)


@pytest.mark.parametrize(("gap_m", "confirmed"), [(0.05, True), (-0.05, True), (0.3, False), (-0.3, False)])
def test_a_declared_base_is_ruled_out_only_well_away_from_the_bottom(gap_m, confirmed, tmp_path):
    path = write_asset(tmp_path / "a.usda", moved(box(), 0, 0, gap_m))
    assert validate(path, Settings(intents={"*": "base"})).origin.confirmed == confirmed


@pytest.mark.parametrize(("joint", "separate"), [("", True), ("Fixed", False), ("Prismatic", False)])
def test_bodies_that_nothing_joins_are_separate_objects(joint, separate, tmp_path):
    bodies = [xform(name, ops(translate=(x, 0, 0)), box(), meta=BODY) for name, x in (("A", 2), ("B", 4))]
    body0 = "rel physics:body0 = </Asset/A>" if joint == "Fixed" else ""
    link = prim(f"Physics{joint}Joint", "J", body0, "rel physics:body1 = </Asset/B>") if joint else ""
    assert ("2 separate objects" in validate(write_asset(tmp_path / "a.usda", *bodies, link)).message) == separate


def test_a_floor_of_many_tiles_is_found_among_what_stands_on_it(tmp_path):
    tiles = [box(f"T{x}_{y}", (x - 3, y - 3, 0.3), (x - 2, y - 2, 0.5)) for x in range(6) for y in range(6)]
    things = [box(f"B{n}", (n - 3, 1, 0.5), (n - 2.7, 1.3, 0.9 + n / 3)) for n in range(5)]
    result = fix(write_asset(tmp_path / "hall.usda", *tiles, *things), "floor", dry_run=True)
    assert result.offset_m == pytest.approx((0, 0, -0.5))
