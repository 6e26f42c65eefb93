"""The land beside a road: random hills, cut away or banked up to meet it.

It is made of square tiles, only near the road, so memory grows with a track's length and not with its area.
"""

import numpy as np

from data.arrays import Floats
from sim.world.noise import Field, Random, noise
from sim.world.road import SIDES, Road, running_mean
from sim.world.track import Points

CELL_M, CELLS = 2.5, 12  # a tile has this many cells each way
TILE_M = CELL_M * CELLS
REACH_M = 85.0  # from the road to the middle of the furthest tile
PATTERN = 256  # the random patterns repeat after this many cells
BELOW_ROAD_M = 0.1
SHOULDER_M = 2.7  # of level ground before a cutting; any less, and a cell could rise through the road
EARTHWORKS_M = 30.0  # cuttings and banks reach no further than this from the road's edge
ALONG_SLOPE = 0.6  # steeper than any road, so that the station beside a point is the one that limits it
WATER_BELOW_M = 1.2  # the road's lowest point
FINE, SPARSE = 4, 32  # one station in this many is used for the earthworks, and for the lie of the land
_CELL_POINTS = CELL_M * (np.arange(CELLS + 1) + 1j * np.arange(CELLS + 1)[:, None])


class Terrain:
    """`points` and `heights_m` are (tiles, rows, columns). Neighbouring tiles repeat their shared border."""

    def __init__(self, road: Road, random: Random) -> None:
        track, look = road.track, road.look
        self.water_m = track.heights_m.min() - WATER_BELOW_M if look.water else -np.inf
        corners = _corners_near(track.points[::SPARSE])
        self._tile_at = {corner: tile for tile, corner in enumerate(corners.tolist())}
        self.points: Points = corners[:, None, None] + _CELL_POINTS
        hills, crags, shoulders = (
            self.pattern(noise(random, PATTERN, PATTERN, size, roughness=roughness))
            for size, roughness in ((40, 0.6), (5, 0.8), (16, 0.5))
        )
        level_m, distance_m, inside = _lie_of_the_land(road, self.points)
        rise = 0.2 + 0.45 * np.tanh(look.steepness * hills) + np.clip((distance_m - 12) / 60, 0, 1)
        if look.water:
            rise -= 0.75 * np.clip(inside, 0, 1)
        rise += 0.025 * look.steepness * crags * (0.4 + np.abs(rise))
        self.heights_m: Floats = level_m + look.relief_m * rise
        shoulder_m = SHOULDER_M + np.clip(2 + 4 * shoulders, 0, None)
        # Flat cells stray further from a road that dips, or climbs round a bend.
        unevenness = np.abs(np.gradient(track.grade)) / track.step_m + 2 * np.abs(track.grade * track.curvature)
        bed_m = track.heights_m - BELOW_ROAD_M - 6 * running_mean(unevenness, 12) - 4 * WATER_BELOW_M * road.bridge
        for tile in np.flatnonzero(distance_m.min(axis=(1, 2)) < EARTHWORKS_M + 15):
            lowest_m, highest_m = _earthworks(road, bed_m, self.points[tile], shoulder_m[tile])
            self.heights_m[tile] = np.minimum(np.maximum(self.heights_m[tile], lowest_m), highest_m)
        self.heights_m = np.maximum(self.heights_m, self.water_m)

    def pattern(self, field: Field) -> Field:
        """A repeating field's value at each of the points."""
        cells = np.rint(self.points / CELL_M)
        return np.asarray(field[cells.imag.astype(int) % len(field), cells.real.astype(int) % len(field)])

    def heights_at(self, points: Points) -> Floats:
        """The lowest corner of each point's cell, or NaN beyond the land."""
        heights_m = np.full(len(points), np.nan)
        for index, point in enumerate(points.tolist()):
            corner = TILE_M * complex(point.real // TILE_M, point.imag // TILE_M)
            if corner in self._tile_at:
                row, column = int(point.imag % TILE_M / CELL_M), int(point.real % TILE_M / CELL_M)
                heights_m[index] = self.heights_m[self._tile_at[corner], row : row + 2, column : column + 2].min()
        return heights_m


def _corners_near(points: Points) -> Points:
    steps = TILE_M * np.arange(-np.ceil(REACH_M / TILE_M), np.ceil(REACH_M / TILE_M) + 1)
    own = TILE_M * (points.real // TILE_M + 1j * (points.imag // TILE_M))
    corners = own[:, None] + (steps + 1j * steps[:, None]).ravel()
    return np.unique(corners[np.abs(corners + TILE_M * (0.5 + 0.5j) - points[:, None]) < REACH_M])


def _lie_of_the_land(road: Road, points: Points) -> tuple[Floats, Floats, Floats]:
    """For each point: the height of the road nearby, the distance to it, and how surely it is inside the loop.

    They change slowly, so they are worked out at a few points of each tile, and interpolated.
    """
    track, sampled = road.track, np.arange(0, CELLS + 1, 4)
    stations = np.arange(0, len(track), SPARSE)
    reach_m = REACH_M + TILE_M
    found = np.empty((3, len(points), len(sampled), len(sampled)))
    for tile, own in enumerate(points[:, ::4, ::4]):
        near = stations[np.abs(track.points[stations] - own.mean()) < reach_m + TILE_M]
        local = (own[..., None] - track.points[near]) / track.forwards[near]
        distance_m = np.abs(local)
        weights = np.maximum(reach_m - distance_m, 0) / (distance_m**2 + 100) ** 2
        weights /= weights.sum(axis=-1, keepdims=True)
        leftness = (weights * local.imag / (distance_m + 1)).sum(axis=-1)
        found[:, tile] = weights @ track.heights_m[near], distance_m.min(axis=-1), leftness
    blend = np.maximum(1 - np.abs(np.arange(CELLS + 1)[:, None] - sampled) / 4, 0)
    level_m, distance_m, leftness = blend @ found @ blend.T
    return level_m, distance_m, 2 * leftness * (-1 if track.curvature.sum() > 0 else 1)


def _earthworks(road: Road, bed_m: Floats, points: Points, shoulder_m: Floats) -> tuple[Floats, Floats]:
    """The lowest that the land may be, to hold the road up, and the highest, to leave it clear."""
    track, steepness = road.track, road.look.steepness
    near = FINE * np.flatnonzero(np.abs(track.points[::FINE] - points.mean()) < EARTHWORKS_M + TILE_M)
    local = ((points.ravel() - track.points[near, None]) * track.forwards[near, None].conj()).astype(np.complex64)

    def column(values: Floats) -> Field:
        return values[near, None].astype(np.float32)

    left_m, right_m = (column(road.outer_m[side]) for side in SIDES)
    stretch = 1 + column(track.curvature) * local.imag.clip(-right_m, left_m)  # the outside of a bend is longer
    abreast_m = (local.real / stretch).clip(-1.2, 1.2)
    along_m = np.abs(local.real - abreast_m * stretch)
    aside_m = np.maximum(np.maximum(local.imag - left_m, -local.imag - right_m), 0)
    away_m = np.sqrt(aside_m**2 + along_m**2)
    beyond_m = np.maximum(away_m - shoulder_m.ravel().astype(np.float32), 0)
    leeway_m = ALONG_SLOPE * along_m + steepness * beyond_m + np.where(away_m > EARTHWORKS_M, np.float32(np.inf), 0)
    road_m = column(bed_m) + column(track.grade) * abreast_m
    lowest_m = (road_m - leeway_m - 0.12 * aside_m).max(axis=0, initial=-np.inf)
    return lowest_m.reshape(points.shape), (road_m + leeway_m).min(axis=0, initial=np.inf).reshape(points.shape)
