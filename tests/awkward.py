"""Assets that are awkward to fix, and independent ways to look at what a fix did to them."""

import itertools

import numpy as np
from pxr import Gf, Usd, UsdGeom, UsdPhysics, UsdShade

from builders import BODY, CASES, COLLIDER, box, instancer, ops, over, prim, selecting, variants, xform

OFF = (1, 2, -0.4), (2, 2.5, 0.6)
LOW = box("Box", *OFF)
RESET = 'uniform token[] xformOpOrder = ["!resetXformStack!"]'
MASS = "point3f physics:centerOfMass = (0.3, 0, 0.1)"
PART = xform("Part", LOW).replace("def", "class", 1)
INSTANCE = "instanceable = true\nreferences = </Part>"
LEG = "references = </Asset/Leg>"
MATRIX = 'matrix4d xformOp:transform = ((0, 2, 0, 0), (-2, 0, 0, 0), (0, 0, 2, 0), (1, 1, 1, 1))\nuniform token[] xformOpOrder = ["xformOp:transform"]'  # noqa: E501


def anchored(body0):
    frames = "point3f physics:localPos0 = (0, 0, 1)\nrel physics:body1 = </Asset/Body>"
    return prim("PhysicsFixedJoint", "Anchor", frames, f"rel physics:body0 = <{body0}>" if body0 else "")


def body(name="Body", at=(0, 0, 1)):
    return xform(
        name, ops(translate=at, rotateZ=30, scale=(2, 2, 2)), MASS, box("Hull", *OFF, meta=COLLIDER), meta=BODY
    )


ASSETS = {
    "scopes only": [xform("Asset", prim("Scope", "Geometry", prim("Scope", "More", LOW)))],
    "turned and scaled root": [xform("Asset", ops(translate=(3, 0, 1), rotateX=90, scale=(2, 3, 1)), LOW)],
    "rotate before translate": [xform("Asset", box("Box", *OFF, ops(rotateY=40, translate=(1, 0, 0))))],
    "matrix": [xform("Asset", MATRIX, box("Box", *OFF, MATRIX))],
    "dormant translate": [xform("Asset", box("Box", *OFF, "double3 xformOp:translate = (9, 9, 9)"))],
    "listed but unauthored translate": [
        xform("Asset", box("Box", *OFF, 'uniform token[] xformOpOrder = ["xformOp:translate"]'))
    ],
    "keyed": [xform("Asset", box("Box", *OFF, ops(translate={0: (0, 0, 1), 10: (4, 0, 0)}, rotateZ={0: 0, 10: 90})))],
    "keyed root": [xform("Asset", ops(translate={0: (0, 0, 1), 10: (4, 0, 0)}, rotateZ={0: 0, 10: 90}), LOW)],
    "reset": [xform("Asset", xform("A", ops(translate=(5, 5, 5)), LOW, box("Free", *OFF, RESET)))],
    "instances": [xform("Asset", xform("A", meta=INSTANCE), prim("", "B", meta=INSTANCE)), PART.replace("Xform", "")],
    "instanceable root": [xform("Asset", meta=INSTANCE), PART],
    "mesh root with a child": [box("Asset", *OFF, box("Child", *OFF, ops(rotateX=20)), MASS, meta=BODY)],
    "instancer root": [instancer("Asset", [(1, 1, 1), (3, 0, 2)], "<Box>", LOW)],
    "prototype drawn in place": [
        xform("Asset", LOW, instancer("I", [(1, 1, 1)], "</Asset/Box>", "quath[] orientations = [(0, 1, 0, 0)]"))
    ],
    "skinned": [
        xform("Asset", xform("Rig", ops(translate=(1, 1, 1)), meta=f"references = @{CASES / 'skinned.usda'}@"))
    ],
    "skel root": [
        prim("SkelRoot", "Asset", ops(rotateX=90), meta=f"references = @{CASES / 'skinned.usda'}@</Asset/Rig>")
    ],
    "root is the body": [xform("Asset", ops(translate=(0, 0, 2), scale=(2, 2, 2)), MASS, LOW, meta=BODY)],
    "one body on the world": [xform("Asset", prim("Scope", "Geometry"), body(), anchored(None))],
    "two bodies on the root": [xform("Asset", body(), body("Other", (0, 3, 0)), anchored("/Asset"))],
    "on a scope": [xform("Asset", prim("Scope", "S"), body(), body("Other"), anchored("/Asset/S"))],
    "on a plain xform": [xform("Asset", xform("X"), body(), anchored("/Asset/X"))],
    "joint outside the asset": [xform("Asset", body()), anchored(None)],
    "part reused by an internal reference": [
        xform("Asset", xform("Leg", LOW), xform("Group", ops(rotateZ=90), prim("", "Leg2", meta=LEG)))
    ],
    "part reused beside itself": [xform("Asset", xform("Leg", ops(translate=(1, 0, 0)), LOW), xform("Leg2", meta=LEG))],
    "part inherited": [xform("Asset", xform("Leg", LOW), xform("G", xform("Leg2", meta="inherits = </Asset/Leg>")))],
    "hidden and proxy copies": [
        xform(
            "Asset",
            xform("Leg", LOW),
            xform("Proxy", 'uniform token purpose = "proxy"', prim("", "Leg2", meta=LEG)),
            xform("Guide", 'uniform token purpose = "guide"', prim("", "Leg3", meta=LEG)),
        )
    ],
    "scope that is instanced": [
        xform("Asset", prim("Scope", "Leg", LOW), xform("G", prim("", "Leg2", meta=f"instanceable = true\n{LEG}")))
    ],
    "scope with ops that do nothing": [xform("Asset", prim("Scope", "S", ops(translate=(9, 9, 9)), LOW))],
    "variants that place a part": [
        xform(
            "Asset",
            LOW,
            variants(
                "v", a=over("Box", ops(translate=(0, 0, 1))), b=over("Box", ops(rotateX=50, translate=(2, 0, 0))), c=" "
            ),
            meta=selecting(v="a"),
        )
    ],
    "variants that bring parts": [
        xform(
            "Asset",
            variants("v", a=f"\n{LOW}", b=f"\n{xform('Other', ops(translate=(1, 1, 1)), LOW)}"),
            meta=selecting(v="a"),
        )
    ],
    "two sets": [
        xform(
            "Asset",
            LOW,
            variants("u", a=f"\n{ops(scale=(2, 2, 2))}", b=f"\n{ops(rotateZ=90)}"),
            variants("v", a=over("Box", ops(translate=(0, 0, 1))), b=over("Box", ops(translate=(1, 0, 0)))),
            meta=selecting(u="a", v="a"),
        )
    ],
    "variants on a part": [
        xform(
            "Asset",
            xform(
                "A",
                LOW,
                variants("v", a=f"\n{ops(translate=(0, 0, 3))}", b=f"\n{ops(translate=(1, 0, 0))}"),
                meta=selecting(v="b"),
            ),
        )
    ],
    "nested sets": [
        xform(
            "Asset",
            LOW,
            variants(
                "u",
                a=" ",
                b=f"(\n{selecting(v='a')}\n) {{\n"
                + variants("v", a=over("Box", ops(translate=(0, 0, 1))), b=over("Box", ops(translate=(1, 0, 0))))
                + "}",
            ),
            meta=selecting(u="a"),
        )
    ],
}


