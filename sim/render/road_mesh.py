"""The road as triangles: strips of asphalt, verge, kerb and wall, on a slab that makes a bridge where it must."""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from data.arrays import Floats
from sim.render import road_texture
from sim.render.colours import mix
from sim.render.mesh import Part, grids, sunlight_on
from sim.render.textures import Textures
from sim.world.noise import Random
from sim.world.road import SIDES, Road, Verge
from sim.world.themes import WHITE

EVERY = 2  # stations
LANES_SPLIT = 3  # strips across the asphalt, which twists in a climbing bend
KERB_RISE = 0.2  # over its width
KERB_SHADE = (0.54, 0.47, 0.38)  # how much red, green and blue a kerb loses with the sun right behind it
SLAB_M = 1.2
Rim = tuple[Floats, Floats | float]  # one side of a strip at each station: to the right of the track, and above it


class RoadMesh:
    """On the `paved` materials, u is the distance right of the track and v is the distance along it."""

    def __init__(self, road: Road, sun: Floats, textures: Textures, random: Random) -> None:
        track, look = road.track, road.look
        self._track, self.parts = track, list[Part]()
        starts = np.arange(0, len(track), EVERY)
        self._ends = np.column_stack([starts, np.append(starts[1:], len(track))])  # of each piece of road
        self._sunlight = sunlight_on(
            np.column_stack(
                [-track.grade * track.forwards.real, -track.grade * track.forwards.imag, np.ones(len(track))]
            ),
            sun,
        )
        asphalt = textures.add(*road_texture.asphalt(look, random), snow=0.3)
        cobbles = textures.add(road_texture.cobbles(look, random), (road_texture.COBBLES_M,) * 2, snow=0.3)
        stripes = textures.add(road_texture.stripes(look.stripes or WHITE), (1.0, sum(look.rhythm_m)), snow=0.7)
        plain = textures.add(road_texture.mottled(random, 0.06), (8.0, 8.0), shadow_gap_m=0.8, snow=0.9)
        self.paved = asphalt, cobbles

        everywhere = np.ones(len(track), bool)
        across_m = np.linspace(-road.paved_m[-1], road.paved_m[1], LANES_SPLIT + 1)
        for left_m, right_m in itertools.pairwise(across_m):
            self._strip((left_m, 0), (right_m, 0), ~road.bridge, asphalt)
            self._strip((left_m, 0), (right_m, 0), road.bridge, cobbles)
        earth, wall = np.divide(mix(look.grass, look.rock, 0.5), 128), np.divide(look.wall, 128)
        for side in SIDES:
            paved_m, verge_m, outer_m = (side * each[side] for each in (road.paved_m, road.verge_m, road.outer_m))
            rise_m = KERB_RISE * np.abs(outer_m - verge_m)
            facing_sun = (side * 1j * track.forwards * complex(sun[0], -sun[1])).real / np.hypot(*sun[:2])
            kerb = mix(*look.kerb, 0.3 + 1.5 * facing_sun) * (1 + np.outer(facing_sun.clip(max=0), KERB_SHADE)) / 128
            wall_top = outer_m, rise_m + road.wall_height_m
            for inner, outer, where, material, tint in (
                ((paved_m, 0), (verge_m, 0), road.verges[side] == Verge.STRIPES, stripes, 1.0),
                ((paved_m, 0), (verge_m, 0), road.verges[side] == Verge.DIRT, plain, np.divide(look.dirt, 120)),
                ((verge_m, 0), (outer_m, rise_m), rise_m > 0, plain, kerb),
                ((outer_m, rise_m), wall_top, road.wall_height_m > 0, plain, wall),
                (wall_top, (outer_m, rise_m), road.wall_height_m > 0, plain, wall),
                ((outer_m, rise_m), (outer_m + side * 0.6, -SLAB_M), everywhere, plain, earth),
            ):
                left, right = (inner, outer)[::side]
                self._strip(left, right, where, material, tint)
        underside = (road.outer_m[1] + 0.6, -SLAB_M), (-road.outer_m[-1] - 0.6, -SLAB_M)
        self._strip(*underside, everywhere, plain, 0.3 * earth)

    def _strip(self, left: Rim, right: Rim, where: np.ndarray, material: int, tint: ArrayLike = 1.0) -> None:
        """It shows from the side on which `left` is on the left, looking along the track."""
        track = self._track
        ends = self._ends[where[self._ends[:, 0]]]
        stations = ends % len(track)
        right_m, above_m = (
            np.stack([np.broadcast_to(rim[part], len(track))[stations] for rim in (left, right)], axis=-1)
            for part in (0, 1)
        )
        stations = stations[..., None]
        points, heights_m = track.beside(stations, right_m), track.heights_m[stations] + above_m
        tints = np.broadcast_to(tint, (len(track), 3))[stations]
        uv = right_m + above_m, ends[..., None] * track.step_m
        self.parts.append(grids(points, heights_m, material, uv, tints, self._sunlight[stations]))
