"""What an audit leads to: a repair, a suggested command, a waiver, a baseline."""

import shlex
import shutil

import numpy as np
import pytest
from pxr import Usd

import oracle
from asset.pivot.validator import audit, placement
from builders import BODY, CASES, ROOT, box, instancer, ops, prim, read_report, run, snapshot, write, xform

FLOOR = box("Floor", (-20, -20, -0.2), (20, 20, 0))


def crate(name, at, file="crate", *body, **more):
    return xform(name, ops(translate=at, **more), *body, meta=f"references = @{CASES / file}.usda@")


def scene(folder, *body, **options):
    return write(folder / "scene.usda", xform("World", *body), default="World", **options)


def lows(path, time=None):
    points = oracle.points_by_prim(Usd.Stage.Open(str(path)), time)
    return {str(prim).split("/")[2]: found.min(axis=0).round(4).tolist() for prim, found in points.items()}


def test_a_repair_sets_stacks_down_and_leaves_the_scene_alone(tmp_path):
    body = [
        crate("Low", (0, 0, 0.3)),
        crate("OnLow", (0, 0, 1.3)),
        crate("OverThat", (0, 0, 2.5)),
        crate("Sunk", (3, 0, -0.2)),
        crate("OnSunk", (3, 0, 0.8)),
        xform("Turned", ops(rotateX=90, scale=(2, 2, 2)), crate("A", (3, 2, 0)), box("B", (5, 0, 0), (6, 1, 1))),
        crate("Lost", (50, 0, 1)),
        instancer("Many", [(-3, 0, 0), (-5, 0, 0.4)], "<P>", crate("P", (0, 0, 0))),
    ]
    path = scene(tmp_path, FLOOR, *body)
    before, old = snapshot(tmp_path), lows(path)
    said = run("audit", "scene.usda", "--repair", "out/repaired.usda", "--out", "out", cwd=tmp_path).stdout
    new = lows(tmp_path / "out" / "repaired.usda")
    assert [new[name][2] for name in ("Low", "OnLow", "OverThat", "Sunk", "OnSunk")] == [0, 1, 2, 0, 1]
    assert all(new[name][:2] == old[name][:2] for name in old) and snapshot(tmp_path).items() >= before.items()
    assert [found["prim"] for found in audit(tmp_path / "out" / "repaired.usda")["findings"]] == ["/World/Lost"]
    assert read_report(tmp_path / "out" / "audit.json")["repair"]["left"] == ["/World/Lost"] and "moves 7" in said


def test_a_repair_keeps_units_and_animation(tmp_path):
    keys = "double3 xformOp:translate.timeSamples = {0: (0, 30, 0), 10: (500, 30, 0)}\n"
    keys += 'uniform token[] xformOpOrder = ["xformOp:translate"]'
    cart = xform("Cart", keys, box("M", (0, 0, 0), (100, 100, 100)))
    header = 'metersPerUnit = 0.01\nupAxis = "Y"\nstartTimeCode = 0\nendTimeCode = 10\ntimeCodesPerSecond = 60'
    path = scene(tmp_path, box("Floor", (-900, -20, -900), (900, 0, 900)), cart, header=header)
    audit(path, repair=tmp_path / "repaired.usdc")
    assert lows(tmp_path / "repaired.usdc", 5)["Cart"] == pytest.approx(np.subtract(lows(path, 5)["Cart"], (0, 0, 0.3)))


