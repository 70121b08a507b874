"""--normalize, --turn and --scale, against the oracle and OpenUSD's own physics parser."""

import json

import numpy as np
import pytest
from pxr import Gf, Usd, UsdGeom

import oracle
from asset.pivot.validator import FixError, Settings, SettingsError, fix, fix_folder, validate
from awkward import ASSETS, LOW, physics_points, states, structure, validator_errors
from builders import BODY, ROOT, assert_box, box, codes, ops, prim, run, snapshot, write, write_asset, xform

CENTIMETRES_Y_UP = 'metersPerUnit = 0.01\nupAxis = "Y"'
SITUATIONS = ROOT / "tests" / "situations"
EVERY_PURPOSE = ("default", "render", "proxy", "guide")
REFUSED = {
    "keyed root": "/Asset is animated",
    "instancer root": "/Asset is a PointInstancer",
    "prototype drawn in place": "/Asset/I would end",
}
X30_Z90_DOUBLED = np.array(Gf.Matrix3d(Gf.Rotation((1, 0, 0), 30) * Gf.Rotation((0, 0, 1), 90))) * 2


def assert_reshaped(source, out, linear, offset_m):
    old, new = Usd.Stage.Open(str(source)), Usd.Stage.Open(str(out))
    for _ in states(old, new):
        assert [path for path, *_ in structure(new)] == [path for path, *_ in structure(old)]
        for time in (0, 4, 10):
            before, after = (oracle.points_by_prim(stage, time, purposes=EVERY_PURPOSE) for stage in (old, new))
            tolerance = 1e-4 * np.abs(np.vstack(list(before.values()))).max()
            for path, points in before.items():
                np.testing.assert_allclose(after[path], points @ linear + offset_m, atol=tolerance, err_msg=path)
        found = physics_points(new)
        for key, point in physics_points(old).items():
            wanted = as_z_up(point, old) @ linear + offset_m
            np.testing.assert_allclose(as_z_up(found[key], new), wanted, atol=tolerance, err_msg=str(key))
    assert validator_errors(new) <= validator_errors(old)


def as_z_up(point, stage):
    return point[[0, 2, 1]] * (1, -1, 1) if UsdGeom.GetStageUpAxis(stage) == "Y" else point


@pytest.mark.parametrize("normalize", [False, True], ids=["in its own units", "normalised"])
@pytest.mark.parametrize("is_referenced", [False, True], ids=["in the root layer", "in a payload"])
@pytest.mark.parametrize("name", ASSETS)
def test_everything_is_turned_and_scaled_as_one(name, is_referenced, normalize, tmp_path):
    source = write(tmp_path / "in" / "a.usda", *ASSETS[name], header=CENTIMETRES_Y_UP)
    if is_referenced:
        source = write(
            tmp_path / "in" / "b.usda", prim("", "Asset", meta="payload = @./a.usda@"), header=CENTIMETRES_Y_UP
        )
    out = tmp_path / "out" / "a.usda"
    if name in REFUSED:
        with pytest.raises(FixError, match=REFUSED[name]):
            fix(source, out=out, normalize=normalize, turn="x30,z90", scale=2)
        assert not out.exists()
        return
    result = fix(source, out=out, normalize=normalize, turn="x30,z90", scale=2)
    assert_reshaped(source, out, X30_Z90_DOUBLED, result.offset_m)
    report = validate(out)
    assert report == result.after
    assert not codes(report) & {"stale_extent", "stale_fix"}
    if normalize:
        assert (report.up_axis, report.meters_per_unit) == ("Z", 1)
        assert not codes(report) & {"needs_conversion", "root_transform"}


@pytest.mark.parametrize("name", sorted(ASSETS.keys() - REFUSED.keys()))
def test_undo_restores_the_layer_exactly(name, tmp_path):
    stage = Usd.Stage.Open(str(write(tmp_path / "a.usda", *ASSETS[name], header=CENTIMETRES_Y_UP)))
    before = stage.GetRootLayer().ExportToString()
    result = fix(stage, normalize=True, turn="y90", scale=3)
    assert stage.GetRootLayer().ExportToString() != before
    result.undo()
    assert stage.GetRootLayer().ExportToString() == before


