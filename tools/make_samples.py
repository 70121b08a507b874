"""Writes data/sample_assets. Run it from the repository's root after changing a sample."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from pxr import Gf, Kind, Usd, UsdGeom, UsdPhysics

from asset.pivot.validator.geometry.shapes import revolve

FOLDER = Path("data/sample_assets")
CORNERS = [(-1, -1), (1, -1), (1, 1), (-1, 1)]


class Sample:
    """Parts are given in metres with Z up; `shift` is the planted fault."""

    def __init__(self, name, shift=(0, 0, 0), up_axis="Z", meters_per_unit=1.0):
        self.path, self.stage = FOLDER / f"{name}.usda", Usd.Stage.CreateInMemory()
        self.root = UsdGeom.Xform.Define(self.stage, "/" + name.split("_")[0].title()).GetPrim()
        self.stage.SetDefaultPrim(self.root)
        Usd.ModelAPI(self.root).SetKind(Kind.Tokens.component)
        UsdGeom.SetStageUpAxis(self.stage, up_axis)
        UsdGeom.SetStageMetersPerUnit(self.stage, meters_per_unit)
        self._shift, self._scale, self._is_y_up = np.array(shift), 1 / meters_per_unit, up_axis == "Y"

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stage.GetRootLayer().Export(str(self.path))

    def box(self, name, center, size, turn=None):
        cube = self._part(UsdGeom.Cube, name, center, turn)
        cube.AddScaleOp().Set(tuple(np.abs(self._in_file(size)) / 2))

    def rod(self, name, center, radius, height, axis="Z", turn=None):
        cylinder = self._part(UsdGeom.Cylinder, name, center, turn)
        cylinder.CreateRadiusAttr(radius * self._scale)
        cylinder.CreateHeightAttr(height * self._scale)
        cylinder.CreateAxisAttr({"Y": "Z", "Z": "Y"}.get(axis, axis) if self._is_y_up else axis)

    def lathe(self, name, profile, center=(0, 0, 0), turn=None):
        points, quads = revolve(*np.array(profile, float).T, 24)
        mesh = self._part(UsdGeom.Mesh, name, center, turn)
        mesh.CreatePointsAttr([tuple(self._in_file(point).round(4)) for point in points])
        mesh.CreateFaceVertexCountsAttr([4] * len(quads))
        mesh.CreateFaceVertexIndicesAttr(quads.ravel().tolist())
        mesh.CreateSubdivisionSchemeAttr("none")

    def link(self, name, at):
        link = self._part(UsdGeom.Xform, name, at, None)
        link.AddRotateYOp().Set(0)
        return link

    def _part(self, schema, name, center, turn):
        part = schema.Define(self.stage, f"{self.root.GetPath()}/{name}")
        part.AddTranslateOp().Set(tuple(self._in_file(center + self._shift * ("/" not in name))))
        if turn:
            part.AddRotateXYZOp().Set(turn)
        return part

    def _in_file(self, vector):
        x, y, z = np.round(np.array(vector, float) * self._scale, 6)
        return np.array([x, z, -y] if self._is_y_up else [x, y, z]) + 0.0


def chair(s):
    for n, (x, y) in enumerate(CORNERS):
        height = 0.9 if y > 0 else 0.44
        s.box(f"Leg{n}", (0.2 * x, 0.2 * y, height / 2), (0.04, 0.04, height))
    s.box("Seat", (0, 0, 0.45), (0.46, 0.46, 0.04))
    for n, z in enumerate((0.62, 0.73, 0.85)):
        s.box(f"Slat{n}", (0, 0.2, z), (0.4, 0.02, 0.07))


def table(s):
    s.box("Top", (0, 0, 0.73), (1.3, 0.75, 0.04))
    for n, (x, y) in enumerate(CORNERS):
        s.rod(f"Leg{n}", (0.58 * x, 0.3 * y, 0.355), 0.03, 0.71)


def mug(s):
    s.lathe("Cup", [(0, 0), (0.036, 0), (0.042, 0.01), (0.042, 0.1), (0.038, 0.1), (0.036, 0.01), (0, 0.008)])
    ring = [(0.024 + 0.005 * np.cos(a), 0.005 * np.sin(a)) for a in np.linspace(0, 2 * np.pi, 7)]
    s.lathe("Handle", ring, (0.034, 0, 0.052), (90, 0, 0))


def door(s):
    s.box("Leaf", (0.45, 0, 1.0), (0.9, 0.04, 2.0))
    for side in (-1, 1):
        s.box(f"Handle{side + 1}", (0.76, 0.05 * side, 1.0), (0.14, 0.02, 0.02))
    s.rod("Spindle", (0.82, 0, 1.0), 0.012, 0.1, "Y")


def fan(s):
    s.lathe("Canopy", [(0, -0.06), (0.03, -0.06), (0.08, 0), (0, 0)])
    s.rod("Rod", (0, 0, -0.2), 0.015, 0.3)
    s.lathe("Motor", [(0, -0.47), (0.08, -0.46), (0.12, -0.41), (0.12, -0.36), (0.03, -0.33), (0, -0.33)])
    for n, angle in enumerate(np.radians([0, 120, 240])):
        s.box(f"Blade{n}", (0.38 * np.cos(angle), 0.38 * np.sin(angle), -0.4), (0.56, 0.13, 0.008), (10, 0, 120 * n))


def wheel(s):
    tyre = [(0.22, -0.06), (0.28, -0.07), (0.31, -0.04), (0.31, 0.04), (0.28, 0.07), (0.22, 0.06), (0.22, -0.06)]
    s.lathe("Tyre", tyre, turn=(90, 0, 0))
    s.rod("Hub", (0, 0, 0), 0.05, 0.12, "Y")
    for n in range(3):
        s.box(f"Spoke{n}", (0, 0, 0), (0.46, 0.03, 0.035), (0, 60 * n, 0))


def arm(s, nested=True):
    s.link("Base", (0, 0, 0))
    s.lathe("Base/Foot", [(0, 0), (0.16, 0), (0.16, 0.04), (0.09, 0.07), (0.08, 0.18), (0, 0.18)])
    above, height = "Base/", 0.0
    for name, rise, length, width in (
        ("Shoulder", 0.2, 0.42, 0.1),
        ("Elbow", 0.42, 0.34, 0.08),
        ("Wrist", 0.34, 0.12, 0.06),
    ):
        height += rise
        path = above + name if nested else name
        s.link(path, (0, 0, rise if nested else height))
        s.rod(f"{path}/Motor", (0, 0, 0), width * 0.7, width * 1.5, "Y")
        s.box(f"{path}/Beam", (0, 0, length / 2), (width, width, length))
        above = path + "/"
    for side in (-1, 1):
        s.box(f"{above}Jaw{side + 1}", (0.035 * side, 0, 0.15), (0.015, 0.04, 0.1))


def lamp(s):
    s.lathe("Stand", [(0, 0), (0.15, 0), (0.15, 0.02), (0.015, 0.04), (0.015, 1.35), (0, 1.35)])
    s.lathe("Shade", [(0.2, 1.25), (0.12, 1.55), (0.115, 1.55), (0.195, 1.25), (0.2, 1.25)])


def barrel(s):
    hoops = [(0.28 + bulge, z + dz) for z in (0.29, 0.59) for bulge, dz in ((0, -0.03), (0.02, 0), (0, 0.03))]
    s.lathe("Drum", [(0, 0), (0.28, 0), *hoops, (0.28, 0.88), (0.26, 0.88), (0.26, 0.86), (0, 0.86)])
    UsdPhysics.RigidBodyAPI.Apply(s.root)
    UsdPhysics.MassAPI.Apply(s.root).CreateCenterOfMassAttr(Gf.Vec3f(0, 0, -0.1))
    drum = s.root.GetChild("Drum")
    UsdPhysics.CollisionAPI.Apply(drum)
    UsdPhysics.MeshCollisionAPI.Apply(drum).CreateApproximationAttr("convexHull")


def shelf(s):
    for n, (x, y) in enumerate(CORNERS):
        s.box(f"Post{n}", (0.48 * x, 0.18 * y, 0.8), (0.04, 0.04, 1.6))
    for n in range(4):
        s.box(f"Board{n}", (0, 0, 0.12 + 0.48 * n), (1.0, 0.4, 0.03))


def cone(s):
    s.box("Plate", (0, 0, 0.015), (0.38, 0.38, 0.03))
    s.lathe("Body", [(0.15, 0.03), (0.025, 0.7), (0, 0.7)])


SAMPLES = [
    (chair, "chair", {}),
    (chair, "chair_sunk", {"shift": (0, 0, -0.3)}),
    (table, "table_y_up_cm", {"up_axis": "Y", "meters_per_unit": 0.01}),
    (mug, "mug_floating", {"shift": (0, 0, 0.022)}),
    (door, "door_on_hinge", {}),
    (fan, "fan_on_ceiling", {}),
    (wheel, "wheel_on_axle", {}),
    (arm, "arm", {}),
    (lambda s: arm(s, nested=False), "arm_flat_hierarchy", {}),
    (lamp, "lamp_cm", {"meters_per_unit": 0.01}),
    (barrel, "barrel_centre_pivot", {"shift": (0, 0, -0.44)}),
    (shelf, "shelf_off_centre", {"shift": (0.9, 0.5, 0)}),
    (cone, "cone_floating_y_up", {"shift": (0.2, 0, 0.35), "up_axis": "Y"}),
]

if __name__ == "__main__":
    for build, name, options in SAMPLES:
        with Sample(name, **options) as sample:
            build(sample)
