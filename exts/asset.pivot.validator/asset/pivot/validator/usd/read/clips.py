"""Value clips. OpenUSD opens them only when asked for a value, and passes over one that is missing."""

from __future__ import annotations

import math
import re
from typing import Any

from pxr import Sdf, Tf, Usd

from ...core import limits
from ...core.errors import AssetError
from ...model.findings import Code, Finding
from .asset_paths import evaluated, places_searched
from .marks import unmarked
from .opening import why_not_loaded


def clip_findings(prim: Usd.Prim) -> tuple[list[Finding], list[str]]:
    """A finding for each clip that cannot be read, and the files that this depends on."""
    findings = []
    files = []
    for spec in prim.GetPrimStack():
        clip_sets = spec.GetInfo("clips").values() if spec.HasInfo("clips") else ()
        for path in (path for clip_set in clip_sets for path in _paths_of(clip_set, prim)):
            path = evaluated(path, prim.GetStage().GetRootLayer(), spec.layer)
            places = places_searched(spec.layer, path)
            files += places
            if not _opens(spec.layer, path):
                message = f"The value clip {unmarked(path)} did not load: {why_not_loaded(spec.layer, path)}"
                findings.append(Code.NOT_LOADED.at(prim.GetPath(), message))
    return findings, files


def _opens(layer: Sdf.Layer, path: str) -> bool:
    try:
        return bool(path) and bool(Sdf.Layer.FindOrOpenRelativeToLayer(layer, path))
    except Tf.ErrorException:
        return False


def _paths_of(clip_set: Any, prim: Usd.Prim) -> list[str]:
    if not isinstance(clip_set, dict):
        return []
    manifest = clip_set.get("manifestAssetPath")
    paths = [manifest.path] if isinstance(manifest, Sdf.AssetPath) and manifest.path else []
    if isinstance(listed := clip_set.get("assetPaths"), Sdf.AssetPathArray):
        return paths + [clip.path for clip in listed]
    template = clip_set.get("templateAssetPath")
    numbers = [clip_set.get(f"template{name}") for name in ("StartTime", "EndTime", "Stride")]
    if isinstance(template, str) and all(isinstance(number, int | float) for number in numbers):
        paths += [_fill(template, time) for time in _template_times(prim, *numbers)]
    return paths


def _template_times(prim: Usd.Prim, start: Any, end: Any, stride: Any) -> list[float]:
    if not (stride > 0 and (end - start) / stride < limits.MAX_CLIPS):
        raise AssetError(f"{prim.GetPath()} has a clip template that names over {limits.MAX_CLIPS:,} files.")
    steps = math.floor((end - start) / stride + 1e-9)
    return [start + step * stride for step in range(steps + 1)]


def _fill(template: str, time: float) -> str:
    """`clip.###.usd` takes the frame, and `clip.###.##.usd` its fraction too."""

    def digits(hashes: re.Match[str]) -> str:
        whole = f"{int(time):0{len(hashes[1])}d}"
        if not hashes[2]:
            return whole
        return whole + "." + f"{time:.{len(hashes[2])}f}".partition(".")[2]

    return re.sub(r"(#+)(?:\.(#+))?(?=[^/]*$)", digits, template, count=1)
