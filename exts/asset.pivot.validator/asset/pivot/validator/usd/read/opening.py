"""Opening files, and settling units, up axis and time once."""

from __future__ import annotations

import math
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pxr import Ar, Sdf, Tf, Usd

from ...core.errors import AssetError
from ...core.settings import Settings
from ...geometry.transforms import Array, to_metres_z_up
from ...model.asset_report import Finding

_MAGIC = (b"#usda", b"PXR-USDC", b"PK\x03\x04")
_TEXT_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")


class StageFrame(NamedTuple):
    up_axis: str
    meters_per_unit: float
    time: Usd.TimeCode

    @property
    def to_m(self) -> Array:
        """From the stage's frame to metres, Z up."""
        return to_metres_z_up(self.up_axis, self.meters_per_unit)


def open_layer(path: str) -> Sdf.Layer:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise AssetError("this is not a file.")
        path.encode()
        if layer := Sdf.Layer.FindOrOpen(os.path.abspath(path)):
            return layer
        detail = ""
    except OSError as error:
        raise AssetError(f"{error.strerror}.") from error
    except UnicodeEncodeError as error:
        raise AssetError("OpenUSD cannot open a file whose name is not UTF-8.") from error
    except (Tf.ErrorException, UnicodeDecodeError) as error:
        detail = usd_error_text(error)
    raise AssetError(why_unreadable(path, detail))


def open_stage(path: str) -> Usd.Stage:
    layer = open_layer(path)
    try:
        return Usd.Stage.Open(layer, Usd.Stage.LoadAll)
    except Tf.ErrorException as error:
        raise AssetError(f"OpenUSD cannot compose it: {usd_error_text(error)}") from error


def fully_loaded(stage: Usd.Stage) -> Usd.Stage:
    """The stage, or a second view of its layers if it leaves payloads or prims out."""
    rules = stage.GetLoadRules()
    everything = Usd.StagePopulationMask.All()
    if rules.IsLoadedWithAllDescendants(Sdf.Path.absoluteRootPath) and stage.GetPopulationMask() == everything:
        return stage
    return stage_like(stage, stage.GetRootLayer(), stage.GetSessionLayer())


def stage_like(stage: Usd.Stage, root: Sdf.Layer, session: Sdf.Layer) -> Usd.Stage:
    """A fully loaded stage on these layers, which resolves paths and mutes layers as `stage` does."""
    view = Usd.Stage.Open(root, session, stage.GetPathResolverContext())
    view.MuteAndUnmuteLayers(stage.GetMutedLayers(), [])
    return view


def stage_name(stage: Usd.Stage) -> str:
    layer = stage.GetRootLayer()
    return "unsaved stage" if layer.anonymous else layer.realPath or layer.identifier


def read_frame(stage: Usd.Stage, settings: Settings) -> tuple[StageFrame, list[Finding]]:
    findings = []
    # GetStageMetersPerUnit raises where a file stores the value as a float.
    up_axis = settings.up_axis or stage.GetMetadata("upAxis")
    meters_per_unit = settings.meters_per_unit or stage.GetMetadata("metersPerUnit")
    if up_axis not in ("Y", "Z"):
        raise AssetError(f"upAxis is {up_axis!r}, not Y or Z. Correct it, or give --up-axis.")
    if not (isinstance(meters_per_unit, int | float) and 0 < meters_per_unit < math.inf):
        raise AssetError(f"metersPerUnit is {meters_per_unit}. Correct it, or give --meters-per-unit.")
    if not (settings.up_axis or stage.HasAuthoredMetadata("upAxis")):
        message = f"upAxis is not authored, so {up_axis} is taken as up. Author it, or give --up-axis."
        findings.append(Finding("up_axis_unauthored", "warning", None, message))
    if not (settings.meters_per_unit or stage.HasAuthoredMetadata("metersPerUnit")):
        message = (
            "metersPerUnit is not authored, so units are taken as centimetres. Author it, or give --meters-per-unit."
        )
        findings.append(Finding("units_unauthored", "warning", None, message))
    has_start = stage.HasAuthoredMetadata("startTimeCode")
    time = Usd.TimeCode(stage.GetStartTimeCode()) if has_start else Usd.TimeCode.EarliestTime()
    # Kit stores 0.01 as 0.009999999776, which has seven true digits.
    return StageFrame(up_axis, float(f"{meters_per_unit:.7g}"), time), findings


def find_root(stage: Usd.Stage, prim_path: str | None) -> Usd.Prim:
    """The named prim, else the default prim, else the pseudo-root."""
    if prim_path is None:
        return stage.GetDefaultPrim() or stage.GetPseudoRoot()
    if Sdf.Path.IsValidPathString(prim_path) and prim_path[0] == "/" and (prim := stage.GetPrimAtPath(prim_path)):
        return prim
    roots = ", ".join(str(prim.GetPath()) for prim in stage.GetPseudoRoot().GetChildren()[:8])
    raise AssetError(f"there is no prim {prim_path}. The root prims are {roots or 'none'}.")


@contextmanager
def usd_session() -> Iterator[list[str]]:
    """Keep OpenUSD's warnings off the console; the list holds them after the block. Its errors become AssetError."""
    messages: list[str] = []
    try:
        with Ar.ResolverScopedCache():
            if hasattr(Tf, "DiagnosticTrap"):
                with Tf.DiagnosticTrap() as trap:
                    try:
                        yield messages
                    finally:
                        messages += [warning.commentary for warning in trap.GetWarnings()]
                        trap.Clear()
            else:
                from pxr import UsdUtils

                delegate = UsdUtils.CoalescingDiagnosticDelegate()
                try:
                    yield messages
                finally:
                    messages += [item.commentary for item in delegate.TakeUncoalescedDiagnostics()]
                    del delegate
    except Tf.ErrorException as error:
        raise AssetError(f"OpenUSD reports: {usd_error_text(error)}") from error
    except UnicodeDecodeError as error:
        raise AssetError("the file is damaged: it holds names that are not text.") from error


def why_unreadable(path: str, detail: str = "") -> str:
    try:
        with open(path, "rb") as file:
            head = file.read(64)
    except OSError as error:
        return f"{error.strerror}."
    if not head.strip():
        return "the file is empty."
    if head.startswith(b"version https://git-lfs"):
        return "this is a Git LFS pointer, not the asset. Run `git lfs pull`."
    if head.startswith(_TEXT_MARKS):
        return "OpenUSD cannot read text that starts with a byte-order mark. Save it as plain UTF-8."
    if not head.startswith(_MAGIC) or not Sdf.FileFormat.FindByExtension(path):
        return "this is not a .usd, .usda, .usdc or .usdz file."
    return f"the file is truncated or damaged. {detail}".strip()


def usd_error_text(error: Exception) -> str:
    """The first complaint, without the C++ source location or grammar rule."""
    first = getattr(error.args[0], "commentary", None) if error.args else None
    return re.sub(r" matching .*? at ", " at ", " ".join((first or str(error)).split()))[:200]
