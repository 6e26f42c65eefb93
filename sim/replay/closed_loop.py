"""Closed-loop replay: a model steers a virtual car beside the recorded one, and sees the frames redrawn from there."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.camera import CAMERA_RIGHT_M, HEIGHT, PITCH_RAD, WIDTH, YAW_RAD, Camera
from data.car import CAMERA_AHEAD_OF_BODY_M, CAMERA_AHEAD_OF_PIVOT_M, Pose, pursue
from data.images import Picture
from models.pilot.pilot import Command, always_straight, with_clock, within_limits
from sim.lane_position import DESCRIPTIONS, Keep, lane_room_m, line_kept, line_m, road_room_m
from sim.replay.reproject import Window, nearest_camera, view_from
from sim.replay.survey import Leg
from sim.score import Score, Tally, Watch

# A view is true enough if it is this near a recorded camera, and so is the spot that it looks at, this far ahead.
REACH_M, REACH_AHEAD_M, LOOKED_AT_M = 2.8, 3.0, 6.0
# Where the recorded driver strayed so far that the line itself takes this share of the reach, a car that is out of
# reach but this near the line is carried past.
STRAYED_FROM, CARRIED_WITHIN_M = 0.7, 1.0
# A car that leaves the road this soon after its last true view was already on its way off. Flat ground is
# redrawn exactly, so there a view out of reach only loses its edges.
COMMITTED_ON_HILLS_M, COMMITTED_ON_THE_FLAT_M = 6.0, 20.0
ACROSS_THE_ROAD_RAD = math.radians(50)  # a car that points this far from the road's direction has left it
ALL_ROWS = range(HEIGHT)


@dataclass(frozen=True)
class Trace:
    """One leg as a model drove it. Arrays have an entry for each of the leg's rows."""

    leg: Leg
    keep: Keep  # the line that offsets are measured from
    viewers: list[Camera]
    right_m: Floats  # of the road's middle
    steering: Floats
    judged: NDArray[np.bool_]
    put_back: list[int]  # where the car left the road, judged or not

    @cached_property
    def width(self) -> tuple[Floats, Floats]:
        """The road's half-width and number of lanes."""
        return self.leg.road.width_at(self.leg.drive.distance_m)

    @cached_property
    def offset_m(self) -> Floats:
        return self.right_m - line_m(self.keep, *self.width)

    @property
    def off_road(self) -> list[int]:
        return [index for index in self.put_back if self.judged[index]]

    @property
    def departures(self) -> list[int]:
        return self._tallied[1]

    @property
    def score(self) -> Score:
        return self._tallied[0]

    @cached_property
    def _tallied(self) -> tuple[Score, list[int]]:
        drive, tally, departures = self.leg.drive, Tally(), []
        step_m, step_s = (
            np.diff(values, prepend=values[0]) for values in (drive.distance_m, drive.recording.time_s[drive.rows])
        )
        frames = np.column_stack([self.offset_m, lane_room_m(*self.width), step_m, step_s, self.steering]).tolist()
        off_road = set(self.off_road)
        for index, frame in enumerate(frames):
            if not self.judged[index]:
                tally.skip(float(step_m[index]))
                continue
            tally.add(*frame)
            if tally.departed:
                departures.append(index)
            if index in off_road:
                tally.leave_road()
        return tally.score(), departures

    @property
    def points(self) -> NDArray[np.complex128]:
        return self.leg.cameras

    @property
    def distance_m(self) -> Floats:
        return self.leg.drive.distance_m

    @property
    def line(self) -> str:
        """What the offsets are measured from, in words."""
        return DESCRIPTIONS[self.keep if (self.width[1] > 1).any() else "middle"]

    @property
    def logged_steering(self) -> Floats:
        return self.leg.drive.recording.steering[self.leg.drive.rows]

    def place(self, index: int) -> str:
        return self.leg.drive.place_in_log(index)

    def view(self, index: int) -> Picture:
        return _view(self.leg, index, self.viewers[index])


def _view(leg: Leg, index: int, viewer: Camera, drawn: range = ALL_ROWS) -> Picture:
    recording, row = leg.drive.recording, int(leg.drive.rows[index])
    camera, window = nearest_camera(viewer.right_m, recording.images[row]), Window(drawn.start, drawn.stop, len(drawn))
    frame = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    frame[drawn.start : drawn.stop] = view_from(viewer, recording, row, camera, leg.parallax(index), window)
    return frame


def _share_of_reach(leg: Leg, index: int, viewer: Camera) -> float:
    """Over 1, the view cannot be drawn truly."""
    camera = nearest_camera(viewer.right_m, leg.drive.recording.images[leg.drive.rows[index]])
    aside_m, turned_rad = viewer.right_m - CAMERA_RIGHT_M[camera], viewer.yaw_rad - YAW_RAD
    looked_at_m = aside_m + LOOKED_AT_M * math.tan(min(max(turned_rad, -1.5), 1.5))
    return max(abs(aside_m) / REACH_M, abs(looked_at_m) / REACH_AHEAD_M)


def _viewer(recorded: Pose, car: Pose, pitch_rad: float) -> Camera:
    turned_rad = math.remainder(recorded.heading_rad - car.heading_rad, math.tau)
    return Camera(recorded.sees(car.x_m, car.y_m)[0], pitch_rad=pitch_rad).turned(turned_rad)


