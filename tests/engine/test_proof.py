"""What must move with the geometry, and that a plan which gets it wrong is never kept."""

import numpy as np
import pytest
from pxr import Gf, Sdf, Usd, UsdGeom

import oracle
from asset.pivot.validator import FixError, declare_intent, fix, validate
from asset.pivot.validator.core import limits
from asset.pivot.validator.usd.edit import moves, patch, planning, shifting
from builders import BODY, assert_box, box, instancer, ops, over, prim, selecting, variants, write, write_asset, xform

HIGH = (-0.5, -0.5, 2), (0.5, 0.5, 3)
FLOATING = box("Box", *HIGH)
AT = ops(translate=(0, 0, 2.5))
has_splines = pytest.mark.skipif(not hasattr(Usd.Attribute, "HasSpline"), reason="this OpenUSD has no splines")


def fixed(source, **options):
    out = source.with_name("fixed.usda")
    fix(source, out=out, **options)
    return Usd.Stage.Open(str(out))


def value(stage, path, time=None):
    return stage.GetAttributeAtPath(path).Get(Usd.TimeCode.Default() if time is None else time)


@pytest.mark.parametrize("type_name", ["IsaacImuSensor", "IsaacContactSensor", "OmniLidar", "Unheard", "Camera", ""])
def test_whatever_has_ops_moves_whatever_its_type(type_name, tmp_path):
    stage = fixed(write_asset(tmp_path / "a.usda", FLOATING, prim(type_name, "Sensor", AT), meta=BODY))
    assert value(stage, "/Asset/Sensor.xformOp:translate") == (0, 0, 0.5)


def test_a_sensor_without_ops_moves_and_a_graph_does_not(tmp_path):
    stage = fixed(write_asset(tmp_path / "a.usda", FLOATING, prim("IsaacImuSensor", "Imu"), prim("OmniGraph", "Graph")))
    assert value(stage, "/Asset/Imu.xformOp:translate") == (0, 0, -2)
    assert not stage.GetPrimAtPath("/Asset/Graph").GetAttributes()


def test_what_hangs_from_a_sensor_is_measured_and_moved_once(tmp_path):
    source = write_asset(tmp_path / "a.usda", prim("OmniLidar", "Lidar", ops(translate=(0, 0, 2)), box("Housing")))
    assert_box(validate(source), *HIGH)
    stage = fixed(source)
    assert value(stage, "/Asset/Lidar.xformOp:translate") == (0, 0, 0)
    assert not stage.GetAttributeAtPath("/Asset/Lidar/Housing.xformOp:translate")


def test_what_is_switched_off_is_in_place_when_switched_on(tmp_path):
    spare = prim("Scope", "Spares", box("Spare", *HIGH), meta="active = false")
    stage = fixed(write_asset(tmp_path / "a.usda", FLOATING, spare, box("Lid", *HIGH, meta="active = false")))
    for name in ("Spares", "Lid"):
        stage.GetPrimAtPath(f"/Asset/{name}").SetActive(True)
    assert [points[:, 2].min() for points in oracle.points_by_prim(stage).values()] == [0, 0, 0]


def test_attachment_points_stay_in_their_actors_frames(tmp_path):
    cloth_to_bar = prim(
        "PhysxPhysicsAttachment",
        "Pin",
        "rel actor0 = </Asset/Box>\nrel actor1 = </Asset>",
        "point3f[] points0 = [(0, 0, 3)]\npoint3f[] points1 = [(0, 0, 3)]",
    )
    to_root = prim(
        "OmniPhysicsVtxXformAttachment",
        "Hook",
        "rel omniphysics:src1 = </Asset>\npoint3f[] omniphysics:localPositionsSrc1 = [(0, 0, 3)]",
    )
    stage = fixed(write_asset(tmp_path / "a.usda", FLOATING, cloth_to_bar, to_root))
    names = ["Pin.points0", "Pin.points1", "Hook.omniphysics:localPositionsSrc1"]
    assert [value(stage, f"/Asset/{name}")[0][2] for name in names] == [3, 1, 1]


def test_a_soft_bodys_rest_shape_moves_and_its_velocities_do_not(tmp_path):
    names = ["physxDeformable:restPoints", "physxDeformable:simulationVelocities"]
    stage = fixed(write(tmp_path / "a.usda", box("Asset", *HIGH, *(f"point3f[] {n} = [(0, 0, 3)]" for n in names))))
    assert [value(stage, f"/Asset.{name}")[0][2] for name in names] == [1, 3]


