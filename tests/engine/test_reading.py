"""What counts as drawn, and the findings about a file."""

import gc
import weakref

import pytest
from pxr import Sdf, Usd, UsdUtils

from asset.pivot.validator import Settings, validate
from builders import CASES, COLLIDER, assert_box, box, codes, instancer, measure, ops, prim, write, write_asset, xform

CUBE = (-0.5, -0.5, 0), (0.5, 0.5, 1)
FAR = (5, 5, 5), (6, 6, 6)
RESET = (
    'double3 xformOp:translate = (0, 0, 2)\nuniform token[] xformOpOrder = ["!resetXformStack!", "xformOp:translate"]'
)
SAME_CUBE = {
    "inactive": box("Off", *FAR, meta="active = false"),
    "class": xform("C", box("Off", *FAR)).replace("def", "class", 1),
    "zero scale": box("Gone", *FAR, ops(translate=(0, 0, -9), scale=(0, 0, 0))),
    "all faces are holes": box("Holes", *FAR, "int[] holeIndices = [0, 1, 2, 3, 4, 5]"),
    "no faces": prim("Mesh", "Loose", "point3f[] points = [(9, 9, 9)]"),
    "camera": prim("Camera", "Eye", ops(translate=(0, 0, -9))),
    "proxy beside render": box("Proxy", *FAR, 'uniform token purpose = "proxy"'),
    "hidden prototype": instancer("I", [(9, 9, 9)], "<P>", box("P", *CUBE, 'token visibility = "invisible"')),
    "masked by id": instancer("I", [(9, 9, 9)], "<P>", "int64[] ids = [7]\nint64[] invisibleIds = [7]", box("P")),
    "inactive id": instancer("I", [(9, 9, 9)], "<P>", box("P")).replace("(\n", "(\ninactiveIds = [0]", 1),
    "unused NaN": box("N").replace("(0.5, 0.5, 1.0)]", "(0.5, 0.5, 1.0), (nan, 0, 0)]"),
    "ops on a Scope": prim("Scope", "S", ops(translate=(0, 0, 9)), box()),
}


@pytest.mark.parametrize("extra", SAME_CUBE.values(), ids=SAME_CUBE)
def test_what_is_not_drawn_does_not_count(extra, tmp_path):
    assert_box(validate(write_asset(tmp_path / "a.usda", box(), extra)), *CUBE)


@pytest.mark.parametrize(
    ("body", "low", "high"),
    [
        (box("Proxy", *FAR, 'uniform token purpose = "proxy"'), *FAR),
        (
            prim("Scope", "G", 'uniform token purpose = "guide"', box("B", *FAR, 'uniform token purpose = "render"')),
            *FAR,
        ),
        (box("Open", *CUBE, "int[] holeIndices = [1, 2, 3, 4, 5]"), (-0.5, -0.5, 0), (0.5, 0.5, 0)),
        (prim("Plane", "P", 'double width = 4\ndouble length = 2\nuniform token axis = "X"'), (0, -1, -2), (0, 1, 2)),
        (prim("Cylinder_1", "C", "double radiusTop = 3", ops(translate=(0, 0, 1))), (-3, -3, 0), (3, 3, 2)),
        (prim("Capsule_1", "C", "double radiusBottom = 2"), (-2, -2, -2.5), (2, 2, 1.5)),
        (
            prim("BasisCurves", "C", "point3f[] points = [(0, 0, 0), (1, 2, 3)]\nint[] curveVertexCounts = [2]"),
            (0, 0, 0),
            (1, 2, 3),
        ),
        (xform("Far", ops(translate=(9, 9, 9)), box("B", *CUBE, RESET)), (-0.5, -0.5, 2), (0.5, 0.5, 3)),
        (box("B", *CUBE, ops(translate={5: (0, 0, 1), 9: (0, 0, 7)})), (-0.5, -0.5, 1), (0.5, 0.5, 2)),
        (box("Outer", *CUBE, box("Inner", *FAR)), CUBE[0], FAR[1]),
    ],
)
def test_what_is_drawn_counts(body, low, high, tmp_path):
    assert_box(validate(write_asset(tmp_path / "a.usda", body)), low, high)


def test_velocities_do_not_fling_instances_before_their_first_sample(tmp_path):
    moving = "point3f[] positions.timeSamples = {3: [(0, 0, 0)]}\nvector3f[] velocities.timeSamples = {3: [(0, 0, 5)]}"
    body = prim("PointInstancer", "I", moving, "int[] protoIndices = [0]\nrel prototypes = <P>", box("P"))
    assert_box(validate(write_asset(tmp_path / "a.usda", body)), *CUBE)


