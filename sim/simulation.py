"""The closed loop that the score, the socket and the recorder share. Time passes only when it is stepped."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from data.camera import AUTONOMOUS_PITCH_RAD, Camera
from data.car import CAMERA_AHEAD_OF_BODY_M, LOCK_DEG
from data.images import Picture, decode_jpeg, encode_jpeg
from lapwise.common.cores import Advance
from models.pilot.pilot import Command, always_straight, with_clock, within_limits
from sim.car import Car
from sim.lane_position import lane_room_m, road_room_m
from sim.render.renderer import Renderer
from sim.score import Score, Tally, Watch
from sim.world.track import Place

FRAME_S = 1 / 15
AUTONOMOUS_CAMERA = Camera(pitch_rad=AUTONOMOUS_PITCH_RAD)
STALL_S, STALL_M = 30.0, 1.0  # a car that gains less ground than this in this time will never finish


class Telemetry(NamedTuple):
    """As Unity reports it: nothing but the steering is ever negative."""

    steering_deg: float
    throttle: float
    speed_mph: float


class GroundTruth(NamedTuple):
    """What Unity does not report. Lengths are in metres, and places are those of the body's middle."""

    cte: float  # the cross-track error: how far right of the lane's middle
    pos_x: float
    pos_y: float
    pos_z: float  # up
    distance: float  # along the road, since the start
    lap: int  # from 1


class Simulation:
    """One car's laps of a world. A command takes effect `delay_s` after the frame that it answers.

    A car that leaves the road is put back on it, unless `puts_back` is false.
    """

    def __init__(
        self, world: Renderer, laps: float = 1.0, delay_s: float = 0.0, start_m: float = 0.0, puts_back: bool = True
    ) -> None:
        self.world, self.delay_s, self._puts_back = world, delay_s, puts_back
        self.goal_m = laps * world.track.length_m
        self.car, self.place = Car(), Place(start_m % world.track.length_m, 0.0)
        self.put_back()
        self.departed, self.left_road, self.offset_m = False, False, 0.0  # of the latest step, before any putting back
        self.command = Command()
        self.time_s = 0.0
        self.progress_m = 0.0
        self.room_m = float(lane_room_m(*world.look.road_width))
        self._road_room_m = float(road_room_m(*world.look.road_width))
        self.least_margin_m = self._road_room_m  # how near the car has come to leaving the road
        self._tally = Tally()
        self._waiting: deque[tuple[float, Command]] = deque()
        self._milestone_m = self._milestone_s = 0.0

    @property
    def stalled(self) -> bool:
        return self.time_s - self._milestone_s > STALL_S

    @property
    def finished(self) -> bool:
        return self.progress_m >= self.goal_m or self.stalled

    def rest(self) -> None:
        """The car is standing on purpose, so the time so far is no stall."""
        self._milestone_s = self.time_s

    def picture(self) -> Picture:
        return self.world.render(self.car.pose, AUTONOMOUS_CAMERA, self.footing)

    def frame(self) -> bytes:
        return encode_jpeg(self.picture())

    def ground_truth(self) -> GroundTruth:
        body, lap = self.car.pose.body, 1 + int(max(self.progress_m, 0) / self.world.track.length_m)
        return GroundTruth(self.place.right_m, body.x_m, body.y_m, self.footing.height_m, self.progress_m, lap)

    def telemetry(self) -> Telemetry:
        return Telemetry(self.command.steering * LOCK_DEG, max(self.command.throttle, 0.0), abs(self.car.speed_mph))

    def score(self) -> Score:
        return self._tally.score()

    def step(self, command: Command | None) -> float:
        """Run on to the next frame, and return the metres of track gained. None leaves the controls as they are."""
        if command is not None:
            self._waiting.append((self.time_s + self.delay_s, command))
        end_s = self.time_s + FRAME_S
        while self._waiting and self._waiting[0][0] < end_s:
            due_s, due = self._waiting.popleft()
            self._run_until(due_s)
            self.command = due
        self._run_until(end_s)
        track = self.world.track
        before, self.place = self.place, track.locate(self.car.pose.body, self.place.along_m)
        self.footing = track.footing(self.car.pose.body, self.place.along_m)
        gained_m = track.gap_m(before.along_m, self.place.along_m)
        self.progress_m += gained_m
        if self.progress_m > self._milestone_m + STALL_M:
            self._milestone_m, self._milestone_s = self.progress_m, self.time_s
        self._tally.add(self.place.right_m, self.room_m, abs(gained_m), FRAME_S, self.command.steering)
        self.departed, self.offset_m = self._tally.departed, self.place.right_m
        margin_m = self._road_room_m - abs(self.place.right_m - self.world.look.road_middle_m)
        self.left_road, self.least_margin_m = margin_m <= 0, min(margin_m, self.least_margin_m)
        if self.left_road:
            self._tally.leave_road()
            if self._puts_back:
                self.put_back()
        return gained_m

    def put_back(self, right_m: float = 0.0) -> None:
        """Place the car `right_m` from the lane's middle, pointing along the lane, at the speed that it had."""
        self.car.pose = self.world.track.pose_at(self.place.along_m, right_m).moved(0.0, CAMERA_AHEAD_OF_BODY_M)
        self.place = self.place._replace(right_m=right_m)
        self.footing = self.world.track.footing(self.car.pose.body, self.place.along_m)

    def _run_until(self, time_s: float) -> None:
        if time_s > self.time_s:
            self.car.step(self.command, time_s - self.time_s, self.footing.slope_ahead)
            self.time_s = time_s


def drive_offline(
    simulation: Simulation, pilot: Callable[..., Command], advance: Advance = lambda _: None, watch: Watch | None = None
) -> Score:
    """Drive to the finish with no socket. The pilot still sees each frame through Unity's JPEG."""
    frame, ask = None, with_clock(pilot)
    looks = getattr(pilot, "steer", None) is not always_straight  # the baseline needs no pictures
    while not simulation.finished:
        if frame is None or looks:
            frame = decode_jpeg(simulation.frame())
        speed_mph = simulation.telemetry().speed_mph
        command = within_limits(ask(frame, speed_mph, simulation.time_s))
        if watch:
            watch(frame, simulation.time_s, speed_mph, command.steering)
        advance(simulation.step(command))
    return simulation.score()
