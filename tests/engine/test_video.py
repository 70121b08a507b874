import sys

import numpy as np
import pytest
from pxr import Gf, Usd, UsdGeom, UsdShade

import inputs
import oracle
from asset.pivot.validator import CaptureError, Settings, SettingsError, save_scratch_stage, validate
from asset.pivot.validator.geometry.transforms import BOX_FACES, corners
from asset.pivot.validator.render.cpu import CpuRenderer
from asset.pivot.validator.render.filming import Filming
from asset.pivot.validator.render.shots import TO_LIGHT, plan_shots
from builders import CASES, SAMPLES, box, codes, instancer, measure, orange, prim, red, video_frames, write_asset

PICTURE = slice(34, -34)  # between the caption bars


def filming_of(path):
    asset, report = measure(path)
    return Filming(asset.geometry, report, plan_shots(asset.geometry, report, Settings())[:2])


def test_the_sweeps_show_what_is_below_the_ground_in_red(tmp_path):
    sunk, good = (validate(SAMPLES / name, out=tmp_path) for name in ("chair_sunk.usda", "chair.usda"))
    for report, has_red in ((sunk, True), (good, False)):
        spin = video_frames(tmp_path / report.videos["spin"])[:, PICTURE]
        assert len(spin) == 10
        assert all(orange(frame).sum() > 2000 and (red(frame).sum() > 500) == has_red for frame in spin)
    tilt = video_frames(tmp_path / good.videos["tilt"])[:, PICTURE]
    lean = [np.nonzero(orange(frame))[1].mean() for frame in tilt]
    assert lean[:10] == sorted(lean[:10], reverse=True)
    assert lean[10:] == pytest.approx(lean[8:0:-1], abs=1), "it swings back"


def test_capture_every_step(tmp_path):
    report = validate(CASES / "thin_pole.usda", Settings(capture_every=1), out=tmp_path)
    assert len(video_frames(tmp_path / report.videos["tilt"])) == 58


@pytest.mark.parametrize(
    "body",
    [
        box("Screw", (-0.001, -0.001, 0), (0.001, 0.001, 0.004)),
        box("Hall", (-85, -40, 0), (85, 40, 12)),
        box("Far", (9999, 0, 0), (10000, 1, 1)),
        box("Buried", (0, 0, -9), (1, 1, -8)),
        box("Wire", (0, 0, 0), (1e-5, 1e-5, 2)),
        prim("Points", "Dust", "point3f[] points = [(0, 0, 1)]"),
        prim("BasisCurves", "Hair", "point3f[] points = [(0, 0, 0), (0, 1, 1)]\nint[] curveVertexCounts = [2]"),
        instancer("Specks", [(n, -n, 0) for n in range(900)], "<P>", box("P")),
    ],
    ids=lambda body: body.split('"')[1],
)
def test_asset_and_pivot_stay_in_view_at_any_size(body, tmp_path):
    filming = filming_of(write_asset(tmp_path / "a.usda", body))
    for shot in filming.shots:
        shot = shot._replace(capture_every=7)
        for frame in CpuRenderer(filming.geometry).frames(shot):
            rows, columns = np.nonzero(frame[..., 0] > frame[..., 2].astype(int) + 36)
            assert rows.min() > 32 and rows.max() < 448 and columns.min() > 0 and columns.max() < 639
        assert (np.abs(shot.camera.project(np.zeros((1, 3)))[0, :2] - (320, 240)) < (310, 200)).all()


def test_a_hinge_and_a_link_get_sweeps_of_their_own(tmp_path):
    assert len(video_frames(tmp_path / validate(CASES / "door.usda", out=tmp_path).origin.video)) == 18
    follows = {}
    for name in ("arm", "arm_flat_hierarchy"):
        report = validate(SAMPLES / f"{name}.usda", out=tmp_path, sweep_link="Shoulder")
        follows[name] = orange(video_frames(tmp_path / report.chain.video)[5, PICTURE]).sum()
    assert follows["arm"] > 1.5 * follows["arm_flat_hierarchy"] > 0


