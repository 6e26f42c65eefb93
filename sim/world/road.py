"""The road's layout: its width, and where it has kerbs, walls, a bridge, a dirt turn-off and a shore."""

import enum

import numpy as np

from data.arrays import Floats
from sim.world.noise import Random, noise
from sim.world.themes import Look
from sim.world.track import Track

SIDES = (-1, 1)  # left, right
KERBED_BEND_M = 55.0
BRIDGE_M = 60.0
BRIDGE_WALL_M = 0.8
BRIDGE_MARGIN_M = 1.5  # from the lane's usual edge out to the bridge's wall
TURN_OFF_M = 28.0


class Verge(enum.IntEnum):
    PLAIN = 0
    KERB = 1
    DIRT = 2
    BRIDGE = 3


class Road:
    """The road along a track. Arrays have an entry for each station, and dictionaries an array for each side."""

    def __init__(self, track: Track, look: Look, random: Random) -> None:
        self.track, self.look = track, look
        self.verges = lay_out(track, look)
        bridge = self.verges[1] == Verge.BRIDGE
        self.half_lane_m = look.lane_width_m / 2 + BRIDGE_MARGIN_M * bridge
        self.wall_height_m = np.where(bridge, BRIDGE_WALL_M, look.barrier_m)
        self.wall_m = {
            side: np.where(bridge, look.edge_m(side) + BRIDGE_MARGIN_M, look.roadside_m(side)) for side in SIDES
        }
        self.shore_m = {side: np.full(len(track), np.inf) for side in SIDES}  # how far out the water starts
        dryness = 1 - np.minimum(2 * running_mean(bridge, round(BRIDGE_M / 2 / track.step_m)), 1)  # 0 on the bridge
        for side in SIDES if look.water else ():
            wiggle = noise(random, 1, len(track), 400, roughness=0.5)[0]
            self.shore_m[side] = dryness * (14 + 60 * np.exp(2 * wiggle))


def running_mean(values: np.ndarray, size: int) -> Floats:
    """Over `size` neighbours, wrapping round the loop. Importing SciPy's filter would slow every start by 0.4 s."""
    size = max(size, 1)
    totals = np.cumsum(np.pad(values, (size // 2 + 1, size), mode="wrap"), dtype=np.float64)
    return np.asarray((totals[size:] - totals[:-size])[: len(values)] / size)


def lay_out(track: Track, look: Look) -> dict[int, np.ndarray]:
    """Kerbs in the tight bends, the turn-off outside the tightest, and the bridge on the straightest stretch."""

    def around(station: np.intp, length_m: float) -> np.ndarray:
        reach = round(length_m / 2 / track.step_m)
        return np.asarray(np.arange(station - reach, station + reach) % len(track))

    bend = np.abs(track.curvature)
    kerbed = (running_mean(bend > 1 / KERBED_BEND_M, 40) > 0) & (look.striped_kerb is not None)
    verges = {side: np.where(kerbed, Verge.KERB, Verge.PLAIN) for side in SIDES}
    if look.dirt_turn_off:
        apex = running_mean(-track.curvature, round(2 * TURN_OFF_M / track.step_m)).argmax()
        for side in SIDES:
            verges[side][around(apex, 2.5 * TURN_OFF_M)] = Verge.PLAIN
        verges[1][around(apex, TURN_OFF_M)] = Verge.DIRT
    if look.bridge and track.length_m > 5 * BRIDGE_M:
        middle = running_mean(bend, round(1.3 * BRIDGE_M / track.step_m)).argmin()
        for side in SIDES:
            verges[side][around(middle, BRIDGE_M)] = Verge.BRIDGE
    return verges
