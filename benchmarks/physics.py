"""Whether accepted props stand in an independent physics engine: Newton, on the CPU. Prints Markdown.

Each asset of a folder is normalised and moved as advised. If it is then accepted, it is placed as Isaac Lab's spawn
and reset would place it, at the reported height, and simulated for a second.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import newton
import numpy as np
import warp as wp
from pxr import Gf, Usd, UsdGeom, UsdPhysics

from asset.pivot.validator import fix_folder, validate

STEPS_PER_SECOND = 1000
CONTACT_M = 0.002
STAYS_WITHIN = 0.02  # of the asset's largest side
SPAWNED = "/World/Asset"


class Outcome(NamedTuple):
    gap_m: float  # between the lowest collider and the ground, at the start
    drift_m: float  # the furthest that a corner of the asset's box has moved, at the end
    size_m: float

    @property
    def starts_in_contact(self):
        return abs(self.gap_m) <= max(CONTACT_M, STAYS_WITHIN * self.size_m)

    @property
    def stays_put(self):
        return self.drift_m <= max(CONTACT_M, STAYS_WITHIN * self.size_m)


def spawn(path, height_m=0.0):
    """A plain reference in a Z-up stage in metres. The pose is replaced, and only a scale op is kept."""
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageUpAxis(stage, "Z")
    UsdGeom.SetStageMetersPerUnit(stage, 1)
    prim = stage.DefinePrim(SPAWNED)
    prim.GetReferences().AddReference(str(Path(path).resolve()))
    scale = prim.GetAttribute("xformOp:scale").Get() or (1, 1, 1)
    prim.SetTypeName(prim.GetTypeName() or "Xform")
    xformable = UsdGeom.Xformable(prim)
    xformable.ClearXformOpOrder()
    xformable.AddTranslateOp(opSuffix="spawn").Set((0, 0, height_m))
    xformable.AddScaleOp(opSuffix="spawn").Set(Gf.Vec3f(*scale))
    return stage


def make_rigid(stage):
    """What a user adds to a prop that has no physics: one body, and a convex hull for each visible shape."""
    root = stage.GetPrimAtPath(SPAWNED)
    while instances := [prim for prim in Usd.PrimRange(root) if prim.IsInstance()]:
        for prim in instances:
            prim.SetInstanceable(False)
    for empty in [prim for prim in Usd.PrimRange(root) if prim.IsA(UsdGeom.Mesh) and not _has_points(prim)]:
        empty.SetActive(False)  # Newton's importer raises on these
    prims = list(Usd.PrimRange(root))
    if not any(prim.HasAPI(UsdPhysics.RigidBodyAPI) for prim in prims):
        UsdPhysics.RigidBodyAPI.Apply(root)
    if not any(prim.HasAPI(UsdPhysics.CollisionAPI) for prim in prims):
        for prim in prims:
            if prim.IsA(UsdGeom.Gprim) and UsdGeom.Imageable(prim).ComputePurpose() in ("default", "render"):
                UsdPhysics.CollisionAPI.Apply(prim)
    for prim in prims:
        if prim.IsA(UsdGeom.Mesh) and prim.HasAPI(UsdPhysics.CollisionAPI):
            UsdPhysics.MeshCollisionAPI.Apply(prim).CreateApproximationAttr("convexHull")


def load(stage, with_ground):
    """The model, and the number of each body by its path."""
    builder = newton.ModelBuilder()
    imported = builder.add_usd(stage, load_visual_shapes=False, enable_self_collisions=False, mesh_maxhullvert=256)
    if with_ground:
        builder.add_ground_plane()
    return builder.finalize(device="cpu"), imported["path_body_map"]


def simulate(model, state, solver, with_contacts):
    """The poses of all bodies after a second."""
    other, control = model.state(), model.control()
    pipeline = newton.CollisionPipeline(model) if with_contacts else None
    contacts = pipeline.contacts() if pipeline else None
    for _ in range(STEPS_PER_SECOND):
        state.clear_forces()
        if pipeline:
            pipeline.collide(state, contacts)
        solver.step(state, other, control, contacts, 1 / STEPS_PER_SECOND)
        state, other = other, state
    return state.body_q.numpy().copy()


def swing(path):
    """The poses of an articulation's bodies, by name, after a second under gravity and its drives."""
    model, bodies = load(spawn(path), with_ground=False)
    state = model.state()
    newton.eval_fk(model, model.joint_q, model.joint_qd, state)
    poses = simulate(model, state, newton.solvers.SolverFeatherstone(model), with_contacts=False)
    return {path.rpartition("/")[2]: poses[number] for path, number in bodies.items()}


def drop(report):
    """Spawn and reset a prop, and let it go. None if it is not one free body."""
    height_m = report.spawn.height_m
    stage = spawn(report.path, height_m)
    make_rigid(stage)
    if any(prim.IsA(UsdPhysics.Joint) for prim in stage.Traverse()):
        return None
    model, bodies = load(stage, with_ground=True)
    if len(bodies) != 1:
        return None
    start = np.array([[0, 0, height_m, 0, 0, 0, 1]], np.float32)  # the reset
    state = model.state()
    state.body_q.assign(start)
    gap_m = _gap_m(model, state)
    (end,) = simulate(model, state, newton.solvers.SolverXPBD(model, iterations=8), with_contacts=True)

    box = np.array(report.bounds_m)
    corners = np.array([box[[x, y, z], [0, 1, 2]] for x in (0, 1) for y in (0, 1) for z in (0, 1)])
    drift_m = np.linalg.norm(_posed(corners, end) - _posed(corners, start[0]), axis=1).max()
    return Outcome(gap_m, float(drift_m), max(report.bounds_m.size))


def _has_points(mesh):
    return bool(mesh.GetAttribute("points").Get() and mesh.GetAttribute("faceVertexIndices").Get())


def _gap_m(model, state):
    """From Newton's own contacts with the ground. It makes none for what is far above."""
    pipeline = newton.CollisionPipeline(model)
    contacts = pipeline.contacts()
    pipeline.collide(state, contacts)
    count = int(contacts.rigid_contact_count.numpy()[0])
    heights_m = [np.inf]
    for side in "01":
        shapes = getattr(contacts, f"rigid_contact_shape{side}").numpy()[:count]
        is_asset = model.shape_body.numpy()[shapes] >= 0
        points = getattr(contacts, f"rigid_contact_point{side}").numpy()[:count][is_asset]
        radii_m = getattr(contacts, f"rigid_contact_margin{side}").numpy()[:count][is_asset]
        heights_m += list(_posed(points, state.body_q.numpy()[0])[:, 2] - radii_m)
    return float(min(heights_m))


def _posed(points, pose):
    turn = np.array(wp.quat_to_matrix(wp.quat(*pose[3:]))).reshape(3, 3)
    return points @ turn.T + pose[:3]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    counts = Counter()
    with tempfile.TemporaryDirectory() as copy:
        for result in fix_folder(folder, out=copy, normalize=True):
            name = Path(result.before.path).relative_to(folder)
            report = validate(Path(copy, name))
            outcome = None if report.needs_attention else drop(report)
            if outcome:
                counts.update(props=1, contact=outcome.starts_in_contact, still=outcome.stays_put)
                if not (outcome.starts_in_contact and outcome.stays_put):
                    print(f"{name}: {outcome}", flush=True)
    print("| Accepted props | Start in contact | Stay put |\n|---|---|---|")
    print(f"| {counts['props']} | {counts['contact']} | {counts['still']} |")


if __name__ == "__main__":
    main()