@pytest.mark.parametrize("fault", ["blank", "same frame"])
def test_bad_frames_are_retaken_and_then_reported(fault):
    filming = filming_of(CASES / "crate.usda")
    first, takes = CpuRenderer(filming.geometry).frames(filming.shots[0])[0], 0
    with pytest.raises(CaptureError, match=fault):
        for shot in filming.takes():
            takes += 1
            filming.submit(shot, [first * (fault != "blank")] * 10)
    assert takes == 3 and filming.report.status == "pass"


def test_a_ball_may_look_the_same_from_every_side(tmp_path):
    report = validate(write_asset(tmp_path / "a.usda", prim("Sphere", "Ball")), out=tmp_path)
    assert all(report.videos.values()) and not report.findings


def test_a_first_frame_without_the_asset_is_not_visible():
    filming = filming_of(CASES / "crate.usda")
    grey = np.random.default_rng(0).integers(100, 200, (480, 640, 1), np.uint8).repeat(4, axis=2)
    for shot in filming.takes():
        filming.submit(shot, [grey] * 10)
    assert (filming.report.status, filming.report.reason, list(filming.clips)) == (
        "skipped",
        "not_visible",
        ["tilt", "spin"],
    )


def test_without_the_ray_tracer_the_score_stands(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "embreex", None)
    report = validate(CASES / "crate.usda", out=tmp_path)
    assert (report.score, codes(report)) == (0.9, {"no_video"})
    assert "arm64" in report.findings[0].message


@pytest.mark.parametrize(
    "name",
    ["y_up_centimetres", "time_samples_only", "instanced", "no_default_prim", "root_lifts_centred_mesh", "skinned"],
)
def test_the_saved_scratch_stage_holds_the_sweeps(name, tmp_path):
    save_scratch_stage(CASES / f"{name}.usda", tmp_path / "scratch.usda")
    stage, rest = (
        Usd.Stage.Open(str(tmp_path / "scratch.usda")),
        oracle.all_points(Usd.Stage.Open(str(CASES / f"{name}.usda"))),
    )
    assert (stage.GetStartTimeCode(), stage.GetEndTimeCode()) == (0, 59)
    for time, axis, degrees in ((0, (1, 0, 0), -45), (29, (1, 0, 0), 45), (35, (0, 0, 1), 60)):
        points = oracle.all_points(stage, time, "/World/Scene/Sweep")
        np.testing.assert_allclose(
            points, oracle.moved(rest, Gf.Matrix4d().SetRotate(Gf.Rotation(axis, degrees))), atol=1e-4
        )
        frustum = UsdGeom.Camera.Get(stage, "/World/Camera").GetCamera(time).frustum
        assert all(frustum.Intersects(Gf.Vec3d(*point)) for point in [*points, (0, 0, 0)])
    colours = set()
    for mesh in stage.Traverse(Usd.TraverseInstanceProxies()):
        if mesh.IsA(UsdGeom.Mesh) and mesh.GetName() != "Grid":
            shader = UsdShade.MaterialBindingAPI(mesh).ComputeBoundMaterial()[0].ComputeSurfaceSource()[0]
            colours.add(
                (mesh.GetName() == "Ground", *np.round(shader.GetInput("diffuseColor").Get(), 2).astype(float).round(2))
            )
    assert colours == {(True, 0.8, 0.8, 0.8), (False, 0.9, 0.2, 0.0)}
    assert [stage.GetAttributeAtPath(f"/World/Scene/{light}.inputs:intensity").Get() for light in ("Sun", "Sky")] == [
        3000,
        150,
    ]


def test_the_scratch_stage_of_an_unsaved_stage_stands_alone(tmp_path):
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.Cube.Define(stage, "/Cube")
    save_scratch_stage(stage, tmp_path / "scratch.usda")
    del stage
    assert len(oracle.all_points(Usd.Stage.Open(str(tmp_path / "scratch.usda")), 0, "/World/Scene/Sweep")) == 8


