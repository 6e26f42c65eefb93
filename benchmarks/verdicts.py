"""Is "gets round" ever wrong? Train on good and spoiled recordings, then replay each model on laps that it never saw.

python benchmarks/verdicts.py --good LOG... --unseen LOG... [--only NAME...]

The first good log is cut and mislabelled to make the spoiled ones. All must be of Unity's lake.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from data.camera import CAMERA_RIGHT_M, Camera
from data.images import encode_jpeg
from data.log.read import read_recording
from sim.options import open_world

LAP_M = 1137.0


def write_log(path, recording, keep=None, steering=None, cameras=(0, 1, 2)):
    steering = recording.steering if steering is None else steering
    with path.open("w", newline="", encoding="utf-8") as file:
        for row in range(len(recording)) if keep is None else np.flatnonzero(keep):
            images = ["" if camera is None else recording.images[row][camera] for camera in cameras]
            numbers = steering[row], recording.throttle[row], recording.brake[row], recording.speed_mph[row]
            csv.writer(file).writerow([*images, *numbers])


def record_beside_the_road(path, right_m):
    """Two laps of a built-in track at 20 mph, this far from the lane's middle."""
    world, folder = open_world("5"), path.with_suffix("")
    folder.mkdir()
    with path.open("w", newline="", encoding="utf-8") as file:
        for row, along_m in enumerate(np.arange(0, 2 * world.track.length_m, 0.6)):
            stamp = f"{datetime(2020, 1, 1) + timedelta(seconds=row / 15):%Y_%m_%d_%H_%M_%S_%f}"[:-3]
            pose, following = (world.track.pose_at(along_m + ahead_m, right_m) for ahead_m in (0, 0.6))
            images = [folder / f"{name}_{stamp}.jpg" for name in ("center", "left", "right")]
            for image, camera_m in zip(images, CAMERA_RIGHT_M, strict=True):
                image.write_bytes(encode_jpeg(world.render(pose, Camera(camera_m))))
            step_m = np.hypot(following.x_m - pose.x_m, following.y_m - pose.y_m)
            turn_rad = (pose.heading_rad - following.heading_rad + np.pi) % (2 * np.pi) - np.pi
            steering = np.clip(np.degrees(np.arctan(2.97 * turn_rad / step_m)) / 25, -1, 1)
            csv.writer(file).writerow([*images, steering, 0.3, 0, step_m * 15 / 0.44704])


def spoiled(recording):
    """Each case's name, the function that writes its log, and any options for `train`."""
    road_m = np.cumsum(np.clip(np.diff(recording.time_s, prepend=0), 0, 0.2) * recording.speed_mph * 0.44704)
    steering = recording.steering
    bending = np.abs(np.convolve(steering, np.ones(25) / 25, "same"))

    def cut(keep):
        return lambda path: write_log(path, recording, keep)

    def relabelled(values):
        return lambda path: write_log(path, recording, steering=np.clip(values, -1, 1))

    return [
        ("two-laps", cut(road_m < 2 * LAP_M), []),
        ("one-lap", cut(road_m < LAP_M), []),
        ("300-m", cut(road_m < 300), []),
        ("bends-only", cut(np.convolve(bending > 0.15, np.ones(81), "same") > 0), []),
        ("half-a-lap-repeated", cut((road_m % LAP_M > 700) & (road_m % LAP_M < 1120)), []),
        ("straights", cut(np.convolve(bending > 0.07, np.ones(21), "same") == 0), []),
        ("off-road-6.5", lambda path: record_beside_the_road(path, 6.5), []),
        ("off-road-4", lambda path: record_beside_the_road(path, -4.0), []),
        ("negated", relabelled(-steering), []),
        ("zeroed", relabelled(0 * steering), []),
        ("halved", relabelled(steering / 2), []),
        ("late", relabelled(np.roll(steering, 10)), []),
        ("sides-exchanged", lambda path: write_log(path, recording, cameras=(0, 2, 1)), []),
        ("centre-only", lambda path: write_log(path, recording, cameras=(0, None, None)), []),
        ("600-views", cut(None), ["--views", 600]),
        ("1500-views", cut(None), ["--views", 1500]),
        ("sides-recipe", cut(None), ["--recipe", "sides", "--epochs", 1]),
    ]


def run(*arguments):
    done = subprocess.run([sys.executable, "-m", *map(str, arguments), "--json"], capture_output=True, text=True)
    return json.loads(done.stdout) if done.stdout else {"verdict": "no model", "reasons": done.stderr.splitlines()[-1:]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--good", type=Path, nargs="+", required=True)
    parser.add_argument("--unseen", type=Path, nargs="+", required=True)
    parser.add_argument("--only", nargs="+")
    args = parser.parse_args()
    cases = [(log.name, log, []) for log in args.good] + spoiled(read_recording(args.good[0]))
    wrong = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name, source, options in cases:
            if args.only and name not in args.only:
                continue
            log, model = source, Path(scratch, f"{name}.h5")
            if callable(source):
                source(log := Path(scratch, f"{name}.csv"))
            told = run("train", "--log", log, "--out", model, *options)
            replayed = {}
            if model.exists():
                replayed = run("drive.score", model, *(f"--log={unseen}" for unseen in args.unseen))[0]
            wrong += told["verdict"] == "gets round" and replayed["departures"] != 0
            figures = {key: replayed.get(key) for key in ("km", "departures", "mean_offset_m", "max_offset_m")}
            print(f"{name}: {told['verdict']}; unseen {figures}\n    {told['reasons'][0]}", flush=True)
    print(f'Told "gets round", then departed: {wrong}')


if __name__ == "__main__":
    main()
