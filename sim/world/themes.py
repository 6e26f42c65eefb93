"""Looks: a world's road markings, land, colours and plants. They imitate Unity's lake or jungle, or are random."""

import colorsys
import random
from dataclasses import dataclass, replace
from typing import NamedTuple

Colour = tuple[float, float, float]  # red, green, blue, from 0 to 255

WHITE: Colour = (232, 230, 226)
YELLOW: Colour = (190, 172, 84)


class Band(NamedTuple):
    """A strip that runs along the road. With `dashed` it is broken up as the look's `rhythm_m` says."""

    width_m: float
    colour: Colour | None  # None is bare asphalt
    dashed: bool = False


class Planting(NamedTuple):
    """One kind of roadside scenery."""

    sprite: str  # a key of sim.render.sprites.SPRITES
    per_km: float
    height_m: tuple[float, float]
    spread_m: float  # how far from the roadside it may stand
    in_rows_of: int = 1


@dataclass(frozen=True)
class Look:
    """The defaults are the lake, measured on Udacity's sample recording."""

    lane_width_m: float = 7.0  # between the lines, which are no part of the lane
    lanes_left: int = 0
    lanes_right: int = 0
    divider: Band = Band(0.16, WHITE, dashed=True)  # noqa: RUF009
    left_edge: tuple[Band, ...] = (
        Band(0.11, YELLOW),
        Band(0.26, (84, 80, 68)),
        Band(0.09, (140, 130, 84)),
        Band(0.64, (118, 118, 104)),
    )
    right_edge: tuple[Band, ...] = left_edge
    kerb_m: float = 1.15  # the width of the concrete ramp beyond the asphalt
    kerb: tuple[Colour, Colour] = ((140, 152, 146), (238, 230, 205))  # facing away from the sun, and towards it
    rhythm_m: tuple[float, float] = (0.35, 0.35)  # the length of a dash or kerb stripe, and of the gap after it
    stripes: Colour | None = (230, 108, 88)  # on the kerbs of tight bends
    bridge: bool = True
    dirt_turn_off: bool = True
    barrier_m: float = 0.0  # the height of a wall along the whole road
    wall: Colour = (12, 14, 16)
    asphalt: Colour = (123, 121, 106)
    cobbles: Colour = (166, 148, 130)
    grain: float = 0.17  # the asphalt's contrast
    grain_m: float = 0.04
    grass: Colour = (146, 142, 50)
    dirt: Colour = (186, 146, 96)
    water: Colour | None = (150, 176, 202)
    rock: Colour = (176, 172, 140)
    leaves: Colour = (60, 70, 42)
    zenith: Colour = (100, 128, 176)
    haze: Colour = (200, 222, 234)  # the sky at the horizon
    clouds: float = 0.0
    skyline: str = "hill"  # the sprite that lines the horizon
    skyline_rise: float = 0.2  # its height over its distance
    hilly: bool = False  # whether a generated track has hills and hairpins
    relief_m: float = 13.0  # about how high the land rises above the road
    steepness: float = 0.7  # of its slopes, as rise over run
    roughness: float = 0.12  # the contrast of its texture
    sun_deg: tuple[float, float] = (-10.0, 40.0)  # anticlockwise from the x axis, and above the horizon
    casts_shadows: bool = False
    shadow: Colour = (95, 110, 135)  # the colour of white where the sun does not reach
    light: Colour = (1.0, 1.0, 1.0)  # a gain on everything
    scenery: tuple[Planting, ...] = (
        Planting("pine", 700, (8, 14), 75),
        Planting("bush", 220, (0.5, 1.7), 9),
        Planting("rock", 10, (2, 5), 20),
        Planting("pylon", 3, (25, 32), 60),
    )
    traffic_per_km: float = 0.0  # standing in the other lanes
    bonnet: bool = True

    @property
    def lane_pitch_m(self) -> float:
        return self.lane_width_m + self.divider.width_m

    def edge_m(self, side: int) -> float:
        """From the middle of the car's lane to the edge line on the left (-1) or right (1)."""
        return self.lane_width_m / 2 + self.lane_pitch_m * (self.lanes_left if side < 0 else self.lanes_right)

    @property
    def road_width(self) -> tuple[float, int]:
        """The half-width between the edge lines, and the number of lanes."""
        lanes = self.lanes_left + 1 + self.lanes_right
        return (self.lane_width_m if lanes == 1 else lanes * self.lane_pitch_m) / 2, lanes

    @property
    def road_middle_m(self) -> float:
        """To the right of the middle of the car's lane."""
        return (self.edge_m(1) - self.edge_m(-1)) / 2

    def edge(self, side: int) -> tuple[Band, ...]:
        return self.left_edge if side < 0 else self.right_edge

    def paved_m(self, side: int) -> float:
        """From the middle of the car's lane to the asphalt's edge."""
        return self.edge_m(side) + sum(band.width_m for band in self.edge(side))


