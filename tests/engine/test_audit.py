import json

import pytest
from PIL import Image

import inputs
from asset.pivot.validator import Settings, Zone, audit, declare_intent
from builders import CASES, SAMPLES, box, instancer, ops, prim, read_report, run, write, write_asset, xform

FLOOR = box("Floor", (-10, -10, -0.2), (10, 10, 0))
WALLS = [
    box(f"Wall{n}", low, high)
    for n, (low, high) in enumerate(
        [((-6, -6, 0), (-5, 6, 4)), ((5, -6, 0), (6, 6, 4)), ((-5, -6, 0), (5, -5, 4)), ((-5, 5, 0), (5, 6, 4))]
    )
]


def placed(name, file, at=(0, 0, 0), meta="", **more):
    file = file if "/" in str(file) else CASES / f"{file}.usda"
    return xform(name, ops(translate=at, **more), meta=f"references = @{file}@\n{meta}")


@pytest.fixture
def check(tmp_path):
    def check(*body, settings=None, **options):
        check.result = audit(
            write(tmp_path / "scene.usda", xform("World", *body), default="World", **options), settings
        )
        assert check.result["status"] == "done", check.result["message"]
        return {(found["code"], (found["prim"] or "").rpartition("/")[2]) for found in check.result["findings"]}

    return check


def test_the_generated_warehouse_gives_its_planted_faults_and_nothing_else(tmp_path):
    planted = inputs.warehouse(tmp_path, 300)
    said = run("audit", tmp_path / "warehouse.usdc", "--out", tmp_path / "out", "--strict", expect=1).stdout
    result = read_report(tmp_path / "out" / "audit.json")
    assert sorted((found["code"], found["prim"]) for found in result["findings"]) == sorted(planted)
    [group] = result["faulty_assets"]
    assert group["asset"].endswith("tote.usda") and group["prims"] == ["/World/Tote1", "/World/Tote2"]
    assert group["fix"] in said
    details = {found["prim"]: (found["distance_m"], found["other"], found["blame"]) for found in result["findings"]}
    assert details["/World/HoveringOverDesk"] == (0.15, "/World/Desk", "placement")
    assert details["/World/Tote2"] == (0.2, "/World/Desk", "pivot")
    assert len(result["objects"]) == 324 and min(Image.open(tmp_path / "out" / "occupancy.png").size) > 600


FINE = {
    "stacked and turned": placed("A", "crate") + placed("B", "crate", (0.2, 0, 1), rotateZ=45),
    "touching at an angle": xform("G", ops(rotateZ=30), placed("A", "crate"), placed("B", "crate", (1, 0.3, 0))),
    "chair under a table": placed("T", SAMPLES / "table_y_up_cm.usda", rotateX=90, scale=(0.01,) * 3)
    + placed("C", SAMPLES / "chair.usda", (0, 0.3, 0)),
    "on a shelf": placed("S", SAMPLES / "shelf_off_centre.usda")
    + placed("A", "crate", (0.9, 0.5, 0.615), scale=(0.3,) * 3),
    "across two rails": xform(
        "Rails", ops(translate=(1, 0, 0)), box("A", (-2, 0.2, 0), (2, 0.25, 1)), box("B", (-2, -0.25, 0), (2, -0.2, 1))
    )
    + placed("A", "crate", (1, 0, 1)),
    "ball": prim("Sphere", "Ball", ops(translate=(0, 0, 2))) + placed("A", "crate"),
    "against a wall": WALLS[1] + placed("A", "crate", (4.5, 0, 0)),
    "fan on the ceiling": box("Ceiling", (-9, -9, 3), (9, 9, 3.2))
    + placed("F", SAMPLES / "fan_on_ceiling.usda", (0, 0, 3)),
    "duct under the ceiling": box("Ceiling", (-9, -9, 3), (9, 9, 3.2)) + placed("A", "crate", (0, 0, 2)),
    "a deliberate size": placed("A", "crate", scale=(2, 2, 2)),
    "hidden": xform("H", 'token visibility = "invisible"', placed("A", "crate", (0, 0, 5))),
}


@pytest.mark.parametrize("body", FINE.values(), ids=FINE)
def test_what_is_fine(body, check):
    assert check(FLOOR, body) == set()


