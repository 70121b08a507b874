"""The dimensions of physics attributes, after the UsdPhysics, PhysX, Newton and MuJoCo schemas."""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

import numpy as np
from pxr import Sdf, Usd, Vt

from ....core.errors import FixError

_PHYSICS = ("physics:", "physx", "drive:", "limit:", "state:", "omniphysics:", "mjc:", "newton:")
_FLOATS = ("float", "double", "half", "point", "vector", "normal", "matrix")
_ALONG = "(linear|trans[XYZ]|distance)"
_ABOUT = "(angular|rot[XYZ]|cone)"


class Dimension(NamedTuple):
    """Powers. Time is never converted."""

    mass: int = 0
    length: int = 0
    is_size: bool = True  # false for what a change of size leaves alone, such as density and gravity


class Rescaling(NamedTuple):
    """New numbers over old ones."""

    mass_unit: float
    length_unit: float
    size: float  # from --scale. An authored mass stays as it is

    def factor(self, dimension: Dimension) -> float:
        length = self.length_unit * (self.size if dimension.is_size else 1)
        return float(self.mass_unit**dimension.mass * length**dimension.length)


_NONE = Dimension()
_LENGTH = Dimension(length=1)
_MASS = Dimension(mass=1)
_FORCE = Dimension(mass=1, length=1)
_TORQUE = Dimension(mass=1, length=2)

_DIMENSIONS = {
    "physics:mass": _MASS,
    "physics:density": Dimension(mass=1, length=-3, is_size=False),
    "physics:gravityMagnitude": Dimension(length=1, is_size=False),
    "physics:(diagonalInertia|breakTorque)|newton:inertia": _TORQUE,
    "physics:breakForce|physxRigidBody:maxContactImpulse": _FORCE,
    "physics:(velocity|minDistance|maxDistance)": _LENGTH,
    # Those that hold a position are converted with their frame.
    "physics:(localPos[01]|centerOfMass|gravityDirection|angularVelocity|coneAngle[01]Limit)": _NONE,
    "physics:(staticFriction|dynamicFriction|restitution)": _NONE,
    f"(limit|state):{_ALONG}:physics:.*|drive:{_ALONG}:physics:target.*": _LENGTH,
    f"(limit|state):{_ABOUT}:physics:.*|drive:{_ABOUT}:physics:target.*": _NONE,
    f"drive:{_ALONG}:physics:maxForce": _FORCE,
    f"(drive:{_ALONG}:physics|physxLimit:{_ALONG}):(stiffness|damping)": _MASS,
    f"(drive:{_ABOUT}:physics|physxLimit:{_ABOUT}):(maxForce|stiffness|damping)": _TORQUE,
    "physxCollision:(contactOffset|restOffset|torsionalPatchRadius|minTorsionalPatchRadius)": _LENGTH,
    "physxRigidBody:(maxLinearVelocity|maxDepenetrationVelocity|contactSlopCoefficient)": _LENGTH,
    "physx(RigidBody|Articulation):(sleep|stabilization)Threshold": Dimension(length=2),
    "physxRigidBody:(linearDamping|angularDamping|maxAngularVelocity|cfmScale)": _NONE,
    "physxConvex(Hull|Decomposition)Collision:minThickness": _LENGTH,
    "physxConvexDecompositionCollision:errorPercentage|physxJoint:jointFriction": _NONE,
    "physxSDFMeshCollision:(sdfMargin|sdfNarrowBandThickness)|physxLimit:.*:restitution": _NONE,
    "physxScene:(bounceThreshold|frictionOffsetThreshold|frictionCorrelationDistance)": Dimension(0, 1, False),
    "newton:(contact(Margin|Gap|Adhesion)|shellThickness|(torsional|rolling)Friction|sdf.*)|mjc:(margin|gap)": _LENGTH,
    "newton:contact(Stiffness|Damping|FrictionGain)": _MASS,
    "newton:mimicCoef1|mjc:sol(ref|imp|mix).*": _NONE,
}
# These take their dimension from what the joint's coordinate is: a length or an angle.
_TRAVEL = "physics:(lower|upper)Limit|physxJoint:maxJointVelocity|newton:(velocityLimit|mimicCoef0)|mjc:(spring)?ref"
_EFFORT = "newton:friction|mjc:frictionloss"
_EFFORT_PER_TRAVEL = (
    "(physxJoint|newton|mjc):(armature|damping|stiffness)|newton:limit(Stiffness|Damping)"
    "|physxLimit:[XYZ]:(stiffness|damping)"
)
_OF_A_SLIDER = {_TRAVEL: _LENGTH, _EFFORT: _FORCE, _EFFORT_PER_TRAVEL: _MASS}
_OF_A_HINGE = {_TRAVEL: _NONE, _EFFORT: _TORQUE, _EFFORT_PER_TRAVEL: _TORQUE}
_BY_TYPE = {"PhysicsPrismaticJoint": _OF_A_SLIDER, "PhysicsRevoluteJoint": _OF_A_HINGE}


def factors_of(prim: Usd.Prim, rescaling: Rescaling) -> dict[str, float]:
    """What each physics attribute of the prim must be multiplied by, unless that is 1."""
    factors = {}
    for name in prim.GetAuthoredPropertyNames():
        attribute = prim.GetAttribute(name) if name.startswith(_PHYSICS) else None
        if attribute and str(attribute.GetTypeName()).startswith(_FLOATS) and _has_a_quantity(attribute):
            factor = rescaling.factor(_dimension(prim, name))
            if not math.isclose(factor, 1):
                factors[name] = factor
    return factors


def multiplied(value: Any, factor: float) -> Any:
    if isinstance(value, Vt.DoubleArray | Vt.FloatArray):
        return type(value)([number * factor for number in value])
    return value * factor


def _dimension(prim: Usd.Prim, name: str) -> Dimension:
    drive, _, last = name.rpartition(":")
    if last in ("stiffness", "damping") and prim.GetAttribute(f"{drive}:type").Get() == "acceleration":
        return _NONE
    for pattern, dimension in (_BY_TYPE.get(prim.GetTypeName(), {}) | _DIMENSIONS).items():
        if re.fullmatch(pattern, name):
            return dimension
    raise FixError(
        f"{prim.GetPath()} has {name}, whose units are not known, so it cannot be converted. "
        "Clear it, and set it again afterwards."
    )


def _has_a_quantity(attribute: Usd.Attribute) -> bool:
    """Zero and infinity are the same in any units."""
    if attribute.GetNumTimeSamples():
        return True
    value = attribute.Get() if attribute.HasAuthoredValue() else None
    numbers = np.asarray(0.0 if value is None or isinstance(value, Sdf.ValueBlock) else value, float)
    return bool((np.isfinite(numbers) & (numbers != 0) & (np.abs(numbers) < np.finfo(np.float32).max)).any())
