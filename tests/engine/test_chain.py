import math

import numpy as np
import pytest

from asset.pivot.validator import validate
from builders import BODY, CASES, box, measure, ops, prim, write_asset, xform

BEAM = box("Beam", (-0.05, -0.05, 0), (0.05, 0.05, 0.3))
LIMBS = [
    ("Shoulder", "Elbow", "Wrist"),
    ("left_hip", "left_knee", "left_ankle"),
    ("LINK_1", "LINK_2", "LINK_3"),
    ("panda_link0", "panda_link1", "panda_link2"),
    ("rUpperArm", "rForeArm", "rHand"),
    ("shouldermesh", "elbowmesh", "wristmesh"),
    ("Boom", "Stick", "Bucket"),
    ("wrist_1_link", "wrist_2_link", "wrist_3_link"),
]


def nested(names, part=BEAM, **pose):
    text = ""
    for name in reversed(names):
        text = xform(name, ops(**(pose or {"translate": (0, 0, 0.3), "rotateX": 0})), part, text)
    return text


def flat(names, part=BEAM, step=(0, 0, 0.3)):
    return "".join(xform(name, ops(translate=tuple(n * s for s in step)), part) for n, name in enumerate(names))


@pytest.fixture
def check(tmp_path):
    def check(*body):
        report = validate(write_asset(tmp_path / "a.usda", *body))
        return report.chain, {(finding.code, finding.prim.rpartition("/")[2]) for finding in report.findings}

    return check


@pytest.mark.parametrize("part", [BEAM, prim("Mesh", "Empty")], ids=["solid", "no geometry"])
@pytest.mark.parametrize("names", LIMBS, ids=lambda names: names[0])
def test_a_limb_passes_nested_and_warns_flat(names, part, check):
    chain, faults = check(nested(names, part))
    assert (chain.status, [link.depth for link in chain.links], faults) == ("pass", [0, 1, 2], set())
    chain, faults = check(flat(names, part))
    assert (chain.status, faults) == ("warn", {("chain_flat", name) for name in names[1:]})


@pytest.mark.parametrize(
    "body",
    [
        flat(["Base", "LegLeft", "Seat", "ArmLeft", "ArmRight", "Headrest", "Foot_1"]),
        flat(["elbow_1", "elbow_2", "elbow_3"]),
        flat(["HourHand", "MinuteHand", "Base"]),
        flat(["knee_pad", "elbow_pad", "shoulder_strap"]),
        flat(["Shoulder", "Elbow", "Wrist"], step=(3, 0, 0)),
        xform("A", xform("B", xform("C", xform("D", BEAM)))),
        xform("Turntable", ops(rotateZ={0: 0, 9: 90}), BEAM),
    ],
    ids=["chair", "plumbing", "clock", "sports kit", "spare parts", "folders", "all turns as one"],
)
def test_what_is_no_robot(body, check):
    assert check(body)[0].status == "not_applicable"


def test_two_limbs_and_a_branching_gripper_pass(check):
    legs = [
        xform(side, ops(translate=(x, 0, 0)), nested([f"{side}_{n}" for n in ("hip", "knee")]))
        for side, x in (("L", -1), ("R", 1))
    ]
    assert check(*legs)[0].status == "pass"
    fingers = [xform(f"link{n}", ops(translate=(x, 0, 0.3)), BEAM) for n, x in ((2, -0.05), (3, 0.05))]
    assert check(xform("link1", BEAM, *fingers))[0].status == "pass"


def test_a_link_that_is_a_scope(check):
    elbow = prim("Scope", "Elbow", box("Beam", (-0.05, -0.05, 0.3), (0.05, 0.05, 0.6)))
    assert check(xform("Shoulder", BEAM, elbow))[1] == {("link_not_xformable", "Elbow")}


def test_a_link_whose_origin_is_its_middle_unless_a_pivot_op_says_otherwise(check):
    centred = box("Beam", (-0.05, -0.05, -0.15), (0.05, 0.05, 0.15))
    pose = ops(translate=(0, 0, 0.45), rotateX=0)
    assert check(xform("Shoulder", BEAM, xform("Elbow", pose, centred)))[1] == {("link_origin_off_joint", "Elbow")}
    pivoted = pose.replace(
        "'xformOp:rotateX'", "'xformOp:translate:pivot', 'xformOp:rotateX', '!invert!xformOp:translate:pivot'"
    )
    elbow = xform("Elbow", "double3 xformOp:translate:pivot = (0, 0, -0.15)", pivoted, centred)
    assert check(xform("Shoulder", BEAM, elbow))[0].status == "pass"


def test_rotate_before_translate(check):
    elbow = xform("Elbow", ops(rotateX=0, translate=(0, 0, 0.3)), BEAM)
    assert check(xform("Shoulder", BEAM, elbow))[1] == {("link_op_order", "Elbow")}


