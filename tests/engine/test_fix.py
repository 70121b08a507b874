"""Every fix is checked by the oracle, and by OpenUSD's own physics parser and validators where it has them."""

import itertools
import json
import shutil
import zipfile

import numpy as np
import pytest
from pxr import Sdf, Usd, UsdGeom, UsdPhysics, UsdUtils

import inputs
import oracle
from asset.pivot.validator import FixError, SettingsError, declare_intent, fix, validate
from asset.pivot.validator.core import limits
from asset.pivot.validator.usd.edit import moves
from awkward import (
    ASSETS,
    INSTANCE,
    LOW,
    OFF,
    RESET,
    anchored,
    body,
    physics_points,
    states,
    structure,
    validator_errors,
)
from builders import (
    CASES,
    SAMPLES,
    assert_box,
    box,
    codes,
    known_answers,
    ops,
    prim,
    run,
    selecting,
    variants,
    write,
    write_asset,
    xform,
)


def assert_moved(source, out, offset_m, times=(None,)):
    old, new = Usd.Stage.Open(str(source)), Usd.Stage.Open(str(out))
    for _ in states(old, new):
        assert structure(new) == structure(old)
        for time in times:
            before, after = (
                oracle.points_by_prim(s, time, purposes=("default", "render", "proxy", "guide")) for s in (old, new)
            )
            tolerance = 1e-5 * np.abs(np.vstack(list(before.values()))).max()
            for path, points in before.items():
                np.testing.assert_allclose(after[path], points + offset_m, atol=tolerance, err_msg=path)
        shift = (offset_m[0], offset_m[2], -offset_m[1]) if UsdGeom.GetStageUpAxis(old) == "Y" else offset_m
        moved = physics_points(new)
        for key, point in physics_points(old).items():
            np.testing.assert_allclose(moved[key], point + shift, atol=tolerance, err_msg=str(key))
    assert validator_errors(new) <= validator_errors(old)


def assert_fixed(source, out, times=(None,)):
    result = fix(source, out=out)
    report = validate(out)
    assert report.status == "pass" and report.score == result.after.score >= 0.9
    assert "stale_extent" not in codes(report)
    assert_moved(source, out, result.offset_m, times)
    assert fix(out, dry_run=True).status == "unchanged"
    return Usd.Stage.Open(str(out))


@pytest.mark.parametrize(("path", "expected"), known_answers(lambda expected: expected["reason"] == "below_threshold"))
def test_every_known_asset_below_the_threshold_passes_after_a_fix(path, expected, tmp_path):
    stage = assert_fixed(path, tmp_path / path.name)
    if root := stage.GetDefaultPrim():
        assert UsdGeom.XformCache().GetLocalToWorldTransform(root).ExtractTranslation().GetLength() < 1e-6


@pytest.mark.parametrize("is_referenced", [False, True], ids=["in the root layer", "in a payload"])
@pytest.mark.parametrize("name", ASSETS)
def test_the_geometry_moves_as_one(name, is_referenced, tmp_path):
    source = write(tmp_path / "in" / "a.usda", *ASSETS[name])
    if is_referenced:
        source = write(tmp_path / "in" / "b.usda", prim("", "Asset", meta="payload = @./a.usda@"))
    originals = {path: path.read_bytes() for path in source.parent.iterdir()}
    stage = assert_fixed(source, tmp_path / "out" / "a.usda", times=(0, 4, 10))
    assert originals == {path: path.read_bytes() for path in source.parent.iterdir()}
    assert not [a for p in stage.Traverse() for a in p.GetAttributes() if a.GetName().startswith("xformOp:translate:")]
    bodies = [found for found in stage.Traverse() if found.HasAPI(UsdPhysics.RigidBodyAPI)]
    if len(bodies) == 1:
        assert UsdGeom.XformCache().GetLocalToWorldTransform(bodies[0]).ExtractTranslation().GetLength() < 1e-6


