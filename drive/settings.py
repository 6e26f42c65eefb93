"""The settings of `drive`, and of the overlays that every command that draws shares. Importing this is quick."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from data.car import DEFAULT_SPEED_MPH, TOP_SPEED_MPH
from lapwise.common.settings import File, Files, Flag, Number, Option, PathLike, Settings
from models.settings import PreprocessingSettings, as_driver
from sim.settings import DEFAULT_HOST, DEFAULT_PORT, TrackSettings

LAYERS = ("lanes", "signs", "attention")


class OverlaySettings(Settings):
    heading = "overlays"

    lanes: Flag = Flag("show the lane, the offset from its middle and a departure warning")
    signs: Flag = Flag("show traffic signs, with their names")
    attention: Flag = Flag("show what the steering network looks at")
    lanes_model: File[Path | None] = File("your own lane model; implies --lanes")
    signs_model: Files = Files(
        "your own sign classifier or finder (repeat for both); implies --signs", action="append", metavar="FILE"
    )

    @property
    def layers(self) -> frozenset[str]:
        return frozenset(layer for layer in LAYERS if self.given(layer, f"{layer}_model"))


class DrawingSettings(OverlaySettings, PreprocessingSettings):
    """For the commands that draw on pictures that are already there. Only attention needs a steering model."""

    model: File[Path | None] = File("whose attention to show (default: the bundled pilot's)")

    def check(self) -> None:
        if not self.attention:
            self.refuse(("model", *PreprocessingSettings.options()), "needs --attention")


class Driver(Option[PathLike | Callable[..., Any], str | Callable[..., Any] | None]):
    def convert(self, value: Any) -> str | Callable[..., Any]:
        return as_driver(value)


class _PilotAndFolder(Settings, kw_only=False):
    pilot: Driver = Driver(
        "a Keras model, or a .py file that defines steer(frame) (default: the bundled pilot)", flag="MODEL", nargs="?"
    )
    folder: File[Path | None] = File("record the frames and a CSV into this folder", flag="FOLDER", nargs="?")


class ServeSettings(OverlaySettings, TrackSettings, PreprocessingSettings, _PilotAndFolder):
    speed: Number[float] = Number(0.0, TOP_SPEED_MPH, "the speed to hold", DEFAULT_SPEED_MPH, "MPH")
    host: Option[str, str] = Option("0.0.0.0 admits other machines", DEFAULT_HOST)
    port: Number[int | None] = Number(0, 65535, f"(default: {DEFAULT_PORT}, or a free one with --sim)")
    record: File[Path | None] = File("write a video of the drive", ".mp4")
    frames: File[Path | None] = File("the same as FOLDER, for the bundled pilot", metavar="FOLDER")
    sim: Flag = Flag("drive the built-in simulator, then print the result")
    open: Flag = Flag("open the dashboard; --sim then runs in real time")
    obey_signs: Flag = Flag("keep to the speed limits that the car reads")

    def check(self) -> None:
        if not self.sim:
            self.refuse(TrackSettings.options(), "is one of the options that need --sim")
        if self.folder:
            self.refuse(["frames"], "is the same as FOLDER. Give one of them")
        if callable(self.pilot):
            self.refuse(PreprocessingSettings.options(), "is only for a model that is given as a file")
