"""Choosing a world on the command line. Nothing heavy is imported until one is built."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lapwise.common.cli import between
from lapwise.common.errors import InputError
from lapwise.common.settings import Choice, Flag, Number, Settings

if TYPE_CHECKING:
    from sim.render.renderer import World
    from sim.simulation import Simulation

LOOKS = ("lake", "jungle", "random")
MAX_SEED = 2**32 - 1


class NamedTrack(NamedTuple):
    look: str
    seed: int
    length_m: float
    clockwise: bool = False


# The seeds are far from the small numbers that people pick, so that nobody trains on these by accident.
TRACKS = {
    "lake": NamedTrack("lake", 900_001, 700),
    "shore": NamedTrack("lake", 900_002, 550, clockwise=True),
    "pines": NamedTrack("lake", 900_003, 550),
    "jungle": NamedTrack("jungle", 900_004, 600),
    "gorge": NamedTrack("jungle", 900_005, 500, clockwise=True),
    "palms": NamedTrack("jungle", 900_006, 500, clockwise=True),
}
DEFAULT_TRACK = "lake"


TRACK_HELP = f"{', '.join(TRACKS)}, a number to generate one from, or a CSV file of x,y waypoints in metres"


class WorldSettings(Settings):
    heading = "built-in simulator"

    look: Choice[str | None] = Choice(LOOKS, "the scenery (default: a named track's own, or else lake)")
    reverse: Flag = Flag("drive the other way round")
    laps: Number[float] = Number(0.01, 1000.0, "laps, or part of one", 1.0)
    seed: Number[int] = Number(0, MAX_SEED, "varies the scenery, and chooses the random look", 0)
    delay: Number[float] = Number(0.0, 2000.0, "milliseconds added before each reply takes effect", 0.0, "MS")


def add_world_options(parser: argparse.ArgumentParser, *, several_tracks: bool = False) -> None:
    group = parser.add_argument_group("built-in simulator")
    group.add_argument(
        "--track",
        action="append" if several_tracks else "store",
        help=f"{', '.join(TRACKS)}, a number to generate one from, or a CSV file of x,y waypoints in metres "
        + ("(may be repeated; default: all the named ones)" if several_tracks else f"(default: {DEFAULT_TRACK})"),
    )
    group.add_argument("--look", choices=LOOKS, help="the scenery (default: a named track's own, or else lake)")
    group.add_argument("--reverse", action="store_true", help="drive the other way round")
    group.add_argument(
        "--laps", type=between(0.01, 1000.0), default=1.0, metavar="N", help="laps, or part of one (default: 1)"
    )
    group.add_argument(
        "--seed",
        type=between(0, MAX_SEED),
        default=0,
        metavar="N",
        help="varies the scenery, and chooses the random look (default: 0)",
    )
    group.add_argument(
        "--delay",
        type=between(0.0, 2000.0),
        default=0.0,
        metavar="MS",
        help="milliseconds added before each reply takes effect (default: 0)",
    )


def open_world(track: str = DEFAULT_TRACK, look: str | None = None, seed: int = 0, reverse: bool = False) -> "World":
    """`track` is a name, a number or a file, as for --track."""
    from sim.render.renderer import World
    from sim.world.themes import look_named
    from sim.world.track import generated_track, read_track

    own_look, track_seed = LOOKS[0], 0
    if track in TRACKS:
        own_look, track_seed, length_m, clockwise = TRACKS[track]
        course, reverse = generated_track(track_seed, length_m), reverse != clockwise
    elif track.isdecimal() and len(track) <= len(str(MAX_SEED)):
        track_seed = int(track)
        course = generated_track(track_seed)
    elif Path(track).is_file():
        course = read_track(Path(track))
    else:
        raise InputError(f"There is no track {track!r}. Give {', '.join(TRACKS)}, a number, or a file of waypoints.")
    seed += track_seed
    return World(course.reversed() if reverse else course, look_named(look or own_look, seed), seed)


def open_simulation(args: argparse.Namespace, world: "World | None" = None) -> "Simulation":
    """The simulation that the options describe. A `world` that is already built saves building it again."""
    from sim.simulation import Simulation

    world = world or open_world(args.track or DEFAULT_TRACK, args.look, args.seed, args.reverse)
    return Simulation(world, args.laps, args.delay / 1000)
