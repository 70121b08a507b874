"""What the names of a file, its folder and its prims say about the thing that it is."""

from __future__ import annotations

import itertools
import os
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from ...core.enums import Word
from ...core.names import leaf, parent, words
from ...geometry.assembly import Assembly


class Nature(Word):
    HINGED = "hinged"
    TURNS = "turns"
    MOUNTED = "mounted"  # it is fixed to a wall or a ceiling
    MOUNTABLE = "mountable"  # it may be, or it may stand
    FITTING = "fitting"  # a handle or a tool that is held at one point
    GROUND = "ground"
    PLACE = "place"  # a room or a building
    MODULE = "module"  # lined up with others by an edge
    PLANTED = "planted"  # often sunk on purpose
    CRAFT = "craft"  # placed by its body: it flies, swims or walks
    VEHICLE = "vehicle"
    FURNITURE = "furniture"
    PROP = "prop"
    HANDHELD = "handheld"  # a prop that is never large


_VOCABULARY = {
    Nature.HINGED: "door gate lid flap hatch trapdoor shutter hinge rudder aileron elevon bonnet tailgate",
    Nature.TURNS: "wheel tire tyre rim gear cog cogwheel sprocket pinion rotor propeller impeller turbine pulley "
    "roller axle shaft spindle flywheel handwheel valve fan caster castor bearing motor dial cw ccw",
    Nature.MOUNTED: "ceiling hanging hung hang mounted mount pendant sconce chandelier bracket hook",
    Nature.MOUNTABLE: "shelf shelve picture painting poster portrait mirror sign banner flag curtain blind drape clock "
    "light lamp lantern torch switch socket outlet vent radiator heater conditioner hood tv television screen monitor "
    "board whiteboard window rack rail towel dispenser extinguisher alarm detector sensor camera lidar antenna speaker "
    "sink basin urinal shower faucet tap pipe duct cable drawer holder plaque panel awning balcony thermostat",
    Nature.FITTING: "handle knob lever crank latch gripper hand finger flange pedal nozzle",
    Nature.GROUND: "floor flooring tile ground terrain road street pavement sidewalk path platform foundation lawn "
    "landscape runway hex",
    Nature.PLACE: "room apartment office warehouse factory hall hospital house building scene environment interior",
    Nature.MODULE: "wall doorway frame fence railing stair staircase ramp column pillar beam roof arch partition "
    "module conveyor barrier",
    Nature.PLANTED: "tree bush shrub rock boulder stump grass mountain hill cliff",
    Nature.CRAFT: "robot drone quadrotor quadcopter multirotor hexacopter copter helicopter uav rov auv usv submarine "
    "boat ship aircraft airplane aeroplane fuselage hull chassis quadruped hexapod humanoid biped satellite baselink",
    Nature.VEHICLE: "car truck van bus sedan suv hatchback tractor forklift rover vehicle trailer agv amr",
    Nature.FURNITURE: "cabinet cupboard wardrobe dresser closet locker sideboard nightstand bookcase bookshelf counter "
    "table desk workbench bench chair armchair stool sofa couch bed fridge refrigerator freezer oven stove microwave "
    "dishwasher washer dryer machine safe chest toilet bathtub furniture cart trolley pallet crate",
    Nature.PROP: "can tin pot vase bucket barrel drum bin basket tray box carton package bag suitcase toy ball cube "
    "block brick cone pillow cushion food",
    Nature.HANDHELD: "bottle jar jug cup mug glass bowl plate dish saucer pan kettle teapot book laptop phone keyboard "
    "mouse coin candle shoe hammer wrench spanner screwdriver knife fork spoon scissor plier stapler pen pencil tape "
    "sponge soap fruit apple orange lemon banana tomato bread cake pizza cheese burger donut doughnut cookie pie egg",
}
_NATURES = {word: nature for nature, text in _VOCABULARY.items() for word in text.split()}
_CONNECTORS = {"with", "without", "for", "of", "on", "in", "and"}
_NO_NAMES = {"model", "mesh", "asset", "main", "root", "visual", "geometry", "geo", "object", "instance", "world"}
_NOT_COMPOUNDS = {"outdoor", "indoor", "profile", "textile", "projectile", "reptile", "mushroom", "broom", "second"}
_SHORTEST_ENDING = 4  # letters; "pecan" is no can
_FEW_PARTS = 3  # with more, a part's name says little about the whole


