"""How a file uses other files, which tells an asset from a part of one."""

from __future__ import annotations

import os

from pxr import Sdf, Usd

from .gprims import is_a


def files_used(layer: Sdf.Layer) -> list[tuple[str, str]]:
    """Each file that the layer names in any variant, and how: "placed", "wrapped" or "included"."""
    if not layer.GetCompositionAssetDependencies():
        return []
    uses = {(path, "included") for path in layer.subLayerPaths}
    specs = list(layer.rootPrims)
    for spec in specs:
        specs += spec.nameChildren
        specs += variant_specs(spec)
        is_root = spec.path.StripAllVariantSelections().pathString == f"/{layer.defaultPrim}"
        for field in filter(spec.HasInfo, ("references", "payload")):
            for arc in spec.GetInfo(field).ApplyOperations([]):
                is_library = arc.primPath.pathElementCount > 1
                how = (
                    "included" if is_library or (is_root and field == "payload") else "wrapped" if is_root else "placed"
                )
                uses.add((arc.assetPath, how))
    uses -= {(path, "placed") for path, how in uses if how == "included"}  # such as a payload's PhysicsScene
    folder = os.path.dirname(layer.realPath)
    return [(os.path.realpath(os.path.join(folder, path)), how) for path, how in sorted(uses) if path]


def variant_specs(spec: Sdf.PrimSpec) -> list[Sdf.PrimSpec]:
    return [variant.primSpec for choices in spec.variantSets.values() for variant in choices.variantList]


def is_material_library(stage: Usd.Stage) -> bool:
    types = {prim.GetTypeName() for prim in stage.TraverseAll()}
    return "Material" in types and not any(is_a(type_name, "UsdGeomBoundable") for type_name in types)
