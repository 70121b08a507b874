"""Which prims of an asset without physics joints are links, going by their names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ..core.names import ancestors, leaf, nearest, parent
from ..model.link_names import WRIST, LinkName, parse_link_name, side_named
from ..model.rig import Node


def named_links(nodes: Sequence[Node]) -> dict[str, LinkName]:
    """The nodes whose names make a limb, or whose meshes' names do, in stage order."""
    by_path = {node.prim: node for node in nodes}
    links = _distinct_links(nodes)
    limbs = _convincing_limbs(links.values())
    links = {path: name for path, name in links.items() if name.limb in limbs or (limbs and name.limb == "base")}
    below = defaultdict(list)
    for path in links:
        for above in ancestors(parent(path)):
            below[above].append(path)
    frames: dict[str, LinkName] = {}
    for path, name in links.items():
        frame = _frame_of_mesh(path, by_path, links, below) if by_path[path].is_shape else path
        frames.setdefault(frame, name)
    return frames


def _distinct_links(nodes: Sequence[Node]) -> dict[str, LinkName]:
    """Each link once: not its own meshes as well."""
    parsed = [(node, name) for node in nodes if (name := parse_link_name(leaf(node.prim)))]
    roles_with_frames = {name.role for node, name in parsed if not node.is_shape}
    links: dict[str, LinkName] = {}
    siblings = set()
    for node, name in parsed:
        sides = (side_named(leaf(path)) for path in ancestors(node.prim))
        name = name._replace(side=name.side or next(filter(None, sides), frozenset()))
        if holder := nearest(parent(node.prim), links):
            is_own_mesh = node.is_shape and (name.role in roles_with_frames or not name.telling)
            if is_own_mesh or name.names_same_link(links[holder]):
                continue
        sibling = (parent(node.prim), name._replace(number=0) if node.is_shape and name.role != WRIST else name)
        if sibling not in siblings:  # else it is a further mesh of the same link
            siblings.add(sibling)
            links[node.prim] = name
    return links


def _frame_of_mesh(
    mesh: str, nodes: Mapping[str, Node], links: Mapping[str, LinkName], below: Mapping[str, list[str]]
) -> str:
    """The Xform that moves a mesh named "thigh": the nearest that holds the shin too, or else its parent.

    Meshes of several links that lie side by side have no frames, and stand for themselves.
    """
    frame = mesh
    for above in ancestors(parent(mesh)):
        others = [other for other in below[above] if other != mesh]
        is_shared = any(nodes[other].is_shape and parent(other) == parent(mesh) for other in others)
        if above not in nodes or is_shared or any(links[other].order <= links[mesh].order for other in others):
            break
        if nodes[above].is_xformable and (others or above in links):
            return above
        if nodes[above].is_xformable and frame == mesh:
            frame = above
    return frame


def _convincing_limbs(names: Iterable[LinkName]) -> set[str]:
    """One telling word is not enough: plumbing has elbows. It takes two, or one among three links."""
    links_by_limb = defaultdict(set)
    for name in names:
        number = name.number if name.role == WRIST else 0
        links_by_limb[name.limb].add((name.rung, number, name.telling))
    limbs = set()
    for limb, links in links_by_limb.items():
        telling = sum(is_telling for _, _, is_telling in links)
        if telling >= 2 or (telling == 1 and len(links) >= 3):
            limbs.add(limb)
    return limbs
