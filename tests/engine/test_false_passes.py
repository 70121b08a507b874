"""A run passes only what it judged, a reused result equals a fresh one, and one asset costs only itself."""

import os
import time
from pathlib import Path

import pytest

from asset.pivot.validator import SettingsError, fix_folder, validate, validate_library
from builders import (
    BODY,
    box,
    by_name,
    codes,
    ops,
    over,
    prim,
    read_report,
    run,
    selecting,
    variants,
    write,
    write_asset,
    xform,
)

HIGH = (-0.5, -0.5, 2), (0.5, 0.5, 3)
FLOATING = box("Box", *HIGH)
LOOKS = prim("Scope", "Looks", prim("Material", "Wood"))
HEADER = 'metersPerUnit = 1\nupAxis = "Z"\n'


def assets_in(folder, **options):
    return {Path(report.path).stem for report in validate_library(folder, jobs=0, **options).result.assets}


def over_sublayers(path, *prims, layers):
    return write(path, *prims, header=f"{HEADER}subLayers = [{', '.join(f'@./{name}.usda@' for name in layers)}]")


USERS_THAT_HIDE = {
    "another variant": lambda path: write_asset(
        path, variants("v", a=f"\n{box()}", b="(payload = @./other.usda@) {}"), meta=selecting(v="a")
    ),
    "one prim of it": lambda path: write_asset(
        path, box(), prim("", "C", meta="references = @./other.usda@</Asset/Box>")
    ),
    "a preview with a plinth": lambda path: over_sublayers(path, over("Asset", box("Plinth")), layers=["other"]),
    "with a part hidden": lambda path: over_sublayers(
        path, over("Asset", over("Lid", 'token visibility = "invisible"')), layers=["other"]
    ),
    "placed": lambda path: write_asset(path, xform("C", meta="payload = @./other.usda@")),
    "wrapped": lambda path: write_asset(path, meta="references = @./other.usda@"),
}


@pytest.mark.parametrize("write_user", USERS_THAT_HIDE.values(), ids=USERS_THAT_HIDE)
def test_a_file_whose_geometry_was_not_judged_as_another_asset_is_an_asset(write_user, tmp_path):
    write_asset(tmp_path / "other.usda", FLOATING, box("Lid", *HIGH))
    write_user(tmp_path / "user.usda")
    assert assets_in(tmp_path) == {"user", "other"}


def test_a_variant_that_was_judged_is_a_part(tmp_path):
    write_asset(tmp_path / "other.usda", FLOATING)
    choice = variants("v", a=" ", b="(payload = @./other.usda@) {}")
    write_asset(tmp_path / "user.usda", choice, meta=selecting(v="a"))
    assert assets_in(tmp_path) == {"user", "other"}
    assert assets_in(tmp_path, variant_set="v") == {"user"}


def test_layers_and_libraries_of_one_asset_are_parts(tmp_path):
    meshes = prim("Scope", "Meshes", box("Leg"), box("Unused"))
    write(tmp_path / "meshes.usda", meshes, default="Meshes")
    write_asset(tmp_path / "legs.usda", prim("Mesh", "Leg", meta="references = @./meshes.usda@</Meshes/Leg>"))
    write_asset(tmp_path / "top.usda", FLOATING)
    write(tmp_path / "physics.usda", over("Asset", "float physics:mass = 1"))
    write(tmp_path / "lights.usda", xform("Rig", prim("DomeLight", "Sky")), default="Rig")
    write(tmp_path / "materials.usda", xform("World", LOOKS), default="World")
    over_sublayers(tmp_path / "table.usda", layers=["physics", "top", "legs"])
    write_asset(tmp_path / "room.usda", box(), xform("Lights", meta="references = @./lights.usda@"))
    assert assets_in(tmp_path) == {"table", "room"}


@pytest.mark.parametrize(
    "body", [xform("Geometry") + LOOKS, LOOKS, box("Box", *HIGH, 'token visibility = "invisible"')], ids=range(3)
)
def test_an_export_that_lost_its_meshes_is_an_asset(body, tmp_path):
    write_asset(tmp_path / "chair.usda", body)
    assert assets_in(tmp_path) == {"chair"}


