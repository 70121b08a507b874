"""Opening files, and finding the asset on a stage."""

from __future__ import annotations

import logging
import os
import stat
from collections.abc import Collection

from pxr import Sdf, Tf, Usd

from ...core.errors import AssetError
from ...core.files import is_address
from .asset_paths import files_meant, outer_file, places_searched
from .console import usd_error_text
from .from_disk import open_stage_from_disk

log = logging.getLogger(__name__)

_MAGIC = (b"#usda", b"PXR-USDC", b"PK\x03\x04")
_TEXT_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_ROOT_PRIMS_NAMED = 8


def open_stage(path: str, trusted: Collection[Sdf.Layer] = ()) -> Usd.Stage:
    """The file as it is on disk, with its payloads. `trusted` layers have just been read, and need not be again."""
    log.debug("Opening %s", path)
    detail = ""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise AssetError("this is not a file.")
        path.encode()
        if stage := open_stage_from_disk(os.path.abspath(path), trusted):
            return stage
    except OSError as error:
        raise AssetError(f"{error.strerror}.") from error
    except UnicodeEncodeError as error:
        raise AssetError("OpenUSD cannot open a file whose name is not UTF-8.") from error
    except (Tf.ErrorException, UnicodeDecodeError) as error:
        detail = usd_error_text(error)
    raise AssetError(why_unreadable(path, detail))


def fully_loaded(stage: Usd.Stage) -> Usd.Stage:
    """The stage, or a second view of its layers if it leaves payloads or prims out."""
    has_all_payloads = stage.GetLoadRules().IsLoadedWithAllDescendants(Sdf.Path.absoluteRootPath)
    if has_all_payloads and stage.GetPopulationMask() == Usd.StagePopulationMask.All():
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


def layer_files(stage: Usd.Stage) -> list[str]:
    """The files of the layers that the stage uses now."""
    return [outer_file(layer.realPath) for layer in stage.GetUsedLayers() if layer.realPath]


def find_root(stage: Usd.Stage, prim_path: str | None) -> Usd.Prim:
    """The named prim, else the default prim, else the pseudo-root."""
    if prim_path is None:
        return stage.GetDefaultPrim() or stage.GetPseudoRoot()
    if Sdf.Path.IsValidPathString(prim_path) and prim_path[0] == "/" and (prim := stage.GetPrimAtPath(prim_path)):
        return prim
    roots = ", ".join(str(prim.GetPath()) for prim in stage.GetPseudoRoot().GetChildren()[:_ROOT_PRIMS_NAMED])
    raise AssetError(f"there is no prim {prim_path}. The root prims are {roots or 'none'}.")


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


def why_not_loaded(layer: Sdf.Layer, path: str) -> str:
    if is_address(path):
        return "this OpenUSD cannot fetch it. Validate it in Isaac Sim, or download it and refer to the copy."
    if path.endswith(".mtlx"):
        return "OpenUSD cannot read MaterialX here."
    places = files_meant(layer, path) or places_searched(layer, path)
    return why_unreadable(places[0] if places else path)
