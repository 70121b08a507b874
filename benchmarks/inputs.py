"""Generated inputs for the benchmark. The tests use the small ones."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics, UsdSkel, Vt


def new_asset(path, up_axis="Z", meters_per_unit=1.0, root="Asset"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    stage = Usd.Stage.CreateNew(str(path))
    UsdGeom.SetStageUpAxis(stage, up_axis)
    UsdGeom.SetStageMetersPerUnit(stage, meters_per_unit)
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, f"/{root}").GetPrim())
    return stage


def add_rock(stage, path, triangles, seed=0, lift=0.0, quads=False):
    """A bumpy closed shape about 1 m across, with its lowest point at `lift`."""
    rng, n = np.random.default_rng(seed), max(int(math.sqrt(triangles / 2)), 3)
    lat, lon = np.meshgrid(np.linspace(0, np.pi, n + 1), np.linspace(0, 2 * np.pi, n, endpoint=False), indexing="ij")
    phase = rng.uniform(0, 6, 3)
    bumps = 0.1 * np.sin(3 * lon + phase[0]) * np.sin(2 * lat + phase[1]) + 0.02 * np.sin(
        17 * lon + 23 * lat + phase[2]
    )
    radius = 0.5 * (1 + bumps * np.sin(lat))
    points = np.stack(
        [radius * np.sin(lat) * np.cos(lon), 0.8 * radius * np.sin(lat) * np.sin(lon), radius * np.cos(lat)], -1
    )
    points = points.reshape(-1, 3).astype(np.float32)
    points[:, 2] += lift - points[:, 2].min()
    here = np.arange((n + 1) * n, dtype=np.int32).reshape(n + 1, n)
    beside = np.roll(here, -1, axis=1)
    faces = np.stack([here[:-1], here[1:], beside[1:], beside[:-1]], axis=-1).reshape(-1, 4)
    faces = faces if quads else faces[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    mesh = UsdGeom.Mesh.Define(stage, path)
    mesh.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(points))
    mesh.CreateFaceVertexCountsAttr(Vt.IntArray.FromNumpy(np.full(len(faces), faces.shape[1], np.int32)))
    mesh.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(faces.ravel()))
    mesh.CreateExtentAttr(Vt.Vec3fArray.FromNumpy(np.array([points.min(axis=0), points.max(axis=0)])))
    mesh.CreateSubdivisionSchemeAttr("none")
    return mesh


def scan(path, triangles, seed=0, lift=0.0, quads=False):
    stage = new_asset(path)
    add_rock(stage, "/Asset/Rock", triangles, seed, lift, quads)
    stage.Save()


def assembly(path, meshes, native_instances=False):
    stage, rng, side = new_asset(path), np.random.default_rng(1), math.ceil(meshes ** (1 / 3))
    if native_instances:
        stage.CreateClassPrim("/Prototype")
        add_rock(stage, "/Prototype/Rock", 1000)
    for number in range(meshes):
        name = f"/Asset/Group{number // 100}/Part{number}"
        if number % 100 == 0:
            UsdGeom.Xform.Define(stage, f"/Asset/Group{number // 100}")
        part = UsdGeom.Xform.Define(stage, name) if native_instances else add_rock(stage, name, 200, number)
        if native_instances:
            part.GetPrim().GetReferences().AddInternalReference("/Prototype")
            part.GetPrim().SetInstanceable(True)
        part.AddTranslateOp().Set((number % side, number // side % side, number // side**2 + 0.5))
        part.AddRotateXYZOp().Set(tuple(rng.uniform(0, 360, 3)))
    stage.Save()


def instances(path, count):
    stage, rng = new_asset(path), np.random.default_rng(2)
    instancer = UsdGeom.PointInstancer.Define(stage, "/Asset/Field")
    instancer.CreatePrototypesRel().AddTarget(add_rock(stage, "/Asset/Field/Rock", 1000).GetPath())
    positions = rng.uniform(-0.6, 0.6, (count, 3)) * (math.sqrt(count), math.sqrt(count), 0)
    turns = rng.normal(size=(count, 4))
    instancer.CreatePositionsAttr(Vt.Vec3fArray.FromNumpy(positions.astype(np.float32)))
    instancer.CreateOrientationsAttr(
        Vt.QuathArray.FromNumpy((turns / np.linalg.norm(turns, axis=1)[:, None]).astype(np.float16))
    )
    instancer.CreateProtoIndicesAttr(Vt.IntArray.FromNumpy(np.zeros(count, np.int32)))
    stage.Save()


def curves(path, count):
    stage, rng = new_asset(path), np.random.default_rng(3)
    points = (rng.normal(0, 0.2, (count, 1, 3)) + rng.normal(0, 0.02, (count, 8, 3)).cumsum(axis=1)).reshape(-1, 3)
    hair = UsdGeom.BasisCurves.Define(stage, "/Asset/Hair")
    hair.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(points.astype(np.float32)))
    hair.CreateCurveVertexCountsAttr([8] * count)
    stage.Save()


def ngons(path, faces):
    """A drum whose side is hexagons, and whose two caps are one face each."""
    stage, around = new_asset(path, "Y", 0.01), 4 * int(math.sqrt(faces))
    rings = 2 * faces // around + 1
    angles, heights = np.meshgrid(np.linspace(0, 2 * np.pi, around, endpoint=False), np.linspace(-40, 40, rings))
    points = np.stack([30 * np.cos(angles), heights, 30 * np.sin(angles)], -1).reshape(-1, 3)
    here = np.arange(rings * around, dtype=np.int32).reshape(rings, around)
    columns = [np.roll(here, -step, axis=1)[:, ::2] for step in range(3)]
    sides = np.stack([*(each[:-1] for each in columns), *(each[1:] for each in columns[::-1])], -1).reshape(-1, 6)
    mesh = UsdGeom.Mesh.Define(stage, "/Asset/Drum")
    mesh.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(points.astype(np.float32)))
    mesh.CreateFaceVertexCountsAttr(Vt.IntArray.FromNumpy(np.r_[np.full(len(sides), 6), around, around]))
    mesh.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(np.r_[sides.ravel(), here[0, ::-1], here[-1]]))
    stage.Save()


def skinned(path, triangles, joints=50):
    """A rock that a chain of joints bends."""
    stage = new_asset(path, "Y", 0.01)
    UsdSkel.Root.Define(stage, "/Asset/Rig")
    skeleton = UsdSkel.Skeleton.Define(stage, "/Asset/Rig/Skeleton")
    step = Gf.Matrix4d().SetTranslate((0, 0, 1 / joints))
    skeleton.CreateJointsAttr(["/".join(f"J{each}" for each in range(number + 1)) for number in range(joints)])
    skeleton.CreateBindTransformsAttr([Gf.Matrix4d().SetTranslate((0, 0, (n + 1) / joints)) for n in range(joints)])
    skeleton.CreateRestTransformsAttr([Gf.Matrix4d().SetRotate(Gf.Rotation((1, 0, 0), 1)) * step] * joints)
    mesh = add_rock(stage, "/Asset/Rig/Body", triangles)
    along = np.asarray(mesh.GetPointsAttr().Get())[:, 2].clip(0, 0.999) * (joints - 1)
    binding = UsdSkel.BindingAPI.Apply(mesh.GetPrim())
    binding.CreateSkeletonRel().AddTarget(skeleton.GetPath())
    binding.CreateJointIndicesPrimvar(False, 2).Set(
        Vt.IntArray.FromNumpy((along.astype(int)[:, None] + (0, 1)).ravel())
    )
    binding.CreateJointWeightsPrimvar(False, 2).Set(Vt.FloatArray.FromNumpy(np.c_[1 - along % 1, along % 1].ravel()))
    stage.Save()


def robot(path, links):
    """Chains of ten links, each with a mass, a collider and a driven joint, on one base."""
    stage = new_asset(path, "Y", 0.01)
    UsdPhysics.ArticulationRootAPI.Apply(stage.GetDefaultPrim())
    for number in range(links):
        link = UsdGeom.Xform.Define(stage, f"/Asset/Link{number}")
        position = Gf.Vec3f(number // 100, number % 10, number // 10 % 10)
        link.AddTranslateOp().Set(Gf.Vec3d(position))
        UsdPhysics.RigidBodyAPI.Apply(link.GetPrim())
        UsdPhysics.MassAPI.Apply(link.GetPrim()).CreateCenterOfMassAttr((0, 0, 0.5))
        add_rock(stage, link.GetPath().AppendChild("Visual"), 2000, number)
        collider = add_rock(stage, link.GetPath().AppendChild("Collider"), 100, number)
        collider.CreatePurposeAttr("guide")
        UsdPhysics.CollisionAPI.Apply(collider.GetPrim())
        if number:
            joint = UsdPhysics.RevoluteJoint.Define(stage, link.GetPath().AppendChild("Joint"))
            joint.CreateBody0Rel().AddTarget(f"/Asset/Link{number - 1 if number % 10 else 0}")
            joint.CreateBody1Rel().AddTarget(link.GetPath())
            joint.CreateLocalPos0Attr((0, 1, 0) if number % 10 else position)
            UsdPhysics.DriveAPI.Apply(joint.GetPrim(), "angular").CreateStiffnessAttr(100)
    stage.Save()


def library(folder, count, triangles=1000):
    """Of every four props, two stand on the ground, one sinks and one floats."""
    for number in range(count):
        scan(
            Path(folder, f"set{number // 100}", f"prop{number}.usdc"), triangles, number, (0, -0.3, 0, 0.4)[number % 4]
        )


def _boxes(path, boxes, meters_per_unit=1.0):
    stage = new_asset(path, meters_per_unit=meters_per_unit)
    for number, (center, size) in enumerate(boxes):
        cube = UsdGeom.Cube.Define(stage, f"/Asset/Part{number}")
        cube.AddTranslateOp().Set(Gf.Vec3d(*center) / meters_per_unit)
        cube.AddScaleOp().Set(Gf.Vec3f(*size) / 2 / meters_per_unit)
    stage.Save()


def warehouse(folder, objects):
    """Write warehouse.usdc with about that many objects, and return the (code, prim) of each planted fault."""
    folder, corners = Path(folder), [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    posts = [((1.45 * x, 0.5 * y, 1.5), (0.1, 0.1, 3)) for x, y in corners]
    _boxes(folder / "rack.usda", posts + [((0, 0, z - 0.025), (2.8, 1.1, 0.05)) for z in (0.2, 1.2, 2.2)])
    _boxes(folder / "crate.usda", [((0, 0, 0.25), (0.5, 0.5, 0.5))])
    _boxes(folder / "crate_cm.usda", [((0, 0, 0.25), (0.5, 0.5, 0.5))], 0.01)
    _boxes(folder / "tote.usda", [((0, 0, 0), (0.4, 0.4, 0.4))])
    _boxes(
        folder / "desk.usda",
        [((0, 0, 0.73), (1.4, 0.8, 0.04))] + [((0.65 * x, 0.35 * y, 0.355), (0.05, 0.05, 0.71)) for x, y in corners],
    )
    _boxes(
        folder / "chair.usda",
        [((0, 0, 0.44), (0.4, 0.4, 0.04)), ((0, -0.18, 0.68), (0.4, 0.04, 0.44))]
        + [((0.18 * x, 0.18 * y, 0.21), (0.04, 0.04, 0.42)) for x, y in corners],
    )
    _boxes(folder / "pendant.usda", [((0, 0, -0.4), (0.04, 0.04, 0.8)), ((0, 0, -0.9), (0.5, 0.5, 0.2))])
    _boxes(folder / "sconce.usda", [((0.15, 0, 0), (0.3, 0.2, 0.2))])

    bays = max(objects // 10, 4)
    side = math.ceil(math.sqrt(bays))
    width, depth = max(4.0 * side, 24), 3.0 * side + 6
    stage, rng = new_asset(folder / "warehouse.usdc", root="World"), np.random.default_rng(4)
    shell = {
        "Floor": ((width / 2, depth / 2, -0.1), (width, depth, 0.2)),
        "Roof": ((width / 2, depth / 2, 6.1), (width, depth, 0.2)),
    }
    for name, x in (("WallWest", -0.1), ("WallEast", width + 0.1)):
        shell[name] = ((x, depth / 2, 3), (0.2, depth, 6))
    for name, y in (("WallSouth", -0.1), ("WallNorth", depth + 0.1)):
        shell[name] = ((width / 2, y, 3), (width, 0.2, 6))
    for name, (center, size) in shell.items():
        cube = UsdGeom.Cube.Define(stage, f"/World/{name}")
        cube.AddTranslateOp().Set(center)
        cube.AddScaleOp().Set(Gf.Vec3f(*size) / 2)
    layer, planted = stage.GetRootLayer(), set()

    def place(name, asset, position, heading=0.0, scale=1.0, fault=None):
        spec = Sdf.PrimSpec(layer.GetPrimAtPath("/World"), name, Sdf.SpecifierDef, "Xform")
        spec.referenceList.Prepend(Sdf.Reference(f"./{asset}.usda"))
        types = Sdf.ValueTypeNames
        ops = {
            "translate": (types.Double3, position),
            "rotateZ": (types.Float, heading),
            "scale": (types.Float3, (scale,) * 3),
        }
        for op, (type_name, value) in ops.items():
            Sdf.AttributeSpec(spec, f"xformOp:{op}", type_name).default = value
        Sdf.AttributeSpec(spec, "xformOpOrder", types.TokenArray).default = [f"xformOp:{op}" for op in ops]
        planted.update([(fault, f"/World/{name}")] if fault else [])

    with Sdf.ChangeBlock():
        for bay in range(bays):
            x, y = 2 + 4.0 * (bay % side), 7.5 + 3.0 * (bay // side)
            place(f"Rack{bay}", "rack", (x, y, 0))
            for slot in range(9):
                position = (
                    x + 0.9 * (slot % 3 - 1) + rng.uniform(-0.05, 0.05),
                    y + rng.uniform(-0.1, 0.1),
                    0.2 + slot // 3,
                )
                place(f"Crate{bay}_{slot}", "crate", position, rng.uniform(0, 360))
        place("Desk", "desk", (2, 4, 0))
        place("Chair", "chair", (2, 3.7, 0))
        place("Lower", "crate", (4, 4, 0))
        place("Upper", "crate", (4, 4, 0.5))
        place("Touching", "crate", (4.5, 4, 0))
        place("Converted", "crate_cm", (6, 4, 0), scale=0.01)
        place("Pendant", "pendant", (8, 4, 6))
        place("Sconce", "sconce", (0, 4, 2.5))
        place("Hovering", "crate", (2, 1.5, 0.3), fault="floating")
        place("HoveringOverDesk", "crate", (2.3, 4, 0.9), fault="floating")
        place("LoosePendant", "pendant", (10, 4, 4.5), fault="floating")
        place("Pushed", "crate", (4, 1.5, -0.2), fault="sunk")
        place("Tote1", "tote", (6, 1.5, 0), fault="sunk")
        place("Tote2", "tote", (1.55, 4.15, 0.75), fault="sunk")
        place("First", "crate", (8, 1.5, 0))
        place("Second", "crate", (8.3, 1.6, 0), 20, fault="overlap")
        place("Giant", "crate_cm", (12, 1.5, 0), fault="scale")
        place("Speck", "crate", (14, 1.5, 0), scale=0.001, fault="scale")
    stage.Save()
    return planted


def yard(folder, objects):
    """Write yard.usdc: rocks that all differ, on a floor. Every hundredth floats."""
    side = math.ceil(math.sqrt(objects))
    stage = new_asset(Path(folder) / "yard.usdc", root="World")
    floor = UsdGeom.Cube.Define(stage, "/World/Floor")
    floor.AddTranslateOp().Set((0.7 * side, 0.7 * side, -0.1))
    floor.AddScaleOp().Set((0.7 * side + 1, 0.7 * side + 1, 0.1))
    for number in range(objects):
        holder = UsdGeom.Xform.Define(stage, f"/World/Rock{number}")
        holder.AddTranslateOp().Set((1.4 * (number % side), 1.4 * (number // side), 0.3 * (number % 100 == 50)))
        holder.AddRotateZOp().Set(number * 37 % 360)
        add_rock(stage, f"/World/Rock{number}/Mesh", 72, seed=number)
    stage.Save()