FAULTY = {
    "twins": (placed("A", "crate") + placed("B", "crate"), {("overlap", "B")}),
    "one in another": (placed("A", "crate") + placed("B", "crate", scale=(0.3,) * 3), {("overlap", "B")}),
    "through a table": (
        placed("A", SAMPLES / "table_y_up_cm.usda", rotateX=90, scale=(0.01,) * 3)
        + placed("B", SAMPLES / "chair.usda"),
        {("overlap", "B")},
    ),
    "sunk in a crate": (placed("A", "crate") + placed("B", "crate", (0, 0, 0.9)), {("sunk", "B")}),
    "as deep as the slab": (placed("A", "crate", (0, 0, -0.2)), {("sunk", "A")}),
    "under the floor": (placed("A", SAMPLES / "fan_on_ceiling.usda"), {("sunk", "A")}),
    "floating side by side": (
        placed("A", "crate", (0, 0, 1)) + placed("B", "crate", (1, 0, 1)),
        {("floating", "A"), ("floating", "B")},
    ),
    "beside what would hold it": (placed("A", "crate") + placed("B", "crate", (1.2, 0, 1)), {("floating", "B")}),
    "floating by its pivot": (placed("A", "floating", meta="instanceable = true"), {("floating", "A")}),
    "named like a wall": (placed("WallLamp", "crate", (0, 0, 2)), {("floating", "WallLamp")}),
    "one instance": (
        instancer("I", [(0, 0, 0), (2, 0, 0), (4, 0, 1)], "<P>", "int64[] invisibleIds = [0]", placed("P", "crate")),
        {("floating", "I[2]")},
    ),
    "unconverted": (placed("A", SAMPLES / "lamp_cm.usda"), {("scale", "A")}),
    "converted twice": (placed("A", SAMPLES / "lamp_cm.usda", scale=(1e-4,) * 3), {("scale", "A")}),
    "too large": (box("Press", (-6, -6, 0), (6, 6, 3)) + placed("A", "crate", (8, 8, 0)), {("too_large", "Press")}),
    "missing asset": (placed("A", "gone") + placed("B", "crate", (0, 0, 1)), {("not_loaded", "A"), ("floating", "B")}),
    "broken asset": (
        box("A").replace("7, 5]", "7, 99]") + placed("B", "crate", (0, 0, 1)),
        {("broken_geometry", "A"), ("floating", "B")},
    ),
}


@pytest.mark.parametrize(("body", "expected"), FAULTY.values(), ids=FAULTY)
def test_what_is_faulty(body, expected, check):
    assert check(FLOOR, body) == expected


def test_a_y_up_scene_in_centimetres_with_a_raised_floor(check):
    floor = box("Slab", (-900, 180, -900), (900, 200, 900))
    good, high = (placed(name, "y_up_centimetres", at) for name, at in (("A", (0, 200, 0)), ("B", (100, 230, 0))))
    header = 'metersPerUnit = 0.01\nupAxis = "Y"'
    assert check(floor, good, high, placed("C", "crate", (300, 200, 0)), header=header) == {
        ("floating", "B"),
        ("scale", "C"),
    }
    assert check.result["findings"][-1]["distance_m"] == 0.3


def test_without_a_floor_the_ground_is_at_zero(check):
    assert check(placed("A", "crate"), placed("B", "midpoint", (3, 0, 0))) == {("sunk", "B")}
    assert check.result["findings"][0]["blame"] == "pivot"


def test_an_edited_copy_is_not_taken_for_its_siblings(check):
    edited = xform(
        "B",
        ops(translate=(3, 0, 0)),
        f'over "Box" {{\n{ops(translate=(0, 0, 1))}}}',
        meta=f"references = @{CASES / 'crate.usda'}@",
    )
    assert check(FLOOR, placed("A", "crate"), edited) == {("floating", "B")}


def test_a_referenced_room_is_looked_into(check, tmp_path):
    room = write_asset(tmp_path / "bay.usda", FLOOR, placed("A", "crate"), placed("B", "crate", (3, 0, 1)))
    assert check(placed("Bay", room)) == {("floating", "B")}


