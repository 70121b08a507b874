"""Attributes that hold positions, and the frame that each is given in. After UsdPhysics and PhysxSchema."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from pxr import Gf, Usd

from .rigging import first_target, is_joint_type, joint_target

BOXES = ("extent", "extentsHint")

_IN_OWN_FRAME = (*BOXES, "points", "positions", "physics:centerOfMass")
_ATTACHMENT_FRAMES = {  # attribute: the relationship to the prim whose frame it is in
    "points0": "actor0",
    "points1": "actor1",
    "omniphysics:localPositionsSrc1": "omniphysics:src1",
}
_WHEEL = "physxVehicleWheelAttachment:"
_IN_VEHICLE_FRAME = (
    f"{_WHEEL}suspensionFramePosition",
    f"{_WHEEL}suspensionForceAppPointOffset",
    f"{_WHEEL}tireForceAppPointOffset",
    f"{_WHEEL}wheelCenterOfMassOffset",
)
_FROM_CENTER_OF_MASS = "physxVehicle:referenceFrameIsCenterOfMass"
# These have the type of a point, and are no positions in their prim's frame.
_NOT_OWN_POSITIONS = ("primvars:", "xformOp:", _WHEEL, "physxDeformable:simulationVelocities")
JOINT_INSTANCER = "PhysxPhysicsJointInstancer"


class Position(NamedTuple):
    prim: Usd.Prim
    name: str
    frame: Usd.Prim | None  # None: the stage's
    fallback: Gf.Vec3f | None = None  # what an attribute without a value means


def own_positions(prim: Usd.Prim) -> list[Position]:
    """Those given in the prim's own frame: points, extents, the centre of mass, a cloth's rest shape."""
    if is_connector(prim.GetTypeName()):
        return []
    positions = []
    for attribute in prim.GetAuthoredAttributes():
        name = attribute.GetName()
        if name in _IN_OWN_FRAME or (attribute.GetRoleName() == "Point" and not name.startswith(_NOT_OWN_POSITIONS)):
            positions.append(Position(prim, name, prim))
    return positions


@cache
def is_connector(type_name: str) -> bool:
    """A joint or an attachment: its positions are given in the frames of the prims that it holds."""
    is_attachment = type_name.endswith("Attachment") and type_name.startswith(("Physx", "OmniPhysics"))
    return is_joint_type(type_name) or is_attachment or type_name == JOINT_INSTANCER


def connector_positions(prim: Usd.Prim) -> list[Position]:
    if is_joint_type(prim.GetTypeName()):
        if _is_instancer_prototype(prim):
            return []
        return [Position(prim, f"physics:localPos{side}", joint_target(prim, side), Gf.Vec3f(0)) for side in (0, 1)]
    return [
        Position(prim, name, first_target(prim, relationship))
        for name, relationship in _ATTACHMENT_FRAMES.items()
        if prim.HasAttribute(name)
    ]


def wheel_positions(vehicle: Usd.Prim) -> list[Position]:
    """Those given in a vehicle's frame. By default they are given from its centre of mass, which moves with it."""
    is_from_center_of_mass = vehicle.GetCustomDataByKey(_FROM_CENTER_OF_MASS)
    if is_from_center_of_mass is None:
        is_from_center_of_mass = vehicle.GetAttribute(_FROM_CENTER_OF_MASS).Get()
    if is_from_center_of_mass is None or is_from_center_of_mass:
        return []
    below = Usd.PrimRange(vehicle, Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate))
    return [Position(prim, name, vehicle) for prim in below for name in _IN_VEHICLE_FRAME if prim.HasAttribute(name)]


def _is_instancer_prototype(joint: Usd.Prim) -> bool:
    """Such a joint has no bodies of its own, and is not anchored to the world."""
    above = joint.GetParent()
    while above and above.GetTypeName() != JOINT_INSTANCER:
        above = above.GetParent()
    return bool(above)
