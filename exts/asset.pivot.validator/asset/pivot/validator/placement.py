"""Helpers for laying out Z-up scenes. Positions are in metres, whatever the stage's units."""

from .core.settings import Zone
from .geometry.camera import aim_rotation
from .scene.grid import grid_columns, grid_positions
from .usd.stages.layout import Waypoint, aim_camera, bake_waypoints, new_stage
from .workflows.placing import place_asset

__all__ = [
    "Waypoint",
    "Zone",
    "aim_camera",
    "aim_rotation",
    "bake_waypoints",
    "grid_columns",
    "grid_positions",
    "new_stage",
    "place_asset",
]
