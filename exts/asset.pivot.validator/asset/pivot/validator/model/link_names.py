"""What a prim's name says about its place in a limb."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from ..core.names import words

_HANDS = "hand palm gripper endeffector flange"
# Each limb from its base outwards; words on one rung mean the same link.
_LIMBS = {
    "arm": ["waist turret", "shoulder", "upperarm bicep", "elbow", "forearm lowerarm", "wrist", _HANDS],
    "leg": ["hip coxa", "thigh upperleg femur", "knee", "shin calf lowerleg tibia", "ankle", "foot paw", "toe"],
    "boom": ["boom", "stick dipper", "bucket"],
    "finger": ["knuckle", "proximal", "medial intermediate", "distal"],
}
_RUNGS = {
    word: (limb, rung)
    for limb, rungs in _LIMBS.items()
    for rung, names in enumerate(rungs, start=1)
    for word in names.split()
}
WRIST = _RUNGS["wrist"]  # the one link that an arm has several of
_EVERYDAY = {"waist", "stick", "bucket", "intermediate", "hand", "palm", "flange", "foot", "paw", "toe"}
_NUMBERED = re.compile(r"(?:link|joint|axis|^j) (?:[a-z] )?(\d+)")
_SIDES = {"l": "left", "r": "right", "lf": "fl", "rf": "fr", "lh": "rl", "rh": "rr"}
_QUALIFIERS = {"left", "right", "front", "rear", "hind", "back", "fl", "fr", "rl", "rr", "hl", "hr"}
_QUALIFIERS |= {"thumb", "index", "middle", "ring", "pinky", "little"}
_FITTINGS = {"bolt", "screw", "nut", "washer", "cap", "cover", "pad", "rest", "strap", "logo", "cable", "pipe"}
_FITTINGS |= {"support", "guard", "bag", "cushion", "material", "mat", "fitting", "roof", "board"}
_HINT = re.compile("|".join([*_RUNGS, "upper", "lower", "effector", "base", "link", "joint", "axis", r"^j_?\d"]))
_GLUED = re.compile(f"(left|right|l|r)?({'|'.join(_RUNGS)})(mesh|link|geo|joint|xform)?$")


class LinkName(NamedTuple):
    limb: str  # "numbered" for link3; "base" for the part that every limb starts from
    rung: int
    side: frozenset[str]
    number: int  # tells wrist_1 from wrist_2
    telling: bool  # false for words that furniture has too

    @property
    def role(self) -> tuple[str, int]:
        """Which link of which limb it is, on either side."""
        return self.limb, self.rung

    @property
    def order(self) -> tuple[int, int]:
        """How far along its limb it is."""
        return self.rung, self.number

    def names_same_link(self, other: LinkName) -> bool:
        return self.role == other.role and self.side == other.side and self.number == other.number

    def comes_before(self, other: LinkName) -> bool:
        """Whether it is nearer the base, in the same limb."""
        if self.limb not in (other.limb, "base") or not self.side <= other.side:
            return False
        is_earlier_wrist = self.limb == "arm" and self.order < other.order and self.side == other.side
        return self.rung < other.rung or is_earlier_wrist


def might_name_link(name: str) -> bool:
    return _HINT.search(name.lower()) is not None


def side_named(name: str) -> frozenset[str]:
    """Which of several like limbs a name speaks of: `FL_hip`, `leftfinger`."""
    found = words(name)
    glued = {side for side in ("left", "right") if any(word.startswith(side) for word in found)}
    return frozenset({_SIDES.get(word, word) for word in found} & _QUALIFIERS | glued)


def parse_link_name(name: str) -> LinkName | None:
    found = words(name)
    if _FITTINGS.intersection(found):
        return None
    side = side_named(name)
    numbers = [int(word) for word in found if word.isdigit()]
    for word in [a + b for a, b in pairwise(found)] + found:
        if glued := _GLUED.match(word):
            side |= side_named(glued[1] or "")
            limb, rung = _RUNGS[glued[2]]
            return LinkName(limb, rung, frozenset(side), numbers[0] if numbers else 0, glued[2] not in _EVERYDAY)
    if numbered := _NUMBERED.search(" ".join(found)):
        return LinkName("numbered", int(numbered[1]) + 1, frozenset(side), 0, True)
    if "base" in found or "baselink" in found:
        return LinkName("base", 0, frozenset(side), 0, False)
    return None