def test_a_run_that_judged_nothing_does_not_exit_0(tmp_path):
    write(tmp_path / "in" / "looks.usda", LOOKS, default=None)
    for command in ("validate in", "lineup in", "fix in --dry-run"):
        assert "No asset was judged" in run(*command.split(), expect=2, cwd=tmp_path).stderr
    assert "nothing was audited" in run("audit", "in/looks.usda", expect=2, cwd=tmp_path).stderr
    with pytest.raises(SettingsError, match="variant set named 'typo'"):
        validate_library(write_asset(tmp_path / "a.usda", box()), variant_set="typo", jobs=0)


@pytest.fixture
def status(tmp_path):
    """The status of a.usda from a run that may reuse, which must be that of a fresh run too."""

    def status(**environment):
        time.sleep(0.05)  # a file that has only just changed is never reused
        reports = []
        for out in ("kept", f"fresh{time.monotonic_ns()}"):
            run("validate", "in/a.usda", "--no-video", "--out", out, cwd=tmp_path, env={**os.environ, **environment})
            reports.append(read_report(tmp_path / out))
        assert reports[0] == reports[1]
        return reports[0]["assets"][0]["reason"]

    return status


CLIP_SETS = {
    "template": 'string templateAssetPath = "./clip.##.usda"\ndouble templateStartTime = 0\ndouble templateEndTime = 1\ndouble templateStride = 1',  # noqa: E501
    "listed": "asset[] assetPaths = [@./clip.00.usda@, @./clip.01.usda@]\ndouble2[] active = [(0, 0), (1, 1)]",
}


@pytest.mark.parametrize("clip_set", CLIP_SETS.values(), ids=CLIP_SETS)
def test_missing_clips_are_incomplete_until_they_arrive_and_are_watched(clip_set, status, tmp_path):
    clips = f'clips = {{dictionary default = {{\n{clip_set}\nstring primPath = "/Asset"\n}}}}'
    write_asset(tmp_path / "in" / "a.usda", box(), prim("Points", "P"), meta=clips, header=f"{HEADER}startTimeCode = 0")
    assert status() == "incomplete"
    for height, reason in ((0.5, None), (-9, "below_threshold")):
        for frame in (0, 1):
            points = prim("Points", "P", f"point3f[] points.timeSamples = {{{frame}: [(0, 0, {height})]}}")
            write_asset(tmp_path / "in" / f"clip.0{frame}.usda", points)
        assert status() == reason


def test_a_changed_search_path_and_a_nearer_file_are_noticed(status, tmp_path):
    write_asset(tmp_path / "good" / "part.usda", box())
    write_asset(tmp_path / "bad" / "part.usda", FLOATING)
    write_asset(tmp_path / "in" / "a.usda", meta="references = @part.usda@")
    path = os.pathsep.join(str(tmp_path / name) for name in ("first", "good"))
    assert status(PXR_AR_DEFAULT_SEARCH_PATH=str(tmp_path / "bad")) == "below_threshold"
    assert status(PXR_AR_DEFAULT_SEARCH_PATH=path) is None
    for nearer, body, reason in (
        ("first", FLOATING, "below_threshold"),
        (".", box(), None),
        ("in", " ", "not_visible"),
    ):
        write_asset(tmp_path / nearer / "part.usda", body)
        assert status(PXR_AR_DEFAULT_SEARCH_PATH=path) == reason


def test_a_video_that_was_replaced_is_made_again(tmp_path):
    path = write_asset(tmp_path / "a.usda", box())
    time.sleep(0.05)
    run("validate", path, "--out", tmp_path)
    video = next(tmp_path.rglob("spin.mp4"))
    video.write_text("another run's")
    run("validate", path, "--out", tmp_path)
    assert video.stat().st_size > 1000


