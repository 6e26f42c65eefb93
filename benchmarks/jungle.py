"""The jungle: how well the survey places the car, and whether our scores agree with a closed-loop judge.

    python benchmarks/jungle.py --poses LOG POSES.csv
    python benchmarks/jungle.py --judge FOLDER --model MODEL... [--laps plain reversed no-shadows]
        [--replay LOG...] [--built-in TRACK...]

POSES.csv has the true `right_m` of each centre `image`. FOLDER holds `twin`, a program that draws Unity's jungle from
the simulator's own data and dials a server. Neither is in this repository, and nothing is trained on its pictures.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import lapwise
from data.log import read_recording
from drive.server import Server
from models.pilot import Pilot
from sim.replay.survey import survey

LAPS = {  # the speed in mph, and the judge's options
    "plain": (20, []),
    "reversed": (28, ["--reverse"]),
    "no-shadows": (20, ["--no-shadows"]),
    "slow": (9, []),
    "fast": (25, []),
}


def survey_errors_m(log, poses):
    with poses.open(encoding="utf-8") as file:
        true_m = {row["image"]: float(row["right_m"]) for row in csv.DictReader(file)}
    recording, errors_m = read_recording(log), []
    for leg in survey(recording, hilly=True):
        # The survey measures a row every 1.2 m. Every row is checked, by interpolation.
        rows = np.arange(leg.drive.rows[0], leg.drive.rows[-1] + 1)
        found_m = np.interp(rows, leg.drive.rows, leg.camera_places()[1])
        errors_m += [
            found - true_m.get(Path(recording.images[row][0]).name, np.nan)
            for row, found in zip(rows, found_m, strict=True)
        ]
    return np.abs(np.array(errors_m)[np.isfinite(errors_m)])


def drive_lap(judge, model, lap):
    speed_mph, options = LAPS[lap]
    with Server(Pilot(lapwise.load_steering(model), speed_mph), port=0) as server:
        command = [sys.executable, "-m", "twin", "--port", str(server.port), *options]
        done = subprocess.run(command, env=os.environ | {"PYTHONPATH": judge}, capture_output=True, text=True)
    return json.loads(done.stdout) if done.stdout else sys.exit(done.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--poses", type=Path, nargs=2, action="append", default=[], metavar=("LOG", "POSES"))
    parser.add_argument("--judge")
    parser.add_argument("--model", nargs="+", default=[], help="model files, or `bundled`")
    parser.add_argument("--laps", nargs="+", choices=LAPS, default=["plain"])
    parser.add_argument("--replay", type=Path, nargs="+", default=[], metavar="LOG")
    parser.add_argument("--built-in", nargs="+", default=[], metavar="TRACK")
    args = parser.parse_args()
    for log, poses in args.poses:
        errors_m = survey_errors_m(log, poses)
        median_m, high_m = np.percentile(errors_m, [50, 95])
        print(f"{log}: {len(errors_m)} frames, median error {median_m:.3f} m, 95th percentile {high_m:.3f} m")
    models = {name: None if name == "bundled" else name for name in args.model}
    for name, model in models.items() if args.judge else ():
        for lap in args.laps:
            print(name, lap, drive_lap(args.judge, model, lap), flush=True)
    for track in args.built_in:
        results = lapwise.score([lapwise.load_steering(model) for model in models.values()], track=track)
        for name, result in zip(models, results, strict=False):
            print(f"{name}, {track}: {result.tracks[track].verdict}; {result.off_road} off road")
    for log in args.replay:
        results = lapwise.score([lapwise.load_steering(model) for model in models.values()], log=log)
        for name, result in zip(models, results, strict=False):
            print(
                f"{name}, {log}: {result.verdict}; {result.off_road} off road in {result.judged_km} of {result.km} km"
            )


if __name__ == "__main__":
    main()