@pytest.mark.parametrize(("from_center_of_mass", "height"), [("0", 0.5), ("1", 2.5), (None, 2.5)])
def test_a_wheels_suspension_is_given_from_the_vehicle_or_its_centre_of_mass(from_center_of_mass, height, tmp_path):
    frames = [f"physxVehicleWheelAttachment:{name}FramePosition" for name in ("suspension", "wheel")]
    wheel = xform("Wheel", AT, *(f"point3f {name} = (0, 0, 2.5)" for name in frames))
    flag = f"customData = {{dictionary physxVehicle = {{bool referenceFrameIsCenterOfMass = {from_center_of_mass}}}}}"
    stage = fixed(
        write_asset(tmp_path / "a.usda", FLOATING, wheel, meta=f"{BODY}\n{flag if from_center_of_mass else ''}")
    )
    assert [value(stage, f"/Asset/Wheel.{name}")[2] for name in frames] == [height, 2.5]


def test_instanced_joints_follow_their_bodies_or_are_refused(tmp_path):
    def chain(bodies):
        joints = prim("PhysxPhysicsJointInstancer", "Joints", bodies, prim("PhysicsFixedJoint", "Prototype"))
        return write_asset(tmp_path / "a.usda", instancer("Links", [(0, 0, 0)], "<Box>", FLOATING), joints)

    stage = fixed(chain("rel physics:body0s = </Asset/Links>\nrel physics:body1s = </Asset/Links>"))
    assert not stage.GetAttributeAtPath("/Asset/Joints/Prototype.physics:localPos0").HasAuthoredValue()
    with pytest.raises(FixError, match="/Asset/Joints instances joints"):
        fixed(chain("rel physics:body0s = </Asset/Links>"))


TURNS = {
    "a full turn": ops(rotateX={0: 0, 100: 360}),
    "ten turns": ops(rotateX={0: 0, 3: 3600}),
    "a long time": ops(rotateX={0: 0, 10000: 180}),
    "growing": ops(scale={0: (1, 1, 1), 100: (3, 3, 3)}),
    "spline": pytest.param(
        "double xformOp:rotateX.spline = {0: 0; post linear, 100: 90,}\n"
        'uniform token[] xformOpOrder = ["xformOp:rotateX"]',
        marks=has_splines,
    ),
}


@pytest.mark.parametrize("turn", TURNS.values(), ids=TURNS)
def test_under_a_root_that_turns_the_offset_holds_between_the_keys(turn, tmp_path):
    source = write_asset(tmp_path / "a.usda", turn, box("Box", *HIGH, ops(translate={0: (0, 0, 0), 7: (1, 0, 0)})))
    old, new = Usd.Stage.Open(str(source)), fixed(source)
    for time in [-5, 1.3, 50, 7500.5, *np.random.default_rng(0).uniform(0, 100, 20)]:
        np.testing.assert_allclose(oracle.all_points(new, time), oracle.all_points(old, time) - (0, 0, 2), atol=1e-4)


def test_a_root_that_turns_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BAKED_KEYS", 50)
    with pytest.raises(FixError, match="/Asset/Box lies in a frame that turns"):
        fixed(write_asset(tmp_path / "a.usda", TURNS["a full turn"], FLOATING))


@has_splines
def test_a_root_that_turns_for_ever_is_refused(tmp_path):
    turn = "double xformOp:rotateX.spline = {post: linear, 0: 0; post linear, 10: 90,}"
    source = write_asset(
        tmp_path / "a.usda",
        turn,
        'uniform token[] xformOpOrder = ["xformOp:rotateX"]',
        FLOATING,
        header="startTimeCode = 0\nendTimeCode = 10",
    )
    with pytest.raises(FixError, match="/Asset/Box would end"):
        fixed(source)


def test_a_blocked_sample_stays_blocked(tmp_path):
    points = "[(0, 0, 2), (1, 0, 2), (0, 1, 3)]"
    samples = f"point3f[] points.timeSamples = {{0: {points}, 4: None, 10: {points}}}"
    stage = fixed(write(tmp_path / "a.usda", prim("Points", "Asset", samples)))
    assert value(stage, "/Asset.points", 5) is None and value(stage, "/Asset.points", 10)[0][2] == 0


