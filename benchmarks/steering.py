"""Training time, memory and closed-loop results, beside the classic recipe and a public model.

Every model is replayed on a recording that it never saw, against a tracing of the road's middle that the product
does not use: a text file with the metres from the car to the middle for each row.
"""

import argparse
import math
import os
import re
import tempfile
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

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("judge", type=Path, help="the recording to replay")
parser.add_argument("middle", type=Path, help="its road's middle")
parser.add_argument("--model", type=Path, action="append", default=[], help="score this model")
parser.add_argument("--train", action="append", default=[], metavar="'ARGUMENTS'", help="train with these, then score")
parser.add_argument("--script", type=Path, metavar="LOG", help="time and score the plain classic script on this log")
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


show("always straight", always_straight)
for path in args.model:
    show(path, load_steering(path))
with tempfile.TemporaryDirectory() as scratch:
    os.environ["LAPWISE_CACHE"] = scratch
    runs = {options: ["-m", "train", *options.split(), "--out"] for options in args.train}
    if args.script:
        runs["plain classic script"] = [Path(__file__).with_name("classic_script.py"), args.script]
    for name, command in runs.items():
        out = Path(args.keep or scratch, re.sub(r"\W+", "-", name).strip("-") + ".h5")
        seconds, megabytes = measure([*command, out])
        show(name, load_steering(out), f"{seconds:.1f} s, {megabytes:.0f} MB; ")