# In grams and centimetres, and then in kilograms and metres.
SLIDER = {
    "physics:lowerLimit": (-20, -0.2),
    "physics:breakForce": (1e5, 1),
    "drive:linear:physics:targetPosition": (15, 0.15),
    "drive:linear:physics:stiffness": (5000, 5),
    "drive:linear:physics:maxForce": (2e5, 2),
    "physxJoint:armature": (1000, 1),
    "newton:friction": (1e5, 1),
}
HINGE = {
    "physics:lowerLimit": (-20, -20),
    "physics:breakTorque": (1e7, 1),
    "drive:angular:physics:targetPosition": (15, 15),
    "drive:angular:physics:damping": (3e7, 3),
    "physxLimit:angular:stiffness": (1e7, 1),
    "newton:armature": (1e7, 1),
}
MASS = {"physics:mass": (2500, 2.5), "physics:density": (0.7, 700), "physxRigidBody:sleepThreshold": (50, 0.005)}


def authored(values):
    return [f"float {name} = {old}" for name, (old, _) in values.items()]


def test_physics_is_converted_by_its_dimensions(tmp_path):
    link = xform("Link", LOW, *authored(MASS), "vector3f physics:velocity = (0, 100, 0)", meta=BODY)
    joints = [
        prim("PhysicsPrismaticJoint", "Slider", "rel physics:body1 = </Asset/Link>", *authored(SLIDER)),
        prim("PhysicsRevoluteJoint", "Hinge", "rel physics:body1 = </Asset/Link>", *authored(HINGE)),
    ]
    header = f"{CENTIMETRES_Y_UP}\nkilogramsPerUnit = 0.001"
    stage = Usd.Stage.Open(str(write_asset(tmp_path / "a.usda", link, *joints, header=header)))
    fix(stage, "keep", normalize=True)
    assert stage.GetMetadata("kilogramsPerUnit") == 1
    for name, values in (("Link", MASS), ("Slider", SLIDER), ("Hinge", HINGE)):
        found = {key: stage.GetPrimAtPath(f"/Asset/{name}").GetAttribute(key).Get() for key in values}
        assert found == pytest.approx({key: new for key, (_, new) in values.items()})
    link = stage.GetPrimAtPath("/Asset/Link")
    velocity = (
        UsdGeom.XformCache().GetLocalToWorldTransform(link).TransformDir(link.GetAttribute("physics:velocity").Get())
    )
    np.testing.assert_allclose(velocity, (0, 0, 1), atol=1e-6)


def test_a_scale_keeps_mass_and_density_and_turns_inertia_with_the_body(tmp_path):
    inertia = ["float3 physics:diagonalInertia = (1, 2, 3)", "double[] newton:inertia = [1, 2, 3, 0.5, 0, 0]"]
    stage = Usd.Stage.Open(str(write_asset(tmp_path / "a.usda", LOW, *authored(MASS), *inertia, meta=BODY)))
    fix(stage, "keep", scale=2, turn="x90")
    value = {attribute.GetName(): attribute.Get() for attribute in stage.GetDefaultPrim().GetAuthoredAttributes()}
    assert (value["physics:mass"], value["physics:density"]) == pytest.approx((2500, 0.7))
    axes = np.array(Gf.Matrix3d(Gf.Quatd(value["physics:principalAxes"])))
    np.testing.assert_allclose(
        axes.T @ np.diag(value["physics:diagonalInertia"]) @ axes, np.diag([4, 12, 8]), atol=1e-5
    )
    np.testing.assert_allclose(value["newton:inertia"], [4, 12, 8, 0, 2, 0], atol=1e-9)


