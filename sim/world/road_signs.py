"""Roadside signs. Every lap has a low limit and then its end, among signs that ask for nothing."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data.images import Picture
from data.signs.classes import END_OF_ALL_LIMITS
from data.signs.draw import draw_sign
from sim.render.billboards import Billboard
from sim.world.themes import Look
from sim.world.track import Track

PLATE_M = 1.7  # twice life size, since the camera's 320 pixels span nearly 100 degrees
POST_M = 1.4
PLATE_PX, POST_PX = 96, 6
POST_RGBA = (140, 143, 148, 255)
SPACING_M = 80.0
APPROACH_M = 24.0  # the stretch from which a sign is read
LOW_LIMITS = (0, 1)  # 20 and 30 km/h, the two below the car's top speed
WARNINGS = (11, 18, 22, 23, 25, 27, 28, 31)
OTHER_SIGNS = (2, 4, 12, 13, 14, *WARNINGS)  # with 50, 70, priority road, give way and stop


class RoadSign(NamedTuple):
    label: int
    along_m: float
    board: Billboard


@functools.cache
def on_post(label: int) -> Picture:
    picture = np.zeros((round(PLATE_PX * (1 + POST_M / PLATE_M)), PLATE_PX, 4), np.uint8)
    picture[PLATE_PX // 2 :, (PLATE_PX - POST_PX) // 2 : (PLATE_PX + POST_PX) // 2] = POST_RGBA
    plate = draw_sign(label, PLATE_PX)
    np.copyto(picture[:PLATE_PX], plate, where=plate[..., 3:] >= picture[:PLATE_PX, :, 3:])
    return picture


def put_up_signs(track: Track, look: Look, seed: int) -> list[RoadSign]:
    """A sign in each stretch of about SPACING_M, where the approach is straightest."""
    random = np.random.default_rng(seed)
    count = max(4, round(track.length_m / SPACING_M))
    labels = random.choice(OTHER_SIGNS, count).tolist()
    labels[1:4] = int(random.choice(LOW_LIMITS)), int(random.choice(WARNINGS)), END_OF_ALL_LIMITS
    side = -1 if look.lanes_right > look.lanes_left else 1
    right_m = side * (look.roadside_m(side) + PLATE_M / 2)
    bending = np.convolve(np.abs(track.curvature), np.ones(round(APPROACH_M / track.step_m)))
    signs = []
    for label, stretch in zip(labels, np.array_split(np.arange(len(track)), count), strict=True):
        stations = stretch[len(stretch) // 2 :]
        along_m = float(stations[bending[stations].argmin()] * track.step_m)
        pose = track.pose_at(along_m, right_m)
        signs.append(RoadSign(label, along_m, Billboard(on_post(label), pose.x_m, pose.y_m, PLATE_M + POST_M)))
    return signs


def clear_of(signs: Sequence[RoadSign], scenery: Sequence[Billboard], track: Track) -> list[Billboard]:
    """The scenery that hides no sign from its approach."""
    sight_lines = []
    for sign in signs:
        eye = track.pose_at(sign.along_m - APPROACH_M)
        sight_lines.append(np.linspace(complex(eye.x_m, eye.y_m), complex(sign.board.x_m, sign.board.y_m), 12))
    points = np.ravel(sight_lines)

    def hides(board: Billboard) -> bool:
        reach_m = (board.height_m * board.picture.shape[1] / len(board.picture) + PLATE_M) / 2
        return board.height_m > POST_M and bool((np.abs(points - complex(board.x_m, board.y_m)) < reach_m).any())

    return [board for board in scenery if not hides(board)]