LAKE = Look()
JUNGLE_EDGE = (Band(0.18, WHITE), Band(0.1, (126, 124, 114)))
JUNGLE = Look(
    lane_width_m=4.44,
    lanes_left=1,
    left_edge=JUNGLE_EDGE,
    right_edge=JUNGLE_EDGE,
    kerb_m=0.0,
    rhythm_m=(2.2, 1.8),
    stripes=None,
    bridge=False,
    dirt_turn_off=False,
    asphalt=(152, 150, 147),
    grain=0.06,
    grain_m=0.015,
    grass=(108, 126, 56),
    dirt=(98, 102, 60),
    water=None,
    rock=(108, 108, 90),
    leaves=(62, 74, 28),
    zenith=(78, 108, 156),
    haze=(150, 180, 208),
    skyline="cliff",
    skyline_rise=0.45,
    hilly=True,
    relief_m=22.0,
    steepness=3.0,
    roughness=0.24,
    sun_deg=(-45.0, 46.0),
    casts_shadows=True,
    shadow=(64, 75, 97),
    scenery=(
        Planting("palm", 260, (4, 9), 22),
        Planting("pine", 120, (4, 7), 90),
        Planting("post", 70, (2.8, 3.2), 0.3, in_rows_of=7),
    ),
)


def random_look(seed: int) -> Look:
    """A road like the lake's, one like the jungle's, or a highway, in any colours and light."""
    rng = random.Random(seed)
    look = rng.choice((lake_road, jungle_road, highway))(rng)
    spread = rng.choice((0.3, 1.0, 1.0, 2.5))

    def varied(colour: Colour, amount: float = 1.0) -> Colour:
        hue, saturation, value = colorsys.rgb_to_hsv(*colour)
        return colorsys.hsv_to_rgb(
            (hue + rng.gauss(0, 0.03 * amount * spread)) % 1,
            min(saturation * rng.lognormvariate(0, 0.3 * spread), 0.85),
            min(value * rng.lognormvariate(0, 0.15 * amount * spread**0.5), 250),
        )

    brightness, shade = rng.uniform(0.55, 1.2), rng.uniform(45, 170)
    plantings = LAKE.scenery + JUNGLE.scenery if rng.random() < 0.5 else look.scenery
    return replace(
        look,
        asphalt=varied(look.asphalt, 0.7),
        cobbles=varied(look.cobbles),
        grain=look.grain * rng.uniform(0.4, 1.4),
        grain_m=look.grain_m * rng.uniform(0.6, 1.6),
        grass=varied(look.grass, 1.5),
        dirt=varied(look.dirt, 1.5),
        rock=varied(look.rock, 1.5),
        leaves=varied(look.leaves, 1.5),
        zenith=varied(look.zenith),
        haze=varied(look.haze),
        clouds=max(rng.uniform(-1, 1), 0),
        skyline=rng.choice((look.skyline, look.skyline, "hill", "cliff", "building")),
        skyline_rise=look.skyline_rise * rng.uniform(0.3, 1.6),
        relief_m=look.relief_m * rng.uniform(0.3, 1.3),
        sun_deg=(rng.uniform(0, 360), rng.uniform(25, 70)),
        casts_shadows=rng.random() < 0.65,
        shadow=(shade, shade * 1.07, shade * rng.uniform(1.05, 1.4)),
        light=(brightness * rng.gauss(1, 0.04), brightness, brightness * rng.gauss(1, 0.05)),
        scenery=tuple(kind._replace(per_km=kind.per_km * max(rng.uniform(-0.3, 1.2), 0)) for kind in plantings),
    )


