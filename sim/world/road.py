"""What lies across the road at each point along it: lanes, lines, kerbs, a bridge, a dirt turn-off and a shore."""

import enum

import cv2
import numpy as np

from data.arrays import Floats
from data.camera import FOCAL_PX, HEIGHT_M
from data.images import Picture
from sim.render.noise import Field, Random, mix, noise, with_alpha
from sim.world.themes import WHITE, Band, Look
from sim.world.track import Track

SIDES = (-1, 1)  # left, right
HALF_SECTION_M = 20.0
COLUMN_M = 0.025
SLICES_PER_STATION = 8
BLUR_DEPTHS_M = 2.0 * 1.5 ** np.arange(10)  # each depth has its own copy of the paint, blurred to a pixel's footprint
KERBED_BEND_M = 55.0
BRIDGE_M = 60.0
BRIDGE_WALL_M = 0.8
BRIDGE_MARGIN_M = 1.5  # from the line that the edge of the lane would follow, out to the wall
TURN_OFF_M = 28.0
SUNLIT_STEPS = 4
OPEN_GROUND, SMOOTH, GRAINY = 0, 90, 255  # alpha: how much of the asphalt's grain shows


class Verge(enum.IntEnum):
    PLAIN = 0
    KERB = 1
    DIRT = 2
    BRIDGE = 3


class Road:
    """A track in a look. Dictionaries are by side, and their arrays have one entry a station."""

    def __init__(self, track: Track, look: Look, random: Random) -> None:
        self.track, self.look = track, look
        self.verges = lay_out(track, look)
        bridge = self.verges[1] == Verge.BRIDGE
        self.half_lane_m = look.lane_width_m / 2 + BRIDGE_MARGIN_M * bridge
        self.wall_height_m = np.where(bridge, BRIDGE_WALL_M, look.barrier_m)
        self.wall_m = {
            side: np.where(bridge, look.edge_m(side) + BRIDGE_MARGIN_M, look.roadside_m(side)) for side in SIDES
        }
        dryness = 1 - np.minimum(2 * running_mean(bridge, round(BRIDGE_M / 2 / track.step_m)), 1)
        self.shore_m = {
            side: dryness * (14 + 60 * np.exp(2 * noise(random, 1, len(track), 400, roughness=0.5)[0]))
            if look.water
            else np.full(len(track), np.inf)
            for side in SIDES
        }
        sun = np.exp(2j * np.pi * random.random())
        facing = {side: (side * 1j * track.forwards / sun).real for side in SIDES}
        sunlit = [np.rint(np.clip(0.3 + 1.5 * facing[side], 0, 1) * SUNLIT_STEPS) for side in SIDES]
        keys = np.column_stack([self.verges[-1], self.verges[1], *sunlit]).astype(int)
        sections, section_at = np.unique(keys, axis=0, return_inverse=True)
        self.paint = self._paint(sections, random)
        self.paint_row = self._paint_rows(section_at.ravel(), len(sections))

    def _paint(self, sections: np.ndarray, random: Random) -> Picture:
        """Cross-sections, one a row: for each blur, for each section, between two dashes and then on one."""
        columns = round(2 * HALF_SECTION_M / COLUMN_M)
        wear = 1 + 0.025 * noise(random, 1, columns, 30)[0]
        sharp = np.array(
            [
                np.vstack(
                    [
                        half_section(self.look, -1, Verge(left), left_sun / SUNLIT_STEPS, on_dash)[::-1],
                        half_section(self.look, 1, Verge(right), right_sun / SUNLIT_STEPS, on_dash),
                    ]
                )
                for left, right, left_sun, right_sun in sections
                for on_dash in (False, True)
            ]
        )
        sharp[..., :3] *= wear[:, None]
        blurs = [cv2.blur(sharp, (round(depth_m / FOCAL_PX / COLUMN_M) * 2 + 1, 1)) for depth_m in BLUR_DEPTHS_M]
        return with_alpha(np.vstack(blurs)[..., :3], np.tile(sharp[..., 3], (len(blurs), 1)))

    def _paint_rows(self, section_at: np.ndarray, sections: int) -> Field:
        """The row of `paint` for each slice and blur. A fraction blends a dash with its gap."""
        section = np.repeat(section_at, SLICES_PER_STATION)
        slice_m = self.track.step_m / SLICES_PER_STATION
        dash_m, gap_m = self.look.rhythm_m
        on_dash = np.arange(len(section)) * slice_m % (dash_m + gap_m) < dash_m
        footprints = np.rint(BLUR_DEPTHS_M**2 / (FOCAL_PX * HEIGHT_M) / slice_m).astype(int)
        rows = [2 * (blur * sections + section) + running_mean(on_dash, size) for blur, size in enumerate(footprints)]
        return np.stack(rows, axis=1, dtype=np.float32)


def running_mean(values: np.ndarray, size: int) -> Floats:
    """Round the loop."""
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


def half_section(look: Look, side: int, verge: Verge, sunlit: float, on_dash: bool) -> Field:
    """RGBA from the middle of the car's lane outwards."""
    lane = Band(look.lane_width_m, None)
    lanes = [Band(look.lane_width_m / 2, None)] + [look.divider, lane] * (
        look.lanes_left if side < 0 else look.lanes_right
    )
    edge = list(look.edge(side))
    if look.sunlit_kerb and edge[-1].colour:
        red, green, blue = mix(edge[-1].colour, look.sunlit_kerb, sunlit)
        edge[-1] = Band(edge[-1].width_m, (red, green, blue))
    if verge == Verge.KERB:
        edge = [*edge[:-1][:2], Band(1.1, look.striped_kerb if on_dash else WHITE), *edge[-1:]]
    elif verge == Verge.DIRT:
        edge = [Band(1.4, (look.dirt[0] * 1.15, look.dirt[1] * 1.15, look.dirt[2] * 1.25)), Band(9, look.dirt)]
    elif verge == Verge.BRIDGE:
        edge = [Band(BRIDGE_MARGIN_M, None)]
    section = np.full((round(HALF_SECTION_M / COLUMN_M), 4), (*look.grass, OPEN_GROUND), np.float32)
    surface = np.full_like(section, (*look.asphalt, GRAINY))
    if verge == Verge.BRIDGE:
        joints = (np.arange(len(section)) + 4 * on_dash) % 8 < 2
        surface[:, :3] = np.outer(np.where(joints, 0.72, 1.09), look.cobbles)
    start_m = 0.0
    for band in lanes + edge:
        span = slice(round(start_m / COLUMN_M), round((start_m + band.width_m) / COLUMN_M))
        section[span] = (*band.colour, SMOOTH) if band.colour and (on_dash or not band.dashed) else surface[span]
        start_m += band.width_m
    return section
