"""The settings of a score. Importing this is quick."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from data.car import TOP_SPEED_MPH
from drive.settings import OverlaySettings
from lapwise.common.settings import File, Files, Number, PathLike, Settings, Several
from models.settings import PreprocessingSettings, as_driver
from sim.settings import TRACK_HELP, WEATHER_FORM, WEATHER_HELP, WorldSettings
from sim.world.catalogue import SCORED_TRACKS
from sim.world.weather import Weather, weather_named


class Drivers(Several[PathLike | Callable[..., Any], str | Callable[..., Any]]):
    def convert_one(self, value: Any) -> str | Callable[..., Any]:
        return as_driver(value)


class Weathers(Several[str, Weather]):
    def convert_one(self, value: Any) -> Weather:
        return weather_named(value)


class _Models(Settings, kw_only=False):
    models: Drivers = Drivers(
        "model files, folders of them, or pilots' .py files (default: the bundled pilot)", flag="MODEL", nargs="*"
    )


class ScoreSettings(OverlaySettings, WorldSettings, PreprocessingSettings, _Models):
    track: Several[PathLike | int, str] = Several(
        f"{TRACK_HELP} (may be repeated; default: {' and '.join(SCORED_TRACKS)})", action="append"
    )
    weather: Weathers = Weathers(
        f"{WEATHER_HELP}. Repeat it to see where a model starts to fail", action="append", metavar=WEATHER_FORM
    )
    speed: Number[float] = Number(1.0, TOP_SPEED_MPH, "the speed to hold on the built-in tracks", 20.0, "MPH")
    log: Files = Files("replay this log, or folder of logs, instead of a track (may be repeated)", action="append")
    report: File[Path | None] = File("show the models' drives on one page", ".html")
    csv: File[Path | None] = File("write the ranked table, for a grade book", ".csv")
    record: File[Path | None] = File("write a video of each model's drive in turn", ".mp4")
    pitch: Number[float] = Number(-10.0, 10.0, "in a replay, point the camera this much lower", 0.0, "DEGREES")

    def check(self) -> None:
        if self.log:
            only_on_tracks = "track", "speed", "look", "reverse", "laps", "seed", "weather", "no_shadows"
            self.refuse(only_on_tracks, "cannot go with --log, since a replay keeps to the recorded road and speed")
        else:
            self.refuse(["pitch"], "needs --log")
        if not self.record:
            self.refuse(OverlaySettings.options(), "needs --record")
        if self.models and all(map(callable, self.models)):
            self.refuse(PreprocessingSettings.options(), "is only for a model that is given as a file")
