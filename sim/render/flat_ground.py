"""Drawing the flat ground: each pixel finds its place on the track, and takes its colour from the road's texture.

Places come from small maps of the neighbourhood, made on demand, so memory does not grow with a track's area.
"""

import functools
import math
from typing import NamedTuple

import cv2
import numpy as np

from data.arrays import Floats
from data.camera import HEIGHT, WIDTH
from data.images import Picture
from sim.render.colours import mix, with_alpha
from sim.render.road_texture import BLUR_DEPTHS_M, COLUMN_M, HALF_SECTION_M, SLICES_PER_STATION, SMOOTH, RoadTexture
from sim.render.sprites import palm
from sim.render.view import View
from sim.world.noise import Field, Random, noise
from sim.world.road import Road

BLOCK_M = 64  # cameras in the same square of this size share a map
MAP_M = 256  # at one pixel a metre, which is fine enough to interpolate the distance from the track
MAPS_KEPT = 64
TILE = 256
SHADOW_TILE, SHADOW_PIXEL_M = 512, 0.16
GRAIN_FADE_M = 7.0
LANE_SEEN_M = 60.0
FAR_OFF_M = 1000.0
GRAIN_BY_ALPHA = np.array([255, *range(1, 256)], np.uint8)  # open ground is as rough as asphalt
WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class Neighbourhood(NamedTuple):
    corner: complex
    right_m: Field
    slices: Field  # the distance along the track; it wraps round on the far side of the loop
    terrain: Picture


