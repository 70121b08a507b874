"""An independent physics engine, Newton, agrees with what is reported and with what a fix writes."""

import numpy as np
import pytest

import needs
from asset.pivot.validator import fix, validate
from builders import BODY, COLLIDER, box, ops, prim, write_asset, xform

needs.module("newton")
import physics  # noqa: E402


@pytest.mark.parametrize("seed", range(3))
def test_an_accepted_prop_starts_in_contact_and_stays_put(seed, tmp_path):
    random = np.random.default_rng(seed)
    low = random.uniform(-30, 30, 3)
    shape = box("Box", low, low + random.uniform(20, 40, 3), meta=COLLIDER)
    body = xform("Body", ops(translate=tuple(random.uniform(-50, 50, 3).tolist()), rotateX=90), shape, meta=BODY)
    source = write_asset(tmp_path / "crate.usda", ops(rotateY=40), body, header='metersPerUnit = 0.01\nupAxis = "Y"')
    assert validate(source).needs_attention

    report = fix(source, out=tmp_path / "out" / "crate.usda", normalize=True).after
    assert not report.needs_attention
    outcome = physics.drop(report)
    assert abs(outcome.gap_m) < physics.CONTACT_M and outcome.drift_m < physics.CONTACT_M


def test_the_simulation_notices_a_prop_that_leans(tmp_path):
    crate = box("Box", (-0.2, -0.2, 0), (0.2, 0.2, 0.5), ops(rotateY=15), meta=COLLIDER)
    report = validate(write_asset(tmp_path / "crate.usda", crate, meta=BODY))
    assert report.has("not_upright") and not physics.drop(report).stays_put


def write_arm(path, unit_m, up_axis):
    """A driven hinge and a sprung slider on a post that is fixed to the world."""

    def at(x, y, z):
        return tuple(value / unit_m for value in ((x, z, -y) if up_axis == "Y" else (x, y, z)))

    def link(name, place, mass, inertia):
        inertia = tuple(abs(value) / unit_m for value in at(*inertia))
        values = f"float physics:mass = {mass}\nfloat3 physics:diagonalInertia = {inertia}"
        center = f"point3f physics:centerOfMass = {at(0.1, 0, 0.02)}"
        shape = box("Shape", *np.sort([at(0, -0.02, -0.02), at(0.2, 0.02, 0.04)], axis=0))
        return xform(name, ops(translate=at(*place)), values, center, shape, meta=BODY)

    def joint(kind, name, parent, child, place, drive, *values):
        bodies = f"rel physics:body1 = </Asset/{child}>\n" + (
            f"rel physics:body0 = </Asset/{parent}>" if parent else ""
        )
        meta = f'prepend apiSchemas = ["PhysicsDriveAPI:{drive}"]' if drive else ""
        return prim(
            f"Physics{kind}Joint", name, bodies, f"point3f physics:localPos0 = {at(*place)}", *values, meta=meta
        )

    hinge = [
        f'uniform token physics:axis = "{"Z" if up_axis == "Y" else "Y"}"',
        f"float drive:angular:physics:stiffness = {0.1 / unit_m**2}",
        f"float drive:angular:physics:damping = {0.002 / unit_m**2}",
    ]
    slider = [
        'uniform token physics:axis = "X"',
        f"float physics:lowerLimit = {-0.3 / unit_m}\nfloat physics:upperLimit = {0.3 / unit_m}",
        f"float drive:linear:physics:targetPosition = {0.08 / unit_m}",
        "float drive:linear:physics:stiffness = 60\nfloat drive:linear:physics:damping = 2",
    ]
    return write_asset(
        path,
        link("Post", (0, 0, 0.02), 3, (0.02, 0.03, 0.04)),
        link("Arm", (0, 0, 0.5), 1, (0.004, 0.006, 0.008)),
        link("Hand", (0.2, 0, 0.5), 0.5, (0.002, 0.003, 0.004)),
        joint("Fixed", "Anchor", None, "Post", (0, 0, 0.02), None),
        joint("Revolute", "Shoulder", "Post", "Arm", (0, 0, 0.48), "angular", *hinge),
        joint("Prismatic", "Reach", "Arm", "Hand", (0.2, 0, 0), "linear", *slider),
        meta='prepend apiSchemas = ["PhysicsArticulationRootAPI"]',
        header=f'metersPerUnit = {unit_m}\nupAxis = "{up_axis}"',
    )


def test_a_normalised_articulation_moves_like_its_twin_in_metres(tmp_path):
    twin = physics.swing(write_arm(tmp_path / "twin.usda", 1, "Z"))
    fix(write_arm(tmp_path / "cm.usda", 0.01, "Y"), "keep", out=tmp_path / "fixed.usda", normalize=True)
    fixed = physics.swing(tmp_path / "fixed.usda")
    assert np.linalg.norm(twin["Hand"][:3] - (0.2, 0, 0.5)) > 0.05
    for name in twin:
        np.testing.assert_allclose(fixed[name][:3], twin[name][:3], atol=1e-4)
