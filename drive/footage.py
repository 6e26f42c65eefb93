"""Pictures in order, from a video, a picture file or a folder of them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from data.images import MAX_PIXELS, PICTURE_SUFFIXES, Picture, read_picture
from data.recording import time_in_name
from drive.mp4 import LONGEST_GAP_S, USUAL_STEP_S
from lapwise.command import say
from lapwise.errors import InputError, explain


class Shot(NamedTuple):
    name: str | int  # the file's name, or the index in a video
    picture: Picture
    time_s: float
    follows: bool | None  # whether it is the moment after the shot before it; None outside a sequence


@dataclass(frozen=True)
class Footage:
    shots: Iterator[Shot]
    count: int | None
    is_video: bool = False


def picture_files(folder: Path) -> list[Path]:
    """In natural order, which for frames named by time is the order of time."""
    files = [file for file in folder.iterdir() if file.suffix.lower() in PICTURE_SUFFIXES and file.name[0] != "."]
    if not files:
        hint = f" Try {folder / 'IMG'}." if (folder / "IMG").is_dir() else ""
        raise InputError(f"There are no pictures in {folder}.{hint}")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.name))


def stills(files: list[Path], per_second: float | None = None) -> Footage:
    """Times come from the names where they can, unless `per_second` is given. Unreadable files are left out."""

    def shots() -> Iterator[Shot]:
        last_s, errors = math.nan, []
        for index, file in enumerate(files):
            try:
                picture = read_picture(file)
            except InputError as error:
                errors.append(error)
                continue
            named_s = time_in_name(file.name)
            counted_s = index / per_second if per_second else index * USUAL_STEP_S
            time_s = counted_s if per_second or math.isnan(named_s) else named_s
            yield Shot(file.name, picture, time_s, 0 < named_s - last_s <= LONGEST_GAP_S / 2 or None)
            last_s = named_s
        if len(errors) == len(files):
            raise errors[0]
        if errors:
            say(f"Left out {len(errors)} of {len(files)} files. The first: {errors[0]}")

    return Footage(shots(), len(files))


def video(path: Path) -> Footage:
    file = path.open("rb")
    try:
        # With no protocols allowed, a playlist cannot make FFmpeg open other files or hosts.
        container = av.open(file, "r", options={"protocol_whitelist": "none"})
        stream = container.streams.video[0]
    except (av.FFmpegError, IndexError, OSError) as error:
        file.close()
        raise InputError(f"{path} is not a video or a picture that can be read.") from error
    stream.codec_context.thread_type = "AUTO"
    stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}

    def shots() -> Iterator[Shot]:
        index, reason = -1, "it has no frames"
        with file, container:
            try:
                for index, frame in enumerate(container.decode(stream)):
                    upright = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                    time_s = index * USUAL_STEP_S if frame.time is None else frame.time
                    yield Shot(index, np.ascontiguousarray(upright, np.uint8), time_s, index > 0)
            except av.FFmpegError as error:
                reason = explain(error)
                if index >= 0:
                    say(f"{path} is damaged after frame {index} ({reason}).")
        if index < 0:
            raise InputError(f"{path} cannot be read ({reason}).")

    return Footage(shots(), stream.frames or None, is_video=True)


def open_footage(path: Path) -> Footage:
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}.")
    if path.is_dir():
        return stills(picture_files(path))
    return stills([path]) if path.suffix.lower() in PICTURE_SUFFIXES else video(path)
