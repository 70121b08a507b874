"""A slow, plain measurement that shares no code with the engine: every point, by OpenUSD's own calls."""

import numpy as np
from pxr import Gf, Usd, UsdGeom, UsdSkel

_EVERYTHING = Usd.TraverseInstanceProxies(Usd.PrimIsActive)
_TURN = np.linspace(0, 2 * np.pi, 180, endpoint=False)
_RING = np.stack([np.cos(_TURN), np.sin(_TURN), 0 * _TURN], axis=1)
_BALL = np.vstack([_RING * np.cos(a) + (0, 0, np.sin(a)) for a in np.linspace(-np.pi / 2, np.pi / 2, 61)])


def moved(points, matrix):
    return points @ np.array(matrix)[:3, :3] + np.array(matrix)[3, :3]


def points_by_prim(stage, time=None, root=None, purposes=("default", "render")):
    """World points in metres, Z up."""
    if time is None:
        time = stage.GetStartTimeCode() if stage.HasAuthoredTimeCodeRange() else Usd.TimeCode.EarliestTime()
    top = stage.GetPrimAtPath(root) if root else stage.GetDefaultPrim() or stage.GetPseudoRoot()
    found = {}
    for path, points in _walk(top, Usd.TimeCode(time), purposes):
        points = points * stage.GetMetadata("metersPerUnit")
        found[path] = points[:, [0, 2, 1]] * (1, -1, 1) if UsdGeom.GetStageUpAxis(stage) == "Y" else points
    return found


def all_points(stage, time=None, root=None):
    return np.vstack(list(points_by_prim(stage, time, root).values()))


def checks(points):
    """The four values, by really turning the points."""
    low, high = points.min(axis=0), points.max(axis=0)
    center = (low + high) / 2

    def turned(points, axis, degrees):
        return moved(points, Gf.Matrix4d().SetRotate(Gf.Rotation(axis, degrees)))

    tilt = max(-turned(points, (1, 0, 0), angle)[:, 2].min() for angle in np.linspace(-45, 45, 30))
    orbit = np.array([turned(center, (0, 0, 1), 12 * step) for step in range(30)])
    spin = np.ptp(orbit[:, :2], axis=0).max() / 2
    return {"base": -low[2], "centered": np.hypot(*center[:2]), "tilt": max(tilt, 0), "spin": spin}


def _walk(prim, time, purposes):
    imageable = UsdGeom.Imageable(prim)
    if imageable and imageable.GetVisibilityAttr().Get(time) == "invisible":
        return
    world = UsdGeom.XformCache(time).GetLocalToWorldTransform(prim)
    if prim.IsA(UsdGeom.PointInstancer):
        yield str(prim.GetPath()), moved(_instances(UsdGeom.PointInstancer(prim), time, purposes), world)
        return
    if prim.IsA(UsdGeom.Gprim) and imageable.ComputePurpose() in purposes:
        points, world = _skinned(prim, time) or (_own_points(prim, time), world)
        yield str(prim.GetPath()), moved(points, world)
    for child in prim.GetFilteredChildren(_EVERYTHING):
        if child.GetSpecifier().displayName == "Def":
            yield from _walk(child, time, purposes)


def _instances(instancer, time, purposes):
    time = Usd.TimeCode(-1e6) if time.IsEarliestTime() else time
    prototypes = []
    for path in instancer.GetPrototypesRel().GetTargets():
        prim = instancer.GetPrim().GetStage().GetPrimAtPath(path)
        points = np.vstack([np.zeros((0, 3)), *(points for _, points in _walk(prim, time, purposes))])
        prototypes.append(moved(points, UsdGeom.XformCache(time).GetLocalToWorldTransform(prim).GetInverse()))
    matrices = instancer.ComputeInstanceTransformsAtTime(time, time, instancer.IncludeProtoXform, instancer.IgnoreMask)
    shown = instancer.ComputeMaskAtTime(time) or [True] * len(matrices)
    indices = instancer.GetProtoIndicesAttr().Get(time)
    return np.vstack([moved(prototypes[n], matrix) for n, matrix, keep in zip(indices, matrices, shown) if keep])


def _skinned(prim, time):
    root, cache = UsdSkel.Root.Find(prim), UsdSkel.Cache()
    if not (root and cache.Populate(root, Usd.TraverseInstanceProxies()) and (query := cache.GetSkinningQuery(prim))):
        return None
    skeleton, points = UsdSkel.BindingAPI(prim).GetInheritedSkeleton(), prim.GetAttribute("points").Get(time)
    if not (query.HasJointInfluences() and points):
        return None
    query.ComputeSkinnedPoints(cache.GetSkelQuery(skeleton).ComputeSkinningTransforms(time), points, time)
    return np.array(points, float), skeleton.ComputeLocalToWorldTransform(time)


def _own_points(prim, time):
    def get(name):
        return prim.GetAttribute(name).Get(time)

    kind = prim.GetTypeName()
    if prim.HasAttribute("points"):
        points = np.array(get("points") or [], float).reshape(-1, 3)
        return points[np.unique(np.array(get("faceVertexIndices") or [], int))] if kind == "Mesh" else points
    if kind == "Cube":
        return np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) * get("size") / 2
    if kind == "Sphere":
        return _BALL * get("radius")
    if kind == "Plane":
        extent = UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(prim), time)
        return np.array([Gf.Range3f(*extent).GetCorner(n) for n in range(8)])
    half, end = np.array([0, 0, get("height") / 2]), (_BALL if kind == "Capsule" else _RING) * get("radius")
    points = np.vstack([end - half, end * (kind != "Cone") + half])
    return np.roll(points, "ZXY".index(get("axis")), axis=1)


def placed_points(path):
    """After a spawn and a reset at the origin, by really referencing the file and rewriting the poses."""
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageUpAxis(stage, "Z")
    UsdGeom.SetStageMetersPerUnit(stage, 1)
    root = stage.DefinePrim("/Spawned")
    root.GetReferences().AddReference(str(path))
    root.SetTypeName(root.GetTypeName() or "Xform")
    scale = root.GetAttribute("xformOp:scale").Get() or (1, 1, 1)
    UsdGeom.Xformable(root).ClearXformOpOrder()
    UsdGeom.Xformable(root).AddScaleOp(opSuffix="spawn").Set(Gf.Vec3f(*scale))
    points = all_points(stage, root="/Spawned")
    bodies = [prim for prim in stage.Traverse() if "PhysicsRigidBodyAPI" in prim.GetAppliedSchemas()]
    if not bodies:
        return points
    return moved(points, UsdGeom.XformCache().GetLocalToWorldTransform(bodies[0]).RemoveScaleShear().GetInverse())
