"""The road's surface, as a table of cross-sections in which the ground's pixels look up their colours."""

import cv2
import numpy as np

from data.camera import FOCAL_PX, HEIGHT_M
from data.images import Picture
from sim.render.colours import mix, with_alpha
from sim.world.noise import Field, Random, noise
from sim.world.road import BRIDGE_MARGIN_M, SIDES, Road, Verge, running_mean
from sim.world.themes import WHITE, Band, Look

HALF_SECTION_M = 20.0
COLUMN_M = 0.025
SLICES_PER_STATION = 8
BLUR_DEPTHS_M = 2.0 * 1.5 ** np.arange(10)  # each distance has its own copy of the texture, blurred to a pixel's size
SUNLIT_STEPS = 4
OPEN_GROUND, SMOOTH, GRAINY = 0, 90, 255  # alpha: how much of the asphalt's grain shows


class RoadTexture:
    def __init__(self, road: Road, random: Random) -> None:
        sun = np.exp(2j * np.pi * random.random())
        facing_sun = [(side * 1j * road.track.forwards / sun).real for side in SIDES]
        sunlit = [np.rint(np.clip(0.3 + 1.5 * facing, 0, 1) * SUNLIT_STEPS) for facing in facing_sun]
        keys = np.column_stack([road.verges[-1], road.verges[1], *sunlit]).astype(int)
        sections, section_at = np.unique(keys, axis=0, return_inverse=True)
        self.picture = _cross_sections(road.look, sections, random)
        self.row_at = _rows(road, section_at.ravel(), len(sections))


def _cross_sections(look: Look, sections: np.ndarray, random: Random) -> Picture:
    """One cross-section in each row. For each blur, each section has a row between two dashes, then a row on one."""
    wear = 1 + 0.025 * noise(random, 1, round(2 * HALF_SECTION_M / COLUMN_M), 30)[0]
    rows = []
    for left_verge, right_verge, left_sun, right_sun in sections:
        for on_dash in (False, True):
            left = half_section(look, -1, Verge(left_verge), left_sun / SUNLIT_STEPS, on_dash)
            right = half_section(look, 1, Verge(right_verge), right_sun / SUNLIT_STEPS, on_dash)
            rows.append(np.vstack([left[::-1], right]))
    sharp = np.array(rows)
    sharp[..., :3] *= wear[:, None]
    blurs = [cv2.blur(sharp, (round(depth_m / FOCAL_PX / COLUMN_M) * 2 + 1, 1)) for depth_m in BLUR_DEPTHS_M]
    return with_alpha(np.vstack(blurs)[..., :3], np.tile(sharp[..., 3], (len(blurs), 1)))


def _rows(road: Road, section_at: np.ndarray, sections: int) -> Field:
    """The texture's row for each slice of the road and each blur. A fraction blends a dash with its gap."""
    section = np.repeat(section_at, SLICES_PER_STATION)
    slice_m = road.track.step_m / SLICES_PER_STATION
    dash_m, gap_m = road.look.rhythm_m
    on_dash = np.arange(len(section)) * slice_m % (dash_m + gap_m) < dash_m
    slices_per_pixel = np.rint(BLUR_DEPTHS_M**2 / (FOCAL_PX * HEIGHT_M) / slice_m).astype(int)
    rows = [2 * (blur * sections + section) + running_mean(on_dash, size) for blur, size in enumerate(slices_per_pixel)]
    return np.stack(rows, axis=1, dtype=np.float32)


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