def test_animation_shows_a_chain_that_has_no_telling_names(check):
    angles = range(0, 61, 10)
    tip = {a: (0, -0.3 * math.sin(math.radians(a)), 0.3 * math.cos(math.radians(a))) for a in angles}
    first = ops(rotateX={a: a for a in angles})
    baked = xform("A", first, BEAM) + xform("B", ops(translate=tip, rotateX={a: 1.5 * a for a in angles}), BEAM)
    assert check(baked)[1] == {("chain_flat", "B")}
    assert (
        check(xform("A", first, BEAM, xform("B", ops(translate=(0, 0, 0.3), rotateX={0: 0, 60: 30}), BEAM)))[0].status
        == "pass"
    )


def test_nested_transforms_at_the_contacts_are_a_chain_whatever_their_names(check):
    chain, _ = check(nested(["A", "B", "C", "D"]))
    assert (chain.status, len(chain.links)) == ("pass", 4)


def joint(name, first, second, *body, kind="Revolute"):
    return prim(
        f"Physics{kind}Joint", name, f"rel physics:body0 = <../{first}>\nrel physics:body1 = <../{second}>", *body
    )


def test_with_joints_a_flat_closed_loop_passes(check):
    bodies = [xform(name, BEAM, meta=BODY) for name in "ABCD"]
    chain, faults = check(*bodies, *(joint(a + b, a, b) for a, b in ("AB", "BC", "CD", "DA")))
    assert (chain.status, faults, len(chain.links)) == ("pass", set(), 4)
    assert "1 loop" in chain.evidence


def test_the_tree_follows_the_joints():
    shoulder, elbow = validate(CASES / "flat_arm_with_joints.usda").chain.links
    assert (elbow.parent, elbow.depth, elbow.joint, elbow.pivot_m) == (shoulder.prim, 1, "/Asset/Bend", (1, 0, 0.1))


@pytest.mark.parametrize(
    ("kind", "frame", "disagrees"),
    [
        ("Revolute", "point3f physics:localPos0 = (0.1, 0, 0)", True),
        ("Revolute", "quatf physics:localRot0 = (0.7071, 0.7071, 0, 0)", False),
        ("Revolute", "quatf physics:localRot0 = (0.7071, 0, 0.7071, 0)", True),
        ("Prismatic", "point3f physics:localPos0 = (0.1, 0, 0)", False),
        ("Prismatic", "point3f physics:localPos0 = (0, 0.1, 0)", True),
        ("Fixed", "quatf physics:localRot0 = (0.7071, 0.7071, 0, 0)", True),
        ("Distance", "point3f physics:localPos0 = (0.1, 0, 0)", False),
    ],
)
def test_joint_frames_may_differ_only_as_the_joint_moves(kind, frame, disagrees, check):
    chain, faults = check(*(xform(name, BEAM, meta=BODY) for name in "AB"), joint("J", "A", "B", frame, kind=kind))
    assert (chain.status, faults) == ("pass", {("joint_frames_disagree", "J")} if disagrees else set())


def limb_of_named_meshes(wrap=lambda mesh: mesh):
    text = ""
    for frame, mesh in (("c", "toe"), ("b", "calf"), ("a", "thigh")):
        text = xform(frame, ops(translate=(0, 0, 0.3)), wrap(box(mesh, (-0.05, -0.05, 0), (0.05, 0.05, 0.3))), text)
    return text


@pytest.mark.parametrize("wrap", [lambda mesh: mesh, lambda mesh: prim("Scope", "visuals", mesh)])
def test_a_mesh_with_a_links_name_stands_for_the_xform_that_moves_it(wrap, check):
    chain, faults = check(limb_of_named_meshes(wrap))
    assert ([link.prim for link in chain.links], faults) == (["/Asset/a", "/Asset/a/b", "/Asset/a/b/c"], set())


def test_named_meshes_side_by_side_are_still_flat(check):
    names = ["thigh", "calf", "toe"]
    meshes = [
        box(name, (-0.05, -0.05, 0), (0.05, 0.05, 0.3), ops(translate=(0, 0, 0.3 * n))) for n, name in enumerate(names)
    ]
    assert check(xform("Geometry", *meshes))[1] == {("chain_flat", "calf"), ("chain_flat", "toe")}


def test_a_joints_frame_may_lie_along_its_axis_but_not_far_from_the_link(check):
    def elbow_with_origin_at(z):
        return xform(
            "Shoulder",
            BEAM,
            xform("Elbow", ops(translate=(0, 0, z)), xform("Off", ops(translate=(0, 0, 0.3 - z)), BEAM)),
        )

    assert check(elbow_with_origin_at(0.6))[1] == set()
    assert check(elbow_with_origin_at(0))[1] == {("link_origin_off_joint", "Elbow")}


@pytest.mark.parametrize("scale", [1, 1e-3, 1e-4, 1e-6])
def test_a_joints_frame_does_not_shrink_with_its_body(scale, tmp_path):
    pose = ops(rotateZ=90, scale=(scale,) * 3)
    body = xform("Body", pose, box(high=(1 / scale,) * 3), meta=BODY)
    joint = prim("PhysicsRevoluteJoint", "Joint", "rel physics:body1 = </Asset/Body>")
    asset, _ = measure(write_asset(tmp_path / "a.usda", body, joint))
    np.testing.assert_allclose(asset.joints[0].frames[1, :3, :3], [[0, 1, 0], [-1, 0, 0], [0, 0, 1]], atol=1e-9)