def test_each_instance_keeps_its_own_purpose_and_a_reset_ignores_its_instance(tmp_path):
    write_asset(tmp_path / "part.usda", box("Free", *CUBE, RESET), box())
    arc = "instanceable = true\nreferences = @./part.usda@"
    guide = xform("G", ops(translate=(50, 0, 0)), 'uniform token purpose = "guide"', meta=arc)
    report = validate(write_asset(tmp_path / "a.usda", guide, xform("A", ops(translate=(3, 0, 0)), meta=arc)))
    assert_box(report, (-0.5, -0.5, 0), (3.5, 0.5, 3))
    assert "reset_xform_stack" in codes(report)


def test_skinning_inside_an_instance_inside_an_instancer(tmp_path):
    rig = xform("Rig", ops(translate=(0, 0, 1)), meta=f"instanceable = true\nreferences = @{CASES / 'skinned.usda'}@")
    path = write_asset(tmp_path / "a.usda", instancer("Crowd", [(0, 0, 0), (4, 0, 0)], "<Rig>", rig))
    assert_box(validate(path), (-0.5, -0.5, 1), (4.5, 0.5, 2))


def test_blend_shapes_are_posed(tmp_path):
    shape = 'uniform token[] skel:blendShapes = ["up"]\nrel skel:blendShapeTargets = <Up>\n'
    shape += prim("BlendShape", "Up", "uniform vector3f[] offsets = [(0, 0, 2)]\nuniform int[] pointIndices = [7]")
    text = (CASES / "skinned.usda").read_text().replace("rel skel:skeleton", shape + "rel skel:skeleton")
    weights = 'uniform token[] blendShapes = ["up"]\nfloat[] blendShapeWeights = [0.5]\n'
    (tmp_path / "a.usda").write_text(text.replace("float3[] translations", weights + "float3[] translations"))
    assert_box(validate(tmp_path / "a.usda"), CUBE[0], (0.5, 0.5, 2))


@pytest.mark.parametrize("name", ["a.usd", "a.usdc", "a.usdz", "crlf.usda", "ü b.USDA"])
def test_every_way_of_saving_gives_the_same_result(name, tmp_path):
    source, path = CASES / "y_up_centimetres.usda", tmp_path / name
    if name.endswith("z"):
        UsdUtils.CreateNewUsdzPackage(str(source), str(path))
    elif name.lower().endswith("a"):
        path.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    else:
        Sdf.Layer.FindOrOpen(str(source)).Export(str(path))
    assert validate(path).checks == validate(source).checks


def test_a_named_prim_is_measured_about_its_own_origin_at_its_size_in_the_scene(tmp_path):
    chair = xform("Chair", ops(translate=(5, 5, 3), rotateX=90), box("B", (-20, 0, -30), (20, 90, 30)))
    path = write_asset(tmp_path / "a.usda", xform("Room", ops(scale=(0.01,) * 3), chair), box("Other", *FAR))
    assert_box(validate(path, prim="/Asset/Room/Chair"), (-0.2, -0.3, 0), (0.2, 0.3, 0.9))
    assert "there is no prim /Nope" in validate(path, prim="/Nope").message


def test_overrides_replace_metadata_and_its_findings():
    report = validate(CASES / "no_stage_metadata.usda", Settings(up_axis="Z", meters_per_unit=1))
    assert_box(report, (-20, 0, -30), (20, 90, 30))
    assert not report.findings


def test_payloads_are_loaded_without_touching_a_stage_that_left_them_out(tmp_path):
    path = write_asset(tmp_path / "a.usda", meta=f"payload = @{CASES / 'crate.usda'}@")
    stage = Usd.Stage.Open(str(path), Usd.Stage.LoadNone)
    assert validate(stage).status == "pass"
    assert not stage.GetLoadSet()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("crate", set()),
        ("stray_vertex", set()),
        ("no_default_prim", {"no_default_prim"}),
        ("no_stage_metadata", {"units_unauthored", "up_axis_unauthored", "needs_conversion"}),
        ("stale_extent", {"stale_extent"}),
        ("stale_extents_hint", {"stale_extent"}),
        ("pivot_op_moves_nothing", {"pivot_op"}),
        ("root_lifts_centred_mesh", {"root_transform"}),
        ("missing_materials", {"missing_material"}),
        ("missing_part", {"not_loaded"}),
    ],
)
def test_findings(name, expected):
    assert codes(validate(CASES / f"{name}.usda")) == expected


def test_a_root_transform_says_what_a_spawner_would_get(tmp_path):
    assert "moves it 50 cm along -Z" in validate(CASES / "root_lifts_centred_mesh.usda").findings[0].message
    [kept] = validate(write_asset(tmp_path / "a.usda", ops(scale=(0.01,) * 3), box())).findings
    assert (kept.code, kept.severity) == ("root_transform", "info")


