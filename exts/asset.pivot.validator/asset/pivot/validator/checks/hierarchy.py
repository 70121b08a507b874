"""Whether the links of an asset without physics joints are nested and pivoted as a chain."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..core.phrases import count, length
from ..geometry.assembly import Assembly
from ..geometry.transforms import AXES, Array, X, Z, unit
from ..model.asset_report import Link
from ..model.findings import Code, Finding
from ..model.measures import as_point
from ..model.rig import Node
from .link_naming import named_links
from .link_search import MAX_COMPARED, leaders_by_motion, leaders_by_name, pivoted_run
from .linkage import Linkage, make_linkage

_LEAST_TWIST = 1e-6


def judge_hierarchy(nodes: Sequence[Node], geometry: Assembly | None) -> tuple[list[Link], str, list[Finding]]:
    """The links, the evidence for them, and what is wrong with them."""
    names = named_links(nodes)
    animated = [node.prim for node in nodes if node.motion is not None]
    linkage = make_linkage(nodes, [*names, *animated] or pivoted_run(nodes, geometry), geometry)
    has_fixed_parts = None in linkage.boxes
    if len(linkage.nodes) + has_fixed_parts < 2:
        return [], "", []  # nothing moves, or everything moves as one
    leaders = leaders_by_motion(linkage) | leaders_by_name(linkage, names)
    if names and not (animated or leaders or any(linkage.nested_in.values())):
        return [], "", []  # parts with limb names that neither touch nor nest: a kit of spares

    parents = _intended_parents(linkage, leaders)
    links = []
    findings: list[Finding] = []
    for path, node in linkage.nodes.items():
        links.append(Link(path, parents[path], 0, as_point(node.turns_about_m), as_point(_axis(node, linkage))))
        findings += _faults(node, leaders.get(path), linkage)
    clues = [clue for clue, found in (("their names", names), ("animation", animated)) if found]
    found_by = " and ".join(clues) or "nested transforms that sit where parts meet"
    return links, f"{count(len(links), 'link')} found by {found_by}; no physics joints.", findings


def _intended_parents(linkage: Linkage, leaders: Mapping[str, str]) -> dict[str, str | None]:
    """As the links should be nested, short of closing a loop."""
    parents = dict(linkage.nested_in)
    for path, leader in leaders.items() if len(leaders) <= MAX_COMPARED else ():
        above: str | None = leader
        while above is not None and above != path:
            above = parents[above]
        if above is None:
            parents[path] = leader
    return parents


def _faults(node: Node, leader: str | None, linkage: Linkage) -> Iterator[Finding]:
    """`leader` is the link that it should be nested under, if it is not."""
    path = node.prim
    if leader:
        message = f"It should move with {leader} but is not nested under it. Nest links from base to tip."
        yield Code.CHAIN_FLAT.at(path, message)
    if not node.is_xformable:
        kind = f"a {node.type_name}" if node.type_name else "typeless"
        message = f"This link is {kind} and cannot be moved. Make it an Xform with its origin at its joint."
        yield Code.LINK_NOT_XFORMABLE.at(path, message)
        return
    holder = leader or linkage.nested_in[path]
    distance_m = linkage.distance_from_joint(node, holder)
    if distance_m is not None and linkage.is_at_joint(path, distance_m):
        return
    if node.rotates_after_moving:
        swing_m = float(np.linalg.norm(node.origin_m - node.turns_about_m))
        effect = f"it swings about a point {length(swing_m)} from its origin"
        message = f"Its xformOpOrder lists rotate before translate, so {effect}. List translate first."
        yield Code.LINK_OP_ORDER.at(path, message)
    elif distance_m is not None and not linkage.may_be_on_joint_axis(node):
        fact = f"It turns about a point {length(distance_m)} from where it meets {holder}."
        yield Code.LINK_ORIGIN_OFF_JOINT.at(path, f"{fact} Move its origin to the joint.")


def _axis(node: Node, linkage: Linkage) -> Array:
    """The axis that its ops or its animation show; else a level one across the link."""
    if node.axis is not None:
        return node.axis
    if node.motion is not None:
        turn = np.linalg.pinv(node.motion[0, :3, :3]) @ node.motion[1, :3, :3]
        twist = np.array([turn[1, 2] - turn[2, 1], turn[2, 0] - turn[0, 2], turn[0, 1] - turn[1, 0]])
        if np.linalg.norm(twist) > _LEAST_TWIST:
            return unit(twist)
    along = AXES[np.ptp(linkage.boxes[node.prim], axis=0).argmax()] if node.prim in linkage.boxes else Z
    return X if along[2] else np.cross(Z, along)
