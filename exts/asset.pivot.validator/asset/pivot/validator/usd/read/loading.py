"""What did not load, and whether it could have held geometry."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Iterator

from pxr import Pcp, Sdf, Usd

from ...core.files import is_address
from ...core.names import words
from ...model.findings import Code, Finding
from .arcs import arcs_of
from .asset_paths import evaluated, places_searched
from .clips import clip_findings
from .console import one_line
from .looks import is_shading_file, is_shading_prim
from .marks import unmarked
from .opening import layer_files, why_not_loaded
from .survey import Checkpoint, Survey

# OpenUSD gives Python the kind of a composition error, and the files that it concerns only in its text.
_LOST_CONTENT = re.compile("Invalid(Asset|Sublayer|Prim)Path|Unresolved|Cycle|Capacity|Expression|Arc")
_UNOPENED_FILE = ("ErrorInvalidAssetPath", "ErrorInvalidSublayerPath")
_FILES_NAMED = re.compile(r"@(.+?)@(?=[ <;.,]|$)")
_UNITS_LAYER = re.compile(r"UnitsAdjust-[^/]*\.metricsAssembler$")
_LINK_FOLDERS = ("visuals", "collisions")


def load_findings(root: Usd.Prim, survey: Survey, checkpoint: Checkpoint) -> tuple[list[Finding], list[str]]:
    """Findings, where `not_loaded` means that geometry may be missing, and the files that they depend on."""
    stage = root.GetStage()
    ancestors = [stage.GetPrimAtPath(path) for path in root.GetPath().GetPrefixes()[:-1]]
    findings = []
    files = layer_files(stage) + _places_of_layers(stage)
    seen = set()
    for prim, error in _composition_errors([stage.GetPseudoRoot(), *ancestors], survey, checkpoint):
        text = one_line(str(error))
        if text not in seen:
            seen.add(text)
            findings.append(_error_finding(root, prim, type(error).__name__, text))
    for prim in [*ancestors, *survey.clipped]:
        missing_clips, clip_files = clip_findings(prim)
        findings += missing_clips
        files += clip_files
    missing_textures, texture_files = _texture_findings(survey.by_type.get("Shader", ()))
    return findings + missing_textures, files + texture_files


def stage_load_faults(stage: Usd.Stage) -> list[str]:
    """Why a sublayer of the stage did not load."""
    root = stage.GetPseudoRoot()
    errors = root.GetPrimIndex().rootNode.layerStack.localErrors
    findings = [_error_finding(root, root, type(error).__name__, one_line(str(error))) for error in errors]
    return [finding.message for finding in findings if finding.code == Code.NOT_LOADED]


def _error_finding(root: Usd.Prim, prim: Usd.Prim, kind: str, text: str) -> Finding:
    where = None if prim.IsPseudoRoot() else prim.GetPath()
    if not _LOST_CONTENT.search(kind):
        return Code.COMPOSITION_ERROR.at(where, text)
    if kind == "ErrorUnresolvedPrimPath" and _is_empty_link(prim):
        return Code.EMPTY_LINK.at(
            where, "It refers to a prim that the URDF importer never wrote: the link has no shape."
        )
    named = _FILES_NAMED.findall(text)
    file = named[0] if named else ""
    if kind in _UNOPENED_FILE and len(named) > 1:
        layer = _layer_named(root.GetStage(), named[1])
        file = _as_authored(layer, file, root.GetStage().GetRootLayer())
        if _UNITS_LAYER.search(file):
            return Code.UNITS_LAYER.at(where, f"{file} is listed, but Kit keeps that layer only in memory.")
        text = f"{file} did not load: {why_not_loaded(layer, file)}"
    stem = os.path.splitext(root.GetStage().GetRootLayer().GetDisplayName())[0]
    names_looks = "Cycle" not in kind and file and is_shading_file(file, [*words(stem), *words(root.GetName())])
    code = Code.MISSING_MATERIAL if names_looks or is_shading_prim(prim) else Code.NOT_LOADED
    return code.at(where, text)


def _is_empty_link(prim: Usd.Prim) -> bool:
    if prim.GetName() not in _LINK_FOLDERS:
        return False
    arcs = [arc for spec in prim.GetPrimStack() for arc in arcs_of(spec)]
    return all(not arc.assetPath for arc in arcs)


def _layer_named(stage: Usd.Stage, identifier: str) -> Sdf.Layer:
    used = (layer for layer in stage.GetUsedLayers() if unmarked(layer.identifier) == identifier)
    return next(used, None) or Sdf.Layer.Find(identifier) or stage.GetRootLayer()


def _as_authored(layer: Sdf.Layer, reported: str, root_layer: Sdf.Layer) -> str:
    """OpenUSD reports a path made absolute, and an address with one of its slashes gone."""
    for authored in layer.GetCompositionAssetDependencies():
        path = unmarked(evaluated(authored, root_layer, layer))
        if path and reported in (path, layer.ComputeAbsolutePath(path)):
            return path
    return reported


def _places_of_layers(stage: Usd.Stage) -> list[str]:
    """Where each sublayer, reference and payload is looked for, found or not."""
    root_layer = stage.GetRootLayer()
    return [
        place
        for layer in stage.GetUsedLayers()
        for path in layer.GetCompositionAssetDependencies()
        for place in places_searched(layer, evaluated(path, root_layer, layer))
    ]


def _composition_errors(
    above: list[Usd.Prim], survey: Survey, checkpoint: Checkpoint
) -> Iterator[tuple[Usd.Prim, Pcp.ErrorBase]]:
    stage = above[0].GetStage()
    if hasattr(stage, "GetCompositionErrors") and not stage.GetCompositionErrors():
        return
    for prim in itertools.chain(above, _with_overs(survey.prims.values())):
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


def _texture_findings(shaders: Iterable[Usd.Prim]) -> tuple[list[Finding], list[str]]:
    missing: dict[str, Finding] = {}
    files = []
    for shader in shaders:
        for attribute in shader.GetAuthoredPropertiesInNamespace("inputs"):
            is_asset = isinstance(attribute, Usd.Attribute) and attribute.GetTypeName() == Sdf.ValueTypeNames.Asset
            value = attribute.Get() if is_asset else None
            if not (value and value.path) or is_address(value.path) or "<" in value.path:
                continue  # addresses and UDIM patterns are for the renderer to resolve
            specs = attribute.GetPropertyStack(Usd.TimeCode.Default())
            layer = next(spec.layer for spec in specs if spec.HasDefaultValue())
            files += places_searched(layer, value.path)
            if not value.resolvedPath:
                finding = Code.MISSING_TEXTURE.at(shader.GetPath(), f"{value.path} was not found.")
                missing.setdefault(value.path, finding)
    return list(missing.values()), files
