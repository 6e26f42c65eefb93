"""The simulator's pinhole cameras over flat ground.

Ground points are (right_m, ahead_m) from the centre camera. Pixels are (column, row), with whole
numbers at pixel centres. The figures were fitted on Udacity's sample recording.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from data.arrays import Floats

WIDTH, HEIGHT = 320, 160
FOCAL_PX = 138.6  # a vertical field of view of 60 degrees
HORIZON_ROW = 60.6
BONNET_ROW = 135  # this row and those below show the car
HEIGHT_M = 1.24
CAMERA_RIGHT_M = (0.0, -0.8, 0.8)  # centre, left, right: the order of a log's columns
CENTRE_COLUMN, CENTRE_ROW = (WIDTH - 1) / 2, (HEIGHT - 1) / 2
PITCH_RAD = math.atan((CENTRE_ROW - HORIZON_ROW) / FOCAL_PX)
AUTONOMOUS_PITCH_RAD = PITCH_RAD + math.radians(1.5)  # Unity's autonomous car sits more nose-down


@dataclass(frozen=True)
class Camera:
    """A camera placed relative to the centre one. Yaw is positive to the right, pitch downwards."""

    right_m: float = 0.0
    ahead_m: float = 0.0
    yaw_rad: float = 0.0
    pitch_rad: float = PITCH_RAD
    height_m: float = HEIGHT_M

    def direction_to_image(self) -> Floats:
        """The matrix from a direction (right, ahead, up) to a homogeneous pixel, whose scale is depth."""
        sin_yaw, cos_yaw = math.sin(self.yaw_rad), math.cos(self.yaw_rad)
        sin_pitch, cos_pitch = math.sin(self.pitch_rad), math.cos(self.pitch_rad)
        rightward = np.array([cos_yaw, -sin_yaw, 0.0])
        downward = np.array([-sin_pitch * sin_yaw, -sin_pitch * cos_yaw, -cos_pitch])
        forward = np.array([cos_pitch * sin_yaw, cos_pitch * cos_yaw, -sin_pitch])
        return np.array(
            [
                FOCAL_PX * rightward + CENTRE_COLUMN * forward,
                FOCAL_PX * downward + CENTRE_ROW * forward,
                forward,
            ]
        )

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
        return CENTRE_ROW - FOCAL_PX * math.tan(self.pitch_rad)


def transform(homography: Floats, points: ArrayLike) -> Floats:
    mapped = np.asarray(points, np.float64) @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:], np.float64)