@pytest.mark.parametrize("side", [1800, 0.0009])
def test_implausible_units_are_reported_and_not_guessed(side, tmp_path):
    report = validate(write_asset(tmp_path / "a.usda", box("B", (0, 0, 0), (side,) * 3)))
    assert codes(report) == {"implausible_units"}
    assert report.bounds_m.size[0] == pytest.approx(side)


def test_a_collider_above_the_visible_bottom(tmp_path):
    collider = box("Hull", (-0.5, -0.5, 0.2), CUBE[1], 'token visibility = "invisible"', meta=COLLIDER)
    [finding] = validate(write_asset(tmp_path / "a.usda", box(), collider)).findings
    assert (finding.code, finding.prim) == ("collider_bottom", "/Asset/Hull")
    assert "20 cm above" in finding.message


def test_a_missing_texture_is_only_a_finding(tmp_path):
    material = prim("Material", "M", prim("Shader", "S", "asset inputs:file = @./wood.png@"))
    report = validate(write_asset(tmp_path / "a.usda", box(), material))
    assert (report.status, codes(report)) == ("pass", {"missing_texture"})


@pytest.mark.parametrize(
    ("file", "status"),
    [
        ("Materials.usda", "pass"),
        ("chair_looks.usda", "pass"),
        ("raw_materials.usda", "skipped"),
        ("mat.usda", "skipped"),
    ],
)
def test_a_missing_sublayer_of_a_reference_passes_only_as_a_material_library(file, status, tmp_path):
    write_asset(tmp_path / "inner.usda", box(), header=f"subLayers = [@./{file}@]")
    report = validate(write_asset(tmp_path / "chair.usda", meta="references = @./inner.usda@"))
    assert report.status == status
    assert file in report.findings[0].message


def test_a_missing_part_inside_an_instance_is_incomplete_and_one_outside_the_asset_is_not(tmp_path):
    arc = f"instanceable = true\nreferences = @{CASES / 'missing_part.usda'}@"
    inside = validate(write_asset(tmp_path / "a.usda", xform("A", meta=arc), xform("B", meta=arc)))
    assert (inside.reason, inside.score) == ("incomplete", None)
    assert "legs_not_shipped.usda" in inside.message
    assert validate(write(tmp_path / "b.usda", xform("Asset", box()), xform("Beside", meta=arc))).status == "pass"


def test_a_missing_reference_on_an_over_is_incomplete(tmp_path):
    path = write_asset(tmp_path / "a.usda", box(), 'over "Legs" (references = @./legs.usda@) {}')
    assert validate(path).reason == "incomplete"


def test_console_warnings_become_findings(tmp_path, capfd):
    (tmp_path / "a.usda").write_text((CASES / "skinned.usda").read_text().replace('["root"]', '["a/b", "a"]', 1))
    report = validate(tmp_path / "a.usda")
    assert codes(report) == {"usd_warning"}
    assert capfd.readouterr().err == ""


RARER_FINDINGS = {
    "composition_error": box(meta="references = </Shape> (scale = 0)"),
    "prototype_outside": box() + instancer("I", [(0, 0, 0)], "</Shape>"),
    "unmeasured_geometry": box() + prim("Volume", "Smoke"),
}


@pytest.mark.parametrize("code", RARER_FINDINGS)
def test_the_rarer_findings(code, tmp_path):
    assert codes(validate(write(tmp_path / "a.usda", xform("Asset", RARER_FINDINGS[code]), box("Shape")))) == {code}


def test_an_unknown_intent_is_reported_and_ignored(tmp_path):
    meta = 'customData = {dictionary pivotValidator = {string intent = "swing"}}'
    report = validate(write_asset(tmp_path / "a.usda", box(), meta=meta))
    assert (codes(report), report.origin.declared) == ({"intent_unknown"}, None)


def test_a_reading_is_freed_without_the_garbage_collector(tmp_path):
    """Workers seldom collect, and a mesh keeps its whole file in memory."""
    path = write_asset(tmp_path / "a.usda", xform("Group", box("A"), box("B")))
    gc.disable()
    try:
        mesh = weakref.ref(measure(path)[0].geometry.shapes[0])
        assert mesh() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("hiding", ['token visibility = "invisible"', 'uniform token purpose = "guide"'])
def test_a_mesh_that_does_not_count_may_be_unreadable(hiding, tmp_path):
    broken = prim("Mesh", "Broken", 'string[] points = ["a"]')
    assert_box(
        validate(write_asset(tmp_path / "a.usda", box(), xform("Off", hiding, broken))), (-0.5, -0.5, 0), (0.5, 0.5, 1)
    )
