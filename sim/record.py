"""Recordings of the expert's laps, in Unity's format."""

import random
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import cv2

from data.camera import CAMERA_RIGHT_M, Camera
from data.car import Pose
from data.images import encode_jpeg
from data.unity_text import time_stamp
from lapwise.common.cores import ahead_of_time, usable_cores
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
from sim.world.track import Footing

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

    def rows() -> Iterator[Callable[[], str]]:
        """The expert needs no pictures, so it drives on while other threads draw them."""
        wanders = 0
        while not (simulation.finished or stop.is_set()):
            if settings.wander and simulation.progress_m > (wanders + 1) * WANDER_EVERY_M:
                wanders += 1
                side = -1 if wanders % 2 else 1
                furthest_m = min(settings.wander, WANDER_ROOM * simulation.room_m)
                simulation.put_back(side * dice.uniform(0.5, 1) * furthest_m)
            stamp = time_stamp(round((start_s + simulation.time_s + wanders * WANDER_PAUSE_S) * 1e3))
            speed_mph = simulation.telemetry().speed_mph
            command = Command(expert_steering(simulation), throttle.update(speed_mph, simulation.time_s))
            numbers = (command.steering, max(0.0, command.throttle), max(0.0, -command.throttle), speed_mph)
            yield partial(write_pictures, simulation.car.pose, simulation.footing, stamp, numbers)
            advance(simulation.step(command))

    def write_pictures(pose: Pose, footing: Footing, stamp: str, numbers: Iterable[float]) -> str:
        """Returns their row of the log."""
        paths = [folder / IMAGES / f"{name}_{stamp}.jpg" for name in CAMERAS]
        for path, camera in zip(paths, CAMERAS.values(), strict=True):
            path.write_bytes(encode_jpeg(world.render(pose, camera, footing)))
            if settings.masks:
                mask = cv2.imencode(".png", world.lane_mask(pose, camera, footing))[1]
                (folder / MASKS / f"{path.stem}.png").write_bytes(mask.tobytes())
        return ",".join([*map(str, paths), *(f"{number:.7G}" for number in numbers)]) + "\n"

    with (
        deferred_ctrl_c() as stop,
        (folder / LOG).open("x", encoding="utf-8", newline="\n") as log,
        progress("Recording", simulation.goal_m) as advance,
    ):
        log.writelines(ahead_of_time(rows(), usable_cores()))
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
