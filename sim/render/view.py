"""A point of view in the world: a car's camera, or the sun's."""

import math
from typing import NamedTuple

import numpy as np

from data.arrays import Floats
from data.camera import HEIGHT, WIDTH, Camera
from data.car import CAMERA_AHEAD_OF_BODY_M, Pose
from sim.world.track import Footing

SEEN_M = 120.0
SUN_AWAY_M = 2000.0  # far enough for its rays to be parallel
SHADOW_MAP_PX, SHADOW_PIXEL_M = 640, 0.22


class View(NamedTuple):
    """The world's axes are x, y and up."""

    eye: Floats
    lens: Floats  # from a direction to a homogeneous pixel, whose scale is depth
    right: Floats  # level, and across the view: billboards lie along it
    rows: int
    columns: int
    reach_m: float


def camera_view(pose: Pose, footing: Footing, camera: Camera) -> View:
    """The car lies on its footing, and the camera is fixed to the car."""
    cos, sin = math.cos(pose.heading_rad), math.sin(pose.heading_rad)
    rise, lean = footing.slope_ahead, footing.slope_right
    ahead = _unit(np.array([cos, sin, rise]))
    right = np.array([sin, -cos, lean])
    right = _unit(right - ahead * (right @ ahead))
    axes = np.array([right, ahead, _unit(np.array([-rise * cos - lean * sin, lean * cos - rise * sin, 1.0]))])
    ground = np.array([pose.x_m, pose.y_m, footing.height_m + rise * CAMERA_AHEAD_OF_BODY_M])
    eye = ground + np.array([camera.right_m, camera.ahead_m, camera.height_m]) @ axes
    facing_rad = pose.heading_rad - camera.yaw_rad
    level_right = np.array([math.sin(facing_rad), -math.cos(facing_rad), 0.0])
    return View(eye, camera.direction_to_image() @ axes, level_right, HEIGHT, WIDTH, SEEN_M)


def towards(sun_deg: tuple[float, float]) -> Floats:
    """The direction of the sun."""
    bearing, elevation = np.radians(sun_deg)
    return np.array([np.cos(bearing) * np.cos(elevation), np.sin(bearing) * np.cos(elevation), np.sin(elevation)])


def sun_view(middle: Floats, sun: Floats) -> View:
    """What the sun sees round a point. Whatever it cannot see is in shadow."""
    right = _unit(np.cross(-sun, (0, 0, 1)))
    focal_px, centre_px = SUN_AWAY_M / SHADOW_PIXEL_M, SHADOW_MAP_PX / 2
    lens = np.array([[focal_px, 0, centre_px], [0, focal_px, centre_px], [0, 0, 1]])
    axes = np.array([right, np.cross(-sun, right), -sun])
    return View(middle + SUN_AWAY_M * sun, lens @ axes, right, SHADOW_MAP_PX, SHADOW_MAP_PX, math.inf)


def _unit(vector: Floats) -> Floats:
    return vector / math.sqrt(vector @ vector)
