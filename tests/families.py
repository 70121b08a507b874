"""Seeded families of things that people model, each with the advice that its maker would want.

A family takes `pick(low, high)` and `one(*choices)`, and returns solids as (points, faces). The origin is at zero.
"""

from typing import NamedTuple

import numpy as np

from builders import BODY, prim, xform


def prism(outline, start, end, axis=2):
    count = len(outline)
    points = np.array([(*point, level) for level in (start, end) for point in outline])
    sides = [(n, (n + 1) % count, (n + 1) % count + count, n + count) for n in range(count)]
    return np.roll(points, axis - 2, axis=1), [*sides, tuple(range(count))[::-1], tuple(range(count, 2 * count))]


def block(x, y, z):
    return prism([(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])], *z)


def drum(radius, start, end, axis=2, at=(0, 0), sides=24):
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return prism(radius * np.array([np.cos(angles), np.sin(angles)]).T + at, start, end, axis)


def about(size):
    return -size / 2, size / 2


def shifted(solids, *offset):
    return [(points + offset, faces) for points, faces in solids]


def turned(solids, degrees, axis=2):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.roll([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]], (axis - 2, axis - 2), axis=(0, 1))
    return [(points @ matrix, faces) for points, faces in solids]


def bounds(solids):
    points = np.vstack([points for points, _ in solids])
    return points.min(axis=0), points.max(axis=0)


def door(pick, one):
    width, height, depth = pick(0.3, 1.1), pick(0.5, 2.3), pick(0.018, 0.06)
    reach = pick(0.02, 0.07)
    knob = block((0.85 * width, 0.92 * width), (one(-reach, 0), depth + reach), (0.45 * height, 0.52 * height))
    leaf = [block((0, width), (0, depth), (0, height)), knob]
    leaf = shifted(leaf, one(0, pick(0, 0.02)), one(0, -depth / 2, -depth, 0.01), one(0, 0.01, -height / 2))
    return turned(leaf, one(0, 90, 180, pick(10, 80)))


def lid(pick, one):
    width, depth, height = pick(0.2, 1), pick(0.2, 0.6), pick(0.01, 0.04)
    angles = np.linspace(0, np.pi, 9)
    dome = prism(np.array([depth / 2 * (np.cos(angles) - 1), 0.4 * depth * np.sin(angles)]).T, *about(width), axis=0)
    shape = one(
        [block(about(width), (-depth, 0), (0, height))], [dome], [drum(depth / 2, 0, height, at=(0, -depth / 2))]
    )
    return turned(shifted(shape, 0, one(0, -0.005), one(0, -height / 2)), one(0, 0, -pick(10, 80)), axis=0)


def wheel(pick, one):
    radius = pick(0.03, 0.6)
    width, axis = radius * pick(0.15, 1.1), one(0, 1)
    start = one(-width / 2, 0, 0.1 * radius)
    sides = one(12, 24, 48)
    return [drum(radius, start, start + width, axis, sides=sides), drum(radius / 4, start, start + 1.2 * width, axis)]


def propeller(pick, one):
    radius, blades = pick(0.06, 1), one(2, 2, 3, 4, 5)
    blade = turned([block((0.05 * radius, radius), about(radius * pick(0.1, 0.25)), about(radius / 80))], 15, axis=0)
    solids = [solid for n in range(blades) for solid in turned(blade, 360 * n / blades)]
    solids = turned([*solids, drum(radius / 10, *about(radius / 10))], one(0, pick(0, 90)))
    return turned(shifted(solids, one(0, 0.02 * radius), 0, one(0, radius / 20, radius / 8)), one(0, 90), axis=0)


def gear(pick, one):
    radius, teeth = pick(0.02, 0.3), one(9, 12, 20)
    angles = np.linspace(0, 2 * np.pi, 4 * teeth, endpoint=False)
    radii = radius * np.tile([1, 1, 0.85, 0.85], teeth)
    return [prism(np.array([radii * np.cos(angles), radii * np.sin(angles)]).T, *about(radius / 3), axis=one(0, 1, 2))]


def wall_lamp(pick, one):
    plate, reach, shade = pick(0.04, 0.08), pick(0.15, 0.4), pick(0.06, 0.12)
    rise = one(0, -0.2, 0.05)
    arm = block(about(0.02), (-reach, 0), about(0.02))
    solids = [drum(plate, -0.015, 0, axis=1), arm, drum(shade, rise, rise + 0.2, at=(0, -reach))]
    return turned(solids, one(0, 90, 180))


