"""How a file uses other files, which tells an asset from a file that is only included in one."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from pxr import Sdf, Usd

from ...core.errors import AssetError
from ...core.files import is_usd
from ...model.file_structure import FileStructure, Looks, NamedFiles, Use, UseKind
from .asset_paths import evaluated, files_meant, is_core_material, list_asset_paths, outer_file, prim_specs
from .console import usd_session
from .from_disk import open_layer_from_disk
from .gprims import SHADING_TYPES, SHAPE_TYPES
from .looks import is_light_or_camera, is_shading_file
from .opening import layer_files
from .xforms import has_frame


def arcs_of(spec: Sdf.PrimSpec, fields: Sequence[str] = ("references", "payload")) -> list[Any]:
    """The references and payloads that one spec adds."""
    return [arc for field in fields if spec.HasInfo(field) for arc in spec.GetInfo(field).ApplyOperations([])]


def read_structure(stage: Usd.Stage, drawn: Sequence[Usd.Prim]) -> FileStructure:
    """`drawn` holds the prims whose geometry was judged."""
    layer = stage.GetRootLayer()
    uses, defines_shapes = _read_uses(layer)
    root = stage.GetDefaultPrim()
    return FileStructure(
        uses=uses,
        adds_geometry=defines_shapes or any(use.how == UseKind.PLACED for use in uses),
        has_own_pivot=bool(root) and has_frame(root),
        drawn_from=_count_by_file(stage, drawn),
        looks=Looks.NONE if drawn else _looks_of(stage),
    )


def read_named_files(path: str) -> NamedFiles:
    """What one file names, in any variant. One that cannot be read names nothing."""
    if not is_usd(path):
        return NamedFiles((), ())
    with suppress(AssetError, UnicodeEncodeError), usd_session():
        if layer := open_layer_from_disk(os.path.abspath(path)):
            arcs = layer.GetCompositionAssetDependencies()
            return NamedFiles(
                _files_of(layer, arcs), _files_of(layer, list_asset_paths(layer)), _files_of(layer, layer.subLayerPaths)
            )
    return NamedFiles((), ())


def _files_of(layer: Sdf.Layer, paths: Iterable[str]) -> tuple[str, ...]:
    values = (evaluated(path, layer) for path in paths)
    files = (file for path in values if not is_core_material(layer, path) for file in files_meant(layer, path))
    is_package = layer.realPath.lower().endswith(".usdz")
    return tuple(dict.fromkeys(file for file in files if not (is_package and file == layer.realPath)))


def _read_uses(layer: Sdf.Layer) -> tuple[tuple[Use, ...], bool]:
    """Each file that the layer composes in any variant, and whether it defines shapes beside them."""
    if not any(layer.GetCompositionAssetDependencies()):
        return (), False
    uses = {(path, UseKind.INCLUDED) for path in layer.subLayerPaths}
    defines_shapes = False
    for spec in prim_specs(layer)[1:]:
        is_root = spec.path.StripAllVariantSelections().pathString == f"/{layer.defaultPrim}"
        for field in ("references", "payload"):
            for arc in arcs_of(spec, [field]):
                if arc.assetPath:
                    uses.add((arc.assetPath, _kind_of_use(arc, field, is_root, spec)))
        if spec.typeName in SHAPE_TYPES and spec.specifier == Sdf.SpecifierDef and not arcs_of(spec):
            defines_shapes = True
    # A payload is included even if another prim takes something from it, such as its PhysicsScene.
    uses -= {(path, UseKind.PLACED) for path, how in uses if how == UseKind.INCLUDED}
    found = [
        Use(file, how)
        for path, how in sorted(uses)
        for file in files_meant(layer, evaluated(path, layer))
        if file != layer.realPath
    ]
    return tuple(found), defines_shapes


def _kind_of_use(arc: Any, field: str, is_root: bool, spec: Sdf.PrimSpec) -> UseKind:
    takes_a_piece = arc.primPath.pathElementCount > 1 or spec.typeName in SHADING_TYPES
    if takes_a_piece or (is_root and field == "payload"):
        return UseKind.INCLUDED
    return UseKind.WRAPPED if is_root else UseKind.PLACED


def _count_by_file(stage: Usd.Stage, drawn: Sequence[Usd.Prim]) -> dict[str, int]:
    """For each file, how many drawn prims it has an opinion on."""
    files = set(layer_files(stage))
    if len(files) == 1:
        return {files.pop(): len(drawn)} if drawn else {}
    by_layer = Counter(layer for prim in drawn for layer in {spec.layer for spec in prim.GetPrimStack()})
    counts: dict[str, int] = {}
    for layer, total in by_layer.items():
        if layer.realPath:
            file = outer_file(layer.realPath)
            counts[file] = max(counts.get(file, 0), total)
    return counts


def _looks_of(stage: Usd.Stage) -> Looks:
    """An export that lost its meshes keeps its materials, but also its Xforms."""
    prims = list(stage.TraverseAll())
    if any(prim.GetTypeName() in SHAPE_TYPES or prim.GetTypeName() == "PointInstancer" for prim in prims):
        return Looks.NONE
    looks = [prim for prim in prims if prim.GetTypeName() in SHADING_TYPES or is_light_or_camera(prim.GetTypeName())]
    on_the_way = {path for prim in looks for path in prim.GetPath().GetPrefixes()}
    xforms = [prim for prim in prims if prim.GetTypeName() == "Xform"]
    if not looks or any(prim.GetPath() not in on_the_way for prim in xforms):
        return Looks.NONE
    is_plain = not xforms or is_shading_file(stage.GetRootLayer().GetDisplayName())
    return Looks.LIBRARY if is_plain else Looks.PERHAPS