@pytest.mark.parametrize("target", ["scene.usda", "part.usda", "layer.txt"])
def test_a_repair_replaces_nothing_that_the_scene_uses(target, tmp_path):
    shutil.copy(CASES / "floating.usda", tmp_path / "part.usda")
    scene(tmp_path, FLOOR, xform("A", meta="references = @./part.usda@"))
    before = snapshot(tmp_path)
    assert target in run("audit", "scene.usda", "--repair", target, expect=2, cwd=tmp_path).stderr
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("is_tuned", [False, True])
def test_a_suggested_command_moves_an_object_only_by_its_gap(is_tuned, tmp_path):
    for name in ("fix_moves_scene.usda", "a_crate_off.usda"):
        shutil.copy(ROOT / "tests" / "scenes" / name, tmp_path)
    path = tmp_path / "fix_moves_scene.usda"
    if not is_tuned:
        path.write_text(path.read_text().replace("-0.04", "0"))
    [faulty] = audit(path)["faulty_assets"]
    run(*shlex.split(faulty["fix"])[1:], cwd=tmp_path)
    new = lows(tmp_path / "fix_moves_scene_repaired.usda" if is_tuned else path)
    assert (new["Auto"], new["Tuned"]) == ([0, 0, 0], [-3, 0, 0])


def test_waivers_and_a_baseline_leave_only_what_is_new(tmp_path):
    old = [FLOOR, crate("Art", (0, 0, 1)), crate("Known", (3, 0, 1)), crate("Copy", (6, 0, 0), "floating")]
    scene(tmp_path, *old)
    (tmp_path / "pivot-validator.toml").write_text(
        '[waivers]\n"/World/Art" = ["floating"]\n"floating.usda" = ["floating"]'
    )
    run("audit", "scene.usda", "--out", "first", "--strict", "--repair", "repaired.usda", expect=1, cwd=tmp_path)
    assert read_report(tmp_path / "first" / "audit.json")["repair"]["moved"] == ["/World/Known"]
    gate = ["audit", "scene.usda", "--strict", "--baseline", "first/audit.json"]
    assert "1 in the baseline" in run(*gate, cwd=tmp_path).stdout
    scene(tmp_path, *old, crate("New", (9, 0, 1)))
    assert "1 finding to look at" in run(*gate, expect=1, cwd=tmp_path).stdout


def test_findings_are_sorted_by_size_and_every_one_is_marked(tmp_path):
    spots = [(n % 25 * 1.5 - 18, n // 25 * 1.5 - 18, 0.1 + n / 1000) for n in range(600)]
    result = audit(scene(tmp_path, FLOOR, instancer("I", spots, "<P>", crate("P", (0, 0, 0)))), out=tmp_path)
    assert [found["prim"] for found in result["findings"]] == [f"/World/I[{n}]" for n in reversed(range(600))]
    assert (
        result["findings"][-1]["position_m"] == [-18, -18, 0.1]
        and (tmp_path / result["findings"][0]["picture"]).exists()
    )
    assert len(result["pictures"][0]["marks"]) == 600


def test_an_asset_can_be_placed_on_what_is_beneath_it():
    stage = placement.new_stage()
    placement.place_asset(stage, "/World/A", CASES / "midpoint.usda", (2, 0, 0), drop=True)
    placement.place_asset(stage, "/World/B", CASES / "y_up_centimetres.usda", (2, 0, 5), drop=True)
    low, high = (oracle.all_points(stage, root=f"/World/{name}")[:, 2] for name in "AB")
    assert (low.min(), high.min()) == pytest.approx((0, low.max()), abs=1e-4)
    assert stage.GetDefaultPrim().GetPath() == "/World"


@pytest.mark.parametrize("world_side", [0, 1])
def test_a_repair_takes_a_joint_to_the_world_along(world_side, tmp_path):
    target = f"rel physics:body{1 - world_side} = </World/Arm>"
    anchor = prim("PhysicsFixedJoint", "Anchor", target, f"point3f physics:localPos{world_side} = (2, 0, 0.5)")
    path = scene(tmp_path, FLOOR, xform("Arm", ops(translate=(2, 0, 0.5)), box(), meta=BODY), anchor)
    audit(path, repair=tmp_path / "repaired.usda")
    stage = Usd.Stage.Open(str(tmp_path / "repaired.usda"))
    assert lows(tmp_path / "repaired.usda")["Arm"][2] == 0
    assert stage.GetAttributeAtPath(f"/World/Anchor.physics:localPos{world_side}").Get() == (2, 0, 0)
    assert stage.GetAttributeAtPath(f"/World/Anchor.physics:localPos{1 - world_side}").Get() == (0, 0, 0)
