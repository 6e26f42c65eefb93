"""One camera at one place on the map."""

import math
from dataclasses import replace

import numpy as np

from data.arrays import Floats
from data.camera import FOCAL_PX, HEIGHT, Camera
from data.car import Pose
from sim.world.track import Points


class View:
    def __init__(self, pose: Pose, camera: Camera) -> None:
        self.eye = pose.moved(camera.right_m, camera.ahead_m, -camera.yaw_rad)
        self.camera = replace(
            camera, right_m=0.0, ahead_m=0.0, yaw_rad=0.0, roll_rad=0.0
        )  # the renderer rolls the picture
        self.sky_rows = min(max(math.ceil(camera.horizon_row + 0.2), 0), HEIGHT)
        sin, cos = math.sin(self.eye.heading_rad), math.cos(self.eye.heading_rad)
        to_map = np.array([[sin, cos, self.eye.x_m], [-cos, sin, self.eye.y_m], [0, 0, 1]])
        skip_sky = np.array([[1, 0, 0], [0, 1, self.sky_rows], [0, 0, 1]])
        # From a pixel, whose row is counted from the first below the horizon, to the map.
        self.ground_to_map: Floats = to_map @ np.linalg.inv(self.camera.ground_to_image()) @ skip_sky
        self._to_image = self.camera.direction_to_image()
        self._to_local = complex(sin, cos)

    def row_depths_m(self) -> Floats:
        """How far away the ground is in each row below the horizon."""
        drop = (np.arange(self.sky_rows, HEIGHT) - self.camera.horizon_row) * math.cos(self.camera.pitch_rad)
        return np.asarray(FOCAL_PX * self.camera.height_m / drop)

    def local(self, points: Points) -> Points:
        """Map points as right_m + i ahead_m."""
        return (points - complex(self.eye.x_m, self.eye.y_m)) * self._to_local

    def project(self, local: Points, height_m: Floats | float) -> tuple[Floats, Floats, Floats]:
        """The columns, rows and depths of points at a height above the ground."""
        up_m = np.zeros(len(local)) + height_m - self.camera.height_m
        columns, rows, depth_m = self._to_image @ np.array([local.real, local.imag, up_m])
        depth_m = np.maximum(depth_m, 0.05)
        return columns / depth_m, rows / depth_m, depth_m
