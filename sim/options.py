"""Building the world and the simulation that some settings describe."""

from pathlib import Path

from lapwise.common.errors import InputError
from lapwise.common.settings import MAX_SEED, PathLike
from sim.render.renderer import Renderer
from sim.settings import TrackSettings, WorldSettings
from sim.simulation import Simulation
from sim.world.catalogue import DEFAULT_TRACK, LOOKS, TRACKS, NamedTrack
from sim.world.themes import LAKE, look_named
from sim.world.track_generator import DEFAULT_LENGTH_M, generated_track
from sim.world.unity_tracks import UNITY_TRACKS
from sim.world.waypoints import read_track
from sim.world.weather import Weather
from sim.world.world import World


def open_world(
    track: PathLike | int = DEFAULT_TRACK,
    look: str | None = None,
    seed: int = 0,
    reverse: bool = False,
    weather: str | Weather | None = None,
    no_shadows: bool = False,
    signs: bool = False,
) -> Renderer:
    """The arguments are the options of the same names. Unity's tracks have no signs unless `signs` adds them."""
    settings = TrackSettings(track=track, look=look, seed=seed, weather=weather)
    track, from_file = settings.track, False
    if track in TRACKS:
        named = TRACKS[track]
    elif track.isdecimal() and len(track) <= len(str(MAX_SEED)):
        named = NamedTrack(LOOKS[0], int(track), DEFAULT_LENGTH_M)
    elif from_file := Path(track).is_file():
        named = NamedTrack(LOOKS[0], 0)
    else:
        raise InputError(f"There is no track {track!r}. Give {', '.join(TRACKS)}, a number, or a file of waypoints.")
    seed = settings.seed + named.seed
    theme = look_named(settings.look or named.look, seed)
    if track in UNITY_TRACKS:
        middle, layout = UNITY_TRACKS[track](reverse)
        lane = middle.moved(-theme.road_middle_m) if theme.road_middle_m else middle
        world = World(lane, theme, seed, layout if theme == LAKE else None, signs)
    else:
        hilly = (look_named(named.look) if track in TRACKS else theme).hilly  # a named track keeps its shape
        lane = read_track(Path(track)) if from_file else generated_track(named.seed, named.length_m, hilly)
        world = World(lane.reversed() if reverse != named.clockwise else lane, theme, seed)
    return Renderer(world, weather=settings.weather, shadows=not no_shadows)


def world_of(settings: WorldSettings, track: str, weather: Weather | None = None, signs: bool = False) -> Renderer:
    return open_world(track, settings.look, settings.seed, settings.reverse, weather, settings.no_shadows, signs)


def open_simulation(settings: TrackSettings, signs: bool = False) -> Simulation:
    return Simulation(world_of(settings, settings.track, settings.weather, signs), settings.laps, settings.delay / 1000)
