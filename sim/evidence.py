"""What a report shows of a model's drive: its path, its steering, and the frames before each miss.

It is plain data, and small, so that a whole class's can be kept and passed between processes.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.images import Picture, encode_jpeg

LEAD_UP_M = (16.0, 8.0, 0.0)
JPEG_QUALITY = 55
MAP_GAP_M = 25.0
SAME_MISS_M = 30.0  # leaving the lane and then the road within this distance is one miss


class Driven(Protocol):
    """A replayed leg or a built-in lap. Arrays have an entry for each frame, and lists hold frames' indices."""

    @property
    def points(self) -> NDArray[np.complex128]: ...
    @property
    def distance_m(self) -> Floats: ...
    @property
    def offset_m(self) -> Floats: ...
    @property
    def steering(self) -> Floats: ...
    @property
    def logged_steering(self) -> Floats | None: ...
    @property
    def judged(self) -> NDArray[np.bool_]: ...
    @property
    def put_back(self) -> list[int]: ...
    @property
    def departures(self) -> list[int]: ...
    def view(self, index: int) -> Picture: ...
    def place(self, index: int) -> str: ...


class Miss(NamedTuple):
    point: complex
    left_road: bool
    words: str
    frames: list[tuple[bytes, str]]  # JPEGs, with their captions


class Evidence(NamedTuple):
    """Several legs have no common map, so they are laid out on a grid, and their distances run on from each other."""

    line: str  # what the offsets are measured from
    paths: list[NDArray[np.complex128]]
    offsets_m: list[Floats]  # NaN where the car was not judged
    along_m: Floats
    steering: Floats
    logged_steering: Floats | None
    misses: list[Miss]
    side_response: Floats | None = None  # see `sim.replay.reliability.side_response`


def signed(number: float, decimals: int = 2) -> str:
    return f"{number:+z.{decimals}f}"


def _frames(drive: Driven, first: int, last: int) -> list[tuple[bytes, str]]:
    """The lead-up starts after the car was last put back, so that it shows no recovery that never happened."""
    since = max((index + 1 for index in drive.put_back if index < first), default=0)
    wanted_m = drive.distance_m[[first, first, last]] - np.array(LEAD_UP_M)
    indices = [*np.searchsorted(drive.distance_m, wanted_m[:-1]).clip(since, last).tolist(), last]
    frames = []
    for index in dict.fromkeys(indices):
        when = "at the miss" if index == last else f"{drive.distance_m[last] - drive.distance_m[index]:.0f} m before"
        caption = f"{when}: offset {signed(drive.offset_m[index], 1)} m, steering {signed(drive.steering[index])}"
        frames.append((encode_jpeg(drive.view(index), JPEG_QUALITY), caption))
    return frames


def _misses(drive: Driven, path: NDArray[np.complex128]) -> list[Miss]:
    off_road = [index for index in drive.put_back if drive.judged[index]]
    spans = {index: index for index in drive.departures}  # the first and last frame of each miss
    for last in off_road:
        since = max((index for index in drive.put_back if index < last), default=-1)
        first = max((index for index in drive.departures if since < index <= last), default=last)
        spans[first if drive.distance_m[last] - drive.distance_m[first] <= SAME_MISS_M else last] = last
    misses = []
    for first, last in sorted(spans.items()):
        side = "right" if drive.offset_m[last] > 0 else "left"
        words = f"Left the {'road' if last in off_road else 'lane'} to the {side} at {drive.place(last)}"
        misses.append(Miss(complex(path[last]), last in off_road, words, _frames(drive, first, last)))
    return misses


def _side_by_side(paths: Sequence[NDArray[np.complex128]]) -> list[NDArray[np.complex128]]:
    """In rows, each about as long as the whole is high."""
    sizes_m = np.array([(np.ptp(path.real), np.ptp(path.imag)) for path in paths]) + MAP_GAP_M
    longest_row_m = max(1.6 * np.sqrt(sizes_m.prod(axis=1).sum()), sizes_m[:, 0].max())
    moved, left_m, top_m, bottom_m = [], 0.0, 0.0, 0.0
    for path, (width_m, height_m) in zip(paths, sizes_m, strict=True):
        if left_m + width_m > longest_row_m:
            left_m, top_m = 0.0, bottom_m
        moved.append(path + complex(left_m - path.real.min(), top_m - path.imag.max()))
        left_m, bottom_m = left_m + width_m, min(bottom_m, top_m - height_m)
    return moved


def evidence_of(drives: Sequence[Driven], line: str, side_response: Floats | None = None) -> Evidence:
    paths = _side_by_side([drive.points for drive in drives])
    logged = [steering for drive in drives if (steering := drive.logged_steering) is not None]
    return Evidence(
        line,
        paths,
        [np.where(drive.judged, drive.offset_m, np.nan) for drive in drives],
        np.cumsum(np.concatenate([np.diff(drive.distance_m, prepend=drive.distance_m[0]) for drive in drives])),
        np.concatenate([drive.steering for drive in drives]),
        np.concatenate(logged) if logged else None,
        [miss for drive, path in zip(drives, paths, strict=True) for miss in _misses(drive, path)],
        side_response,
    )
