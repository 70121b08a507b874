"""Copying layers into a folder or a package that stands alone."""

from __future__ import annotations

import os
import posixpath
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from pxr import Sdf, Tf, Usd

from ...core.files import is_address, is_usd
from ...model.file_structure import follow_files
from ...model.gathering import Gathering
from ..read.arcs import read_named_files
from ..read.asset_paths import anchored, evaluated, files_meant, is_core_material, list_asset_paths, outer_file
from ..read.console import usd_error_text
from ..read.from_disk import open_layer_from_disk
from ..read.marks import unmarked
from ..read.survey import Checkpoint
from .repointing import Repoint, repoint, unchanged

_PACKAGE_DATE_S = 1_000_000_000  # a fixed one, so that the same content gives the same package
_PRIMS_AT_ONCE = 200
_SPLIT_DEPTH = 2


def within(gathering: Gathering, own_name: str) -> Repoint:
    """For the copy called `own_name`. A path that names no local file, such as OmniPBR.mdl, stays as it is."""
    folder = posixpath.dirname(own_name)

    @cache
    def composed_by(layer: Sdf.Layer) -> set[str]:
        return {unmarked(evaluated(path, layer)) for path in layer.GetCompositionAssetDependencies()}

    def new_path(layer: Sdf.Layer, path: str) -> str:
        files = files_meant(layer, path)
        if not files or is_core_material(layer, path):
            return path
        found = anchored(layer, path)
        is_found_by_search = not os.path.isabs(found)
        file = files[0] if is_found_by_search else outer_file(found)
        name = gathering.name_when_placed(file) if path in composed_by(layer) else gathering.name_of(file)
        if name is None:
            return path
        inner = "" if is_found_by_search else found[len(file) :]
        if posixpath.normpath(posixpath.join(folder, path)) == name + inner:
            return path
        relative = posixpath.relpath(name, folder or ".")
        return (relative if relative.startswith("../") else f"./{relative}") + inner

    return new_path


def write_copy(file: str, gathering: Gathering, name: str, destination: Path) -> None:
    """Byte for byte, unless it is a layer with a path that must change."""
    layer = _readable_layer(file)
    if layer is None or not _needs_repointing(layer, within(gathering, name)):
        shutil.copyfile(file, destination)
        return
    copy = copy_of_opened(layer)
    repoint(copy, layer, within(gathering, name))
    export(copy, destination, like=file)


def write_package(root: Sdf.Layer, source: Sdf.Layer, out: Path) -> None:
    """Pack `root`, an edited copy of the layer `source`, with every file that it uses."""
    with tempfile.TemporaryDirectory() as folder:
        stage_files = _unpack if source.realPath.lower().endswith(".usdz") else _gather
        members = stage_files(root, source, Path(folder))
        out.unlink()
        writer_type = getattr(Sdf, "ZipFileWriter", None) or Usd.ZipFileWriter
        with suppress(Tf.ErrorException), writer_type.CreateNew(str(out)) as writer:
            for name, file in members.items():
                os.utime(file, (_PACKAGE_DATE_S, _PACKAGE_DATE_S))
                writer.AddFile(str(file), name)
        if not _is_whole(out, {name: file.stat().st_size for name, file in members.items()}):
            raise OSError(0, "the package came out incomplete; the disk may be full")


def copy_of(layer: Sdf.Layer) -> Sdf.Layer:
    copy = Sdf.Layer.CreateAnonymous()
    copy.TransferContent(layer)
    return copy


def copy_in_parts(layer: Sdf.Layer, checkpoint: Checkpoint) -> Sdf.Layer:
    """Slower than `copy_of`, but a large layer does not hold a window for the whole of it."""
    copy = Sdf.Layer.CreateAnonymous()
    pending = [Sdf.Path.absoluteRootPath]
    for path in pending:  # parents before children, and siblings in their order
        checkpoint()
        children = layer.GetPrimAtPath(path).nameChildren
        is_crowded = len(children) > _PRIMS_AT_ONCE or (children and path.pathElementCount < _SPLIT_DEPTH)
        if is_crowded or path == Sdf.Path.absoluteRootPath:
            Sdf.CopySpec(layer, path, copy, path, lambda *_: True, partial(_is_no_child_of, path))
            pending += map(path.AppendChild, children.keys())
        else:
            Sdf.CopySpec(layer, path, copy, path)
    return copy


