"""Where the trees, hills, parked cars and other scenery stand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from data.images import Picture
from sim.world.noise import Random
from sim.world.road import SIDES, Road, Verge
from sim.world.themes import Look
from sim.world.track import COARSE

VARIANTS = 6  # different pictures of each kind
FARTHEST_M = 130.0
SEEN_WITHIN_HEIGHTS = 45  # small things come into sight later, at about 3 pixels tall
VEHICLE_HEIGHT_M = 1.5


@dataclass(frozen=True, eq=False)
class Billboard:
    """An RGBA picture that stands on the ground and always faces the camera."""

    picture: Picture
    x_m: float
    y_m: float
    height_m: float
    seen_within_m: float = FARTHEST_M

    @property
    def width_m(self) -> float:
        return float(self.height_m * self.picture.shape[1] / len(self.picture))


def place_scenery(
    road: Road, random: Random, sprites: Mapping[str, Callable[[Random, Look], Picture]]
) -> list[Billboard]:
    """The look's scenery, on dry land and clear of every part of the road. `sprites` draw each kind, by name."""
    track, look = road.track, road.look
    boards = []
    for kind in look.scenery:
        count = round(kind.per_km * track.length_m / 1000)
        pictures = [sprites[kind.sprite](random, look) for _ in range(min(VARIANTS, count))]
        for number, station in enumerate(random.integers(len(track), size=count)):
            picture, side = pictures[number % VARIANTS], SIDES[random.integers(2)]
            height_m = random.uniform(*kind.height_m)
            radius_m = height_m * picture.shape[1] / len(picture) / 2
            clear_m = look.roadside_m(side) + radius_m + 0.3 + 8 * (road.verges[side][station] == Verge.DIRT)
            out_m = clear_m + kind.spread_m * random.random()
            point = complex(track.beside(np.array(station), side * out_m))
            on_land = out_m - radius_m < road.shore_m[side][station]
            if on_land and np.abs(track.points[::COARSE] - point).min() > clear_m - 0.1:
                within_m = min(SEEN_WITHIN_HEIGHTS * height_m, FARTHEST_M)
                boards.append(Billboard(picture, point.real, point.imag, height_m, seen_within_m=within_m))
    other_lanes = [lane for lane in range(-look.lanes_left, look.lanes_right + 1) if lane]
    for _ in range(round(look.traffic_per_km * track.length_m / 1000) if other_lanes else 0):
        pose = track.pose_at(random.uniform(0, track.length_m), random.choice(other_lanes) * look.lane_pitch_m)
        boards.append(Billboard(sprites["vehicle"](random, look), pose.x_m, pose.y_m, VEHICLE_HEIGHT_M))
    return boards
