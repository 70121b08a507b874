"""The audit on buildings: what holds what, the map, and real scenes with planted faults."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from asset.pivot.validator import Settings, audit
from asset.pivot.validator.geometry.assembly import Assembly
from asset.pivot.validator.geometry.shapes import Mesh, Solid
from asset.pivot.validator.scene.probing import Prober
from asset.pivot.validator.scene.raster import grown, regions
from builders import CASES, ROOT, box, ops, write, xform

SMALL = ROOT / "tests" / "scenes"
ROOM = "".join(
    [
        box("Floor", (-5, -5, -0.2), (5, 5, 0)),
        box("Wall1", (-5.2, -5, 0), (-5, 5, 3)),
        box("Wall2", (5, -5, 0), (5.2, 5, 3)),
        box("Wall3", (-5, -5.2, 0), (5, -5, 3)),
        box("Wall4", (-5, 5, 0), (5, 5.2, 3)),
    ]
)
CEILING = box("Ceiling", (-5, -5, 3), (5, 5, 3.2))
BODY = 'apiSchemas = ["PhysicsRigidBodyAPI"]'


def faults(result):
    return {(f["code"], f["prim"].removeprefix("/World/")) for f in result["findings"] if f["severity"] != "info"}


def audited(folder, *body, **options):
    return audit(write(folder / "scene.usda", xform("World", *body), default="World"), **options)


def ros_map(yaml_file):
    """As Nav2's map_server reads it: the centres of the free cells, and of the occupied ones."""
    values = dict(line.split(": ") for line in Path(yaml_file).read_text().splitlines() if line)
    darkness = 1 - np.array(Image.open(Path(yaml_file).parent / values["image"]))[::-1].T / 255
    origin, cell = json.loads(values["origin"])[:2], float(values["resolution"])
    masks = darkness < float(values["free_thresh"]), darkness > float(values["occupied_thresh"])
    return [set(map(tuple, (origin + (np.argwhere(mask) + 0.5) * cell).round(3).tolist())) for mask in masks]


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "baked_scale": {("scale", "Giant"), ("floating", "Floater")},
        "ceiling_curtain": set(),
        "facing_doors": set(),
        "fix_moves_scene": {("floating", "Auto")},
        "in_wall": {("overlap", "Crate")},
        "off_slab": {("floating", "Lost")},
        "rigid_body": set(),
        "through_shelf": {("sunk", "Rice")},
        "wall_cupboard": set(),
        "wall_named_box": {("floating", "Rack")},
        "wall_picture": set(),
    }.items(),
)
def test_each_reduced_scene_gives_what_its_doc_says(name, expected):
    result = audit(SMALL / f"{name}.usda")
    assert faults(result) == expected
    assert result["occupancy"]["usable_m2"] == 100 or name.startswith(("wall_cupboard", "wall_named"))