def states(*stages):
    """Put the stages through every combination of the variant sets u and v."""
    if not any(p.GetVariantSets().HasVariantSet(name) for p in stages[0].Traverse() for name in "uv"):
        yield
        return
    for choice in itertools.product("ab", "abc"):
        for stage, (name, variant) in itertools.product(stages, zip("uv", choice)):
            with Usd.EditContext(stage, stage.GetSessionLayer()):
                for path in ("/Asset", "/Asset/A"):
                    if (owner := stage.GetPrimAtPath(path)) and variant in owner.GetVariantSet(name).GetVariantNames():
                        owner.GetVariantSet(name).SetVariantSelection(variant)
        yield


def physics_points(stage):
    """World positions of centres of mass, and of joint frames as OpenUSD's parser reads them."""
    xforms, points = UsdGeom.XformCache(Usd.TimeCode.EarliestTime()), {}
    for found in stage.Traverse():
        center = found.GetAttribute("physics:centerOfMass")
        if center and center.HasAuthoredValue() and np.isfinite(center.Get()).all():
            points[found.GetPath(), "mass"] = xforms.GetLocalToWorldTransform(found).Transform(Gf.Vec3d(center.Get()))
    if parse := getattr(UsdPhysics, "UsdPhysicsLoadStageFromPrimRange", None):
        for kind, (paths, descriptions) in parse(stage, ["/"]).items():
            for path, joint in zip(paths, descriptions) if "Joint" in str(kind) else ():
                for side, (owner, at) in enumerate(
                    [(joint.body0, joint.localPose0Position), (joint.body1, joint.localPose1Position)]
                ):
                    owner = stage.GetPrimAtPath(owner) if owner else None
                    frame = xforms.GetLocalToWorldTransform(owner).RemoveScaleShear() if owner else Gf.Matrix4d(1)
                    points[path, side] = frame.Transform(Gf.Vec3d(at))
    return {key: np.array(point) * stage.GetMetadata("metersPerUnit") for key, point in points.items()}


def validator_errors(stage):
    try:
        from pxr import UsdValidation
    except ImportError:
        return set()
    context = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
    return {error.GetName() for error in context.Validate(stage) if "Physics" in error.GetIdentifier()}


def structure(stage):
    prims = stage.Traverse(Usd.TraverseInstanceProxies())
    return [
        (
            p.GetPath(),
            p.IsInstance() and p != stage.GetDefaultPrim(),
            UsdShade.MaterialBindingAPI(p).GetDirectBindingRel().GetTargets()
            if p.HasRelationship("material:binding")
            else None,
        )
        for p in prims
    ]
