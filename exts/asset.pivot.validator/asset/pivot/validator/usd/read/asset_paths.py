"""Every place where a layer names a file: arcs, values, metadata and clips."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from pxr import Ar, Sdf

from ...core.files import is_address
from .marks import unmarked

Rename = Callable[[str], str]

_CLIP_TEMPLATE = "templateAssetPath"  # a string, not an asset path
_PLAIN_FIELDS = {"specifier", "typeName", "kind", "apiSchemas", "references", "payload", "subLayers", "subLayerOffsets"}
# Looking at every attribute of a large assembly would take longer than the fix itself.
_GEOMETRY_ATTRIBUTES = ("points", "normals", "faceVertex", "extent", "xformOp", "subdivisionScheme")
_PATTERN = re.compile(r"<\w+>|#+")


def rename_asset_paths(layer: Sdf.Layer, rename: Rename) -> None:
    """Pass each path, as authored, through `rename`. The layer changes only where the result differs.

    UsdUtils.ModifyAssetPaths would evaluate expressions, and drop the empty slots of arrays.
    """
    if not may_name_files(layer):
        return
    with Sdf.ChangeBlock():
        _rename_sublayers(layer, rename)
        for spec in prim_specs(layer):
            _rename_metadata(spec, rename)
            for field in filter(spec.HasInfo, ("references", "payload")):
                _rename_arcs(spec, field, rename)
            for name in spec.attributes.keys():  # noqa: SIM118
                if not name.startswith(_GEOMETRY_ATTRIBUTES):
                    _rename_attribute(layer, layer.GetAttributeAtPath(spec.path.AppendProperty(name)), rename)


def list_asset_paths(layer: Sdf.Layer) -> list[str]:
    """Each path once, as authored."""
    paths: dict[str, str] = {}
    rename_asset_paths(layer, lambda path: paths.setdefault(path, path))
    return [path for path in paths if path]


def may_name_files(layer: Sdf.Layer) -> bool:
    """A quick look. Older OpenUSD can take it only at a plain file."""
    is_plain_file = not layer.anonymous and ".usdz" not in layer.realPath.lower()
    return not is_plain_file or any(layer.GetCompositionAssetDependencies()) or bool(quickly_listed(layer))


def quickly_listed(layer: Sdf.Layer) -> list[str]:
    """The paths as OpenUSD lists them, which differs between its versions for expressions and patterns."""
    from pxr import UsdUtils

    return [path for paths in UsdUtils.ExtractExternalReferences(layer.identifier) for path in paths if path]


def prim_specs(layer: Sdf.Layer) -> list[Sdf.PrimSpec]:
    """The pseudo-root and every prim spec, in all variants."""
    specs = [layer.pseudoRoot, *layer.rootPrims]
    for spec in islice(specs, 1, None):
        specs += spec.nameChildren
        specs += variant_specs(spec)
    return specs


def variant_specs(spec: Sdf.PrimSpec) -> list[Sdf.PrimSpec]:
    return [variant.primSpec for choices in spec.variantSets.values() for variant in choices.variantList]


def is_expression(path: str) -> bool:
    return path.startswith("`")


def evaluated(path: str, *layers: Sdf.Layer) -> str:
    """The path itself, or what its expression gives with these layers' variables, strongest first; else nothing."""
    if not is_expression(path):
        return path
    if not hasattr(Sdf, "VariableExpression"):
        return ""
    variables: dict[str, Any] = {}
    for layer in reversed(layers):
        variables.update(layer.expressionVariables)
    result = Sdf.VariableExpression(path).Evaluate(variables)
    return result.value if isinstance(result.value, str) and not result.errors else ""


def is_pattern(path: str) -> bool:
    """Whether it stands for many files: texture tiles, or value clips."""
    return _PATTERN.search(os.path.basename(path)) is not None


def anchored(layer: Sdf.Layer, path: str) -> str:
    """The absolute path that a layer means. An address, or a search path such as OmniPBR.mdl, stays as it is."""
    if is_address(path) or Sdf.Layer.IsAnonymousLayerIdentifier(path):
        return path
    found = layer.ComputeAbsolutePath(path)
    if not os.path.isabs(found) and is_pattern(path):
        return layer.ComputeAbsolutePath("./" + path)
    return found


def files_meant(layer: Sdf.Layer, path: str) -> list[str]:
    """The local files that a path names now. For one inside a package, that is the package."""
    if not path or is_address(path):
        return []
    file = anchored(layer, unmarked(path))
    if not os.path.isabs(file):
        file = str(Ar.GetResolver().Resolve(file))
    file = outer_file(file)
    if os.path.isfile(file):
        return [file]
    if not is_pattern(file):
        return []
    folder, name = os.path.split(file)
    return sorted(glob.glob(os.path.join(glob.escape(folder), _PATTERN.sub("[0-9u-]*", glob.escape(name)))))