def _is_no_child_of(parent: Sdf.Path, field: str, layer: Sdf.Layer, path: Sdf.Path, *_: object) -> bool:
    return bool(field != "primChildren" or path != parent)


def copy_of_opened(layer: Sdf.Layer) -> Sdf.Layer:
    """For a layer that we read from its file. Opening that again is several times as fast as copying in memory."""
    is_as_on_disk = not layer.dirty and not layer.realPath.lower().endswith(".usdz")
    return (is_as_on_disk and Sdf.Layer.OpenAsAnonymous(layer.realPath)) or copy_of(layer)


def export(layer: Sdf.Layer, path: Path, like: str = "") -> None:
    """A `.usd` file is text if the file `like` is."""
    stays_text = like and path.suffix.lower() == ".usd" and _head(like).startswith(b"#usda")
    _write(partial(layer.Export, str(path), args={"format": "usda"} if stays_text else {}))


@contextmanager
def saving_again(path: Path) -> Iterator[Sdf.Layer]:
    """Yield the layer of a file of ours, and save what is done to it."""
    layer = Sdf.Layer.FindOrOpen(str(path))
    yield layer
    _write(layer.Save)


def is_binary(path: str) -> bool:
    return _head(path) == b"PXR-USDC"


def _head(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(8)


def _write(write: Callable[[], bool]) -> None:
    try:
        is_written = write()
    except Tf.ErrorException as error:
        raise OSError(0, f"OpenUSD could not write it; the disk may be full ({usd_error_text(error)})") from error
    if not is_written:
        raise OSError(0, "OpenUSD could not write it")


def _gather(root: Sdf.Layer, source: Sdf.Layer, folder: Path) -> dict[str, Path]:
    """The package's files by name, the root first."""
    files = list(follow_files([source.realPath], lambda wave: {file: read_named_files(file) for file in wave}))
    gathering = Gathering.of(os.path.dirname(source.realPath), files)
    members = {}
    for number, file in enumerate(files):
        name = gathering.name_of(file) or ""
        members[name] = folder / f"{number}{Path(file).suffix}"
        if file == source.realPath:
            repoint(root, source, within(gathering, name))
            export(root, members[name], like=file)
        else:
            write_copy(file, gathering, name, members[name])
    return members


def _unpack(root: Sdf.Layer, source: Sdf.Layer, folder: Path) -> dict[str, Path]:
    """The same package, with a new first file."""
    members: dict[str, Path] = {}
    with zipfile.ZipFile(source.realPath) as package:
        for number, name in enumerate(name for name in package.namelist() if not name.endswith("/")):
            members[name] = folder / f"{number}{Path(name).suffix}"
            if number == 0:
                repoint(root, source, unchanged)
                export(root, members[name])
                continue
            with package.open(name) as packed, open(members[name], "wb") as file:
                shutil.copyfileobj(packed, file)
    return members


def _is_whole(package: Path, sizes: Mapping[str, int]) -> bool:
    """OpenUSD's writer does not report a write that failed."""
    try:
        with zipfile.ZipFile(package) as archive:
            stored = {member.filename: member.file_size for member in archive.infolist()}
            return list(stored.values()) == list(sizes.values()) and archive.testzip() is None
    except (zipfile.BadZipFile, FileNotFoundError, EOFError):
        return False


def _readable_layer(file: str) -> Sdf.Layer | None:
    if not is_usd(file) or file.lower().endswith(".usdz"):
        return None
    try:
        return open_layer_from_disk(file)
    except Tf.ErrorException:
        return None


def _needs_repointing(layer: Sdf.Layer, new_path: Repoint) -> bool:
    paths = (evaluated(path, layer) for path in list_asset_paths(layer))
    return any(path and not is_address(path) and new_path(layer, path) != path for path in paths)
