"""Where the trees, posts, parked cars and other scenery stand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from data.images import Picture
from sim.world.noise import Random
from sim.world.road import SIDES, Road
from sim.world.terrain import Terrain
from sim.world.themes import Look, Planting
from sim.world.track import COARSE

VARIANTS = 4  # different pictures of each kind
VEHICLE_HEIGHT_M = 1.5
ROW_SPACING_M = 3.0
LOWEST_FOOT_M = 1.5  # below the road, for what stands in a row beside it


@dataclass(frozen=True, eq=False)
class Billboard:
    """An RGBA picture that stands upright and always faces the camera."""

    picture: Picture
    x_m: float
    y_m: float
    height_m: float
    foot_m: float = 0.0  # the height of its bottom edge
    shaded: bool = True  # whether shadows fall on it

    @property
    def width_m(self) -> float:
        return float(self.height_m * self.picture.shape[1] / len(self.picture))


def place_scenery(
    road: Road, terrain: Terrain, random: Random, sprites: Mapping[str, Callable[[Random, Look], Picture]]
) -> list[Billboard]:
    """The look's scenery and traffic. `sprites` draw each kind, by name."""
    track, look = road.track, road.look
    boards = []
    for kind in look.scenery:
        if count := round(kind.per_km * track.length_m / 1000):
            pictures = [sprites[kind.sprite](random, look) for _ in range(min(VARIANTS, count))]
            boards += _plant(road, terrain, random, kind, count, pictures)
    other_lanes = [lane for lane in range(-look.lanes_left, look.lanes_right + 1) if lane]
    count = round(look.traffic_per_km * track.length_m / 1000) if other_lanes else 0
    vehicles = [sprites["vehicle"](random, look) for _ in range(min(4 * VARIANTS, count))]
    for number, station in enumerate(random.integers(len(track), size=count)):
        x_m, y_m, _ = track.pose_at(station * track.step_m, random.choice(other_lanes) * look.lane_pitch_m)
        boards.append(Billboard(vehicles[number % len(vehicles)], x_m, y_m, VEHICLE_HEIGHT_M, track.heights_m[station]))
    return boards


def _plant(
    road: Road, terrain: Terrain, random: Random, kind: Planting, count: int, pictures: list[Picture]
) -> list[Billboard]:
    """On dry land, and clear of every part of the road. Rows stand round the outside of bends."""
    track = road.track
    stations, sides = random.integers(len(track), size=count), random.choice(SIDES, count)
    if kind.in_rows_of > 1:
        bending = track.curvature**2
        bends = random.choice(len(track), 1 + count // kind.in_rows_of, p=bending / bending.sum())
        steps = np.rint((np.arange(kind.in_rows_of) - kind.in_rows_of / 2) * ROW_SPACING_M / track.step_m).astype(int)
        stations = (bends[:, None] + steps).ravel() % len(track)
        sides = np.repeat(np.where(track.curvature[bends] > 0, -1, 1), kind.in_rows_of)
    heights_m = random.uniform(*kind.height_m, len(stations))
    clear_m = 0.3 + 0.4 * heights_m * max(picture.shape[1] / len(picture) for picture in pictures)
    outer_m = np.where(sides < 0, road.outer_m[-1][stations], road.outer_m[1][stations])
    points = track.beside(stations, sides * (outer_m + clear_m + kind.spread_m * random.random(len(stations))))
    feet_m = terrain.heights_at(points)
    if kind.in_rows_of > 1:
        feet_m = np.maximum(feet_m, track.heights_m[stations] - LOWEST_FOOT_M)
    coarse = np.arange(0, len(track), COARSE // 2)
    middles = track.beside(coarse, (road.outer_m[1] - road.outer_m[-1])[coarse] / 2)
    half_width_m = (road.outer_m[1] + road.outer_m[-1])[coarse] / 2
    return [
        Billboard(pictures[number % len(pictures)], point.real, point.imag, heights_m[number], feet_m[number])
        for number, point in enumerate(points.tolist())
        if feet_m[number] > terrain.water_m and (np.abs(middles - point) - half_width_m).min() > clear_m[number] - 0.2
    ]
