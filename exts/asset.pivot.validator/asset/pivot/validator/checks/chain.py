"""The kinematic chain of an asset: from its physics joints if it has any, else from its hierarchy."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..core.names import nearest
from ..core.phrases import count, length
from ..geometry.assembly import Assembly
from ..model.asset_report import Chain, ChainStatus, Link
from ..model.findings import Code, Finding
from ..model.measures import as_point
from ..model.rig import Joint, JointKind, Node
from .hierarchy import judge_hierarchy

_FRAME_GAP = 0.002  # of the asset's largest side
_FRAME_TWIST_DEG = 1.0


def check_chain(
    joints: Sequence[Joint], nodes: Sequence[Node], geometry: Assembly | None
) -> tuple[Chain, list[Finding]]:
    if joints:
        size_m = float(np.ptp(geometry.box, axis=0).max()) if geometry else 1.0
        findings = [finding for joint in joints if (finding := _frame_mismatch(joint, size_m))]
        links, loops = _links_of_joints(joints)
        evidence = f"{count(len(joints), 'physics joint')} hold {count(len(links), 'link')}, so any hierarchy works."
        evidence += f" They close {count(loops, 'loop')}." if loops else ""
        return Chain(ChainStatus.PASS, evidence, _in_tree_order(links)), findings
    links, evidence, findings = judge_hierarchy(nodes, geometry) if nodes else ([], "", [])
    if not links:
        return Chain(), []
    return Chain(ChainStatus.WARN if findings else ChainStatus.PASS, evidence, _in_tree_order(links)), findings


def links_following(link: Link, chain: Chain) -> list[str]:
    """The link and the links that move with it: through joints, or else only as the prims are nested."""
    if not any(other.joint for other in chain.links):
        return [other.prim for other in chain.links if nearest(other.prim, {link.prim})]
    moving = {link.prim: None}
    for other in chain.links:
        if other.parent in moving:
            moving[other.prim] = None
    return list(moving)


def parts_following(link: Link, chain: Chain, geometry: Assembly) -> list[int]:
    moving, links = set(links_following(link, chain)), {other.prim for other in chain.links}
    return [part for part, path in enumerate(geometry.paths) if nearest(path, links) in moving]


def _links_of_joints(joints: Sequence[Joint]) -> tuple[list[Link], int]:
    """A spanning tree, from the world where a joint reaches it, and how many joints were left over."""
    neighbours: dict[str | None, list[tuple[str | None, Joint]]] = defaultdict(list)
    for joint in joints:
        first, second = joint.bodies
        neighbours[first].append((second, joint))
        neighbours[second].append((first, joint))
    driven = {joint.bodies[1] for joint in joints}
    links: dict[str | None, Link] = {}
    used = set()
    for start in sorted(neighbours, key=lambda body: (body is not None, body in driven)):
        if start in links:
            continue
        if start is not None:
            links[start] = Link(start, None, 0, as_point(neighbours[start][0][1].frames[0, 3, :3]), (0, 0, 1))
        reached = [start]
        for body in reached:
            for other, joint in neighbours[body]:
                if other is not None and other not in links:
                    frame = joint.frames[1]
                    links[other] = Link(
                        other, body, 0, as_point(frame[3, :3]), as_point(frame[joint.axis, :3]), joint.prim
                    )
                    used.add(frozenset(joint.bodies))
                    reached.append(other)
    pairs = {frozenset(joint.bodies) for joint in joints if joint.bodies[0] != joint.bodies[1]}
    return list(links.values()), len(pairs - used)


def _in_tree_order(links: list[Link]) -> tuple[Link, ...]:
    children = defaultdict(list)
    for link in reversed(links):
        children[link.parent].append(link)
    ordered, pending = [], list(children[None])
    while pending:
        link = pending.pop()
        ordered.append(link)
        pending += [child._replace(depth=link.depth + 1) for child in children[link.prim]]
    return tuple(ordered)


def _frame_mismatch(joint: Joint, size_m: float) -> Finding | None:
    if not any(joint.locked):
        return None
    first, second = joint.frames[:, :3, :3]
    gap_in_joint = first @ (joint.frames[1, 3, :3] - joint.frames[0, 3, :3])
    gap_m = float(np.linalg.norm(gap_in_joint * joint.locked))
    if joint.kind == JointKind.REVOLUTE:
        cosine = first[joint.axis] @ second[joint.axis]
    elif joint.kind in (JointKind.FIXED, JointKind.PRISMATIC):
        cosine = ((first * second).sum() - 1) / 2
    else:
        cosine = 1.0
    twist_deg = float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))
    faults = []
    if gap_m > _FRAME_GAP * size_m:
        faults.append(f"{length(gap_m)} apart")
    if twist_deg > _FRAME_TWIST_DEG:
        faults.append(f"turned {twist_deg:.0f}° from each other")
    message = f"Its two frames are {' and '.join(faults)}, so its bodies will snap together when physics starts."
    return Code.JOINT_FRAMES_DISAGREE.at(joint.prim, message) if faults else None