HOLDING = {
    "a lifted cupboard against a wall": (box("A", (4.5, 0, 0.3), (5, 1, 1.3)), {("floating", "A")}),
    "a screen on a bracket": (box("A", (4.86, 0, 1), (4.92, 1, 1.6)), set()),
    "a picture off its wall": (box("A", (4.6, 0, 1), (4.63, 1, 1.6)), {("floating", "A")}),
    "a vase on a wall shelf": (
        box("A", (4.7, 0, 1), (5, 1, 1.03)) + box("B", (4.8, 0.4, 1.03), (4.9, 0.5, 1.3)),
        set(),
    ),
    "a vase over a wall shelf": (
        box("A", (4.7, 0, 1), (5, 1, 1.03)) + box("B", (4.8, 0.4, 1.08), (4.95, 0.55, 1.3)),
        {("floating", "B")},
    ),
    "a door with clearance": (box("A", (4, 0, 0.04), (4.99, 0.05, 2.1)), set()),
    "a handle on a door": (box("A", (4, 0, 0), (5, 0.05, 2.1)) + box("B", (4.1, 0.05, 1), (4.3, 0.1, 1.05)), set()),
    "a window in a solid wall": (box("A", (4.98, 0, 1), (5.22, 2, 2.2)), set()),
    "a light set into the ceiling": (CEILING + box("A", (0, 0, 2.99), (0.3, 0.3, 3.1)), set()),
    "a lamp with no ceiling": (box("Lamp", (0, 0, 1.8), (0.5, 0.5, 2.2)), set()),
    "a lamp short of its ceiling": (CEILING + box("Lamp", (0, 0, 1.8), (0.5, 0.5, 2.2)), {("floating", "Lamp")}),
    "a gap under 2 cm": (box("A", (0, 0, 0.015), (1, 1, 1)), set()),
    "a floating stack": (box("A", (0, 0, 1), (1, 1, 1.5)) + box("B", (0, 0, 1.5), (1, 1, 2)), {("floating", "A")}),
    "two that hold each other": (
        box("A", (0, 0, 1), (1, 1, 2)) + box("B", (0.2, 0.2, 0.8), (0.5, 0.5, 1)),
        {("floating", "B")},
    ),
    "a shelf 3 cm into a wall": (box("A", (4.5, 0, 0), (5.03, 1, 2)), set()),
    "a mug as tall as a house": (box("A", (-4, -4, 0), (4, 4, 10)), {("scale", "A")}),
    "links with joints": (
        xform(
            "Arm",
            xform("A", box("M", (0, 0, 0), (1, 1, 1)), meta=BODY),
            xform("B", box("M", (0.5, 0, 0.5), (3, 1, 0.9)), meta=BODY),
            'def PhysicsRevoluteJoint "J" {}',
        ),
        set(),
    ),
    "a wrapped reference": (
        xform("A", ops(translate=(0, 0, 1)), xform("Units", xform("Asset", meta=f"references = @{CASES}/crate.usda@"))),
        {("floating", "A")},
    ),
}


@pytest.mark.parametrize(("body", "expected"), HOLDING.values(), ids=HOLDING)
def test_what_holds_what(body, expected, tmp_path):
    assert faults(audited(tmp_path, ROOM, body)) == expected


def test_each_storey_has_its_map_and_its_floor(tmp_path):
    upstairs = xform("Up", ops(translate=(0, 0, 3.2)), ROOM, box("Bed", (0, 0, 0), (2, 1, 0.5)), meta='kind = "group"')
    result = audited(tmp_path, ROOM, upstairs, box("Sunk", (3, 3, 3.1), (4, 4, 4)), out=tmp_path)
    storeys = [(each["level_m"], each["usable_m2"], each["free_space_pct"]) for each in result["occupancy"]["storeys"]]
    assert storeys == [(0, 100, 100), (3.2, 100, 97)]
    assert faults(result) == {("sunk", "Sunk")} and result["occupancy"]["rating"] is None
    assert (1.025, 0.525) in ros_map(tmp_path / "occupancy.yaml")[0] & ros_map(tmp_path / "occupancy-2.yaml")[1]


@pytest.mark.parametrize(("robot_height_m", "is_free_under_table"), [(0.3, True), (1.0, False)])
def test_a_low_robot_drives_under_a_table_but_not_into_a_wardrobe(robot_height_m, is_free_under_table, tmp_path):
    legs = [box(f"Leg{x}{y}", (x, y, 0), (x + 0.05, y + 0.05, 0.7)) for x in (1, 3) for y in (2, 4)]
    table = xform("Table", box("Top", (1, 2, 0.7), (3.05, 4.05, 0.75)), *legs, meta='kind = "component"')
    wardrobe = box("Wardrobe", (-4, -3, 0), (-2, -1, 2))
    audited(tmp_path, ROOM, table, wardrobe, settings=Settings(robot_height_m=robot_height_m), out=tmp_path)
    free, occupied = ros_map(tmp_path / "occupancy.yaml")
    assert ((2.025, 3.025) in free) == is_free_under_table
    assert {(1.025, 2.025), (-3.025, -2.025), (5.025, 0.025)} <= occupied and (2.025, -3.025) in free


