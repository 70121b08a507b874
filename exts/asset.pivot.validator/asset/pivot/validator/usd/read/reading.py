"""A stage to an Asset: plain data that any thread can judge."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from pxr import Ar, Usd

from ...core.names import nearest
from ...core.settings import INTENTS, Settings
from ...geometry.assembly import Assembly
from ...geometry.transforms import Array, translation
from ...model.asset_report import Finding
from ...model.rig import Joint, Node
from .extents import extent_findings
from .loading import load_findings
from .opening import StageFrame, find_root, read_frame
from .rigging import read_joints, read_nodes
from .survey import Checkpoint, Survey
from .walk import COLLIDER, GeometryReader

INTENT_KEY = "pivotValidator:intent"  # in the asset prim's customData
_UNMEASURED = ("Volume", "ParticleField", "GenerativeProcedural")
_NOT_PART_OF_A_PREVIEW = ("OmniGraph", "PhysicsScene", "Light", "Light_1", "Joint")


class Asset(NamedTuple):
    """Geometry is in metres, Z up, with the pivot at the origin."""

    root: str  # "/" where the file has no default prim
    is_named: bool
    frame: StageFrame
    to_asset_m: Array  # from the stage's frame
    geometry: Assembly | None
    colliders: Assembly | None
    root_transform_m: Array | None  # of a default prim, unless it is the identity
    joints: list[Joint]
    nodes: list[Node]
    declared: str | None
    findings: list[Finding]
    files: list[str]  # every file that the result depends on, whether or not it exists
    side_effects: list[str]  # prims that would act on a scene that holds a copy of the asset
    resets: list[str]
    prim_count: int

    @property
    def missing(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.code == "not_loaded"]


def read_asset(
    stage: Usd.Stage, prim_path: str | None, settings: Settings, checkpoint: Checkpoint | None = None
) -> Asset:
    return read_and_survey(stage, prim_path, settings, checkpoint)[0]


def read_and_survey(
    stage: Usd.Stage,
    prim_path: str | None,
    settings: Settings,
    checkpoint: Checkpoint | None = None,
    time: float | None = None,
) -> tuple[Asset, Survey]:
    checkpoint = checkpoint or (lambda: None)
    frame, findings = read_frame(stage, settings)
    frame = frame if time is None else frame._replace(time=Usd.TimeCode(time))
    root = find_root(stage, prim_path)
    reader = GeometryReader(frame.time, checkpoint)
    survey, xforms = reader.survey, reader.xforms
    roles = reader.read(root) if root.IsActive() else {}
    checkpoint()
    drawn = reader.finish(roles)
    checkpoint()
    root_matrix = np.array(xforms.GetLocalToWorldTransform(root))
    to_asset_m = translation(-root_matrix[3, :3]) @ frame.to_m if prim_path else frame.to_m
    has_transform = prim_path is None and np.abs(root_matrix - np.eye(4)).max() > 1e-9

    loading, files = load_findings(root, survey, checkpoint)
    declared, intent_findings = read_intent(root)
    findings += [*loading, *survey.findings, *intent_findings, *_structure_findings(root, survey)]
    if drawn:
        findings += extent_findings(survey, drawn)
    files += [Ar.SplitPackageRelativePathOuter(layer.realPath)[0] for layer in stage.GetUsedLayers() if layer.realPath]
    checkpoint()
    joints = read_joints(survey, to_asset_m, checkpoint)
    asset = Asset(
        root=str(root.GetPath()),
        is_named=prim_path is not None,
        frame=frame,
        to_asset_m=to_asset_m,
        geometry=drawn.transformed(to_asset_m) if drawn else None,
        colliders=roles[COLLIDER].transformed(to_asset_m) if COLLIDER in roles else None,
        root_transform_m=np.linalg.inv(frame.to_m) @ root_matrix @ frame.to_m if has_transform else None,
        joints=joints,
        nodes=[] if joints else read_nodes(root, survey, to_asset_m, checkpoint),
        declared=declared,
        findings=findings,
        files=files,
        side_effects=[
            str(prim.GetPath())
            for type_name, prims in survey.by_type.items()
            if type_name.endswith(_NOT_PART_OF_A_PREVIEW)
            for prim in prims
            if not prim.IsInstanceProxy()
        ],
        resets=[path for path in dict.fromkeys(survey.resets) if not survey.prims[path].IsInstanceProxy()],
        prim_count=len(survey.prims),
    )
    return asset, survey


def intent_holder(root: Usd.Prim) -> Usd.Prim | None:
    """The prim that stores the intent: the asset prim, or the first root prim of a file with no default."""
    return next(iter(root.GetChildren()), None) if root.IsPseudoRoot() else root


def read_intent(root: Usd.Prim) -> tuple[str | None, list[Finding]]:
    holder = intent_holder(root)
    intent = holder.GetCustomDataByKey(INTENT_KEY) if holder else None
    if holder is None or intent is None or intent in INTENTS:
        return intent, []
    message = f"The declared intent {intent!r} is not one of {', '.join(INTENTS)}, and is ignored."
    return None, [Finding("intent_unknown", "warning", str(holder.GetPath()), message)]


def _structure_findings(root: Usd.Prim, survey: Survey) -> list[Finding]:
    findings = []
    if root.IsPseudoRoot():
        named = root.GetStage().GetRootLayer().defaultPrim
        cause = f"The default prim {named!r} does not exist" if named else "The file has no default prim"
        message = (
            f"{cause}, so every root prim was measured. Set defaultPrim, or a plain reference to it will be empty."
        )
        findings.append(Finding("no_default_prim", "warning", None, message))
    if survey.pivot_ops:
        others = f" {len(survey.pivot_ops) - 1:,} more prims have one." if len(survey.pivot_ops) > 1 else ""
        message = "Its pivot op only moves the manipulator: the asset is still placed by the origin of its file."
        findings.append(Finding("pivot_op", "info", survey.pivot_ops[0], message + others))
    message = "It resets the transform stack, so it stays behind when the asset is placed."
    findings += [Finding("reset_xform_stack", "warning", path, message) for path in dict.fromkeys(survey.resets)]
    for type_name, prims in survey.by_type.items():
        if type_name.startswith(_UNMEASURED):
            message = f"A {type_name} has no points to measure, and was left out."
            findings.append(Finding("unmeasured_geometry", "warning", str(prims[0].GetPath()), message))
    if not root.IsPseudoRoot():
        inside = {str(root.GetPath())}
        for instancer in survey.by_type.get("PointInstancer", ()):
            targets = instancer.GetRelationship("prototypes").GetTargets()
            if root == root.GetStage().GetDefaultPrim() and any(not nearest(str(t), inside) for t in targets):
                message = "Its prototypes lie outside the default prim, so a reference to the file loses them."
                findings.append(Finding("prototype_outside", "warning", str(instancer.GetPath()), message))
    return findings
