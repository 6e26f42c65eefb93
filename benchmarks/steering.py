"""Training time, memory and closed-loop results, beside the classic recipe and a tuned PyTorch script.

Every model is replayed on a recording that it never saw, against a tracing of the road's middle that the product
does not use: a text file with the metres from the car to the middle for each row.
"""

import argparse
import math
import os
import re
import tempfile
import time
from pathlib import Path

import numpy as np
from commands import measure

from data.camera import PITCH_RAD
from data.log.read import read_recording
from models.pilot.pilot import Pilot, always_straight
from models.steering.model import load_steering
from sim.replay.closed_loop import replay
from sim.replay.dead_reckoning import find_drives
from sim.replay.road import SeenPoints, fit_road
from sim.replay.survey import Leg

HERE = Path(__file__).parent
TRAIN_IN_FLOAT32 = """
import sys, numpy; numpy._core._multiarray_umath.__cpu_features__["AVX512BF16"] = False
from train.__main__ import main; main(sys.argv[1:])
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("judge", type=Path, help="the recording to replay")
parser.add_argument("middle", type=Path, help="its road's middle")
parser.add_argument("--model", type=Path, action="append", default=[], help="score this model")
parser.add_argument("--train", action="append", default=[], metavar="'ARGUMENTS'", help="train with these, then score")
parser.add_argument("--script", type=Path, metavar="LOG", help="time and score the plain classic script on this log")
parser.add_argument("--pytorch", action="append", default=[], metavar="'LOG ...'", help="time the tuned PyTorch script")
parser.add_argument("--float32", action="store_true", help="also run each --train and --pytorch without bfloat16")
parser.add_argument("--harder", action="store_true", help="also pitch the camera 2 degrees, and delay replies 100 ms")
parser.add_argument("--keep", type=Path, help="a folder for the trained models")
args = parser.parse_args()

middle_m = np.loadtxt(args.middle)
drive = find_drives(read_recording(args.judge))[0]
drive = drive.part(slice(np.searchsorted(drive.rows, len(middle_m))))
points = drive.cameras() - 1j * middle_m[drive.rows] * np.exp(1j * drive.heading_rad)
traced = SeenPoints(points, drive.distance_m, np.zeros(len(drive)), np.full(len(drive), 100.0))
leg = Leg(drive, drive.cameras(), fit_road(drive, traced, (np.zeros(0), np.zeros(0))), None)


def show(name, steer, cost=""):
    score = replay(leg, Pilot(steer), "middle").score
    line = f"{name}: {cost}{score}; mean {score.mean_offset_m:.3f} m, steering change {score.steering_change:.4f}"
    if args.harder:
        harder = [{"pitch_rad": PITCH_RAD + math.radians(degrees)} for degrees in (-2, 2)] + [{"delay_s": 0.1}]
        departures = [replay(leg, Pilot(steer), "middle", **way).score.departures for way in harder]
        line += f"; departures when harder: {departures}"
    print(line, flush=True)


def first_clean_lap(name, options):
    """PyTorch's clock stops when the first weights that never leave the lane are saved. Finding them is not counted."""
    from pytorch_script import steering_function

    with tempfile.TemporaryDirectory() as folder:
        start_s = time.time()
        _, megabytes = measure([HERE / "pytorch_script.py", *options.split(), folder])
        for weights in sorted(Path(folder).glob("*.pt")):
            steer = steering_function(weights)
            pieces = (leg.part(slice(400)), leg)  # most fail early
            if not any(replay(piece, Pilot(steer), "middle").score.departures for piece in pieces):
                seconds = weights.stat().st_mtime - start_s
                show(name, steer, f"{seconds:.1f} s, {megabytes:.0f} MB, {int(weights.stem):,} views; ")
                return
    print(f"{name}: never laps cleanly")


def trained(name, command, scratch):
    out = Path(args.keep or scratch, re.sub(r"\W+", "-", name).strip("-") + ".h5")
    seconds, megabytes = measure([*command, out])
    show(name, load_steering(out), f"{seconds:.1f} s, {megabytes:.0f} MB; ")


show("always straight", always_straight)
for path in args.model:
    show(path, load_steering(path))
with tempfile.TemporaryDirectory() as scratch:
    os.environ["LAPWISE_CACHE"] = scratch
    for options in args.train:
        trained(options, ["-m", "train", *options.split(), "--out"], scratch)
        if args.float32:
            trained(f"{options}, float32", ["-c", TRAIN_IN_FLOAT32, *options.split(), "--out"], scratch)
    for options in args.pytorch:
        first_clean_lap(f"PyTorch {options}", options)
        if args.float32:
            first_clean_lap(f"PyTorch {options}, float32", f"{options} --float32")
    if args.script:
        trained("plain classic script", [HERE / "classic_script.py", args.script], scratch)