@pytest.mark.parametrize("seed", range(5))
def test_turned_copies_cover_the_cells_that_their_rectangles_do(seed, tmp_path):
    rng = np.random.default_rng(seed)
    poses = [(x + rng.uniform(-0.3, 0.3), y, rng.uniform(0, 360)) for x in (-3, 0, 3) for y in (-3, 0, 3)]
    crates = [
        xform(
            f"C{n}",
            ops(translate=(x, y, 0), rotateZ=turn, scale=(1.5, 1, 3)),
            meta=f"references = @{CASES}/crate.usda@",
        )
        for n, (x, y, turn) in enumerate(poses)
    ]
    audited(tmp_path, ROOM, *crates, out=tmp_path)
    free = np.array(sorted(ros_map(tmp_path / "occupancy.yaml")[0])) @ [1, 1j]
    for x, y, turn in poses:
        own = (free - complex(x, y)) * np.exp(-1j * np.radians(turn))
        assert 0 < np.maximum(np.abs(own.real) - 0.75, np.abs(own.imag) - 0.5).min() + 0.02 < 0.08


@pytest.mark.parametrize("seed", range(10))
def test_regions_and_growth_agree_with_a_plain_search(seed):
    mask = np.random.default_rng(seed).random((17, 23)) < 0.55
    labels, cells = regions(mask), set(map(tuple, np.argwhere(mask).tolist()))
    while cells:
        found = [cells.pop()]
        for x, y in found:
            beside = {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)} & cells
            cells -= beside
            found += beside
        assert sorted(found) == list(map(tuple, np.argwhere(labels == labels[found[0]]).tolist()))
    few = np.random.default_rng(seed).random((17, 23)) < 0.02
    near = [[few[max(x - 2, 0) : x + 3, max(y - 2, 0) : y + 3].any() for y in range(23)] for x in range(17)]
    assert grown(few, 2).tolist() == near


@pytest.mark.parametrize("seed", range(5))
def test_a_ray_meets_only_the_shape_that_it_is_cast_at(seed):
    rng = np.random.default_rng(seed)
    sides = 10 ** rng.uniform(-2, 2, (40, 3))
    shapes = [*map(Mesh.cuboid, sides), Solid(2, 1, 1, 1, rounded=True)]
    origins = rng.uniform(-2, 2, (40, 50, 3)) * sides[:, None]
    directions = rng.normal(size=origins.shape) * sides[:, None] - origins
    with np.errstate(divide="ignore"):
        crossings = np.sort([(sign * sides[:, None] / 2 - origins) / directions for sign in (-1, 1)], axis=0)
    enters, leaves = crossings[0].max(axis=2), crossings[1].min(axis=2)
    expected = np.where((enters < leaves) & (leaves > 0), np.where(enters > 0, enters, leaves), np.inf)
    prober = Prober(Assembly.of(shapes, np.tile(np.eye(4), (41, 1, 1))))
    np.testing.assert_allclose(prober.cast(np.arange(40), origins, directions), expected, rtol=1e-3, atol=1e-4)


@pytest.fixture
def scenes():
    if "PIVOT_SCENES" not in os.environ:
        pytest.skip("PIVOT_SCENES names no folder of labelled scenes")
    return Path(os.environ["PIVOT_SCENES"])


def test_real_scenes_give_their_faults_and_little_else(scenes):
    found = total = 0
    for name, expected in json.loads((scenes / "expected.json").read_text()).items():
        result = audit(scenes / name)
        assert faults(result) == {(code, prim.removeprefix("/World/")) for prim, code in expected["faults"].items()}
        if "floor_m2" in expected:
            assert result["occupancy"]["usable_m2"] == pytest.approx(expected["floor_m2"], rel=0.1)
        for file, planted in expected["planted"].items():
            findings = [f for f in audit(scenes / file)["findings"] if f["severity"] != "info"]
            found += any(planted["prim"] in (f["prim"], f["other"]) and f["code"] in planted["codes"] for f in findings)
            total += 1
    assert found >= 0.95 * total


def test_the_map_matches_the_one_that_a_robot_made(scenes, tmp_path):
    audit(scenes / "house" / "small_house.usda", Settings(robot_height_m=0.3), out=tmp_path)
    ours, robots = ros_map(tmp_path / "occupancy.yaml")[0], ros_map(scenes / "house" / "map.yaml")[0]
    assert len(ours & robots) / len(ours | robots) >= 0.9