def wall_shelf(pick, one):
    width, depth = pick(0.4, 1.5), pick(0.15, 0.4)
    brackets = [block((x - 0.01, x + 0.01), (-0.7 * depth, 0), (-0.15, 0)) for x in about(0.8 * width)]
    solids = [block(about(width), (-depth, 0), (0, 0.025)), *brackets]
    return turned(shifted(solids, 0, 0, one(0, -0.025, 0.0625)), one(0, 90, 180))


def wall_box(pick, one):
    solid = block(about(pick(0.3, 1.2)), (-pick(0.02, 0.14), 0), about(pick(0.3, 0.9)))
    return turned([solid], one(0, 90, 180))


def pendant(pick, one):
    drop, shade = pick(0.3, 1.2), pick(0.1, 0.4)
    return [drum(0.06, -0.03, 0), drum(0.005, -drop, 0), drum(shade, -drop - 0.2, -drop)]


def tile(pick, one):
    side, depth = one(0.5, 1, 2, 4), pick(0.02, 0.1)
    square = [block(about(side), about(side), (-depth, 0))]
    return one(square, shifted(square, side / 2, side / 2, 0), [drum(side / 2, -depth, 0, sides=6)])


def room(pick, one):
    x, y, height = pick(3, 12), pick(3, 9), pick(2.4, 4)
    walls = [block((0, x), (0, 0.1), (0, height)), block((0, 0.1), (0, y), (0, height))]
    ceiling = one([], [block((0, x), (0, y), (height, height + 0.1))])
    share = one(0, 0.5, pick(0.2, 0.8))
    return shifted([block((0, x), (0, y), (-pick(0.1, 0.3), 0)), *walls, *ceiling], -share * x, -share * y, 0)


def wall_module(pick, one):
    length = one(1, 2, 4)
    return shifted([block((0, length), (0, 0.2), (0, pick(2.4, 3)))], one(0, -length / 2), one(0, -0.1, -0.2), 0)


def cabinet(pick, one):
    width, depth, height = pick(0.4, 1.2), pick(0.35, 0.65), pick(0.5, 2)
    front = block(about(width), (-depth / 2 - 0.02, -depth / 2), (0.08, height))
    handle = block(about(0.1), (-depth / 2 - 0.05, -depth / 2 - 0.02), (0.7 * height, 0.72 * height))
    return [block(about(width), about(depth), (0, height)), front, handle]


def lined_up_cabinet(pick, one):
    solids = cabinet(pick, one)
    low, high = bounds(solids)
    return shifted(solids, one(0, -low[0]), -high[1], 0)


def chair(pick, one):
    side, seat = pick(0.4, 0.6), pick(0.4, 0.5)
    legs = [block((x - 0.02, x + 0.02), (y - 0.02, y + 0.02), (0, seat)) for x in about(side) for y in about(side)]
    back = block(about(side), (side / 2 - 0.02, side / 2 + 0.02), (seat, seat + pick(0.3, 0.6)))
    return [*legs, block(about(side), about(side), (seat, seat + 0.04)), back]


def mug(pick, one):
    radius, height = pick(0.035, 0.12), pick(0.05, 0.12)
    handle = block((radius, radius * pick(1.5, 3)), about(0.015), (0.6 * height, 0.8 * height))
    return turned([drum(radius, 0, height), handle], one(0, 90, pick(0, 360)))


def street_lamp(pick, one):
    height = pick(3, 8)
    return [drum(0.15, 0, 0.4), drum(0.06, 0, height), block((0, pick(0.8, 2)), about(0.2), (height - 0.1, height))]


def can(pick, one):
    radius = pick(0.03, 0.3)
    return [drum(radius, 0, radius * pick(1.4, 5))]


def plate(pick, one):
    radius = pick(0.07, 0.16)
    return [drum(0.6 * radius, 0, 0.01), drum(radius, 0.01, pick(0.02, 0.06))]


def carton(pick, one):
    return [block(about(pick(0.1, 0.5)), about(pick(0.04, 0.4)), (0, pick(0.05, 0.4)))]


def centred(family):
    def make(pick, one):
        solids = family(pick, one)
        return shifted(solids, *-np.mean(bounds(solids), axis=0))

    return make


def astray(family):
    """Left where it was modelled, or off the ground."""

    def make(pick, one):
        solids = family(pick, one)
        low, high = bounds(solids)
        size, height = (high - low).max(), high[2] - low[2]
        far = size * pick(1.5, 12), size * pick(-5, 5), one(0, size * pick(0.3, 2))
        return shifted(solids, *one(far, (0, 0, height * pick(0.15, 0.8)), (0, 0, -height * pick(0.15, 0.4))))

    return make


