"""Other ways to do the job, each run as its own process: `peers.py floor|nvidia|bbox FILE_OR_FOLDER`."""

import json
import sys
from pathlib import Path


def floor(path):
    """Open the stage, and touch every point and index once."""
    import numpy as np
    from pxr import Usd

    stage = Usd.Stage.Open(path)
    for prim in stage.Traverse():
        for name in ("points", "faceVertexIndices", "positions"):
            if values := prim.GetAttribute(name).Get():
                np.asarray(values).max()
    return True


def nvidia(path, engines=[]):  # noqa: B006 - one engine serves a whole library
    """NVIDIA's static rule VG.026, as the only rule."""
    if not engines:
        from simready.foundation.tier_core.rules_and_reqs.visualization.geometry.validation import (
            AssetPivotPlacementChecker,
        )
        from usd_validation_nvidia import ValidationEngine

        engines.append(ValidationEngine(init_rules=False))
        engines[0].enable_rule(AssetPivotPlacementChecker)
    return not list(engines[0].validate(path).issues())


def bbox(path):
    """The usual shortcut: BBoxCache's box, Z taken as up, and only sinking tested."""
    from pxr import Usd, UsdGeom

    stage = Usd.Stage.Open(path)
    cache = UsdGeom.BBoxCache(Usd.TimeCode.Default(), ["default", "render", "proxy"], useExtentsHint=True)
    box = cache.ComputeWorldBound(stage.GetDefaultPrim() or stage.GetPseudoRoot()).ComputeAlignedRange()
    return box.GetSize()[2] <= 0 or -box.GetMin()[2] / box.GetSize()[2] <= 0.10


if __name__ == "__main__":
    method, target = {"floor": floor, "nvidia": nvidia, "bbox": bbox}[sys.argv[1]], Path(sys.argv[2])
    files = sorted(target.rglob("*.usd*")) if target.is_dir() else [target]
    print(json.dumps({file.name: method(str(file)) for file in files}))