@pytest.mark.parametrize("is_referenced", [False, True])
@pytest.mark.parametrize("name", ASSETS)
def test_undo_restores_the_layer_exactly(name, is_referenced, tmp_path):
    source = write(tmp_path / "a.usda", *ASSETS[name])
    if is_referenced:
        source = write(tmp_path / "b.usda", prim("", "Asset", meta="references = @./a.usda@"))
    stage = Usd.Stage.Open(str(source))
    before = [layer.ExportToString() for layer in stage.GetUsedLayers()]
    result = fix(stage)
    assert validate(stage).score >= 0.9
    result.undo()
    assert [layer.ExportToString() for layer in stage.GetUsedLayers()] == before


@pytest.mark.parametrize(
    ("target", "low"),
    [
        ("center", (-0.5, -0.25, -0.5)),
        ("top", (-0.5, -0.25, -1)),
        ("back", (-0.5, -0.5, -0.5)),
        ("Bottom-Left", (0, -0.25, 0)),
        ("top-front-right", (-1, 0, -1)),
        ("suggested", (-0.5, -0.25, 0)),
        ("1, 2,-0.4", (0, 0, 0)),
        ((1, 1, 1), (0, 1, -1.4)),
    ],
)
def test_targets(target, low, tmp_path):
    assert_box(fix(write_asset(tmp_path / "a.usda", LOW), target, dry_run=True).after, low, np.add(low, (1, 0.5, 1)))


@pytest.mark.parametrize("target", ["middle", "top-bottom", "1,2", "nan,0,0", ""])
def test_an_unknown_target_lists_the_known_ones(target):
    with pytest.raises(SettingsError, match="base, center, top"):
        fix(CASES / "crate.usda", target, dry_run=True)


def test_a_prim_in_a_scene_keeps_its_geometry_where_it_is(tmp_path):
    chair = xform(
        "Chair", ops(translate=(3, 0, 0), rotateZ=45), body(), anchored(None).replace("/Asset/", "/Asset/Chair/")
    )
    source = write_asset(tmp_path / "a.usda", chair, box("Other"))
    assert fix(source, out=tmp_path / "b.usda", prim="/Asset/Chair").after.status == "pass"
    assert_moved(source, tmp_path / "b.usda", (0, 0, 0))


def test_a_translation_on_the_root_is_handed_down():
    result = fix(CASES / "root_lifts_centred_mesh.usda", dry_run=True)
    assert (result.offset_m, result.after.status, result.after.findings) == ((0, 0, 0), "pass", ())


def test_extents_are_true_afterwards(tmp_path):
    hint = f"float3[] extentsHint = {list(OFF)}"
    source = write_asset(tmp_path / "a.usda", hint, box("Box", *OFF, "float3[] extent = [(0, 0, 0), (9, 9, 9)]"))
    stage = assert_fixed(source, tmp_path / "b.usda")
    np.testing.assert_allclose(
        stage.GetAttributeAtPath("/Asset.extentsHint").Get(), [(-0.5, -0.25, 0), (0.5, 0.25, 1)], atol=1e-6
    )
    np.testing.assert_allclose(stage.GetAttributeAtPath("/Asset/Box.extent").Get(), OFF, atol=1e-6)


@pytest.mark.parametrize("packaged", [False, True], ids=["from a folder", "from a package"])
@pytest.mark.parametrize("suffix", [".usda", ".usd", ".usdc", ".usdz"])
def test_references_and_textures_resolve_from_the_new_place(suffix, packaged, tmp_path):
    write_asset(tmp_path / "in" / "parts" / "box.usda", LOW)
    (tmp_path / "in" / "wood.png").write_bytes(b"wood")
    material = prim("Material", "M", prim("Shader", "S", "asset inputs:file = @wood.png@"))
    source = write_asset(tmp_path / "in" / "a.usda", material, meta="references = @./parts/box.usda@")
    if packaged:
        assert UsdUtils.CreateNewUsdzPackage(str(source), str(tmp_path / "a.usdz"))
        source = tmp_path / "a.usdz"
    out = tmp_path / "far" / "away" / f"b{suffix}"
    stage = assert_fixed(source, out)
    assert stage.GetAttributeAtPath("/Asset/M/S.inputs:file").Get().resolvedPath
    assert [path.name for path in out.parent.iterdir()] == [out.name]
    if suffix == ".usdz":
        assert len(zipfile.ZipFile(out).namelist()) == 3
    else:
        assert str(tmp_path) not in stage.GetRootLayer().ExportToString()


