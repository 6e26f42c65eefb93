"""What is in a world, as plain data: it needs no OpenCV, and can be pickled."""

import numpy as np

from sim.world.road import Layout, Road
from sim.world.road_signs import place_signs
from sim.world.terrain import Terrain
from sim.world.themes import LAKE, Look
from sim.world.track import Track


class World:
    """A track with its road, land and signs. The same track, look and seed always give the same world."""

    def __init__(
        self, track: Track, look: Look = LAKE, seed: int = 0, layout: Layout | None = None, signs: bool = True
    ) -> None:
        self.track, self.look, self.seed = track, look, seed
        self.random = np.random.default_rng(seed)  # a renderer carries on from a copy, for textures and scenery
        self.road = Road(track, look, layout)
        self.terrain = Terrain(self.road, self.random)
        self.signs = place_signs(self.road, seed) if signs else []
