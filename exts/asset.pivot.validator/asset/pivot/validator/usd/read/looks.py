"""Telling prims and files that hold only looks from those that could hold geometry."""

from __future__ import annotations

import os
from collections.abc import Collection

from pxr import Usd

from ...core.names import words
from .gprims import SHADING_TYPES, is_a

_SHADING_WORDS = {"material", "materials", "look", "looks", "mtl", "mtls", "mat", "mats", "shader", "shaders"}
_SHADING_WORDS |= {"shading", "matlib", "textures"}
_ALSO_THINGS = {"mat", "mats"}
_FILLER_WORDS = {"library", "lib", "variants", "layer", "v"}


def is_light_or_camera(type_name: str) -> bool:
    return type_name.endswith(("Light", "Light_1")) or type_name == "Camera"


def is_shading_prim(prim: Usd.Prim) -> bool:
    """A material, light or camera, or something in a folder of materials."""
    if is_light_or_camera(prim.GetTypeName()):
        return True
    while not prim.IsPseudoRoot() and not is_a(prim.GetTypeName(), "UsdGeomXformable"):
        name = set(words(prim.GetName())) - _FILLER_WORDS
        is_folder = name and name <= _SHADING_WORDS and prim != prim.GetStage().GetDefaultPrim()
        if is_folder or prim.GetTypeName() in SHADING_TYPES:
            return True
        prim = prim.GetParent()
    return False


def is_shading_file(file: str, asset_words: Collection[str] = ()) -> bool:
    """`chair_materials.usd` beside `chair.usd` is a library; `building_materials.usd` may be a pallet of bricks."""
    stem, extension = os.path.splitext(os.path.basename(file))
    if extension.lower() in (".mtlx", ".mdl"):
        return True
    name = {word for word in words(stem) if not word.isdigit()} - _FILLER_WORDS - set(asset_words)
    return bool(name) and name <= _SHADING_WORDS - _ALSO_THINGS