class Ground:
    def __init__(self, road: Road, random: Random) -> None:
        self.road, look = road, road.look
        self._texture = RoadTexture(road, random)
        grain = 0.8 * noise(random, TILE, TILE, 3, roughness=0.8) + 0.4 * noise(random, TILE, TILE, 30)
        self._grain = Tiling(np.clip(128 + 128 * look.grain * grain, 0, 255).astype(np.uint8), look.grain_m, 8)
        terrain = mix(look.grass, look.dirt, 0.35 + 0.8 * noise(random, TILE, TILE, 30, roughness=0.7))
        terrain *= 1 + 0.14 * noise(random, TILE, TILE, 1.5)[..., None]
        self._light = Tiling(light_tile(road, random), SHADOW_PIXEL_M, 2)
        self._neighbourhood = functools.lru_cache(MAPS_KEPT)(functools.partial(neighbourhood_map, road, terrain))

    def draw(self, view: View, canvas: Picture) -> None:
        """Fill the rows below the horizon."""
        near, right_m, slices = self._places(view)
        rows = len(right_m)
        depth_m = view.row_depths_m()
        blur = np.searchsorted(BLUR_DEPTHS_M[:-1], depth_m * 0.8).astype(np.int32)[:, None]
        row = self._texture.row_at.take(slices.astype(np.int32) * len(BLUR_DEPTHS_M) + blur, mode="wrap")
        column = right_m / COLUMN_M + (HALF_SECTION_M / COLUMN_M - 0.5)
        paint = cv2.remap(self._texture.picture, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_CONSTANT)
        graininess = cv2.extractChannel(paint, 3)
        colours = sample(near.terrain, view, near.corner, 1.0, cv2.BORDER_REPLICATE)
        cv2.copyTo(paint, cv2.threshold(graininess, SMOOTH // 2, 255, cv2.THRESH_BINARY)[1], colours)
        grain = self._grain.sample(view).astype(np.float32) - 128
        grain *= cv2.LUT(graininess, GRAIN_BY_ALPHA)
        grain *= (1 / 255 / (1 + (depth_m / GRAIN_FADE_M) ** 2)).astype(np.float32)[:, None]
        gain = cv2.cvtColor(cv2.convertScaleAbs(grain, beta=128), cv2.COLOR_GRAY2RGBA)
        cv2.multiply(colours, gain, colours, 1 / 128)
        cv2.multiply(colours, self._light.sample(view), canvas[HEIGHT - rows :], 1 / 200)

    def masks(self, view: View) -> Picture:
        """For the rows below the horizon, 255 on: the lane that the camera is over, the road's left half, its right."""
        look, track = self.road.look, self.road.track
        _, right_m, slices = self._places(view)
        place = track.locate(view.eye)
        lane = min(max(round(place.right_m / look.lane_pitch_m), -look.lanes_left), look.lanes_right)
        stations = np.rint(slices / SLICES_PER_STATION).astype(int)
        ahead_m = track.gap_m(place.along_m, 0.0) + stations * track.step_m
        near = np.abs((ahead_m + track.length_m / 2) % track.length_m - track.length_m / 2) < LANE_SEEN_M
        half_lane_m = self.road.half_lane_m.take(stations, mode="wrap")
        in_lane = np.abs(right_m - lane * look.lane_pitch_m) < half_lane_m
        across_m = right_m - look.road_middle_m
        on_road = np.abs(across_m) < half_lane_m + look.road_width[0] - look.lane_width_m / 2
        masks = np.dstack([in_lane, on_road & (across_m < 0), on_road & (across_m >= 0)])
        return np.asarray((masks & near[..., None]) * np.uint8(255))

    def _places(self, view: View) -> tuple[Neighbourhood, Field, Field]:
        near = self._neighbourhood(view.eye.x_m // BLOCK_M, view.eye.y_m // BLOCK_M)
        right_m = sample(near.right_m, view, near.corner, 1.0, cv2.BORDER_REPLICATE)
        return near, right_m, sample(near.slices, view, near.corner, 1.0, cv2.BORDER_REPLICATE)


def sample(texture: np.ndarray, view: View, corner: complex, pixel_m: float, border: int) -> np.ndarray:
    """What the rows below the horizon see of a texture laid on the map."""
    to_texture: Floats = np.array([[1, 0, -corner.real], [0, 1, -corner.imag], [0, 0, pixel_m]]) @ view.ground_to_map
    return cv2.warpPerspective(texture, to_texture, (WIDTH, HEIGHT - view.sky_rows), flags=WARP, borderMode=border)


class Tiling:
    """A tile repeated over the whole map. OpenCV wraps slowly, so copies are laid out round the camera."""

    def __init__(self, tile: Picture, pixel_m: float, copies: int) -> None:
        self._texture = np.asarray(cv2.repeat(tile, copies, copies))
        self._pixel_m, self._period_m, self._copies = pixel_m, len(tile) * pixel_m, copies

    def sample(self, view: View) -> Picture:
        x, y = (round(metres / self._period_m - self._copies / 2) for metres in (view.eye.x_m, view.eye.y_m))
        return sample(self._texture, view, complex(x, y) * self._period_m, self._pixel_m, cv2.BORDER_WRAP)


def neighbourhood_map(road: Road, terrain: Field, block_x: float, block_y: float) -> Neighbourhood:
    """The place on the track, and the terrain's colour, of every square metre round one block."""
    track = road.track
    centre = complex(block_x + 0.5, block_y + 0.5) * BLOCK_M
    corner = centre - complex(MAP_M, MAP_M) / 2
    home = int(np.abs(track.points - centre).argmin())
    pixels = np.rint(track.points - corner)
    columns, rows = pixels.real.astype(int), pixels.imag.astype(int)
    inside = np.flatnonzero((np.minimum(columns, rows) >= 0) & (np.maximum(columns, rows) < MAP_M))
    marks = np.full((MAP_M, MAP_M), -1)
    marks[rows[inside], columns[inside]] = inside
    stations = np.full_like(marks, home)
    if len(inside):
        off_track = (marks < 0).astype(np.uint8)
        _, nearest = cv2.distanceTransformWithLabels(off_track, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
        stations = marks[marks >= 0][nearest.astype(int) - 1]
    points = corner + np.arange(MAP_M) + 1j * np.arange(MAP_M)[:, None]
    for _ in range(3):  # the distance transform is rough: move along the track to the nearest point
        local = (points - track.points[stations]) * track.forwards[stations].conj()
        beyond = local.real / np.maximum(1 + track.curvature[stations] * local.imag, 0.5) / track.step_m
        along = stations + beyond
        stations = np.rint(along).astype(int) % len(track)
    right_m = np.copysign(np.abs(local), -local.imag)
    right_m = np.where(np.abs(beyond) < 2, -local.imag, right_m).astype(np.float32)
    along = (along - home + len(track) / 2) % len(track) - len(track) / 2 + home
    colours = np.roll(terrain, (-int(corner.imag), -int(corner.real)), (0, 1))
    if road.look.water:
        shore_m = np.where(right_m < 0, road.shore_m[-1][stations], road.shore_m[1][stations])
        colours = mix(colours, road.look.water, np.abs(right_m) - shore_m)
    for rim in (np.s_[[0, -1]], np.s_[:, [0, -1]]):  # the map's border repeats to the horizon, so it must hold no road
        right_m[rim] = np.copysign(FAR_OFF_M, right_m[rim])
    return Neighbourhood(corner, right_m, (along * SLICES_PER_STATION).astype(np.float32), with_alpha(colours))


def light_tile(road: Road, random: Random) -> Picture:
    """Sunlight on the ground, where 200 is full: gentle patches, and the hard shadows of cliffs and palms."""
    look = road.look
    light = 200 + 13 * noise(random, SHADOW_TILE, SHADOW_TILE, 150, roughness=0.6)
    shaded = np.zeros_like(light)
    if look.shadow_share:
        cover = noise(random, SHADOW_TILE, SHADOW_TILE, 200, roughness=0.65)
        shaded[cover > np.quantile(cover[::8, ::8], 1 - look.shadow_share)] = 1
        fronds = cv2.resize(palm(random, look)[..., 3], (48, 48), interpolation=cv2.INTER_AREA) / 255
        for row, column in random.integers(0, SHADOW_TILE - 48, (math.ceil(120 * look.shadow_share), 2)):
            shaded[row : row + 48, column : column + 48] += np.rot90(fronds, row)
    return with_alpha(light[..., None] * mix((1, 1, 1), np.divide(look.shadow, 255), shaded))
