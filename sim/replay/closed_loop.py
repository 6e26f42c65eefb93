"""Closed-loop replay: a model steers a virtual car beside the recorded one, and sees the frames redrawn from there."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from data.arrays import Floats
from data.camera import BONNET_ROW, PITCH_RAD, Camera
from data.car import Pose
from data.images import Picture
from models.pilot.pilot import Pilot, Steer, always_straight
from sim.replay.dead_reckoning import Leg, MiddleLine
from sim.replay.reproject import nearest_camera, redraw
from sim.score import Score, Tally

WIDEST_YAW_RAD = math.radians(45)  # beyond this no camera saw where the car is heading

Watch = Callable[[Picture, float, float, float], None]  # a frame, its time in seconds, speed in mph, steering


@dataclass(frozen=True)
class Trace:
    """One leg as a model drove it. Arrays have an entry for each of the leg's rows."""

    leg: Leg
    score: Score
    viewers: list[Camera]
    offset_m: Floats  # from the lane's middle, positive right
    steering: Floats
    departures: list[int]

    def view(self, index: int) -> Picture:
        return view(self.leg, index, self.viewers[index])


def view(leg: Leg, index: int, viewer: Camera) -> Picture:
    row = int(leg.rows[index])
    camera = nearest_camera(viewer.right_m, leg.recording.images[row])
    picture = redraw(leg.recording.frame(row, camera), camera, viewer)
    if camera:  # a side camera's bonnet would give it away to a model that does not crop
        picture[BONNET_ROW:] = leg.recording.frame(row)[BONNET_ROW:]
    return picture


def replay(
    leg: Leg, steer: Steer, delay_s: float = 0.0, pitch_rad: float = PITCH_RAD, watch: Watch | None = None
) -> Trace:
    """The virtual car keeps level with the recorded one. After a departure it is put back in the lane's middle."""
    poses = [Pose(*pose) for pose in leg.poses.tolist()]
    lane_heading_rad = MiddleLine(leg).heading_rad(leg.distance_m)
    room_m = leg.room_m
    time_s, speed_mph = leg.recording.time_s[leg.rows].tolist(), leg.recording.speed_mph[leg.rows].tolist()
    step_m, step_s = np.diff(leg.distance_m, prepend=leg.distance_m[0]), np.diff(time_s, prepend=time_s[0])

    def in_the_middle(index: int) -> Pose:
        return poses[index].moved(leg.middle_m[index], 0.0)._replace(heading_rad=lane_heading_rad[index])

    pilot, tally = Pilot(steer), Tally()
    car, wheels = in_the_middle(0), 0.0
    waiting: deque[tuple[float, float]] = deque()
    viewers, offsets_m, commands, departures = [], [], [], []
    for index, recorded in enumerate(poses):
        driven_m = 0.0
        while waiting and waiting[0][0] < time_s[index]:
            due_s, due = waiting.popleft()
            until_m = step_m[index] * max(0.0, 1 - (time_s[index] - due_s) / step_s[index])
            car, driven_m, wheels = car.driven(until_m - driven_m, wheels), until_m, due
        car = car.driven(step_m[index] - driven_m, wheels)
        car = car.driven(-recorded.sees(car.x_m, car.y_m)[1], wheels)  # the outside of a bend is the longer way

        right_m, yaw_rad = recorded.sees(car.x_m, car.y_m)[0], recorded.heading_rad - car.heading_rad
        viewers.append(Camera(right_m, yaw_rad=yaw_rad, pitch_rad=pitch_rad))
        offsets_m.append(right_m - leg.middle_m[index])
        steering = 0.0
        if watch or steer is not always_straight:
            frame = view(leg, index, viewers[-1])
            steering = pilot(frame, speed_mph[index], time_s[index]).steering
            if watch:
                watch(frame, time_s[index], speed_mph[index], steering)
        commands.append(steering)
        waiting.append((time_s[index] + delay_s, steering))
        tally.add(offsets_m[-1], step_m[index], step_s[index], steering)
        if abs(offsets_m[-1]) >= room_m[index] or abs(car.heading_rad - lane_heading_rad[index]) > WIDEST_YAW_RAD:
            tally.depart()
            departures.append(index)
            car = in_the_middle(index)
    return Trace(leg, tally.score(), viewers, np.array(offsets_m), np.array(commands), departures)
