"""The road's layout: its width, and where it has kerbs, walls, a bridge and a dirt turn-off."""

import enum
from typing import NamedTuple

import numpy as np

from data.arrays import Floats
from sim.world.themes import Look
from sim.world.track import Track

SIDES = (-1, 1)  # left, right
STRIPED_BEND_M = 55.0
BRIDGE_M = 60.0
BRIDGE_WALL_M = 0.8
BRIDGE_MARGIN_M = 1.5  # from the lane's usual edge out to the bridge's wall
TURN_OFF_M = 28.0
STRIPES_M, DIRT_M = 1.1, 9.0  # their widths
STRIPES_FROM_M = 0.3  # outside the lane's edge
TAPER_M = 6.0  # widths change over this distance


class Verge(enum.IntEnum):
    PLAIN = 0
    STRIPES = 1
    DIRT = 2
    BRIDGE = 3


class Layout(NamedTuple):
    """Arrays have an entry for each station."""

    verges: dict[int, np.ndarray]  # for each side
    half_width_m: Floats | float = np.nan  # of the asphalt, where it was surveyed


class Road:
    """The road along a track. Arrays have an entry for each station, and dictionaries an array for each side.

    From the middle of the car's lane, each side has asphalt out to `paved_m`, then stripes or dirt out to `verge_m`,
    then a kerb out to `outer_m`.
    """

    def __init__(self, track: Track, look: Look, layout: Layout | None = None) -> None:
        self.track, self.look = track, look
        self.verges, surveyed_m = layout or lay_out(track, look)
        self.bridge = self.verges[1] == Verge.BRIDGE
        self.half_lane_m = look.lane_width_m / 2 + BRIDGE_MARGIN_M * self.bridge
        self.wall_height_m = np.where(self.bridge, BRIDGE_WALL_M, look.barrier_m)
        self.paved_m, self.verge_m, self.outer_m = {}, {}, {}
        taper = round(TAPER_M / track.step_m)
        for side, verge in self.verges.items():
            edge_m = look.edge_m(side)
            usual_m = np.take([look.paved_m(side), edge_m + STRIPES_FROM_M, edge_m, edge_m + BRIDGE_MARGIN_M], verge)
            paved_m = running_mean(np.where(np.isnan(surveyed_m), usual_m, surveyed_m), taper)
            dirt_m = DIRT_M * np.clip(2 * running_mean(verge == Verge.DIRT, 2 * taper) - 1, 0, 1)
            verge_m = paved_m + np.where(verge == Verge.STRIPES, STRIPES_M, dirt_m)
            outer_m = verge_m + look.kerb_m * np.isin(verge, (Verge.PLAIN, Verge.STRIPES))
            inside_m = 0.95 / np.maximum(side * track.curvature, 1e-3)  # past a bend's centre the road would fold
            self.paved_m[side], self.verge_m[side], self.outer_m[side] = np.minimum(
                [paved_m, verge_m, outer_m], inside_m
            )


def running_mean(values: np.ndarray, size: int) -> Floats:
    """Over `size` neighbours, wrapping round the loop. Importing SciPy's filter would slow every start by 0.4 s."""
    size = max(size, 1)
    totals = np.cumsum(np.pad(values, (size // 2 + 1, size), mode="wrap"), dtype=np.float64)
    return np.asarray((totals[size:] - totals[:-size])[: len(values)] / size)


def lay_out(track: Track, look: Look) -> Layout:
    """Stripes in the tight bends, the turn-off outside the tightest, and the bridge on the straightest stretch."""

    def around(station: np.intp, length_m: float) -> np.ndarray:
        reach = round(length_m / 2 / track.step_m)
        return np.asarray(np.arange(station - reach, station + reach) % len(track))

    bend = np.abs(track.curvature)
    striped = (running_mean(bend > 1 / STRIPED_BEND_M, 40) > 0) & (look.stripes is not None)
    verges = {side: np.where(striped, Verge.STRIPES, Verge.PLAIN) for side in SIDES}
    if look.dirt_turn_off:
        apex = running_mean(-track.curvature, round(2 * TURN_OFF_M / track.step_m)).argmax()
        for side in SIDES:
            verges[side][around(apex, 2.5 * TURN_OFF_M)] = Verge.PLAIN
        verges[1][around(apex, TURN_OFF_M)] = Verge.DIRT
    if look.bridge and track.length_m > 5 * BRIDGE_M:
        middle = running_mean(bend, round(1.3 * BRIDGE_M / track.step_m)).argmin()
        for side in SIDES:
            verges[side][around(middle, BRIDGE_M)] = Verge.BRIDGE
    return Layout(verges)
