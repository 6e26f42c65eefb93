"""Building the world and the simulation that some settings describe."""

from pathlib import Path

from lapwise.common.errors import InputError
from lapwise.common.settings import MAX_SEED, PathLike
from sim.render.renderer import Renderer
from sim.settings import TrackSettings
from sim.simulation import Simulation
from sim.world.catalogue import DEFAULT_TRACK, LOOKS, TRACKS
from sim.world.themes import look_named
from sim.world.track_generator import generated_track
from sim.world.waypoints import read_track
from sim.world.world import World


def open_world(
    track: PathLike | int = DEFAULT_TRACK, look: str | None = None, seed: int = 0, reverse: bool = False
) -> Renderer:
    """`track` is a name, a number or a file, as for --track."""
    track, own_look, track_seed = str(track), LOOKS[0], 0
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
    return Renderer(World(course.reversed() if reverse else course, look_named(look or own_look, seed), seed))


def open_simulation(settings: TrackSettings) -> Simulation:
    world = open_world(settings.track, settings.look, settings.seed, settings.reverse)
    return Simulation(world, settings.laps, settings.delay / 1000)
