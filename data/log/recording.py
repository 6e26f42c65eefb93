"""A recording as every command sees it, whatever form its log was saved in."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import simplejpeg

from data.arrays import Floats
from data.camera import HEIGHT, WIDTH
from data.images import Picture, read_picture
from lapwise.common.errors import InputError

END_OF_JPEG = b"\xff\xd9"


def read_frame(path: str) -> Picture:
    """A camera frame. Damage that a JPEG decoder can step over is let through, so that a long job survives it."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            content = file.read()
        has_end = content.endswith(END_OF_JPEG) or END_OF_JPEG in content
        quick = has_end and simplejpeg.decode_jpeg_header(content, strict=False)[:2] == (HEIGHT, WIDTH)
        frame: Picture = simplejpeg.decode_jpeg(content, strict=False) if quick else read_picture(path)
    except ValueError:
        frame = read_picture(path)
    if frame.shape[:2] != (HEIGHT, WIDTH):
        raise InputError(f"{path} is {frame.shape[1]}x{frame.shape[0]}, not the simulator's {WIDTH}x{HEIGHT}.")
    return frame


class Problem(NamedTuple):
    """Why a line of the log was left out."""

    line: int
    reason: str  # the same words for every line with this fault
    detail: str = ""

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}" + (f" ({self.detail})" if self.detail else "")


@dataclass(frozen=True)
class Recording:
    """The good rows of one log, in the file's order unless it was shuffled. Arrays have one entry a row."""

    source: Path
    images: list[tuple[str, str | None, str | None]]  # paths of whole frames: centre, left, right
    steering: Floats  # -1 to 1, positive right
    throttle: Floats
    brake: Floats
    speed_mph: Floats
    time_s: Floats  # from the images' names; NaN where they carry no time
    lines: list[int]  # each row's line in the log, from 1
    stretches: list[range]  # runs with no gap in time, together holding every row; a row with no time stands alone
    problems: list[Problem]

    def __len__(self) -> int:
        return len(self.images)

    def frame(self, row: int, camera: int = 0) -> Picture:
        """A row's picture from the centre (0), left (1) or right (2) camera."""
        path = self.images[row][camera]
        if path is None:
            raise InputError(f"Line {self.lines[row]} of {self.source} has no side images.")
        return read_frame(path)
