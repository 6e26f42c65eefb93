"""Roadside signs. Every lap has a low speed limit and then its end. The other signs do not slow the car."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data.signs.classes import END_OF_ALL_LIMITS
from sim.world.road import Road
from sim.world.scenery import Billboard
from sim.world.track import Track

PLATE_M = 1.7  # twice life size, since the camera's 320 pixels span nearly 100 degrees
POST_M = 1.4
SPACING_M = 80.0
APPROACH_M = 24.0  # the stretch from which a sign is read
LOW_LIMITS = (0, 1)  # 20 and 30 km/h, the two below the car's top speed
WARNINGS = (11, 18, 22, 23, 25, 27, 28, 31)
OTHER_SIGNS = (2, 4, 12, 13, 14, *WARNINGS)  # with 50, 70, priority road, give way and stop


class RoadSign(NamedTuple):
    label: int
    along_m: float
    x_m: float
    y_m: float
    foot_m: float


def place_signs(road: Road, seed: int) -> list[RoadSign]:
    """A sign in each stretch of about SPACING_M, where the approach is straightest."""
    track, look, random = road.track, road.look, np.random.default_rng(seed)
    count = max(4, round(track.length_m / SPACING_M))
    labels = random.choice(OTHER_SIGNS, count).tolist()
    labels[1:4] = int(random.choice(LOW_LIMITS)), int(random.choice(WARNINGS)), END_OF_ALL_LIMITS
    side = -1 if look.lanes_right > look.lanes_left else 1
    cresting = np.abs(np.gradient(track.grade)) / track.step_m
    bending = np.convolve(np.abs(track.curvature) + cresting, np.ones(round(APPROACH_M / track.step_m)))
    signs = []
    for label, stretch in zip(labels, np.array_split(np.arange(len(track)), count), strict=True):
        stations = stretch[len(stretch) // 2 :]
        station = int(stations[bending[stations].argmin()])
        along_m, out_m = station * track.step_m, look.paved_m(side) + 2 * look.kerb_m + PLATE_M / 2
        pose = track.pose_at(along_m, side * out_m)
        signs.append(RoadSign(label, along_m, pose.x_m, pose.y_m, float(track.heights_m[station])))
    return signs


def clear_of(signs: Sequence[RoadSign], scenery: Sequence[Billboard], track: Track) -> list[Billboard]:
    """The scenery, without whatever would hide a sign from a car that approaches it."""
    if not signs:
        return list(scenery)
    sight_lines = []
    for sign in signs:
        eye = track.pose_at(sign.along_m - APPROACH_M)
        sight_lines.append(np.linspace(complex(eye.x_m, eye.y_m), complex(sign.x_m, sign.y_m), 12))
    points = np.ravel(sight_lines)

    def hides(board: Billboard) -> bool:
        reach_m = (board.width_m + PLATE_M) / 2
        return board.height_m > POST_M and bool((np.abs(points - complex(board.x_m, board.y_m)) < reach_m).any())

    return [board for board in scenery if not hides(board)]