def is_core_material(layer: Sdf.Layer, path: str) -> bool:
    """Such as OmniPBR.mdl, which Kit finds among its own files."""
    return path.endswith(".mdl") and not os.path.isabs(anchored(layer, path))


def places_searched(layer: Sdf.Layer, path: str) -> list[str]:
    """Every file whose coming or going could change what a path means."""
    if not path or is_address(path) or layer.anonymous:
        return []
    path = unmarked(path)
    beside = os.path.normpath(os.path.join(os.path.dirname(layer.realPath), path))
    if os.path.isabs(path) or path.startswith(("./", "../")) or os.path.exists(beside):
        return [outer_file(beside)]
    folders = os.environ.get("PXR_AR_DEFAULT_SEARCH_PATH", "").split(os.pathsep)
    return [beside, *(os.path.abspath(os.path.join(folder, path)) for folder in ["", *folders])]


def outer_file(path: str) -> str:
    """`a.usdz[b.png]` is stored in `a.usdz`."""
    return Ar.SplitPackageRelativePathOuter(path)[0] if path.endswith("]") else path


def _rename_sublayers(layer: Sdf.Layer, rename: Rename) -> None:
    paths = [rename(path) for path in layer.subLayerPaths]
    if paths != list(layer.subLayerPaths):
        offsets = [Sdf.LayerOffset(offset.offset, offset.scale) for offset in layer.subLayerOffsets]
        layer.subLayerPaths = paths
        for number, offset in enumerate(offsets):  # renaming a sublayer drops its offset
            layer.subLayerOffsets[number] = offset


def _rename_arcs(spec: Sdf.PrimSpec, field: str, rename: Rename) -> None:
    def renamed(arc: Any) -> Any:
        path = rename(arc.assetPath) if arc.assetPath else ""
        if field == "payload":
            return Sdf.Payload(path, arc.primPath, arc.layerOffset)
        return Sdf.Reference(path, arc.primPath, arc.layerOffset, arc.customData)

    arcs = spec.GetInfo(field)
    lists = ["explicit"] if arcs.isExplicit else ["added", "prepended", "appended", "deleted", "ordered"]
    for name in lists:
        if items := getattr(arcs, f"{name}Items"):
            setattr(arcs, f"{name}Items", [renamed(arc) for arc in items])
    if arcs != spec.GetInfo(field):
        spec.SetInfo(field, arcs)


def _rename_attribute(layer: Sdf.Layer, spec: Sdf.AttributeSpec, rename: Rename) -> None:
    if spec.typeName not in (Sdf.ValueTypeNames.Asset, Sdf.ValueTypeNames.AssetArray):
        _rename_metadata(spec, rename, ("customData", "assetInfo"))
        return
    _rename_metadata(spec, rename, ("default", "customData", "assetInfo"))
    for time in layer.ListTimeSamplesForPath(spec.path):
        old = layer.QueryTimeSample(spec.path, time)
        if (new := _renamed(old, rename)) is not old:
            layer.SetTimeSample(spec.path, time, new)


def _rename_metadata(spec: Sdf.Spec, rename: Rename, fields: Sequence[str] = ()) -> None:
    present = filter(spec.HasInfo, fields) if fields else set(spec.ListInfoKeys()) - _PLAIN_FIELDS
    for field in present:
        try:
            old = spec.GetInfo(field)
        except TypeError:  # metadata of a type that Python cannot hold
            continue
        if isinstance(old, dict):
            for key, value in old.items():  # entry by entry, so that the others keep their exact types
                if (new := _renamed(value, rename, key)) is not value:
                    spec.SetInfoDictionaryValue(field, key, new)
        elif (new := _renamed(old, rename)) is not old:
            spec.SetInfo(field, new)


def _renamed(value: Any, rename: Rename, key: str = "") -> Any:
    """The very same object, if no path in it changes."""
    if isinstance(value, Sdf.AssetPath):
        path = rename(value.path) if value.path else ""
        return value if path == value.path else Sdf.AssetPath(path)
    if isinstance(value, Sdf.AssetPathArray):
        old = list(value)
        new = [_renamed(item, rename) for item in old]
        return value if all(a is b for a, b in zip(old, new)) else Sdf.AssetPathArray(new)
    if isinstance(value, dict):
        entries = {name: _renamed(item, rename, name) for name, item in value.items()}
        return value if all(entries[name] is value[name] for name in value) else entries
    if key == _CLIP_TEMPLATE and isinstance(value, str) and value:
        path = rename(value)
        return value if path == value else path
    return value
