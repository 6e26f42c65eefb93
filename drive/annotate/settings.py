"""The settings of `drive.annotate`. Importing this is quick."""

import re
from pathlib import Path
from typing import Any

from drive.settings import DrawingSettings
from lapwise.common.errors import InputError
from lapwise.common.settings import File, Number, Option


class Region(Option[str, tuple[int, ...] | None]):
    """Left, top, width and height. Empty text stands for the whole screen."""

    def convert(self, value: Any) -> tuple[int, ...]:
        if value and not re.fullmatch(r"-?\d+,-?\d+,[1-9]\d*,[1-9]\d*", value):
            raise ValueError("give LEFT,TOP,WIDTH,HEIGHT in pixels, such as 0,40,800,600")
        return tuple(map(int, value.split(","))) if value else ()


class AnnotateSettings(DrawingSettings):
    input: File[Path | None] = File("a video, a picture or a folder of pictures", flag="INPUT", nargs="?")
    screen: Region = Region(
        "instead of INPUT, a live region of the screen (default: all of it), shown in the browser until Ctrl-C",
        nargs="?",
        const="",
        metavar="LEFT,TOP,WIDTH,HEIGHT",
    )
    out: File[Path | None] = File(
        "an .mp4, a picture or a folder (default: INPUT-annotated, unless --json or --masks is given)"
    )
    json: File[Path | None] = File("write a line of figures for each frame; - prints them")
    masks: File[Path | None] = File("write each frame's lane as a 0/255 PNG", metavar="DIR")
    camera_height: Number[float | None] = Number(0.05, 10.0, "the camera's height, for true metres", metavar="METRES")
    lane_width: Number[float | None] = Number(0.1, 20.0, "or else the lane's usual width", metavar="METRES")

    def check(self) -> None:
        if len(self.given("input", "screen")) != 1:
            raise InputError("Give either INPUT or --screen.")
        if self.camera_height:
            self.refuse(["lane_width"], "cannot go with --camera-height, since either gives the other")
        if "lanes" not in self.layers:
            self.refuse(("camera_height", "lane_width"), "needs --lanes")
        if self.input and not self.out and (self.json or self.masks):
            self.refuse(["attention"], "is only drawn on pictures, so it needs --out")
            if not self.json:
                self.refuse(("signs", "signs_model"), "needs --out or --json")

    @property
    def layers(self) -> frozenset[str]:
        layers = super().layers or frozenset({"lanes", "signs"})
        return layers | {"lanes"} if self.masks else layers
