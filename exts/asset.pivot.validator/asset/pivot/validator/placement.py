"""Helpers for laying out Z-up scenes. Positions are in metres, whatever the stage's units."""

from .analysis.grid import grid_columns, grid_positions
from .geometry.camera import aim_rotation
from .settings import Zone
from .usd.layout import Waypoint, aim_camera, bake_waypoints, new_stage, place_asset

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
