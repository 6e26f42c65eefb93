"""Places across a road: the line that a car keeps to, and how far it may stray from its lane and from the road.

`half_width_m` is from the road's middle to an edge line. Numbers may be floats or arrays.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from data.arrays import Floats
from data.car import HALF_TRACK_M

Keep = Literal["right", "left", "middle"]

MIRRORED_KEEP: dict[Keep, Keep] = {"right": "left", "left": "right", "middle": "middle"}
DESCRIPTIONS: dict[Keep, str] = {"right": "the right lane", "left": "the left lane", "middle": "the road's middle"}
DRIVER_KEPT: dict[Keep, str] = {
    "right": "The driver kept to the right lane.",
    "left": "The driver kept to the left lane.",
    "middle": "The driver kept to neither lane.",
}
LANE_ROOM_RANGE_M = (0.6, 2.5)  # less is within the survey's doubt; the lake's bridge has more, but its ends do not
SHOULDER_M = 1.0  # of asphalt beyond the lake's yellow lines
VERGE_M = 0.4  # of asphalt beyond the jungle's edge lines
IN_A_LANE_FROM = 0.25  # of the half-width: half-way from the middle of a two-lane road to that of a lane
LANE_KEPT_SHARE = 0.7


def line_m(keep: Keep, half_width_m: ArrayLike, lanes: ArrayLike) -> Floats:
    """How far right of the road's middle a kept line is. A road of one lane has only its middle."""
    side = {"right": 1, "left": -1, "middle": 0}[keep]
    return np.asarray(side * np.multiply(half_width_m, 1 - np.divide(1, lanes)))


def lane_room_m(half_width_m: ArrayLike, lanes: ArrayLike) -> Floats:
    """The distance from a lane's middle that puts a wheel on one of its lines: a departure."""
    return np.asarray(np.clip(np.divide(half_width_m, lanes) - HALF_TRACK_M, *LANE_ROOM_RANGE_M))


def road_room_m(half_width_m: ArrayLike, lanes: ArrayLike) -> Floats:
    """The distance from the road's middle that puts a wheel off the road."""
    one_lane_m = lane_room_m(half_width_m, lanes) + SHOULDER_M
    return np.asarray(np.where(np.equal(lanes, 1), one_lane_m, np.add(half_width_m, VERGE_M - HALF_TRACK_M)))


def line_kept(across: Floats) -> Keep:
    """The lane that a car mostly kept, or else the middle, given its places on roads of several lanes.

    `across` runs from -1 on the left edge line to 1 on the right one.
    """
    if len(across) and np.mean(across > IN_A_LANE_FROM) > LANE_KEPT_SHARE:
        return "right"
    return "left" if len(across) and np.mean(across < -IN_A_LANE_FROM) > LANE_KEPT_SHARE else "middle"
