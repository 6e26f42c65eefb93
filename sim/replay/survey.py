"""Surveying a recording: the car's path, the shape of the ground and the road's lines, from its own frames."""

import itertools
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.car import CAMERA_AHEAD_OF_BODY_M
from data.images import Picture
from data.log.odometry import Rows
from data.log.recording import Recording
from data.visual_odometry import GRID, camera_turns, grey, track_grid
from lapwise.common.cores import usable_cores
from models.lanes import LaneFinder
from models.lanes.road_lines import LinePoints, line_points
from sim.lane_position import Keep, line_kept
from sim.replay.dead_reckoning import Drive, Points, find_drives, spaced
from sim.replay.ground_lines import on_the_ground, road_from
from sim.replay.parallax import FLAT_GROUND, Parallax, profile_parallax, stereo_parallax
from sim.replay.road import Road

FLAT_SPACING_M, HILLY_SPACING_M = 2.5, 1.2  # between the frames that are looked at
FRAMES_A_JOB = 32
SAMPLED_PIECES, PIECE_M = 40, 16.0  # enough to tell which lane a driver kept
MOST_YAW_DOUBT_RAD = 0.2  # between what the pictures and the log say of one step; beyond it, tracking has failed
PROFILE_M = np.arange(1.5, 40.0)
PITCH_LAG_M = 1.2  # the car lies along the road under its wheels, which are behind the camera


@dataclass(frozen=True)
class Leg:
    """A forward drive with its road. On hills it has only the rows whose scenery was measured."""

    drive: Drive
    cameras: Points
    road: Road
    parallaxes: NDArray[np.float16] | None  # a map for each row; None on flat ground

    def __len__(self) -> int:
        return len(self.drive)

    @property
    def length_m(self) -> float:
        return float(np.ptp(self.drive.distance_m))

    def part(self, chosen: slice | Rows) -> "Leg":
        parallaxes = None if self.parallaxes is None else self.parallaxes[chosen]
        return Leg(self.drive.part(chosen), self.cameras[chosen], self.road, parallaxes)

    def parallax(self, index: int) -> Parallax:
        return FLAT_GROUND if self.parallaxes is None else self.parallaxes[index].astype(np.float32)

    def camera_places(self) -> tuple[Floats, Floats]:
        """At each row, how far along the road the camera is, and how far right of its middle."""
        return self.road.locate(self.cameras, self.drive.distance_m)

    def body_places(self) -> tuple[Floats, Floats]:
        bodies = self.cameras - CAMERA_AHEAD_OF_BODY_M * np.exp(1j * self.drive.heading_rad)
        return self.road.locate(bodies, self.drive.distance_m - CAMERA_AHEAD_OF_BODY_M)

    def seen(self) -> NDArray[np.bool_]:
        """Whether the road was seen at each row."""
        return self.road.at(self.drive.distance_m, self.road.seen) > 0.5

    def sharp_bends_m(self) -> list[float]:
        return self.road.sharp_bends_m(self.drive.distance_m[0], self.drive.distance_m[-1])


class _Look(NamedTuple):
    """What one row's frames show. The last two are measured only on hills."""

    lines: LinePoints
    track: Floats | None = None  # from the row before
    parallax: NDArray[np.float16] | None = None


def _look_at(finder: LaneFinder, drive: Drive, hilly: bool, indices: range) -> list[_Look]:
    recording, looks = drive.recording, []
    before: Picture | None = grey(recording.frame(drive.rows[indices[0] - 1])) if hilly and indices[0] else None
    for row in drive.rows[indices.start : indices.stop].tolist():
        frame = recording.frame(row)
        look = _Look(line_points(finder.probabilities(frame)))
        if hilly:
            centre = grey(frame)
            look = look._replace(track=np.full(GRID.shape, np.nan) if before is None else track_grid(before, centre))
            if all(recording.images[row]):
                sides = [grey(recording.frame(row, camera)) for camera in (1, 2)]
                look = look._replace(parallax=stereo_parallax([centre, *sides]).astype(np.float16))
            before = centre
        looks.append(look)
    return looks


