"""The settings of the built-in simulator, and what it and the server agree on. Importing this is quick."""

from pathlib import Path

from data.car import TOP_SPEED_MPH
from lapwise.common.settings import MAX_SEED, Choice, File, Flag, Number, Option, PathLike, Settings
from sim.world.catalogue import DEFAULT_TRACK, LOOKS, TRACKS
from sim.world.weather import CLEAR, KINDS, USUAL_STRENGTH, Weather, weather_named

DEFAULT_HOST = "127.0.0.1"  # Unity connects to this address and port, and no other
DEFAULT_PORT = 4567
CLOCK_FIELD = "lapwise_time_s"  # in the telemetry of a built-in simulator that outruns the real clock
TRACK_HELP = f"{', '.join(TRACKS)}, a number to generate one from, or a CSV file of x,y waypoints in metres"
WEATHER_HELP = f"{', '.join(KINDS)}; add a strength from 0 to 1, as in fog:0.9, or it is {USUAL_STRENGTH}"
WEATHER_FORM = "KIND[:STRENGTH]"


class WeatherOption(Option[str | Weather, Weather]):
    def convert(self, value: object) -> Weather:
        return weather_named(value)


class WorldSettings(Settings):
    heading = "built-in simulator"

    look: Choice[str | None] = Choice(LOOKS, "the scenery (default: a named track's own, or else lake)")
    reverse: Flag = Flag("drive the other way round")
    no_shadows: Flag = Flag("cast no shadows, as on Unity's lowest graphics setting")
    laps: Number[float] = Number(0.01, 1000.0, "laps, or part of one", 1.0)
    seed: Number[int] = Number(0, MAX_SEED, "varies the scenery, and chooses the random look", 0)
    delay: Number[float] = Number(0.0, 2000.0, "milliseconds added before each reply takes effect", 0.0, "MS")


class TrackSettings(WorldSettings):
    heading = WorldSettings.heading

    track: Option[PathLike | int, str] = Option(TRACK_HELP, DEFAULT_TRACK)
    weather: WeatherOption = WeatherOption(WEATHER_HELP, CLEAR, metavar=WEATHER_FORM)


class RecordSettings(TrackSettings):
    heading = "recording"

    record: File[Path] = File("write driving_log.csv and IMG/ there", metavar="FOLDER")
    masks: Flag = Flag("also write each picture's exact lane mask in masks/")
    speed: Number[float] = Number(1.0, TOP_SPEED_MPH, "the expert's speed", 20.0, "MPH")
    wander: Number[float] = Number(
        0.0, 10.0, "now and then move the car up to this far aside, to record its way back", 0.0, "METRES"
    )


class RemoteSettings(TrackSettings):
    heading = "connecting to a server"

    host: Option[str, str] = Option("the server's address", DEFAULT_HOST)
    port: Number[int] = Number(1, 65535, "the server's port", DEFAULT_PORT)
    real_time: Flag = Flag("go no faster than a real car would")