def test_odd_assets_cost_only_themselves(tmp_path):
    nowhere = ops(translate=(7, 0, 0)).replace("7", "nan")
    keyed = box("Box", (0, 0, 0), (1, 1, 1), ops(translate={0: (0, 0, 0), 10: (1, 0, 0)}))
    write_asset(tmp_path / "good.usda", box())
    write_asset(tmp_path / "link.usda", xform("Shoulder", box(), xform("Elbow", nowhere)))
    write_asset(
        tmp_path / "joint.usda", box(), prim("PhysicsFixedJoint", "J", "point3f physics:localPos0 = (nan, 0, 0)")
    )
    write_asset(tmp_path / "root.usda", nowhere)
    write_asset(tmp_path / "keys" / "keyed.usda", keyed)
    write(tmp_path / "rate.usda", header="timeCodesPerSecond = 0\nsubLayers = [@./keys/keyed.usda@]")
    write_asset(tmp_path / "start.usda", box(), header="startTimeCode = nan")
    run("validate", tmp_path, "--no-video", "--out", tmp_path / "out", expect=2)
    entries = by_name(read_report(tmp_path / "out"))
    assert [entries[f"{name}.usda"]["findings"][0]["code"] for name in ("link", "joint")] == ["broken_geometry"] * 2
    for name, cause in {"root": "NaN", "rate": "timeCodesPerSecond is 0", "start": "startTimeCode"}.items():
        assert cause in entries[f"{name}.usda"]["message"] and entries[f"{name}.usda"]["reason"] == "unusable"
    assert entries["good.usda"]["status"] == "pass"


def test_a_folder_fix_goes_on_past_cycles_and_bad_files(tmp_path):
    shape = xform("Shape", FLOATING).replace("def", "class", 1)
    write(tmp_path / "itself.usda", xform("Asset", xform("P", meta="references = @./itself.usda@</Shape>")), shape)
    for name, other in ("ab", "ba"):
        write_asset(tmp_path / f"{name}.usda", box(), meta=f"references = @./{other}.usda@")
    (tmp_path / "empty.usd").write_text("")
    results = fix_folder(tmp_path, in_place=True, move_all=True, jobs=0)
    statuses = {Path(result.before.path).stem: result.status for result in results}
    assert statuses == {"a": "refused", "b": "refused", "empty": "refused", "itself": "fixed"}


def test_no_folder_fix_moves_a_declared_origin_even_if_the_geometry_disagrees(tmp_path):
    intent = 'customData = {dictionary pivotValidator = {string intent = "axle"}}'
    write_asset(tmp_path / "a.usda", FLOATING, meta=intent)
    assert "declared as axle" in run("fix", tmp_path, "--in-place", "--all").stdout
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("flags", [("--exclude", "scenes"), ("--include", "chair*")])
def test_a_scene_that_is_left_out_still_keeps_its_assets_in_place(flags, tmp_path):
    write_asset(tmp_path / "chair.usda", FLOATING)
    write_asset(tmp_path / "scenes" / "room.usda", xform("C", meta="references = @../chair.usda@"))
    assert "room.usda uses it" in run("fix", tmp_path, "--in-place", *flags).stdout


def test_leftovers_of_isaac_sims_own_tools_are_only_notes(tmp_path):
    def link(folder, arc):
        return xform("Link", xform(folder, meta=f"instanceable = true\nreferences = {arc}"), meta=BODY)

    report = validate(write_asset(tmp_path / "a.usda", box(), link("visuals", "</visuals/Link>")))
    assert (report.status, codes(report), report.needs_attention) == ("pass", {"empty_link"}, False)
    header = f"{HEADER}subLayers = [@metrics:UnitsAdjust-0a1b.metricsAssembler@]"
    report = validate(write_asset(tmp_path / "b.usda", box(), header=header))
    assert (report.status, codes(report), report.needs_attention) == ("pass", {"units_layer"}, False)
    for lost in (link("legs", "</visuals/Link>"), link("visuals", "@./b.usda@</Gone>")):
        assert validate(write_asset(tmp_path / "c.usda", box(), lost)).reason == "incomplete"


@pytest.mark.parametrize(
    "address", ["https://assets.example.invalid/table.usd", "omniverse://server.invalid/table.usd"]
)
def test_an_address_is_named_as_authored_with_a_way_forward(address, tmp_path):
    report = validate(write_asset(tmp_path / "a.usda", xform("Table", meta=f"payload = @{address}@")))
    assert report.reason == "incomplete" and address in report.message and "Isaac Sim" in report.message
