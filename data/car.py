"""The car as a bicycle: how steering bends its path. Steering runs from -1 to 1, positive to the right."""

import math
from typing import NamedTuple

WHEELBASE_M = 2.97  # measured: the one that gives the real car's yaw
CAMERA_AHEAD_OF_PIVOT_M = 2.2  # measured: the car turns about a point this far behind the camera
CAMERA_AHEAD_OF_BODY_M = 1.0  # offsets are those of the body's middle, this far behind the camera
LOCK_DEG = 25.0
CONSTANT_STEERING_SD = 0.002  # steering that varies less than this, 0.05 degrees, is as good as constant
HALF_TRACK_M = 1.0  # from the car's middle to a wheel
TOP_SPEED_MPH = 30.0
DEFAULT_SPEED_MPH = 9.0
BRAKE_ABOVE_MPH = 5.0  # at or below this speed a negative throttle reverses
METRES_PER_SECOND_PER_MPH = 0.44704


def curvature_of(steering: float) -> float:
    """The path's curvature in 1/m, positive to the right."""
    return math.tan(math.radians(LOCK_DEG) * max(-1.0, min(1.0, steering))) / WHEELBASE_M


def pursue(right_m: float, ahead_m: float) -> float:
    """The steering whose arc passes through a point on the ground, given from the camera (pure pursuit)."""
    curvature = 2 * right_m / (right_m**2 + (ahead_m + CAMERA_AHEAD_OF_PIVOT_M) ** 2)
    return max(-1.0, min(1.0, math.degrees(math.atan(curvature * WHEELBASE_M)) / LOCK_DEG))


class Pose(NamedTuple):
    """A place on a map seen from above; the heading is anticlockwise from the x axis. A car's is its camera's."""

    x_m: float = 0.0
    y_m: float = 0.0
    heading_rad: float = 0.0

    def driven(self, distance_m: float, steering: float) -> "Pose":
        """The pivot follows an arc, so the camera also swings sideways."""
        turn_rad = -curvature_of(steering) * distance_m
        pivot = self.moved(0.0, -CAMERA_AHEAD_OF_PIVOT_M, turn_rad / 2).moved(0.0, distance_m, turn_rad / 2)
        return pivot.moved(0.0, CAMERA_AHEAD_OF_PIVOT_M)

    @property
    def body(self) -> "Pose":
        return self.moved(0.0, -CAMERA_AHEAD_OF_BODY_M)

    def moved(self, right_m: float, ahead_m: float, turn_left_rad: float = 0.0) -> "Pose":
        sin, cos = math.sin(self.heading_rad), math.cos(self.heading_rad)
        return Pose(
            self.x_m + ahead_m * cos + right_m * sin,
            self.y_m + ahead_m * sin - right_m * cos,
            self.heading_rad + turn_left_rad,
        )

    def sees(self, x_m: float, y_m: float) -> tuple[float, float]:
        """A map point as (right_m, ahead_m) from here."""
        sin, cos = math.sin(self.heading_rad), math.cos(self.heading_rad)
        east, north = x_m - self.x_m, y_m - self.y_m
        return east * sin - north * cos, east * cos + north * sin