def _look_along(finder: LaneFinder, drive: Drive, hilly: bool, pool: Executor) -> list[_Look]:
    jobs = [range(len(drive))[start : start + FRAMES_A_JOB] for start in range(0, len(drive), FRAMES_A_JOB)]
    return [look for job in pool.map(partial(_look_at, finder, drive, hilly), jobs) for look in job]


def _as_seen(drive: Drive, looks: Sequence[_Look]) -> tuple[Drive, Floats]:
    """The drive with the turns that its frames show, and how far its nose had risen at each row, in radians.

    A log misses much of a key press, and hills need both hard steering and exact headings.
    """
    tracks = np.array([look.track for look in looks[1:]])
    pitch_rad, _, yaw_rad = camera_turns(tracks, np.diff(drive.distance_m)).T
    logged_rad = np.diff(drive.heading_rad)
    tracked = np.abs(yaw_rad - logged_rad) < MOST_YAW_DOUBT_RAD
    heading_rad = np.cumsum([0.0, *np.where(tracked, yaw_rad, logged_rad)])
    return replace(drive, heading_rad=heading_rad), np.cumsum([0.0, *np.where(tracked, pitch_rad, 0.0)])


def _parallax_from_path(drive: Drive, pitch_rad: Floats, index: int) -> Parallax:
    ahead_m = drive.distance_m[index] + PITCH_LAG_M + PROFILE_M
    slope = np.sin(np.interp(ahead_m, drive.distance_m, pitch_rad) - pitch_rad[index])
    return profile_parallax(PROFILE_M, np.cumsum(slope))


def _flat_leg(finder: LaneFinder, drive: Drive, pool: Executor) -> Leg:
    """A few of the centre frames are enough."""
    indices = spaced(drive.distance_m, FLAT_SPACING_M)
    looks = _look_along(finder, drive.part(indices), False, pool)
    road = road_from(drive, indices, [on_the_ground(look.lines, FLAT_GROUND) for look in looks])
    return Leg(drive, drive.cameras(), road, None)


def _hilly_leg(finder: LaneFinder, drive: Drive, pool: Executor) -> Leg:
    drive = drive.part(spaced(drive.distance_m, HILLY_SPACING_M))
    looks = _look_along(finder, drive, True, pool)
    drive, pitch_rad = _as_seen(drive, looks)
    maps = [
        _parallax_from_path(drive, pitch_rad, index) if look.parallax is None else look.parallax
        for index, look in enumerate(looks)
    ]
    frames = [on_the_ground(look.lines, each.astype(np.float32)) for look, each in zip(looks, maps, strict=True)]
    road = road_from(drive, np.arange(len(drive)), frames)
    return Leg(drive, drive.cameras(), road, np.array(maps, np.float16))


def survey(recording: Recording, hilly: bool) -> list[Leg]:
    """Every forward drive of a recording, with its road."""
    finder, measure = LaneFinder(), _hilly_leg if hilly else _flat_leg
    with ThreadPoolExecutor(usable_cores()) as pool:
        return [measure(finder, drive, pool) for drive in find_drives(recording)]


def drivers_line(recordings: Sequence[Recording]) -> Keep | None:
    """The lane that the driver kept, or else the road's middle. None if no road of several lanes is seen.

    It looks at a sample of short pieces, and takes them as flat, so it is quick.
    """
    pieces = [
        drive.part(slice(start, stop))
        for recording in recordings
        for drive in find_drives(recording)
        for start, stop in itertools.pairwise([*spaced(drive.distance_m, PIECE_M), len(drive)])
        if stop - start > 2
    ]
    finder, across = LaneFinder(), [np.zeros(0)]
    with ThreadPoolExecutor(usable_cores()) as pool:
        for piece in pieces[:: max(1, len(pieces) // SAMPLED_PIECES)]:
            leg = _flat_leg(finder, piece, pool)
            half_width_m, lanes = leg.road.width_at(piece.distance_m)
            across.append((leg.body_places()[1] / half_width_m)[leg.seen() & (lanes > 1)])
    return line_kept(np.concatenate(across)) if sum(len(each) > 0 for each in across) > len(across) / 10 else None