class Hints(NamedTuple):
    """Natures, each with the word that suggests it."""

    named: Mapping[Nature, str] = {}  # by the asset's own name
    hinted: Mapping[Nature, str] = {}  # by its folder or its largest part; these only ever agree with the geometry
    words: frozenset[str] = frozenset()  # of its own name
    last_word: str = ""  # of that name, short of numbers and letters that tell copies apart

    def says(self, *natures: Nature) -> str | None:
        """The word by which the asset's own name makes it one of these."""
        return next((self.named[nature] for nature in natures if nature in self.named), None)

    def suggests(self, *natures: Nature) -> str | None:
        """As `says`, but its surroundings may speak where its own name does not."""
        hinted = {} if self.named else self.hinted
        return self.says(*natures) or next((hinted[nature] for nature in natures if nature in hinted), None)

    @property
    def only_stands(self) -> bool:
        """Whether it is named as a thing that is put down, and nothing else."""
        return bool(self.named) and self.named.keys() <= {Nature.PROP, Nature.HANDHELD, Nature.FURNITURE}


def read_hints(file: str | None, root_prim: str, geometry: Assembly | None = None) -> Hints:
    """`file` is None for a prim in a scene, which the scene's name says nothing about."""
    folder = os.path.basename(os.path.dirname(file)) if file else ""
    stem = os.path.splitext(os.path.basename(file))[0] if file else ""
    if stem and _NO_NAMES.issuperset(word for word in words(stem) if not word.isdigit()):
        stem = folder  # chair/model.usd
    named = natures_of(stem) or natures_of(leaf(root_prim))
    hinted = dict(natures_of(folder))
    if geometry and len(geometry) <= _FEW_PARTS:
        largest = geometry.paths[int(geometry.loose_boxes[:, 1].sum(axis=1).argmax())]
        hinted.update(natures_of(leaf(parent(largest))) | natures_of(leaf(largest)))
    own = [word for word in words(stem or leaf(root_prim)) if len(word) > 1 and not word.isdigit()]
    return Hints(named, hinted, frozenset(own), own[-1] if own else "")


@lru_cache(maxsize=1024)
def natures_of(name: str) -> dict[Nature, str]:
    """The last known word says what a thing is: a `fridge_door` is a door, and a `cabinet_with_door` a cabinet.

    Words for mounting count wherever they stand, as in `wall_lamp`, `lamp_ceiling` and `fan_on_ceiling`.
    """
    found = words(name.replace("base_link", "baselink"))
    spoken = list(itertools.takewhile(lambda word: word not in _CONNECTORS, found))
    known = [part for word in spoken for part in _known_in(word)]
    if spoken and spoken[-1] in ("doors", "drawers", "wheels") and len(known) > 1:
        known.pop()  # a `cabinet_two_doors` is a cabinet
    things = [word for word in known if word not in ("wall", "floor") and _NATURES[word] != Nature.MOUNTED]
    head = (things or known or [""])[-1]
    natures = {_NATURES[head]: head} if head else {}
    if Nature.HANDHELD in natures:
        natures[Nature.PROP] = head
    where = [word for before, word in itertools.pairwise(found) if before in ("on", "for") and word in _NATURES]
    for word in known + where:
        is_on_a_wall = word == "wall" and _NATURES.get(head) not in (Nature.MODULE, Nature.HINGED)
        if is_on_a_wall or _NATURES[word] == Nature.MOUNTED:
            natures[Nature.MOUNTED] = word
    return natures


def _known_in(word: str) -> list[str]:
    """The known words that this one is, or is glued from: `wheels`, `kitchencabinet`, `walllamp`."""
    for form in (word, word.removesuffix("s"), word.removesuffix("es")):
        if form in _NATURES:
            return [form]
    singular = word.removesuffix("s")
    for start in range(1, len(singular) - _SHORTEST_ENDING + 1) if singular not in _NOT_COMPOUNDS else ():
        if singular[start:] in _NATURES:
            return [part for part in (singular[:start], singular[start:]) if part in _NATURES]
    return []