def test_a_named_target_lies_on_a_turned_prims_own_box(tmp_path):
    source = write_asset(tmp_path / "a.usda", xform("Leaf", ops(translate=(5, 0, 0), rotateZ=30), FLOATING))
    stage = fixed(source, prim="/Asset/Leaf", to="bottom-left-front")
    corner = Gf.Rotation((0, 0, 1), 30).TransformDir(Gf.Vec3d(-0.5, -0.5, 2)) + Gf.Vec3d(5, 0, 0)
    np.testing.assert_allclose(value(stage, "/Asset/Leaf.xformOp:translate"), corner, atol=1e-6)


def test_fixing_one_copy_in_a_scene_leaves_the_others_where_they_are(tmp_path):
    write_asset(tmp_path / "two.usda", FLOATING, box("Lid", *HIGH))
    copies = [
        xform("A", meta="instanceable = true\nreferences = @./two.usda@"),
        xform("B", ops(translate=(3, 0, 0)), meta="references = @./two.usda@"),
        xform("C", meta="references = </Asset/B>"),
    ]
    source = write_asset(tmp_path / "room.usda", *copies)
    before = oracle.all_points(Usd.Stage.Open(str(source)))
    for name in "AB":
        stage = fixed(source, prim=f"/Asset/{name}")
        assert UsdGeom.XformCache().GetLocalToWorldTransform(stage.GetPrimAtPath(f"/Asset/{name}"))[3][2] == 2
        np.testing.assert_allclose(oracle.all_points(stage), before, atol=1e-6)
        del stage


def test_a_prim_whose_instanced_copy_would_move_is_refused(tmp_path):
    copy = xform("Copy", ops(translate=(3, 0, 0)), meta="instanceable = true\nreferences = </Asset/Chair>")
    with pytest.raises(FixError, match="/Asset/Copy/Box, which lies inside an instance"):
        fixed(write_asset(tmp_path / "a.usda", xform("Chair", FLOATING), copy), prim="/Asset/Chair")


def test_a_light_cannot_be_the_root_that_stays_behind(tmp_path):
    with pytest.raises(FixError, match="/Asset is a SphereLight"):
        fixed(write(tmp_path / "a.usda", prim("SphereLight", "Asset", FLOATING)))


def dropping(name):
    """A planner that forgets every edit to a prim of that name."""

    def plan_edits(*arguments, **options):
        edits = moves.plan_edits(*arguments, **options)
        return edits._replace(patch={key: edit for key, edit in edits.patch.items() if not key[0].endswith(name)})

    return plan_edits


FORGOTTEN = {
    "guide": box("Odd", *HIGH, 'uniform token purpose = "guide"'),
    "invisible": box("Odd", *HIGH, 'token visibility = "invisible"'),
    "inactive": xform("Odd", meta="active = false"),
    "camera under a scope": prim("Scope", "S", prim("Camera", "Odd")),
    "sensor": prim("IsaacImuSensor", "Odd", AT),
    "reset": xform("G", xform("Odd", 'uniform token[] xformOpOrder = ["!resetXformStack!"]')),
    "follower": xform("Leg") + xform("G", xform("Odd", meta="references = </Asset/Leg>")),
    "attachment": prim("PhysxPhysicsAttachment", "Odd", "point3f[] points0 = [(0, 0, 3)]"),
    "marker": prim("Scope", "Odd", "point3f grasp = (0, 0, 3)"),
    "instancer": instancer("Odd", [(0, 0, 0)], "<Box>", FLOATING, 'token visibility = "invisible"'),
}


@pytest.mark.parametrize("body", FORGOTTEN.values(), ids=FORGOTTEN)
def test_the_proof_names_a_prim_that_the_plan_forgot(body, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "plan_edits", dropping("Odd"))
    with pytest.raises(FixError, match=r"Odd\S* would end 2 m out of place"):
        fixed(write_asset(tmp_path / "a.usda", FLOATING, body))
    assert [path.name for path in tmp_path.iterdir()] == ["a.usda"]


