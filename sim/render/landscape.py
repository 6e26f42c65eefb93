"""The land, and what stands on it, as triangles."""

from collections.abc import Sequence

import numpy as np

from data.arrays import Floats
from sim.render.colours import mix, with_alpha
from sim.render.mesh import Part, grids, sunlight_on
from sim.render.road_texture import mottled
from sim.render.textures import UNSHADED_M, Textures
from sim.world.noise import Random, noise
from sim.world.scenery import Billboard
from sim.world.terrain import CELL_M, Terrain
from sim.world.themes import Look

TEXTURE_M = 22.0  # it is laid on from above, so on a cliff it is drawn out into streaks
ROCKY_FROM, ALL_ROCK_FROM = 0.3, 0.9  # slopes


def land(terrain: Terrain, look: Look, sun: Floats, textures: Textures, random: Random) -> Part:
    north, east = np.gradient(terrain.heights_m, CELL_M, axis=(1, 2))
    patches, scrub = (terrain.pattern(noise(random, 128, 128, size, roughness=0.7)) for size in (14, 3))
    soil = mix(look.grass, look.dirt, 0.35 + 0.7 * patches)
    rock = mix(look.rock, look.leaves, 0.15 + 0.25 * scrub)
    colours = mix(soil, rock, (np.hypot(east, north) - ROCKY_FROM) / (ALL_ROCK_FROM - ROCKY_FROM))
    sunlight = sunlight_on(np.stack([-east, -north, np.ones_like(east)], axis=-1), sun).clip(0, 1)
    materials = np.full(
        terrain.heights_m.shape, textures.add(mottled(random, look.roughness), (TEXTURE_M,) * 2, snow=0.9)
    )
    if look.water:
        wet = terrain.heights_m <= terrain.water_m
        colours[wet] = look.water
        wet = wet[:, :-1, :-1] & wet[:, 1:, :-1] & wet[:, :-1, 1:] & wet[:, 1:, 1:]
        materials[:, :-1, :-1][wet] = textures.add(with_alpha(np.full((1, 1, 3), 128)))
    local = terrain.points - terrain.points[0, 0, 0]
    return grids(
        terrain.points, terrain.heights_m, materials[:, :-1, :-1], (local.real, local.imag), colours / 128, sunlight
    )


def billboards(boards: Sequence[Billboard], textures: Textures) -> Part:
    materials: dict[int, int] = {}
    for board in boards:
        if id(board.picture) not in materials:
            gap_m = board.height_m if board.shaded else UNSHADED_M  # so that it does not shade itself
            materials[id(board.picture)] = textures.add(board.picture, cut_out=True, shadow_gap_m=gap_m)
    rows = [
        (board.x_m, board.y_m, board.foot_m, board.height_m, board.width_m, materials[id(board.picture)])
        for board in boards
    ]
    x_m, y_m, foot_m, height_m, width_m, material = np.reshape(rows, (-1, 6)).T[..., None, None]
    up, across = np.mgrid[:2, :2]
    points = x_m + 1j * y_m + np.zeros((2, 2))
    return grids(points, foot_m + up * height_m, material, (across, 1 - up), sideways_m=(across - 0.5) * width_m)
