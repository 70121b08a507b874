"""Copies of a root layer that still find their references and textures, in memory or in a new file."""

from __future__ import annotations

import itertools
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pxr import Ar, Sdf, Usd, UsdUtils

from ...core.errors import OutputError
from ...core.files import USD_SUFFIXES, PathLike, replacing
from ..read.opening import stage_like
from ..stages.layout import relative_to
from .patch import Patch, apply_patch


def patched_stage(stage: Usd.Stage, patch: Patch) -> Usd.Stage:
    """What the stage would be with the patch on its root layer."""
    copy = _patched_copy(stage.GetRootLayer(), patch)
    _rebase(copy, stage.GetRootLayer(), lambda path: path)
    return stage_like(stage, copy, stage.GetSessionLayer())


@contextmanager
def saving(source: Sdf.Layer, patch: Patch, out: PathLike) -> Iterator[Path]:
    """Write the patched layer beside `out`, yield that file to be checked, and only then give it its name."""
    suffix = os.path.splitext(out)[1].lower()
    if suffix not in USD_SUFFIXES:
        raise OutputError(f"Cannot write {out}: the name must end in {', '.join(USD_SUFFIXES)}.")
    copy = _patched_copy(source, patch)
    is_package = source.realPath.lower().endswith(".usdz")
    with replacing(out) as temporary:
        if suffix == ".usdz":
            temporary.unlink()
            (_repackage if is_package else _package)(copy, source, temporary)
        else:
            if is_package or os.path.dirname(source.realPath) != os.path.dirname(os.path.abspath(out)):
                _rebase(copy, source, lambda path: relative_to(path, out))
            with open(source.realPath, "rb") as file:
                stays_text = suffix == ".usd" and file.read(5) == b"#usda"
            copy.Export(str(temporary), args={"format": "usda"} if stays_text else {})
        yield temporary


def back_up(path: PathLike) -> str:
    """Copy a file to a name that is not taken."""
    names = (f"{path}.bak" if number == 1 else f"{path}.{number}.bak" for number in itertools.count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    with replacing(backup) as temporary:
        shutil.copy2(path, temporary)
    return backup


def _patched_copy(source: Sdf.Layer, patch: Patch) -> Sdf.Layer:
    copy = Sdf.Layer.CreateAnonymous()
    copy.TransferContent(source)
    apply_patch(patch, copy)
    return copy


def _rebase(copy: Sdf.Layer, source: Sdf.Layer, rename: Callable[[str], str]) -> None:
    """Point the copy's relative paths at the files that they meant in the source."""

    def rebased(path: str) -> str:
        if not path or os.path.isabs(path) or "://" in path or path.startswith(("`", "anon:")):
            return path
        found = source.ComputeAbsolutePath(path)
        if found == path:  # a search path such as OmniPBR.mdl, unless it is a pattern for files beside the layer
            is_pattern = "<" in path or "#" in path
            found = source.ComputeAbsolutePath("./" + path) if is_pattern else path
        if not os.path.isabs(found):
            return found
        package, inner = Ar.SplitPackageRelativePathOuter(found)
        return Ar.JoinPackageRelativePath(rename(package), inner) if inner else rename(found)

    if not source.anonymous:
        offsets = [Sdf.LayerOffset(offset.offset, offset.scale) for offset in copy.subLayerOffsets]
        UsdUtils.ModifyAssetPaths(copy, rebased)
        for number, offset in enumerate(offsets):  # renaming a sublayer drops its offset
            copy.subLayerOffsets[number] = offset


def _package(copy: Sdf.Layer, source: Sdf.Layer, out: Path) -> None:
    _rebase(copy, source, lambda path: path)
    with tempfile.TemporaryDirectory() as folder:
        root = os.path.join(folder, Path(source.realPath).stem + ".usdc")
        copy.Export(root)
        if not UsdUtils.CreateNewUsdzPackage(root, str(out)):
            raise OutputError("OpenUSD could not gather the asset's files into a .usdz package.")


def _repackage(copy: Sdf.Layer, source: Sdf.Layer, out: Path) -> None:
    """The same package, with a new first file."""
    writer_type = getattr(Sdf, "ZipFileWriter", None) or Usd.ZipFileWriter
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(source.realPath) as package,
        writer_type.CreateNew(str(out)) as writer,
    ):
        for number, name in enumerate(name for name in package.namelist() if not name.endswith("/")):
            file = Path(folder, f"{number}{Path(name).suffix}")
            if number:
                file.write_bytes(package.read(name))
            else:
                copy.Export(str(file))
            writer.AddFile(str(file), name)
