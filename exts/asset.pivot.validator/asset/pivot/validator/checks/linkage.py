"""Prims taken for links, how they are nested, and where their parts meet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..core.names import nearest, parent
from ..geometry.assembly import Assembly
from ..geometry.transforms import Array
from ..model.rig import Node

TOUCH = 0.15  # of the smaller link's length: a gap that still counts as contact
_AT_JOINT = 0.25  # of the link's length
_AT_MIDDLE = 0.05
_BESIDE_LINK = 0.6
_LONG = 1.5  # length over width


class Linkage(NamedTuple):
    nodes: dict[str, Node]  # in stage order
    nested_in: dict[str, str | None]  # the nearest link above each
    boxes: dict[str | None, Array]  # of each link's own parts; None for the parts of no link

    def length_of(self, path: str) -> float:
        low, high = self.boxes[path]
        return float((high - low).max())

    def meeting(self, path: str, other: str | None) -> Array | None:
        """The box where two links meet; None if they do not, or either has no geometry."""
        if path not in self.boxes or other is None or other not in self.boxes:
            return None
        low = np.maximum(self.boxes[path][0], self.boxes[other][0])
        high = np.minimum(self.boxes[path][1], self.boxes[other][1])
        gap_m = (low - high).max()
        if gap_m > TOUCH * min(self.length_of(path), self.length_of(other)):
            return None
        return np.sort([low, high], axis=0)

    def may_meet(self, path: str, other: str) -> bool:
        """A link without geometry could meet any other."""
        return path not in self.boxes or other not in self.boxes or self.meeting(path, other) is not None

    def distance_from_joint(self, node: Node, other: str | None) -> float | None:
        """From the point that a link turns about to where it meets the other, or the nearest above with geometry."""
        while other is not None and other not in self.boxes:
            other = self.nested_in[other]
        meeting = self.meeting(node.prim, other)
        only_slides = node.motion is not None and np.allclose(node.motion[:, :3], node.motion[0, :3])
        if meeting is None or only_slides:
            return None
        return float(np.linalg.norm(node.turns_about_m - np.clip(node.turns_about_m, *meeting)))

    def is_at_joint(self, path: str, distance_m: float) -> bool:
        return distance_m <= _AT_JOINT * self.length_of(path)

    def may_be_on_joint_axis(self, node: Node) -> bool:
        """A real joint's frame may lie anywhere along its axis, far from where the parts meet.

        So only two places are plainly wrong: the middle of a long link, and nowhere near the link.
        """
        low, high = self.boxes[node.prim]
        length_m = self.length_of(node.prim)
        is_long = length_m >= _LONG * np.median(high - low)
        if is_long and np.abs(node.turns_about_m - (low + high) / 2).max() <= _AT_MIDDLE * length_m:
            return False
        outside_m = np.linalg.norm(node.turns_about_m - np.clip(node.turns_about_m, low, high))
        holder = self.nested_in[node.prim]
        if holder is not None and holder in self.boxes:  # a flange is small beside the wrist that turns it
            length_m = max(length_m, self.length_of(holder))
        return bool(outside_m <= _BESIDE_LINK * length_m)


def make_linkage(nodes: Sequence[Node], chosen: Iterable[str], geometry: Assembly | None) -> Linkage:
    links = set(chosen)
    link_nodes = {node.prim: node for node in nodes if node.prim in links}
    nested_in = {path: nearest(parent(path), links) for path in link_nodes}
    boxes = {}
    if geometry and links:
        parts_by_link = defaultdict(list)
        for part, path in enumerate(geometry.paths):
            parts_by_link[nearest(path, links)].append(part)
        for link, parts in parts_by_link.items():
            part_boxes = geometry.part_boxes[parts]
            boxes[link] = np.array([part_boxes[:, 0].min(axis=0), part_boxes[:, 1].max(axis=0)])
    return Linkage(link_nodes, nested_in, boxes)