def test_the_scratch_stage_never_replaces_the_asset(tmp_path):
    path = write_asset(tmp_path / "a.usda", box())
    with pytest.raises(SettingsError, match="will not be overwritten"):
        save_scratch_stage(path, path)


@pytest.mark.parametrize("is_one_mesh", [False, True], ids=["parts", "one mesh"])
def test_thin_parts_are_drawn_whole(is_one_mesh, tmp_path):
    """Rods a quarter of a pixel wide, as in a crane."""
    stage = inputs.new_asset(tmp_path / "a.usda")
    rods = [corners(np.array([(x, x, 0), (x + 0.006, x + 0.006, 10)])) for x in np.linspace(-2, 2, 5)]
    for number, points in enumerate([np.vstack(rods)] if is_one_mesh else rods):
        mesh = UsdGeom.Mesh.Define(stage, f"/Asset/Rod{number}")
        mesh.CreatePointsAttr(points.tolist())
        mesh.CreateFaceVertexCountsAttr([4] * (len(points) // 8 * 6))
        mesh.CreateFaceVertexIndicesAttr((BOX_FACES.ravel() + np.arange(0, len(points), 8)[:, None]).ravel().tolist())
    stage.Save()
    filming = filming_of(tmp_path / "a.usda")
    shot = filming.shots[1]
    frame = CpuRenderer(filming.geometry).frames(shot)[0].astype(int)
    is_drawn = frame[..., 0] > frame[..., 2] + 20
    for rod in rods:
        columns, rows = shot.camera.project(np.linspace(rod[0], rod[4], 100))[:, :2].astype(int).T
        assert np.mean([is_drawn[y - 1 : y + 2, x - 1 : x + 2].any() for x, y in zip(columns, rows)]) > 0.95


def test_a_speck_gets_a_close_up(tmp_path):
    report = validate(write_asset(tmp_path / "a.usda", box("Far", (99, 0, 0), (100, 1, 1))), out=tmp_path)
    frame = video_frames(tmp_path / report.videos["spin"])[0]
    assert orange(frame[40:192, 432:]).sum() > 3000 > 100 * orange(frame[200:-34]).sum() / 10


def test_a_shadow_falls_where_the_light_takes_the_asset(tmp_path):
    filming = filming_of(write_asset(tmp_path / "a.usda", box("Slab", (-0.5, -0.5, 1), (0.5, 0.5, 1.01))))
    shot = filming.shots[1]
    greys = CpuRenderer(filming.geometry).frames(shot)[0][..., 2]

    def grey_below(x, y):
        column, row = shot.camera.project(np.array([(x, y, 1)]) - TO_LIGHT / TO_LIGHT[2])[0, :2].astype(int)
        return np.median(greys[row - 2 : row + 3, column - 2 : column + 3])

    assert all(grey_below(x, y) < 160 for x in (-0.35, 0.35) for y in (-0.35, 0.35))
    assert all(grey_below(*spot) > 190 for spot in ((0.7, 0), (-0.7, 0), (0, -0.7)))


def test_a_reading_shows_its_limit_only_where_that_counts(tmp_path):
    door = write_asset(tmp_path / "door.usda", box("Leaf", (0, -0.02, 0), (0.9, 0.02, 2)))
    crate = write_asset(tmp_path / "crate.usda", box("Box", (2, -0.5, 0), (3, 0.5, 1)))
    assert filming_of(door).shots[1].readings[0] == ("orbits at 45 cm, which is no fault", True)
    assert filming_of(crate).shots[1].readings[0] == ("orbits at 2.5 m, limit 10 cm", False)


def test_captions_are_in_the_video(tmp_path):
    frame = video_frames(tmp_path / validate(SAMPLES / "chair.usda", out=tmp_path).videos["spin"])[0]
    assert np.median(frame[:30]) < 50 < 200 < frame[:30, :200].max()
