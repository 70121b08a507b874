"""What did not load, and whether it could have held geometry."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from pxr import Ar, Pcp, Sdf, Usd

from ...core.names import words
from ...model.asset_report import Finding
from .gprims import SHADING_TYPES, is_a
from .opening import why_unreadable
from .survey import Checkpoint, Survey

_SHADING_WORDS = {"material", "materials", "look", "looks", "mtl", "mtls", "mat", "mats", "shader", "shaders"}
_SHADING_WORDS |= {"shading", "matlib", "textures"}
_FILLER_WORDS = {"library", "lib", "variants", "layer", "v"}
_LOST_CONTENT = re.compile("Invalid(Asset|Sublayer|Prim)Path|Unresolved|Cycle|Capacity|Expression|Arc")
_FILES_NAMED = re.compile(r"@([^@]+)@")


def load_findings(root: Usd.Prim, survey: Survey, checkpoint: Checkpoint | None) -> tuple[list[Finding], list[str]]:
    """Findings, where `not_loaded` means that geometry may be missing, and the files that they depend on."""
    findings, files = [], []
    asset_words = set(words(os.path.splitext(root.GetStage().GetRootLayer().GetDisplayName())[0]))
    asset_words.update(words(root.GetName()))
    seen = set()
    for prim, error in _composition_errors(root, survey, checkpoint):
        text, kind = " ".join(str(error).split()), type(error).__name__
        if text in seen:
            continue
        seen.add(text)
        where = None if prim.IsPseudoRoot() else str(prim.GetPath())
        named = _FILES_NAMED.findall(text)
        if "Invalid" in kind and "Path" in kind and len(named) > 1:
            file = named[0] if "://" in named[0] else os.path.join(os.path.dirname(named[1]), named[0])
            files.append(Ar.SplitPackageRelativePathOuter(file)[0])
            cause = "OpenUSD cannot read MaterialX here." if file.endswith(".mtlx") else why_unreadable(file)
            text = f"{named[0]} did not load: {cause}"
        if not _LOST_CONTENT.search(kind):
            findings.append(Finding("composition_error", "warning", where, text))
        elif _is_shading_prim(prim) or ("Cycle" not in kind and named and _is_shading_file(named[0], asset_words)):
            findings.append(Finding("missing_material", "warning", where, text))
        else:
            findings.append(Finding("not_loaded", "error", where, text))
    for prim, authored, file, found in _textures(survey.by_type.get("Shader", ())):
        files.append(file)
        if not found and authored not in seen:
            seen.add(authored)
            findings.append(Finding("missing_texture", "warning", str(prim.GetPath()), f"{authored} was not found."))
    return findings, files


def warning_findings(console_messages: Iterable[str]) -> list[Finding]:
    """Composition errors, which OpenUSD also prints, already have findings of their own."""
    texts = dict.fromkeys(" ".join(text.split()) for text in console_messages if " on stage @" not in text)
    return [Finding("usd_warning", "info" if "deprecated" in text else "warning", None, text) for text in texts]


def _composition_errors(
    root: Usd.Prim, survey: Survey, checkpoint: Checkpoint | None
) -> Iterator[tuple[Usd.Prim, Pcp.ErrorBase]]:
    stage = root.GetStage()
    if hasattr(stage, "GetCompositionErrors") and not stage.GetCompositionErrors():
        return
    ancestors = [stage.GetPrimAtPath(path) for path in root.GetPath().GetPrefixes()[:-1]]
    for prim in chain([stage.GetPseudoRoot()], ancestors, _with_overs(survey.prims.values())):
        if checkpoint:
            checkpoint()
        has_arcs = prim.HasAuthoredReferences() or prim.HasAuthoredPayloads()
        # The usual index culls arcs that bring nothing, and with them their missing sublayers.
        index = prim.ComputeExpandedPrimIndex() if has_arcs else prim.GetPrimIndex()
        errors = list(index.localErrors)
        nodes = [index.rootNode] if has_arcs or prim.IsPseudoRoot() else []
        for node in nodes:
            nodes += node.children
            errors += node.layerStack.localErrors
        yield from ((prim, error) for error in errors)


def _with_overs(prims: Iterable[Usd.Prim]) -> Iterator[Usd.Prim]:
    """An `over` that its reference would have defined is undefined now, so the walk passed it by."""
    undefined = Usd.TraverseInstanceProxies(Usd.PrimIsActive & ~Usd.PrimHasDefiningSpecifier)
    for prim in prims:
        yield prim
        yield from prim.GetFilteredChildren(undefined)


def _is_shading_prim(prim: Usd.Prim) -> bool:
    """A material, light or camera, or something in a folder of materials."""
    type_name = prim.GetTypeName()
    if type_name.endswith("Light") or type_name == "Camera":
        return True
    while not prim.IsPseudoRoot() and not is_a(prim.GetTypeName(), "UsdGeomXformable"):
        name = set(words(prim.GetName())) - _FILLER_WORDS
        is_folder = name and name <= _SHADING_WORDS and prim != prim.GetStage().GetDefaultPrim()
        if is_folder or prim.GetTypeName() in SHADING_TYPES:
            return True
        prim = prim.GetParent()
    return False


def _is_shading_file(file: str, asset_words: set[str]) -> bool:
    """`chair_materials.usd` beside `chair.usd` is a library; `building_materials.usd` may be a pallet of bricks."""
    stem, extension = os.path.splitext(os.path.basename(file))
    name = {word for word in words(stem) if not word.isdigit()} - _FILLER_WORDS - asset_words
    return extension.lower() in (".mtlx", ".mdl") or (bool(name) and name <= _SHADING_WORDS - {"mat", "mats"})


def _textures(shaders: Iterable[Usd.Prim]) -> Iterator[tuple[Usd.Prim, str, str, bool]]:
    """Each texture's shader, its authored path, the file meant, and whether that exists."""
    for shader in shaders:
        for attribute in shader.GetAuthoredPropertiesInNamespace("inputs"):
            is_asset = isinstance(attribute, Usd.Attribute) and attribute.GetTypeName() == Sdf.ValueTypeNames.Asset
            value = attribute.Get() if is_asset else None
            if not (value and value.path) or "://" in value.path or "<" in value.path:
                continue  # URLs and UDIM patterns are for the renderer to resolve
            if value.resolvedPath:
                yield shader, value.path, Ar.SplitPackageRelativePathOuter(value.resolvedPath)[0], True
            else:
                folder = os.path.dirname(attribute.GetPropertyStack(Usd.TimeCode.Default())[0].layer.realPath)
                yield shader, value.path, os.path.join(folder, value.path), False
