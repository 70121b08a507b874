"""Links of an asset without physics joints, and whether their prims are nested and pivoted as a chain."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

import numpy as np

from ..core.names import leaf, nearest, parent
from ..core.phrases import count, length
from ..geometry.assembly import Assembly
from ..geometry.transforms import AXES, Array, Z, apply, unit
from ..model.asset_report import Finding, Link, as_point
from ..model.link_names import WRIST, LinkName, parse_link_name
from ..model.rig import Node

_TOUCH = 0.15  # of the smaller part's length: a gap that still counts as contact
_AT_JOINT = 0.25  # of the link's length
_RUNGS_BACK = 8  # how far along a limb a link's parent is sought
_MAX_COMPARED = 200  # links compared pair by pair


def judge_hierarchy(nodes: Sequence[Node], geometry: Assembly | None) -> tuple[list[Link], str, list[Finding]]:
    """The links, the evidence for them, and what is wrong with them."""
    by_path = {node.prim: node for node in nodes}
    names = _named_links(by_path)
    animated = [node.prim for node in nodes if node.motion is not None]
    rig = _Rig(by_path, [*names, *animated], geometry)
    evidence = ["their names"] * bool(names) + ["animation"] * bool(animated)
    if not names and not animated:
        rig = _Rig(by_path, _pivoted_run(by_path, geometry), geometry)
        evidence = ["nested transforms that sit where parts meet"]
    if len(rig.nodes) + (None in rig.boxes) < 2:
        return [], "", []  # nothing moves, or everything moves as one
    should_follow = {**rig.followers_by_motion(), **rig.followers_by_name(names)}
    if not animated and names and not should_follow and not any(rig.nested_in.values()):
        return [], "", []  # parts with limb names that neither touch nor nest: a kit of spares
    links: list[Link] = []
    findings: list[Finding] = []
    parents = dict(rig.nested_in)
    for path, leader in should_follow.items():
        if len(should_follow) <= _MAX_COMPARED and path not in _ancestry(leader, parents):
            parents[path] = leader
    for path, node in rig.nodes.items():
        findings += rig.faults(node, should_follow.get(path))
        links.append(Link(path, parents[path], 0, as_point(node.turns_about_m), as_point(rig.axis(node))))
    return links, f"{count(len(links), 'link')} found by {' and '.join(evidence)}; no physics joints.", findings


class _Rig:
    def __init__(self, by_path: dict[str, Node], chosen: Sequence[str], geometry: Assembly | None) -> None:
        wanted = set(chosen)
        self.nodes = {path: node for path, node in by_path.items() if path in wanted}
        self.nested_in = {path: nearest(parent(path), wanted) for path in self.nodes}
        self.boxes: dict[str | None, Array] = {}  # of each link's own parts; None for parts of no link
        if geometry and wanted:
            owned = defaultdict(list)
            for part, path in enumerate(geometry.paths):
                owned[nearest(path, wanted)].append(part)
            for owner, parts in owned.items():
                boxes = geometry.part_boxes[parts]
                self.boxes[owner] = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])

    def meeting(self, path: str, other: str | None) -> Array | None:
        """The box where two links meet; None if they do not, or either has no geometry."""
        if path not in self.boxes or other not in self.boxes:
            return None
        a, b = self.boxes[path], self.boxes[other]
        low, high = np.maximum(a[0], b[0]), np.minimum(a[1], b[1])
        touching = (low - high).max() <= _TOUCH * min(_longest(a), _longest(b))
        return np.sort([low, high], axis=0) if touching else None

    def followers_by_name(self, names: dict[str, LinkName]) -> dict[str, str]:
        """Links that are not nested under the link before them in their limb, with that link."""
        followers = {}
        in_order = sorted(names, key=lambda path: _place(names[path]))
        for number, path in enumerate(in_order):
            name = names[path]
            nearby = reversed(in_order[max(number - _MAX_COMPARED, 0) : number])
            earlier = (other for other in nearby if _comes_before(names[other], name))
            rungs = islice(groupby(earlier, lambda other: _place(names[other])), _RUNGS_BACK)
            joined = ([o for o in rung if _is_under(path, o) or self._may_meet(path, o)] for _, rung in rungs)
            leaders = next(filter(None, joined), None)
            if not leaders:
                continue
            holder = self.nested_in[path]
            # Numbers run on across branches, as with a gripper's two fingers.
            is_branch = name.limb == "numbered" and holder is not None and self.meeting(path, holder) is not None
            fixed_base = names[leaders[0]].limb == "base" and self.nodes[leaders[0]].is_shape
            if not (is_branch or fixed_base or any(_is_under(path, leader) for leader in leaders)):
                followers[path] = leaders[0]
        return followers

    def followers_by_motion(self) -> dict[str, str]:
        """Animated links that stay joined to another that is not their ancestor: a chain baked flat."""
        moving = [(path, node.motion) for path, node in self.nodes.items() if node.motion is not None]
        moving = [(path, motion) for path, motion in moving[:_MAX_COMPARED] if np.linalg.det(motion[0]) != 0]
        followers = {}
        for number, (path, motion) in enumerate(moving):
            for other, their_motion in moving[:number]:
                meeting = None if _is_under(path, other) else self.meeting(path, other)
                if meeting is None or self.nested_in[path] != self.nested_in[other]:
                    continue
                joint, size = meeting.mean(axis=0)[None], min(_longest(self.boxes[path]), _longest(self.boxes[other]))
                mine, theirs = (apply(joint, np.linalg.inv(m[0]) @ m)[:, 0] for m in (motion, their_motion))
                travel = np.linalg.norm(mine - joint, axis=1).max()
                if travel > _TOUCH * size and np.linalg.norm(mine - theirs, axis=1).max() < 0.3 * travel:
                    outer, inner = (path, other) if _travel(motion) >= _travel(their_motion) else (other, path)
                    followers[outer] = inner
        return followers

    def faults(self, node: Node, should_follow: str | None) -> Iterator[Finding]:
        path, holder = node.prim, self.nested_in[node.prim]
        if should_follow:
            message = f"It should move with {should_follow} but is not nested under it. Nest links from base to tip."
            yield Finding("chain_flat", "warning", path, message)
        if not node.is_xformable:
            kind = f"a {node.type_name}" if node.type_name else "typeless"
            message = f"This link is {kind} and cannot be moved. Make it an Xform with its origin at its joint."
            yield Finding("link_not_xformable", "warning", path, message)
            return
        gap_m = self.distance_from_joint(node, should_follow or holder)
        is_far = gap_m is not None and gap_m > _AT_JOINT * _longest(self.boxes[path])
        if node.rotates_after_moving and (is_far or gap_m is None):
            swing_m = float(np.linalg.norm(node.origin_m - node.turns_about_m))
            message = (
                f"Its xformOpOrder lists rotate before translate, so it swings about a point {length(swing_m)} "
                "from its origin. List translate first."
            )
            yield Finding("link_op_order", "warning", path, message)
        elif is_far and gap_m is not None:
            message = f"It turns about a point {length(gap_m)} from where it meets {should_follow or holder}."
            yield Finding("link_origin_off_joint", "warning", path, message + " Move its origin to the joint.")

    def distance_from_joint(self, node: Node, other: str | None) -> float | None:
        while other is not None and other not in self.boxes:
            other = self.nested_in[other]
        meeting = self.meeting(node.prim, other) if other else None
        slides = node.motion is not None and np.allclose(node.motion[:, :3], node.motion[0, :3])
        if meeting is None or slides:
            return None
        return float(np.linalg.norm(node.turns_about_m - np.clip(node.turns_about_m, *meeting)))

    def axis(self, node: Node) -> Array:
        """The axis that its ops or its animation show; else a level one across the link."""
        if node.axis is not None:
            return node.axis
        if node.motion is not None:
            turn = np.linalg.pinv(node.motion[0, :3, :3]) @ node.motion[1, :3, :3]
            twist = np.array([turn[1, 2] - turn[2, 1], turn[2, 0] - turn[0, 2], turn[0, 1] - turn[1, 0]])
            if np.linalg.norm(twist) > 1e-6:
                return unit(twist)
        along = AXES[np.ptp(self.boxes[node.prim], axis=0).argmax()] if node.prim in self.boxes else Z
        return AXES[0] if along[2] else np.cross(Z, along)

    def _may_meet(self, path: str, other: str) -> bool:
        return path not in self.boxes or other not in self.boxes or self.meeting(path, other) is not None


def _named_links(by_path: dict[str, Node]) -> dict[str, LinkName]:
    """Nodes whose names make a limb. One telling word is not enough: plumbing has elbows."""
    names: dict[str, LinkName] = {}
    seen = set()
    parsed = {path: name for path in by_path if (name := parse_link_name(leaf(path)))}
    framed = {name[:2] for path, name in parsed.items() if not by_path[path].is_shape}
    for path, name in parsed.items():
        holder = nearest(parent(path), names)
        if holder:
            name = name._replace(side=name.side or names[holder].side)
            is_shape = by_path[path].is_shape
            if (is_shape and (name[:2] in framed or not name.telling)) or name[:4] == names[holder][:4]:
                continue  # a link's own mesh, or a folder inside it
        if (parent(path), name) not in seen:  # further meshes of the same link
            seen.add((parent(path), name))
            names[path] = name
    rungs = defaultdict(set)
    for name in names.values():
        rungs[name.limb].add((name.rung, name.number * (name[:2] == WRIST), name.telling))
    limbs = {
        limb
        for limb, found in rungs.items()
        if len(found) > 1 and sum(telling for *_, telling in found) >= (len(found) < 3) + 1
    }
    return {path: name for path, name in names.items() if name.limb in limbs or (limbs and name.limb == "base")}


def _pivoted_run(by_path: dict[str, Node], geometry: Assembly | None) -> list[str]:
    """Nested Xforms with parts of their own, two or more of which can turn where they meet their parent."""
    rig = _Rig(by_path, [path for path, node in by_path.items() if node.type_name == "Xform"], geometry)
    jointed = set()
    for path, holder in rig.nested_in.items():
        node = rig.nodes[path]
        if holder in rig.boxes and holder is not None and node.has_rotation:
            gap_m = rig.distance_from_joint(node, holder)
            moved = np.linalg.norm(node.origin_m - rig.nodes[holder].origin_m) > 0
            if gap_m is not None and moved and gap_m <= _AT_JOINT * _longest(rig.boxes[path]):
                jointed.add(path)
    pairs = [(path, holder) for path in jointed if (holder := rig.nested_in[path]) in jointed and holder]
    return [link for path, holder in pairs for link in (path, holder, rig.nested_in[holder]) if link]


def _place(name: LinkName) -> tuple[int, int]:
    return name.rung, name.number


def _comes_before(first: LinkName, second: LinkName) -> bool:
    if first.limb not in (second.limb, "base") or not first.side <= second.side:
        return False
    return first.rung < second.rung or (
        first.limb == "arm" and _place(first) < _place(second) and first.side == second.side
    )


def _is_under(path: str, other: str) -> bool:
    return path.startswith(other + "/")


def _ancestry(path: str | None, parents: dict[str, str | None]) -> Iterator[str]:
    while path is not None:
        yield path
        path = parents[path]


def _longest(box: Array) -> float:
    return float((box[1] - box[0]).max())


def _travel(motion: Array) -> float:
    return float(np.abs(motion[:, 3] - motion[0, 3]).max())
