"""Recordings of the expert's laps, in Unity's format."""

import random
import zlib
from pathlib import Path

import cv2

from data.camera import CAMERA_RIGHT_M, Camera
from data.unity_text import time_stamp
from lapwise.common.errors import InputError
from lapwise.common.interrupts import deferred_ctrl_c
from lapwise.common.messages import say
from lapwise.common.progress import progress
from lapwise.common.safe_write import prepare_folder
from models.pilot.pilot import Command
from models.pilot.throttle import Throttle
from sim.expert import expert_steering
from sim.options import open_simulation
from sim.score import Score
from sim.settings import RecordSettings
from sim.simulation import Simulation

LOG, IMAGES, MASKS = "driving_log.csv", "IMG", "masks"
CAMERAS = dict(zip(("center", "left", "right"), map(Camera, CAMERA_RIGHT_M), strict=True))
START_OF_2020_S = 1_577_836_800
WANDER_EVERY_M = 60.0
WANDER_PAUSE_S = 5.0
WANDER_ROOM = 0.8  # the share of the way to the lane's edge that the car may be moved


def record(settings: RecordSettings) -> Score:
    """Write the expert's laps into a folder, which must not hold a recording yet.

    Wandering is recorded as people do it: the recording pauses while the car moves aside, so that the log
    teaches the way back and never the way out.
    """
    simulation, throttle = open_simulation(settings), Throttle(settings.speed)
    folder, world = _make_folders(settings.record, settings.masks), simulation.world
    # Times come from a checksum of the drive, so that it always has the same file names, and other drives do not.
    description = repr((world.look, world.seed, world.weather, world.shadows, settings.speed, settings.wander))
    checksum = zlib.crc32(description.encode() + world.track.points.tobytes())
    start_s, dice = START_OF_2020_S + (checksum >> 4), random.Random(checksum)
    wanders = 0
    with (
        deferred_ctrl_c() as stop,
        (folder / LOG).open("x", encoding="utf-8", newline="\n") as log,
        progress("Recording", simulation.goal_m) as advance,
    ):
        while not (simulation.finished or stop.is_set()):
            if settings.wander and simulation.progress_m > (wanders + 1) * WANDER_EVERY_M:
                wanders += 1
                side = -1 if wanders % 2 else 1
                furthest_m = min(settings.wander, WANDER_ROOM * simulation.room_m)
                simulation.put_back(side * dice.uniform(0.5, 1) * furthest_m)
            time_s = start_s + simulation.time_s + wanders * WANDER_PAUSE_S
            paths = _write_pictures(simulation, folder, time_stamp(round(time_s * 1e3)), settings.masks)
            speed_mph = simulation.telemetry().speed_mph
            command = Command(expert_steering(simulation), throttle.update(speed_mph, simulation.time_s))
            numbers = (command.steering, max(0.0, command.throttle), max(0.0, -command.throttle), speed_mph)
            log.write(",".join([*map(str, paths), *(f"{number:.7G}" for number in numbers)]) + "\n")
            advance(simulation.step(command))
    if not simulation.finished:
        say(f"Stopped after {simulation.progress_m:.0f} of {simulation.goal_m:.0f} m. Those rows are kept in {folder}.")
        raise KeyboardInterrupt
    return simulation.score()


def _make_folders(folder: Path, masks: bool) -> Path:
    if taken := [name for name in (LOG, IMAGES, MASKS) if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {taken[0]}. Record into a new folder.")
    prepare_folder(folder)
    (folder / IMAGES).mkdir()
    if masks:
        (folder / MASKS).mkdir()
    return folder.resolve()


def _write_pictures(simulation: Simulation, folder: Path, stamp: str, masks: bool) -> list[Path]:
    paths = []
    for name, camera in CAMERAS.items():
        paths.append(folder / IMAGES / f"{name}_{stamp}.jpg")
        paths[-1].write_bytes(simulation.frame(camera))
        if masks:
            mask = simulation.world.lane_mask(simulation.car.pose, camera, simulation.footing)
            (folder / MASKS / f"{name}_{stamp}.png").write_bytes(cv2.imencode(".png", mask)[1].tobytes())
    return paths