def test_sublayer_offsets_udims_and_search_paths_survive_a_move(tmp_path):
    write_asset(tmp_path / "in" / "sub.usda", LOW)
    shader = prim("Shader", "S", "asset inputs:a = @tex/a.<UDIM>.png@\nasset info:mdl:sourceAsset = @OmniPBR.mdl@")
    source = write_asset(tmp_path / "in" / "a.usda", shader, header="subLayers = [@sub.usda@ (offset = 5)]")
    fix(source, out=tmp_path / "b.usda")
    text = (tmp_path / "b.usda").read_text()
    assert all(part in text for part in ("@./in/sub.usda@ (offset = 5)", "@./in/tex/a.<UDIM>.png@", "@OmniPBR.mdl@"))


@pytest.mark.parametrize(
    ("prims", "cause"),
    [
        ([xform("Asset", LOW, xform("Legs", meta="references = @./gone.usda@"))], "gone.usda"),
        ([prim("Sphere", "Asset")], "/Asset is a Sphere"),
        (
            [xform("Asset", xform("A", meta=INSTANCE)), xform("Part", box("Free", *OFF, RESET))],
            "/Asset/A/Free has to move",
        ),
        ([xform("Asset")], "Nothing is drawn"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(prims, cause, tmp_path):
    source = write(tmp_path / "a.usda", *prims)
    original = source.read_bytes()
    assert cause in run("fix", source, "--in-place", expect=2).stderr
    assert source.read_bytes() == original and list(tmp_path.iterdir()) == [source]


def test_a_wrong_plan_is_caught_by_measuring_again(tmp_path, monkeypatch):
    monkeypatch.setattr(moves._Planner, "move_connectors", lambda self: None)
    with pytest.raises(FixError, match=r"/Asset/ToWorld\.physics:localPos0 would end"):
        fix(CASES / "flat_arm_with_joints.usda", out=tmp_path / "a.usda")
    assert not list(tmp_path.iterdir())


def test_in_place_needs_its_flag_and_keeps_every_backup(tmp_path):
    path = tmp_path / "a.usd"
    original = shutil.copy(CASES / "midpoint.usda", path).read_bytes()
    run("fix", path, expect=2)
    assert "will not be overwritten" in run("fix", path, "--out", path, expect=2).stderr
    assert "Would move the geometry by (0, 0, 0.5) m" in run("fix", path, "--dry-run").stdout
    assert path.read_bytes() == original
    run("fix", path, "--in-place")
    fixed = path.read_bytes()
    assert "already there" in run("fix", path, "--in-place").stdout
    run("fix", path, "--in-place", "--to", "top")
    assert [(tmp_path / name).read_bytes() for name in ("a.usd.bak", "a.usd.2.bak")] == [original, fixed]
    assert fixed.startswith(b"#usda") and len(list(tmp_path.iterdir())) == 3


def test_over_a_folder_what_is_meant_is_left_alone_unless_told(tmp_path):
    folder = shutil.copytree(SAMPLES, tmp_path / "in")
    declare_intent(folder / "mug_floating.usda", "keep", in_place=True)
    said = run("fix", folder, "--out", tmp_path / "some").stdout
    spared = {
        "arm",
        "arm_flat_hierarchy",
        "chair",
        "lamp_cm",
        "table_y_up_cm",
        "door_on_hinge",
        "fan_on_ceiling",
        "mug_floating",
        "wheel_on_axle",
    }
    manifest = json.loads((tmp_path / "some" / "pivot-fixes.json").read_text())["assets"]
    assert {entry["path"].removesuffix(".usda") for entry in manifest if entry["status"] == "left_alone"} == spared
    assert said.count("Left alone") == len(spared) and "declared as keep" in said
    run("fix", folder, "--out", tmp_path / "all", "--all")
    passed = {path.stem for path in (tmp_path / "all").glob("*.usda") if validate(path).score >= 0.9}
    assert passed == {path.stem for path in SAMPLES.glob("*.usda")} - {"mug_floating"}
    assert (
        Sdf.Layer.FindOrOpen(str(folder / "chair_sunk.usda")).ExportToString()
        == (SAMPLES / "chair_sunk.usda").read_text()
    )


def test_in_place_over_a_folder_does_not_move_a_file_under_those_that_use_it(tmp_path):
    part = write_asset(tmp_path / "z_plain.usda", LOW)
    wrapper = write_asset(tmp_path / "a_red.usda", xform("Part", meta="references = @./z_plain.usda@"))
    assert "a_red.usda uses it" in run("fix", tmp_path, "--in-place").stdout
    assert (validate(wrapper).score, validate(part).score) == (0.9, 0.0)
    run("fix", tmp_path, "--in-place", "--all")
    assert (validate(wrapper).score, validate(part).score) == (0.9, 0.9)


def test_a_folder_reached_through_a_link_keeps_its_relative_paths(tmp_path):
    write_asset(tmp_path / "deep" / "real" / "box.usda", LOW)
    write_asset(tmp_path / "deep" / "real" / "a.usda", meta="references = @./box.usda@")
    (tmp_path / "link").symlink_to(tmp_path / "deep" / "real")
    fix(tmp_path / "link" / "a.usda", in_place=True)
    assert "@./box.usda@" in (tmp_path / "link" / "a.usda").read_text()


def test_many_parts_with_variants_of_their_own_are_right_in_any_combination(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VARIANT_STATES", 3)
    poses = {name: f"\n{ops(translate=(n, 0, 1))}" for n, name in enumerate("abc")}
    parts = [xform(f"P{n}", LOW, variants("pose", **poses), meta=selecting(pose="abc"[n % 3])) for n in range(30)]
    source = write_asset(tmp_path / "a.usda", *parts)
    offset_m = fix(source, out=tmp_path / "b.usda").offset_m
    old, new = (Usd.Stage.Open(str(tmp_path / name)) for name in ("a.usda", "b.usda"))
    for choices in np.random.default_rng(0).choice(list("abc"), (4, 30)):
        for stage, (n, choice) in itertools.product((old, new), enumerate(choices)):
            stage.GetPrimAtPath(f"/Asset/P{n}").GetVariantSet("pose").SetVariantSelection(str(choice))
        np.testing.assert_allclose(oracle.all_points(new), oracle.all_points(old) + offset_m, atol=1e-6)


@pytest.mark.parametrize("mesh", ["/Asset/Rock", "/Rock"], ids=["an op changes", "the points change"])
@pytest.mark.parametrize("suffix", [".usdc", ".usd", ".usda"])
def test_a_binary_file_is_fixed_without_keeping_its_old_points(mesh, suffix, tmp_path):
    stage = inputs.new_asset(tmp_path / "rock.usdc")
    inputs.add_rock(stage, mesh, 20_000, lift=0.5)
    stage.GetRootLayer().defaultPrim = mesh.split("/")[1]
    stage.Save()
    before, points = (tmp_path / "rock.usdc").read_bytes(), oracle.all_points(stage)
    out = tmp_path / f"fixed{suffix}"
    result = fix(tmp_path / "rock.usdc", out=out)
    np.testing.assert_allclose(oracle.all_points(Usd.Stage.Open(str(out))), points + result.offset_m, atol=1e-6)
    assert result.offset_m[2] == pytest.approx(-0.5) and (tmp_path / "rock.usdc").read_bytes() == before
    assert out.read_bytes().startswith(b"#usda") if suffix == ".usda" else out.stat().st_size < 1.05 * len(before)
