"""Pictures in order, from a video, a picture file, a folder of them or the screen."""

import itertools
import math
import re
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, NoReturn

import av
import cv2
import mss
import numpy as np

from data.downloads import refuse_packed, refuse_placeholder
from data.images import MAX_PIXELS, PICTURE_SUFFIXES, Picture, count_frames, read_animation, read_picture
from data.unity_text import time_in_name
from drive.media.mp4 import LONGEST_GAP_S, USUAL_STEP_S
from lapwise.common.errors import InputError, explain
from lapwise.common.messages import first_few, say
from lapwise.common.progress import progress

# Files that usually lie beside pictures, and so are not reported as left out.
COMPANION_SUFFIXES = frozenset({".csv", ".json", ".jsonl", ".txt", ".md", ".html", ".xml", ".db", ".ini"})
NEVER_ANIMATED = frozenset({".jpg", ".jpeg"})
SCREEN_FRAME_S = 1 / 30


class SourceFrame(NamedTuple):
    name: str | int  # the file's name, or the index in a video
    picture: Picture
    time_s: float
    follows: bool | None  # whether it is the moment after the frame before it; None outside a sequence


@dataclass(frozen=True)
class Source:
    frames: Iterator[SourceFrame]
    count: int | None
    is_video: bool = False
    files: list[Path] = field(default_factory=list)  # that it is read from

    def process(self, job: str, handle: Callable[[SourceFrame], None], stop: threading.Event) -> int:
        """Hand over each frame until `stop` is set, showing the progress of `job`. Returns how many were done."""
        done = 0
        with progress(job, self.count) as advance:
            for frame in self.frames:
                handle(frame)
                done += 1
                advance(1)
                if stop.is_set():
                    break
        return done

    def stop_after(self, done: int, outputs: list[Path]) -> NoReturn:
        """Say how much was kept, and pass on the Ctrl-C that was held back while the outputs were finished."""
        share = f"{done:,} of {self.count:,}" if self.count else f"{done:,}"
        say(f"Stopped after {share} frames. They are kept in {' and '.join(map(str, outputs))}.")
        raise KeyboardInterrupt


def picture_files(folder: Path) -> list[Path]:
    """In natural order, which for frames named by time is the order of time. Other files are named as left out."""
    shown = sorted(file for file in folder.iterdir() if file.name[0] != ".")
    files = [file for file in shown if file.suffix.lower() in PICTURE_SUFFIXES]
    expected = PICTURE_SUFFIXES | COMPANION_SUFFIXES
    if others := [file.name for file in shown if file.suffix.lower() not in expected and file.is_file()]:
        say(f"Left out {len(others):,} in {folder} that are not named as readable pictures: {first_few(others)}")
    if not files:
        hint = f" Try {folder / 'IMG'}." if (folder / "IMG").is_dir() else ""
        raise InputError(f"There are no pictures in {folder}.{hint}")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.name))


def picture_sequence(files: list[Path], per_second: float | None = None) -> Source:
    """Times come from the names where they can, unless `per_second` is given. Unreadable files are left out."""

    def frames() -> Iterator[SourceFrame]:
        last_s, errors, animations = math.nan, [], []
        for index, file in enumerate(files):
            try:
                picture = read_picture(file)
                if _is_animated(file):
                    animations.append(file.name)
            except InputError as error:
                errors.append(error)
                continue
            named_s = time_in_name(file.name)
            counted_s = index / per_second if per_second else index * USUAL_STEP_S
            time_s = counted_s if per_second or math.isnan(named_s) else named_s
            in_sequence = 0 < named_s - last_s <= LONGEST_GAP_S / 2
            yield SourceFrame(file.name, picture, time_s, True if in_sequence else None)
            last_s = named_s
        if len(errors) == len(files):
            raise errors[0]
        if errors:
            say(f"Left out {len(errors)} of {len(files)} files. The first: {errors[0]}")
        if animations:
            say(f"Left out all but the first frame of {first_few(animations)}. Give an animation by itself.")

    return Source(frames(), len(files), files=files)


def _is_animated(file: Path) -> bool:
    return file.suffix.lower() not in NEVER_ANIMATED and count_frames(file) > 1


def animation(path: Path) -> Source:
    """A GIF, or another picture file with many frames."""

    def frames() -> Iterator[SourceFrame]:
        time_s = 0.0
        for index, (picture, shown_s) in enumerate(read_animation(path)):
            yield SourceFrame(index, picture, time_s, index > 0)
            time_s += shown_s or USUAL_STEP_S

    return Source(frames(), count_frames(path), is_video=True, files=[path])


def _as_shown(frame: av.VideoFrame, pixel_shape: float) -> Picture:
    """Upright, and with square pixels. `pixel_shape` is a stored pixel's width over its height."""
    columns = max(1, round(frame.width * pixel_shape))
    if columns * frame.height > MAX_PIXELS:
        raise InputError(f"The video's frames are shown at over the limit of {MAX_PIXELS:,} pixels. Make it smaller.")
    picture = frame.to_ndarray(format="rgb24", width=columns, height=frame.height)
    return np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)), np.uint8)


def video(path: Path) -> Source:
    file = path.open("rb")
    try:
        # With no protocols allowed, a playlist cannot make FFmpeg open other files or hosts.
        container = av.open(file, "r", options={"protocol_whitelist": "none"})
        stream = container.streams.video[0]
    except (av.FFmpegError, IndexError, OSError) as error:
        file.close()
        refuse_placeholder(path)
        refuse_packed(path)
        raise InputError(f"{path} is not a video or a picture that can be read.") from error
    stream.codec_context.thread_type = "AUTO"
    stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
    pixel_shape = float(stream.sample_aspect_ratio or 1)

    def frames() -> Iterator[SourceFrame]:
        index, reason = -1, "it has no frames"
        with file, container:
            try:
                for index, frame in enumerate(container.decode(stream)):
                    time_s = index * USUAL_STEP_S if frame.time is None else frame.time
                    yield SourceFrame(index, _as_shown(frame, pixel_shape), time_s, index > 0)
            except av.FFmpegError as error:
                reason = explain(error)
                if index >= 0:
                    say(f"{path} is damaged after frame {index} ({reason}).")
        if index < 0:
            raise InputError(f"{path} cannot be read ({reason}).")

    return Source(frames(), stream.frames or None, is_video=True, files=[path])


def open_source(path: Path) -> Source:
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}.")
    if path.is_dir():
        return picture_sequence(picture_files(path))
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        return video(path)
    return animation(path) if _is_animated(path) else picture_sequence([path])


def screen_source(region: tuple[int, ...]) -> Source:
    """`region` is left, top, width and height; empty for the whole first monitor."""
    try:
        screen = mss.MSS()
        area = dict(zip(("left", "top", "width", "height"), region, strict=True)) if region else screen.monitors[1]
        screen.grab(area)
    except mss.ScreenShotError as error:
        raise InputError(
            f"The screen cannot be captured ({error}). The region must lie on it, and Linux needs X11."
        ) from error

    def frames() -> Iterator[SourceFrame]:
        with screen:
            for index in itertools.count():
                time_s = time.monotonic()
                picture = cv2.cvtColor(np.asarray(screen.grab(area)), cv2.COLOR_BGRA2RGB)
                yield SourceFrame(index, np.asarray(picture, np.uint8), time_s, index > 0)
                time.sleep(max(0.0, time_s + SCREEN_FRAME_S - time.monotonic()))

    return Source(frames(), None, is_video=True)