def _poses(points: NDArray[np.complex128], heading_rad: Floats) -> list[Pose]:
    return [Pose(*pose) for pose in np.column_stack([points.real, points.imag, heading_rad]).tolist()]


class _Wheels:
    """The steering in force, and the commands that are still on their way."""

    def __init__(self, steering: float = 0.0) -> None:
        self.steering = steering
        self.waiting: deque[tuple[float, float]] = deque()  # when each is due, and its steering

    def drive(self, car: Pose, distance_m: float, start_s: float, end_s: float) -> Pose:
        driven_m = 0.0
        while self.waiting and self.waiting[0][0] < end_s:
            due_s, steering = self.waiting.popleft()
            until_m = distance_m * max(0.0, (due_s - start_s) / (end_s - start_s))
            car, driven_m, self.steering = car.driven(until_m - driven_m, self.steering), until_m, steering
        return car.driven(distance_m - driven_m, self.steering)


def replay(
    leg: Leg,
    pilot: Callable[..., Command],
    keep: Keep,
    delay_s: float = 0.0,
    pitch_rad: float = PITCH_RAD,
    watch: Watch | None = None,
    drawn: range = ALL_ROWS,
) -> Trace:
    """The virtual car stays level with the recorded one. It starts on the line `keep`, and is put back there.

    For a model that is known to crop its frames, only the rows `drawn` need be. The others are black.
    """
    drive, road, seen = leg.drive, leg.road, leg.seen()
    time_s, speed_mph = drive.recording.time_s[drive.rows].tolist(), drive.recording.speed_mph[drive.rows].tolist()
    along_m, width = leg.body_places()[0], road.width_at(drive.distance_m)
    middles = _poses(road.point(along_m), road.at(along_m, road.heading_rad))
    kept_m, room_m = line_m(keep, *width), road_room_m(*width)
    ask, looks = with_clock(pilot), getattr(pilot, "steer", None) is not always_straight
    committed_m = COMMITTED_ON_THE_FLAT_M if leg.parallaxes is None else COMMITTED_ON_HILLS_M

    # In a bend a car points along the road at its pivot, which is behind its middle.
    headings_rad = road.at(along_m + CAMERA_AHEAD_OF_BODY_M - CAMERA_AHEAD_OF_PIVOT_M, road.heading_rad).tolist()

    def on_the_line(index: int, offset_m: float = 0.0) -> Pose:
        body = middles[index].moved(kept_m[index] + offset_m, 0.0)
        return body._replace(heading_rad=headings_rad[index]).moved(0.0, CAMERA_AHEAD_OF_BODY_M)

    car, wheels, offset_m, last_true_view_m = on_the_line(0), _Wheels(), 0.0, -math.inf
    viewers, rights_m, commands, judged, put_back = [], [], [], [], []
    for index, recorded in enumerate(_poses(leg.cameras, drive.heading_rad)):
        if index:
            step_m = drive.distance_m[index] - drive.distance_m[index - 1]
            car = wheels.drive(car, step_m, time_s[index - 1], time_s[index])
        behind_m = -recorded.sees(car.x_m, car.y_m)[1]  # the outside of a bend is the longer way
        car = car.driven(min(max(behind_m, -2.0), 2.0), wheels.steering)

        viewer, right_m = _viewer(recorded, car, pitch_rad), middles[index].sees(*car.body[:2])[0]
        is_true = bool(seen[index]) and _share_of_reach(leg, index, viewer) <= 1
        carried = (
            not is_true
            and abs(offset_m) < CARRIED_WITHIN_M
            and _share_of_reach(leg, index, _viewer(recorded, on_the_line(index), pitch_rad)) > STRAYED_FROM
        )
        if carried:
            car, right_m = on_the_line(index, offset_m), kept_m[index] + offset_m
        offset_m = right_m - kept_m[index]
        steering = 0.0
        if looks:
            frame = _view(leg, index, viewer, drawn)
            steering = within_limits(ask(frame, speed_mph[index], time_s[index])).steering
            if watch:
                watch(frame, time_s[index], speed_mph[index], steering)
        if carried:
            ahead = on_the_line(min(index + 3, len(middles) - 1), offset_m)
            wheels = _Wheels(pursue(*car.sees(ahead.x_m, ahead.y_m)))
        else:
            wheels.waiting.append((time_s[index] + delay_s, steering))

        if is_true:
            last_true_view_m = drive.distance_m[index]
        askew_rad = math.remainder(car.heading_rad - middles[index].heading_rad, math.tau)
        if abs(right_m) >= room_m[index] or abs(askew_rad) > ACROSS_THE_ROAD_RAD:
            is_true = bool(seen[index]) and drive.distance_m[index] - last_true_view_m <= committed_m
            put_back.append(index)
            car, wheels, offset_m, last_true_view_m = on_the_line(index), _Wheels(), 0.0, -math.inf
        viewers.append(viewer)
        rights_m.append(right_m)
        commands.append(steering)
        judged.append(is_true)
    return Trace(leg, keep, viewers, np.array(rights_m), np.array(commands), np.array(judged), put_back)


def from_their_own_line(traces: Sequence[Trace]) -> list[Trace]:
    """One model's traces, measured from the line that it kept, which need not be the recorded driver's."""
    across = [(trace.right_m / trace.width[0])[trace.width[1] > 1] for trace in traces]
    keep = line_kept(np.concatenate([np.zeros(0), *across]))
    return [replace(trace, keep=keep) for trace in traces]
