"""Where Isaac Lab puts an asset: a spawn replaces the default prim's pose, and a reset writes a body's."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...geometry.transforms import Array, Z, nearest_rotation
from ...model.asset import Asset
from ...model.asset_report import Spawn
from ...model.measures import Bounds, tidy
from ...model.rig import Body
from ..mechanism import Mechanism


class Placing(NamedTuple):
    """Matrices from the report's frame to the simulation's, which takes the stage's numbers for metres, Z up."""

    referenced: Array
    spawned: Array
    reset: Array
    body: Body | None  # that a reset places


def find_placing(asset: Asset, mechanism: Mechanism) -> Placing:
    if asset.is_named:  # a prim in a scene is not spawned
        return Placing(np.eye(4), np.eye(4), np.eye(4), None)
    referenced = spawned = np.linalg.inv(asset.frame.to_m)
    if asset.root_transform_m is not None and np.linalg.det(asset.root_transform_m):
        spawned = np.linalg.inv(asset.root_transform_m) @ referenced @ np.diag([*asset.root_scale, 1])
    body = mechanism.reset_body
    if body is None:
        return Placing(referenced, spawned, spawned, None)
    pose = body.frame_m @ spawned
    pose[:3, :3] = nearest_rotation(pose[:3, :3])
    return Placing(referenced, spawned, spawned @ np.linalg.inv(pose), body)


def spawn_of(asset: Asset, placing: Placing, bounds_m: Bounds) -> Spawn:
    assert asset.geometry
    *up, lift_m = placing.reset[:, 2]
    is_level = np.array_equal(up, Z)
    depth_m = -bounds_m.min[2] if is_level else asset.geometry.reach(-np.array([up]))[0]
    return Spawn(placing.body.prim if placing.body else asset.root, tidy(depth_m - lift_m))