def test_a_declared_attachment_may_hang_from_equipment(check, tmp_path):
    declare_intent(SAMPLES / "fan_on_ceiling.usda", "attachment", out=tmp_path / "fan.usda")
    gantry = xform(
        "Gantry",
        ops(translate=(1, 0, 0)),
        box("Post", (1, -0.1, 0), (1.2, 0.1, 3)),
        box("Jib", (-2, -0.1, 3), (1.2, 0.1, 3.2)),
    )
    assert check(FLOOR, *WALLS, gantry, placed("F", tmp_path / "fan.usda", (0, 0, 3))) == set()
    assert check(FLOOR, *WALLS, gantry, placed("F", tmp_path / "fan.usda", (0, 0, 2))) == {("floating", "F")}


def test_zones(check):
    crates = (
        placed("RackA", "crate", (1, 1, 0)),
        placed("RackB", "crate", (3.8, 1, 0)),
        placed("Bin", "crate", (-5, -5, 0)),
    )
    storage, dock = Zone("Storage", (0, 0), (4, 4), ("Rack*",)), Zone("Dock", (4, 0), (8, 4))
    assert check(FLOOR, *crates, settings=Settings(zones=(storage,))) == {("outside_zone", "RackB")}
    assert check(FLOOR, *crates, settings=Settings(zones=(storage, dock))) == {
        ("outside_zone", "RackB"),
        ("outside_zone", "Bin"),
    }
    assert check(FLOOR, settings=Settings(zones=(dock, Zone("Lane", (7, 3), (9, 9))))) == {("zone_overlap", "")}


@pytest.mark.parametrize("is_one_mesh", [False, True])
def test_free_space_is_a_share_of_the_interior(is_one_mesh, check):
    building = xform("Site", FLOOR, *WALLS, meta='kind = "component"' if is_one_mesh else "")
    machines = [
        placed(f"M{n}", "crate", (x, y, 0), rotateZ=45, scale=(3, 3, 1))
        for n, (x, y) in enumerate([(-2.5, -2.5), (2.5, -2.5), (-2.5, 2.5), (2.5, 2.5)])
    ]
    assert check(building, *machines) == set()
    assert check.result["free_space_pct"] == pytest.approx(63, abs=1.5)  # a cell that an edge crosses is not free
    assert check.result["occupancy"]["usable_m2"] == pytest.approx(100, abs=2)
    assert check.result["occupancy"]["rating"] == "suits a warehouse"


def test_an_empty_scene_and_a_bad_file(check, tmp_path):
    assert check() == set() and check.result["free_space_pct"] is None
    assert "gone.usda: No such file" in run("audit", "gone.usda", "--out", "out", expect=2, cwd=tmp_path).stderr
    assert json.loads((tmp_path / "out" / "audit.json").read_text())["status"] == "error"


def test_a_copy_under_a_guide_neither_counts_nor_hides_the_others(check):
    for order in (1, -1):
        guide = xform("Guides", 'uniform token purpose = "guide"', placed("Ghost", "crate", (3, 0, 2)))
        assert check(FLOOR, *[guide, placed("A", "crate", (0, 0, 1))][::order]) == {("floating", "A")}


@pytest.mark.parametrize(
    ("free_pct", "rating"),
    [(39, "too dense for robots"), (41, "dense"), (56, "suits a warehouse"), (71, "sparse"), (81, "wasted space")],
)
def test_the_rating_follows_the_share_of_free_floor(free_pct, rating, check):
    depth = 20 * (1 - free_pct / 100)
    check(FLOOR, *(box(f"Rack{x + 10}", (x, -10, 0), (x + 2, depth - 10, 1.5)) for x in range(-10, 10, 2)))
    assert (check.result["free_space_pct"], check.result["occupancy"]["rating"]) == (pytest.approx(free_pct), rating)


def test_what_lies_in_a_closed_box_is_not_inside_its_walls(check):
    sides = [((-1, -1, 0), (1, 1, 0.1)), ((-1, -1, 0.9), (1, 1, 1))]
    sides += [((x, -1, 0.1), (x + 0.1, 1, 0.9)) for x in (-1, 0.9)]
    sides += [((-0.9, y, 0.1), (0.9, y + 0.1, 0.9)) for y in (-1, 0.9)]
    chest = xform("Chest", *(box(f"Side{n}", *side) for n, side in enumerate(sides)), meta='kind = "component"')
    assert check(FLOOR, chest, placed("A", "crate", (0, 0, 0.1), scale=(0.3,) * 3)) == set()
    assert check(FLOOR, box("Block", (-1, -1, 0), (1, 1, 1)), placed("A", "crate", scale=(0.3,) * 3)) == {
        ("overlap", "A")
    }
