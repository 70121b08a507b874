import numpy as np
import pytest

from asset.pivot.validator.geometry.camera import Camera
from asset.pivot.validator.geometry.mass import even_center_of_mass
from asset.pivot.validator.geometry.picking import Sight, Snap, SurfacePicker
from asset.pivot.validator.geometry.transforms import apply, corners, rotation
from builders import box, measure, ops, plate_with_holes, prim, write_asset

HOLES = (0.1, 0.1, 0.02), (0.3, 0.2, 0.03)


@pytest.mark.parametrize("seed", range(8))
def test_a_click_snaps_on_a_plate_at_any_angle(seed, tmp_path):
    random = np.random.default_rng(seed)
    pose = rotation(random.normal(size=3), random.uniform(0, 360), random.uniform(-5, 5, 3))
    geometry = measure(write_asset(tmp_path / "a.usda", plate_with_holes(*HOLES)))[0].geometry.transformed(pose)
    own_box = np.array([(0, 0, 0.1), (0.4, 0.3, 0.12)])
    camera = Camera.framing(apply(corners(own_box), pose), np.array([0.2, -0.3, 1]) @ pose[:3, :3])
    picker = SurfacePicker(geometry)

    def pick(aimed_at, snap):
        column, row, _ = camera.project(apply(np.array([aimed_at]), pose))[0]
        found = picker.pick(Sight.through(camera, column, row), snap)
        return None if found is None else apply(found, np.linalg.inv(pose))

    for aimed_at, snap, wanted in [
        ((0.2, 0.05, 0.12), Snap.SURFACE, (0.2, 0.05, 0.12)),
        ((0.395, 0.004, 0.12), Snap.VERTEX, (0.4, 0, 0.12)),
        ((0.402, 0.002, 0.12), Snap.VERTEX, (0.4, 0, 0.12)),  # just beside the plate
        ((0.03, 0.25, 0.12), Snap.FACE, (0.2, 0.15, 0.12)),
        ((0.105, 0.095, 0.12), Snap.HOLE, (0.1, 0.1, 0.12)),  # through it
        ((0.334, 0.228, 0.12), Snap.HOLE, (0.3, 0.2, 0.12)),  # on its rim
    ]:
        np.testing.assert_allclose(pick(aimed_at, snap), wanted, atol=2e-5, err_msg=snap)
    assert pick((0.05, 0.25, 0.12), Snap.HOLE) is None
    assert pick((0.6, 0.15, 0.12), Snap.SURFACE) is None


def test_the_face_of_a_solid_is_its_whole_cap(tmp_path):
    geometry = measure(write_asset(tmp_path / "a.usda", prim("Cylinder", "C", ops(translate=(3, 0, 0)))))[0].geometry
    camera = Camera(np.array([3.5, 0.2, 9]), np.array([3.5, 0.3, 1]))
    found = SurfacePicker(geometry).pick(Sight.through(camera, 320, 240), Snap.FACE)
    np.testing.assert_allclose(found, (3, 0, 1), atol=1e-6)


def test_the_centre_of_mass_weighs_solids_by_volume_also_when_mirrored(tmp_path):
    parts = box("A", (0, 0, 0), (1, 1, 1)), box("B", (1, 0, 0), (4, 1, 1), ops(scale=(-1, 1, 1)))
    geometry = measure(write_asset(tmp_path / "a.usda", *parts))[0].geometry
    np.testing.assert_allclose(even_center_of_mass(geometry), ((0.5 - 3 * 2.5) / 4, 0.5, 0.5))
