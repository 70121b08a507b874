import itertools
import math
import shutil

import numpy as np
import pytest
from PIL import Image
from pxr import Gf, Usd, UsdGeom

import oracle
from asset.pivot.validator import AssetError, SettingsError, placement, validate
from asset.pivot.validator.model.measures import Bounds
from builders import CASES, SAMPLES, orange, read_report, red, run


@pytest.mark.parametrize("meters_per_unit", [1, 0.01])
@pytest.mark.parametrize("name", ["y_up_centimetres", "root_lifts_centred_mesh", "no_default_prim", "door"])
def test_a_placed_asset_is_converted_turned_and_moved(name, meters_per_unit):
    stage = placement.new_stage()
    UsdGeom.SetStageMetersPerUnit(stage, meters_per_unit)
    placement.place_asset(stage, "/A", CASES / f"{name}.usda", (3, 0, 1), heading_deg=90)
    x, y, z = oracle.all_points(Usd.Stage.Open(str(CASES / f"{name}.usda"))).T
    np.testing.assert_allclose(oracle.all_points(stage), np.stack([3 - y, x, z + 1], axis=1), atol=1e-6)


def test_what_cannot_be_placed_says_why():
    with pytest.raises(AssetError, match=r"gone\.usda: No such file"):
        placement.place_asset(placement.new_stage(), "/A", "gone.usda")
    with pytest.raises(SettingsError, match="Z up"):
        placement.place_asset(Usd.Stage.CreateInMemory(), "/A", CASES / "crate.usda")


@pytest.mark.parametrize("seed", range(8))
def test_an_aimed_camera_looks_at_its_target_and_is_level(seed):
    eye, target = np.random.default_rng(seed).normal(size=(2, 3))
    stage = placement.new_stage()
    frustum = placement.aim_camera(stage, "/Camera", eye, target, fov_deg=50).GetCamera().frustum
    np.testing.assert_allclose(frustum.ComputeViewDirection(), (target - eye) / math.dist(eye, target), atol=1e-5)
    assert frustum.GetFOV(False) == pytest.approx(50, abs=1e-3)
    assert frustum.ComputeViewFrame()[0][2] == pytest.approx(0, abs=1e-6) and frustum.ComputeUpVector()[2] > 0


@pytest.mark.parametrize("seed", range(8))
def test_nothing_on_a_grid_overlaps(seed):
    rng = np.random.default_rng(seed)
    low = rng.normal(size=(rng.integers(1, 60), 3)) * 3
    boxes = np.stack([low, low + rng.exponential(size=low.shape) ** 3], axis=1)
    positions = np.array(placement.grid_positions([Bounds(*box) for box in boxes]))
    assert len(set(positions[:, 0])) == min(len(boxes), 8, math.ceil(math.sqrt(1.5 * len(boxes))))
    for a, b in itertools.combinations(boxes + positions[:, None], 2):
        assert (a[1, :2] < b[0, :2]).any() or (b[1, :2] < a[0, :2]).any()


def test_baked_waypoints_keep_the_conversion():
    stage = placement.new_stage()
    prim = placement.place_asset(stage, "/A", CASES / "y_up_centimetres.usda")
    placement.bake_waypoints(prim, [placement.Waypoint(10, (0, 0, 0)), placement.Waypoint(30, (4, 0, 0), (0, 0, 180))])
    assert (stage.GetStartTimeCode(), stage.GetEndTimeCode()) == (10, 30)
    np.testing.assert_allclose(oracle.all_points(stage, 20).max(axis=0), (2.3, 0.2, 0.9), atol=1e-6)


def test_zones():
    zone = placement.Zone("A", (0, 0), (2, 2))
    assert zone.contains((1, 2)) and zone.contains((0, 0), (2, 1)) and not zone.contains((1, 1), (3, 1))
    assert zone.overlaps(placement.Zone("B", (1, 1), (3, 3))) and not zone.overlaps(placement.Zone("C", (2, 0), (3, 3)))


def test_a_line_up_is_true_to_scale_portable_and_survives_a_bad_file(tmp_path):
    folder = shutil.copytree(SAMPLES, tmp_path / "here" / "assets")
    (folder / "empty.usd").write_bytes(b"")
    for _ in range(2):  # the second run must not line up the first one's stage
        run("lineup", tmp_path / "here", "--out", tmp_path / "here" / "out", expect=2)
    out = (tmp_path / "here").rename(tmp_path / "there") / "out"
    assert read_report(out / "lineup.json")["summary"]["error"] == 1
    stage = Usd.Stage.Open(str(out / "lineup.usda"))
    assert (UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)) == ("Z", 1)
    holders = stage.GetPrimAtPath("/World/Assets").GetChildren()
    assert len(holders) == 13
    top, hero = (
        UsdGeom.Camera.Get(stage, f"/World/Cameras/{name}").GetCamera().frustum for name in ("TopDown", "Hero")
    )
    for holder in holders:
        points, pivot = oracle.all_points(stage, root=holder.GetPath()), holder.GetAttribute("xformOp:translate").Get()
        expected = validate(SAMPLES / f"{holder.GetName()}.usda").bounds_m
        np.testing.assert_allclose([points.min(axis=0) - pivot, points.max(axis=0) - pivot], expected, atol=1e-4)
        assert pivot[2] == 0 and all(top.Intersects(Gf.Vec3d(*point)) for point in points[::17])
    floor_edge = oracle.all_points(stage, root="/World/Floor")[:, 1].min()
    np.testing.assert_allclose([*top.position[:2], *hero.position], [0, 0, 0, floor_edge + 3, 2.5], atol=1e-5)
    for name in ("top.png", "hero.png"):
        pixels = np.asarray(Image.open(out / name)).astype(int)
        assert orange(pixels).sum() > 2000 and red(pixels).sum() > 500