def test_the_proof_looks_at_every_variant(tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "plan_edits", dropping("Odd"))
    choice = variants("v", a=" ", b=f"\n{box('Odd', *HIGH)}")
    with pytest.raises(FixError, match="with v = b, /Asset/Odd would end"):
        fixed(write_asset(tmp_path / "a.usda", FLOATING, choice, meta=selecting(v="a")))


@pytest.mark.parametrize("keys", [{0: 0, 10: 90}, {0: 0, 10: 360}, {0: 0, 5: 90, 10: 0}], ids=str)
def test_the_proof_looks_at_later_times_and_between_them(keys, tmp_path, monkeypatch):
    monkeypatch.setattr(shifting.Shifter, "_times_to_bake", lambda *arguments: [])
    with pytest.raises(FixError, match=r"/Asset/Box would end .* at time"):
        fixed(write_asset(tmp_path / "a.usda", ops(rotateX=keys), FLOATING))


def test_the_proof_sees_instances_that_would_move_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(moves._Planner, "keep_instances_in_step", lambda self: None)
    with pytest.raises(FixError, match="an instance of /Asset/I would end 2 m"):
        fixed(write_asset(tmp_path / "a.usda", FLOATING, instancer("I", [(0, 0, 1)], "</Asset/Box>")))


def test_a_stronger_opinion_in_the_session_layer_is_refused(tmp_path):
    stage = Usd.Stage.Open(str(write_asset(tmp_path / "a.usda", box("Box", *HIGH, ops(translate=(0, 0, 0))))))
    stage.GetSessionLayer().ImportFromString("#usda 1.0\n" + over("Asset", over("Box", ops(translate=(0, 0, 0)))))
    with pytest.raises(FixError, match="/Asset/Box would end 2 m"):
        fix(stage)
    assert not Sdf.Layer.Find(str(tmp_path / "a.usda")).dirty


def test_the_proof_sees_a_class_that_would_move(tmp_path, monkeypatch):
    def also_the_class(*arguments):
        edits = moves.plan_edits(*arguments)
        edits.patch["/Part", "xformOp:translate"] = patch.Value(Sdf.ValueTypeNames.Double3, Gf.Vec3d(0, 0, -1))
        return edits

    monkeypatch.setattr(planning, "plan_edits", also_the_class)
    part = xform("Part", ops(translate=(0, 0, 1))).replace("def", "class")
    with pytest.raises(FixError, match="/Part would end 2 m out of place"):
        fixed(write(tmp_path / "a.usda", xform("Asset", FLOATING), part))


def test_a_named_prims_body_goes_to_its_new_pivot(tmp_path):
    thing = xform("Thing", ops(translate=(5, 0, 0)), xform("Body", ops(translate=(1, 1, 1)), FLOATING, meta=BODY))
    stage = fixed(write_asset(tmp_path / "a.usda", thing), prim="/Asset/Thing")
    for path in ("/Asset/Thing", "/Asset/Thing/Body"):
        origin = UsdGeom.XformCache().GetLocalToWorldTransform(stage.GetPrimAtPath(path)).ExtractTranslation()
        np.testing.assert_allclose(origin, (6, 1, 3), atol=1e-6)


def test_a_patch_replaces_all_of_an_attributes_samples(tmp_path):
    layer = Sdf.Layer.FindOrOpen(str(write_asset(tmp_path / "a.usda", ops(rotateX={0: 0, 5: 10}))))
    edit = patch.Value(Sdf.ValueTypeNames.Double, None, {1.0: 3.0})
    undo = patch.apply_patch({("/Asset", "xformOp:rotateX"): edit}, layer)
    assert layer.ListTimeSamplesForPath("/Asset.xformOp:rotateX") == [1]
    undo()
    assert layer.ListTimeSamplesForPath("/Asset.xformOp:rotateX") == [0, 5]


def test_declaring_keeps_what_else_is_stored_beside_the_intent(tmp_path):
    stored = 'customData = {\nstring artist = "x"\ndictionary pivotValidator = {\nstring note = "y"\n}\n}'
    stage = Usd.Stage.Open(str(write_asset(tmp_path / "a.usda", FLOATING, meta=stored)))
    declare_intent(stage, "keep")
    assert stage.GetDefaultPrim().GetCustomDataByKey("pivotValidator") == {"note": "y", "intent": "keep"}
    assert stage.GetDefaultPrim().GetCustomDataByKey("artist") == "x"