def lake_road(rng: random.Random) -> Look:
    line = Band(rng.uniform(0.08, 0.2), rng.choice((YELLOW, YELLOW, WHITE)))
    verge = tuple(band._replace(width_m=band.width_m * rng.uniform(0.4, 1.5)) for band in LAKE.left_edge[1:])
    edge = rng.choice([(line, *verge)] * 5 + [(line, Band(0.4, None)), ()])
    stripe_m = rng.uniform(0.25, 0.8)
    return replace(
        LAKE,
        lane_width_m=rng.uniform(5.5, 8.0),
        left_edge=edge,
        right_edge=edge,
        kerb_m=LAKE.kerb_m * max(rng.uniform(-0.3, 1.4), 0),
        rhythm_m=(stripe_m, stripe_m),
        wall=rng.choice((LAKE.wall, LAKE.wall, (110, 104, 92))),
    )


def jungle_road(rng: random.Random) -> Look:
    edge = (Band(rng.uniform(0.1, 0.22), WHITE), Band(rng.uniform(0.02, 0.4), None))
    keeps_left = rng.random() < 0.3
    return replace(
        JUNGLE,
        lane_width_m=rng.uniform(3.5, 5.0),
        lanes_left=int(not keeps_left),
        lanes_right=int(keeps_left),
        divider=Band(rng.uniform(0.1, 0.22), WHITE, dashed=True),
        left_edge=edge,
        right_edge=edge,
        rhythm_m=(rng.uniform(1.2, 3.0), rng.uniform(1.0, 2.5)),
        barrier_m=rng.choice((0, 0, 0, 0.5)),
        wall=(130, 130, 126),
    )


def highway(rng: random.Random) -> Look:
    lanes = rng.choice((1, 2, 2, 3, 3, 4, 4))
    lanes_left = rng.randrange(lanes)
    line_m, tone, wall = rng.uniform(0.1, 0.2), rng.uniform(65, 165), rng.uniform(70, 200)

    def edge(*colours: Colour) -> tuple[Band, ...]:
        shoulder = tone * rng.uniform(0.7, 1.25)
        paving = Band(rng.uniform(0.2, 3), rng.choice((None, None, (shoulder, shoulder, shoulder * 0.95))))
        marked = (Band(line_m, rng.choice(colours), dashed=rng.random() < 0.1), paving)
        return rng.choice([marked] * 6 + [(Band(0.3, (190, 188, 180)),), ()])

    bright_yellow = (230, 190, 70)
    return replace(
        JUNGLE,
        lane_width_m=rng.uniform(3.0, 4.2),
        lanes_left=lanes_left,
        lanes_right=lanes - 1 - lanes_left,
        divider=Band(line_m, rng.choice([WHITE] * 5 + [bright_yellow]), dashed=rng.random() < 0.85),
        left_edge=edge(WHITE, bright_yellow),
        right_edge=edge(WHITE),
        rhythm_m=(rng.uniform(2, 5), rng.uniform(3, 9)),
        barrier_m=rng.choice((0, rng.uniform(0.4, 1.0))),
        wall=(wall, wall, wall * 0.95),
        asphalt=(tone, tone, tone * rng.uniform(0.92, 1.1)),
        grain=0.04,
        grass=rng.choice((JUNGLE.grass, (170, 150, 104), (70, 90, 50))),
        dirt=(150, 134, 108),
        zenith=rng.choice(((104, 150, 208), (176, 184, 196))),
        haze=LAKE.haze,
        skyline="hill",
        skyline_rise=0.08,
        hilly=False,
        relief_m=4.0,
        steepness=0.4,
        scenery=(*LAKE.scenery[:2], Planting("building", 20, (5, 18), 30), Planting("post", 20, (1.5, 4), 1)),
        traffic_per_km=rng.uniform(0, 30),
        bonnet=rng.random() < 0.25,
    )


def look_named(name: str, seed: int = 0) -> Look:
    """`lake`, `jungle`, or `random`, which alone depends on the seed."""
    return random_look(seed) if name == "random" else {"lake": LAKE, "jungle": JUNGLE}[name]