class Family(NamedTuple):
    make: object
    names: tuple
    advice: str
    kinds: tuple = ()
    is_jointed: bool = False  # the second solid swings on the first


CABINETS = ("cabinet", "Wardrobe_02", "SM_Fridge", "locker_two_doors")
PROPS = {
    "cabinet": (cabinet, CABINETS),
    "chair": (chair, ("chair", "OfficeChair_B")),
    "mug": (mug, ("mug", "frying_pan", "Saucepan")),
    "can": (can, ("soup_can", "Barrel_01", "pringles")),
    "plate": (plate, ("plate", "Bowl_Large")),
    "carton": (carton, ("cereal_box", "003_cracker_box", "toaster")),
}
FAMILIES = {
    "door": Family(door, ("door", "SM_Door_Left", "cabinet_door", "GardenGate"), "keep", ("hinge",)),
    "lid": Family(lid, ("lid", "chest_lid", "Hatch01"), "keep", ("hinge", "base")),
    "wheel": Family(wheel, ("wheel", "front_left_tyre", "CartWheel"), "keep", ("axle",)),
    "propeller": Family(propeller, ("propeller", "rotor_2", "prop_cw"), "keep", ("axle", "base")),
    "gear": Family(gear, ("gear", "Sprocket_20T"), "keep", ("axle",)),
    "wall lamp": Family(wall_lamp, ("wall_lamp", "Sconce", "security_camera"), "keep", ("attachment",)),
    "wall shelf": Family(wall_shelf, ("shelf", "WallShelf_A"), "keep", ("attachment",)),
    "wall box": Family(wall_box, ("painting", "Mirror", "fuse_box_wall", "tv"), "keep", ("attachment",)),
    "pendant": Family(pendant, ("ceiling_lamp", "Chandelier"), "keep", ("attachment",)),
    "tile": Family(tile, ("floor_tile", "Road_Straight", "hex_grass"), "keep", ("floor",)),
    "room": Family(room, ("room", "Warehouse", "kitchen"), "keep", ("floor",)),
    "wall module": Family(wall_module, ("wall", "Wall_Corner_4m"), "keep", ("base",)),
    "street lamp": Family(street_lamp, ("street_lamp", "TrafficLight"), "keep", ("base",)),
    "lined-up cabinet": Family(lined_up_cabinet, CABINETS, "keep", ("base",)),
    "jointed cabinet": Family(cabinet, CABINETS, "keep", ("base",), is_jointed=True),
    "jointed cabinet, centred": Family(centred(cabinet), CABINETS, "move", ("center",), is_jointed=True),
    "jointed cabinet, astray": Family(astray(cabinet), CABINETS, "move", is_jointed=True),
    **{name: Family(make, names, "keep", ("base",)) for name, (make, names) in PROPS.items()},
    **{f"{name}, centred": Family(centred(make), names, "move", ("center",)) for name, (make, names) in PROPS.items()},
    **{f"{name}, astray": Family(astray(make), names, "move") for name, (make, names) in PROPS.items()},
}


def member(family, seed):
    """A name for the file, and the text of its prims: a mesh for each solid, or one for all."""
    random = np.random.default_rng(seed)

    def one(*choices):
        return choices[random.integers(len(choices))]

    solids = family.make(random.uniform, one)
    if family.is_jointed:
        joint = "rel physics:body0 = <../Carcass>\nrel physics:body1 = <../Door>\n"
        joint += 'uniform token physics:axis = "Z"\n'
        joint += "".join(f"point3f physics:localPos{n} = {tuple(solids[1][0][0].tolist())}\n" for n in (0, 1))
        text = xform("Carcass", _mesh("Mesh", solids[:1]), meta=BODY)
        text += xform("Door", _mesh("Mesh", solids[1:]), meta=BODY) + prim("PhysicsRevoluteJoint", "Joint", joint)
    else:
        text = one(_mesh("Mesh", solids), "".join(_mesh(f"Mesh{n}", [solid]) for n, solid in enumerate(solids)))
    return one(*family.names), text


def _mesh(name, solids):
    points, counts, indices = [], [], []
    for corners, faces in solids:
        counts += [len(face) for face in faces]
        indices += [len(points) + index for face in faces for index in face]
        points += map(tuple, corners.round(7).tolist())
    arrays = f"point3f[] points = {points}\nint[] faceVertexCounts = {counts}\nint[] faceVertexIndices = {indices}"
    return prim("Mesh", name, arrays)