def test_what_cannot_be_converted_is_refused_by_name(tmp_path):
    path = write_asset(tmp_path / "a.usda", xform("Link", LOW, "float physxOdd:reach = 3", meta=BODY))
    before = snapshot(tmp_path)
    with pytest.raises(FixError, match="/Asset/Link has physxOdd:reach"):
        fix(path, in_place=True, scale=2)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("options", [{"turn": "w90"}, {"turn": "x"}, {"scale": 0}, {"scale": -1}, {"scale": np.nan}])
def test_a_wrong_turn_or_scale_is_the_callers_mistake(options):
    with pytest.raises(SettingsError):
        fix(SITUATIONS / "can.usda", dry_run=True, **options)


def test_joints_and_materials_that_need_no_edit_are_not_taken_for_later_arrivals(tmp_path):
    joint = prim(
        "PhysicsFixedJoint", "Weld", "rel physics:body0 = </Asset/Base>", "rel physics:body1 = </Asset/Base/Top>"
    )
    look = prim("Scope", "Looks", prim("Material", "Red", meta="instanceable = true\nreferences = </Red>"))
    base = xform("Base", LOW, joint, xform("Top", LOW, meta=BODY), meta=BODY)
    write(tmp_path / "part.usda", xform("Asset", base, look), prim("Material", "Red", prim("Shader", "S")))
    path = write_asset(tmp_path / "a.usda", meta="payload = @./part.usda@")
    for options in ({"scale": 0.5}, {"turn": "y-12"}):
        assert "stale_fix" not in codes(fix(path, "keep", dry_run=True, **options).after)


def test_overrides_are_written_into_the_output(tmp_path):
    path = write_asset(tmp_path / "a.usda", box("Box", (0, 0, 1), (1, 2, 4)), header=CENTIMETRES_Y_UP)
    result = fix(path, out=tmp_path / "b.usda", settings=Settings(up_axis="Z", meters_per_unit=1))
    assert validate(tmp_path / "b.usda") == result.after
    assert_box(result.after, (-0.5, -1, 0), (0.5, 1, 3))


def test_a_fix_says_what_is_still_wrong_and_never_that_it_moved_by_nothing(tmp_path):
    assert "Still wrong (needs_conversion)" in fix(SITUATIONS / "convention.usda", dry_run=True).message
    lifted = xform("Body", ops(translate=(0, 0, 0.5)), box("Box", (-0.5, -0.5, -0.5), (0.5, 0.5, 0.5)), meta=BODY)
    result = fix(write_asset(tmp_path / "a.usda", lifted), dry_run=True, normalize=True)
    assert "(0, 0, 0)" not in result.message and "plain root" in result.message
    assert result.after.spawn.height_m == 0


def test_a_folder_is_normalised_whole_and_only_bad_pivots_move(tmp_path):
    write_asset(tmp_path / "in" / "crate.usda", box("Box", (-20, 30, -20), (20, 70, 20)), header=CENTIMETRES_Y_UP)
    door = box("Leaf", (0, 0, -2), (90, 200, 2))
    write_asset(tmp_path / "in" / "door.usda", door, header=CENTIMETRES_Y_UP)
    crate, door = (result.after for result in fix_folder(tmp_path / "in", out=tmp_path / "out", normalize=True))
    assert_box(crate, (-0.2, -0.2, 0), (0.2, 0.2, 0.4))
    assert_box(door, (0, -0.02, 0), (0.9, 0.02, 2))
    run("validate", tmp_path / "out", "--no-video", "--strict", "--out", tmp_path / "report")
    assert "normalize" in json.dumps(json.loads((tmp_path / "out" / "pivot-fixes.json").read_text()))


def test_normalising_a_plain_asset_changes_only_its_pivot(tmp_path):
    path = write_asset(tmp_path / "a.usda", box(low=(-0.5, -0.5, 1), high=(0.5, 0.5, 2)))
    assert fix(path, "keep", normalize=True, dry_run=True).status == "unchanged"
    assert_box(fix(path, normalize=True, out=tmp_path / "b.usda").after, (-0.5, -0.5, 0), (0.5, 0.5, 1))
