"""An expert who knows the track, and the recordings that it makes in Unity's format."""

import random
import zlib
from datetime import datetime, timedelta
from pathlib import Path

import cv2

from data.camera import CAMERA_RIGHT_M, Camera
from data.car import METRES_PER_SECOND_PER_MPH, pursue
from lapwise.common.errors import InputError
from lapwise.common.interrupts import deferred_ctrl_c
from lapwise.common.messages import say
from lapwise.common.progress import progress
from lapwise.common.safe_write import prepare_folder
from models.pilot.pilot import Command
from models.pilot.throttle import Throttle
from sim.score import Score
from sim.simulation import Simulation

LOOK_AHEAD_M, LOOK_AHEAD_S = 3.5, 0.2  # a fixed reach, and more with speed
LOG, IMAGES, MASKS = "driving_log.csv", "IMG", "masks"
CAMERAS = dict(zip(("center", "left", "right"), map(Camera, CAMERA_RIGHT_M), strict=True))
EPOCH = datetime(2020, 1, 1)
WANDER_EVERY_M = 60.0
WANDER_PAUSE_S = 5.0
WANDER_ROOM = 0.8  # the share of the way to the lane's edge that the car may be moved


def expert_steering(simulation: Simulation) -> float:
    reach_m = LOOK_AHEAD_M + LOOK_AHEAD_S * simulation.car.speed_mph * METRES_PER_SECOND_PER_MPH
    target = simulation.world.track.pose_at(simulation.place.along_m + reach_m)
    return pursue(*simulation.car.pose.sees(target.x_m, target.y_m))


def record(
    simulation: Simulation,
    folder: Path,
    speed_mph: float,
    *,
    wander_m: float = 0.0,
    masks: bool = False,
) -> Score:
    """Write the expert's laps into `folder`, which must not hold a recording yet.

    Wandering is recorded as people do it: the recording pauses while the car moves aside, so that the log
    teaches the way back and never the way out.
    """
    folder = prepare(folder, masks)
    world, throttle = simulation.world, Throttle(speed_mph)
    # The same drive always has the same file names, and different drives can share a folder of images.
    drive = zlib.crc32(repr((world.look, world.seed, speed_mph, wander_m)).encode() + world.track.points.tobytes())
    start, dice = EPOCH + timedelta(seconds=drive >> 4), random.Random(drive)
    wanders = 0
    with (
        deferred_ctrl_c() as stop,
        (folder / LOG).open("x", encoding="utf-8", newline="\n") as log,
        progress("Recording", simulation.goal_m) as advance,
    ):
        while not (simulation.finished or stop.is_set()):
            if wander_m and simulation.progress_m > (wanders + 1) * WANDER_EVERY_M:
                wanders += 1
                reach_m = min(wander_m, WANDER_ROOM * simulation.room_m)
                simulation.put_back((-1) ** wanders * dice.uniform(0.5, 1) * reach_m)
            moment = start + timedelta(seconds=simulation.time_s + wanders * WANDER_PAUSE_S)
            paths = photograph(simulation, folder, f"{moment:%Y_%m_%d_%H_%M_%S_%f}"[:-3], masks)
            now_mph = simulation.telemetry().speed_mph
            command = Command(expert_steering(simulation), throttle.update(now_mph, simulation.time_s))
            numbers = (command.steering, max(0.0, command.throttle), max(0.0, -command.throttle), now_mph)
            log.write(",".join([*map(str, paths), *(f"{number:.7G}" for number in numbers)]) + "\n")
            advance(simulation.step(command))
    if not simulation.finished:
        say(f"Stopped after {simulation.progress_m:.0f} of {simulation.goal_m:.0f} m. Those rows are kept in {folder}.")
        raise KeyboardInterrupt
    return simulation.score()


def prepare(folder: Path, masks: bool) -> Path:
    if taken := [name for name in (LOG, IMAGES, MASKS) if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {taken[0]}. Record into a new folder.")
    prepare_folder(folder)
    (folder / IMAGES).mkdir()
    if masks:
        (folder / MASKS).mkdir()
    return folder.resolve()


def photograph(simulation: Simulation, folder: Path, stamp: str, masks: bool) -> list[Path]:
    paths = []
    for name, camera in CAMERAS.items():
        paths.append(folder / IMAGES / f"{name}_{stamp}.jpg")
        paths[-1].write_bytes(simulation.frame(camera))
        if masks:
            mask = simulation.world.lane_mask(simulation.car.pose, camera)
            (folder / MASKS / f"{name}_{stamp}.png").write_bytes(cv2.imencode(".png", mask)[1].tobytes())
    return paths
