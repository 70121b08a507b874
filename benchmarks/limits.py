"""Passes each stated limit at its real size, and prints how soon the file is refused: `limits.py [NAME...]`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from pxr import Usd, UsdGeom, Vt

from asset.pivot.validator.core import limits
from inputs import add_rock, new_asset
from run import OURS


def add_instancer(stage, path, count, spread=1.0):
    """Its prototype is its child P."""
    instancer = UsdGeom.PointInstancer.Define(stage, path)
    instancer.CreatePrototypesRel().AddTarget(f"{path}/P")
    rows = np.arange(count)
    positions = spread * np.column_stack([rows % 2000, rows // 2000, 0 * rows])
    instancer.CreatePositionsAttr(Vt.Vec3fArray.FromNumpy(positions.astype(np.float32)))
    instancer.CreateProtoIndicesAttr(Vt.IntArray(count))
    UsdGeom.Cube.Define(stage, f"{path}/P").CreateSizeAttr(0.5)


def points(stage):
    some = Vt.Vec3fArray(10_000_000)
    for number in range(limits.MAX_POINTS // len(some) + 1):
        UsdGeom.Points.Define(stage, f"/Asset/Cloud{number}").CreatePointsAttr(some)


def listed_instances(stage):
    add_instancer(stage, "/Asset/Field", limits.MAX_LISTED_INSTANCES + 1)


def nested_instances(stage):
    for depth, count in enumerate((1000, 1000, limits.MAX_INSTANCES // 1000**2 + 1)):
        add_instancer(stage, "/Asset/Field" + "/P" * depth, count)


def prim_depth(stage):
    UsdGeom.Cube.Define(stage, "/Asset" + "/A" * (limits.MAX_PRIM_DEPTH + 1))


def instancing_depth(stage):
    for depth in range(limits.MAX_INSTANCING_DEPTH + 1):
        add_instancer(stage, "/Asset/Field" + "/P" * depth, 1)


def distance(stage):
    UsdGeom.Cube.Define(stage, "/Asset/Far").AddTranslateOp().Set((1.01 * limits.MAX_LENGTH_M, 0, 0))


def variants(stage):
    for number in range(limits.MAX_VARIANT_STATES.bit_length()):
        choices = stage.GetDefaultPrim().GetVariantSets().AddVariantSet(f"set{number}")
        for size in (1, 2):
            choices.AddVariant(f"size{size}")
            choices.SetVariantSelection(f"size{size}")
            with choices.GetVariantEditContext():
                UsdGeom.Cube.Define(stage, f"/Asset/Part{number}").CreateSizeAttr(size)


def baked_keys(stage):
    add_rock(stage, "/Asset/Rock", 100, lift=0.5)
    turn = UsdGeom.Xform(stage.GetDefaultPrim()).AddRotateXOp()
    turn.Set(0, 0)
    turn.Set(360_000, 1000)


def clips(stage):
    add_rock(stage, "/Asset/Rock", 100)
    clip_set = Usd.ClipsAPI(stage.GetDefaultPrim())
    clip_set.SetClipPrimPath("/Asset")
    clip_set.SetClipTemplateAssetPath("./clip.#.usd")
    clip_set.SetClipTemplateStartTime(0)
    clip_set.SetClipTemplateEndTime(limits.MAX_CLIPS)
    clip_set.SetClipTemplateStride(1)


def audit_objects(stage):
    add_instancer(stage, "/Asset/Field", limits.MAX_AUDIT_OBJECTS + 1)


def audit_pairs(stage):
    add_instancer(stage, "/Asset/Heap", int((2 * limits.MAX_AUDIT_PAIRS) ** 0.5) + 2, spread=0)


def memory(stage):
    """Each mesh unpacks to half a gigabyte."""
    corners = 90_000_000
    indices, counts = Vt.IntArray(corners), Vt.IntArray.FromNumpy(np.full(corners // 3, 3, np.int32))
    for number in range(20):
        mesh = add_rock(stage, f"/Asset/Scan{number}", 10)
        mesh.GetFaceVertexIndicesAttr().Set(indices)
        mesh.GetFaceVertexCountsAttr().Set(counts)


def time_for_one_file(stage):
    """A sublayer that never arrives, as on a network drive that hangs."""
    add_rock(stage, "/Asset/Rock", 100)
    layer = stage.GetRootLayer()
    layer.subLayerPaths.append("./slow.usda")
    os.mkfifo(Path(layer.realPath).with_name("slow.usda"))


VALIDATE, FIX, AUDIT = ["validate", "--no-video"], ["fix", "--dry-run"], ["audit"]
COMMANDS = {
    points: VALIDATE,
    listed_instances: VALIDATE,
    nested_instances: VALIDATE,
    prim_depth: VALIDATE,
    instancing_depth: VALIDATE,
    distance: VALIDATE,
    clips: VALIDATE,
    variants: FIX,
    baked_keys: FIX,
    audit_objects: AUDIT,
    audit_pairs: AUDIT,
    memory: VALIDATE,
    time_for_one_file: VALIDATE,
}

if __name__ == "__main__":
    for build, command in COMMANDS.items():
        if sys.argv[1:] and build.__name__ not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            stage = new_asset(Path(folder, "large.usdc"))
            build(stage)
            stage.GetRootLayer().Save()
            del stage
            started = time.perf_counter()
            done = subprocess.run([OURS, *command, "large.usdc"], cwd=folder, capture_output=True, text=True)
            said = [line.strip() for line in (done.stderr + done.stdout).splitlines() if "large.usdc:" in line]
            print(f"{build.__name__}: exit {done.returncode} after {time.perf_counter() - started:.1f} s. {said[:1]}")
