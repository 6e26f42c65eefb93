"""The simulator's pinhole cameras, as measured from the true poses of about 7,600 real frames.

Directions are (right, ahead, up) along the car's own axes. Ground points are (right_m, ahead_m) from the centre
camera, on the plane that the car stands on. Pixels are (column, row), with whole numbers at pixel centres.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from data.arrays import Floats

WIDTH, HEIGHT = 320, 160
CENTRE_COLUMN, CENTRE_ROW = (WIDTH - 1) / 2, (HEIGHT - 1) / 2
FOCAL_PX = 138.6  # a vertical field of view of 60 degrees
BONNET_ROW = 135  # this row and those below show the car
CAMERA_RIGHT_M = (0.0, -0.806, 0.825)  # centre, left, right: the order of a log's columns
HEIGHT_M = 1.25
PITCH_RAD, YAW_RAD, ROLL_RAD = math.radians(7.6), math.radians(0.7), math.radians(1.2)
AUTONOMOUS_PITCH_RAD = math.radians(9.5)  # from Unity's source, not measured: that car sits more nose-down
HORIZON_ROW = CENTRE_ROW - FOCAL_PX * math.tan(PITCH_RAD)


@dataclass(frozen=True)
class Camera:
    """A camera on the car. The defaults are the centre camera of a recording, which is mounted slightly askew.

    Yaw is positive to the right and pitch downwards. Roll raises the camera's right side.
    """

    right_m: float = 0.0
    ahead_m: float = 0.0
    yaw_rad: float = YAW_RAD
    pitch_rad: float = PITCH_RAD
    height_m: float = HEIGHT_M
    roll_rad: float = ROLL_RAD

    def turned(self, right_rad: float) -> "Camera":
        """The camera of a car that is turned this much further to the right."""
        return replace(self, yaw_rad=self.yaw_rad + right_rad)

    def direction_to_image(self) -> Floats:
        """The matrix from a direction to a homogeneous pixel, whose scale is depth."""
        sin_yaw, cos_yaw = math.sin(self.yaw_rad), math.cos(self.yaw_rad)
        sin_pitch, cos_pitch = math.sin(self.pitch_rad), math.cos(self.pitch_rad)
        rightward = (cos_yaw, -sin_yaw, 0.0)
        downward = (-sin_pitch * sin_yaw, -sin_pitch * cos_yaw, -cos_pitch)
        forward = (cos_pitch * sin_yaw, cos_pitch * cos_yaw, -sin_pitch)
        sin_px, cos_px = FOCAL_PX * math.sin(self.roll_rad), FOCAL_PX * math.cos(self.roll_rad)
        rolled_lens = np.array([[cos_px, -sin_px, CENTRE_COLUMN], [sin_px, cos_px, CENTRE_ROW], [0, 0, 1]])
        return np.asarray(rolled_lens @ np.array([rightward, downward, forward]))

    def image_to_direction(self) -> Floats:
        return np.asarray(np.linalg.inv(self.direction_to_image()), np.float64)

    def directions(self, pixels: ArrayLike) -> Floats:
        """Directions (..., 3) through pixels (..., 2), each one metre deep."""
        matrix = self.image_to_direction()
        return np.asarray(np.asarray(pixels) @ matrix[:, :2].T + matrix[:, 2])

    def ground_to_image(self) -> Floats:
        """The homography from a ground point (right_m, ahead_m, 1) to a pixel."""
        to_direction = np.array([[1, 0, -self.right_m], [0, 1, -self.ahead_m], [0, 0, -self.height_m]])
        return np.asarray(self.direction_to_image() @ to_direction, np.float64)

    def project(self, ground_m: ArrayLike) -> Floats:
        """Pixels (..., 2) of ground points (..., 2) in front of the camera."""
        return transform(self.ground_to_image(), ground_m)

    def ground(self, pixels: ArrayLike) -> Floats:
        """Ground points (..., 2) of pixels (..., 2) below the horizon."""
        return transform(np.asarray(np.linalg.inv(self.ground_to_image()), np.float64), pixels)

    @property
    def horizon_row(self) -> float:
        """At the picture's middle column."""
        return CENTRE_ROW - FOCAL_PX * math.tan(self.pitch_rad)


LEVEL_CAMERA = Camera(yaw_rad=0.0, roll_rad=0.0)  # as if it were mounted straight
LEVEL_TO_FRAME = Camera().direction_to_image() @ LEVEL_CAMERA.image_to_direction()
FRAME_TO_LEVEL = LEVEL_CAMERA.direction_to_image() @ Camera().image_to_direction()


def transform(homography: Floats, points: ArrayLike) -> Floats:
    mapped = np.asarray(points, np.float64) @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:], np.float64)
