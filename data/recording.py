"""A recording as every command sees it, whatever form its log was saved in."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from data.camera import Floats


class Problem(NamedTuple):
    """Why a line of the log was left out."""

    line: int
    reason: str


@dataclass(frozen=True)
class Recording:
    """The good rows of one log, in the order of the file. Arrays have one entry a row."""

    source: Path
    images: list[tuple[str, str | None, str | None]]  # paths that exist: centre, left, right
    steering: Floats  # -1 to 1, positive right
    throttle: Floats
    brake: Floats
    speed_mph: Floats
    time_s: Floats  # from the images' names; NaN where they carry no time
    lines: list[int]  # each row's line in the log, from 1
    stretches: list[range]  # runs of rows with no gap in time; together they hold every row
    problems: list[Problem]

    def __len__(self) -> int:
        return len(self.images)
