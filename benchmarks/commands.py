"""Time every command and the Python interface, on a small input and on ten times as much.

The inputs are made afresh by the built-in simulator, from a track that the seed chooses.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from PIL import Image

from lapwise.__main__ import COMMANDS

PRELUDE = "import sys, lapwise; log, laps, track = sys.argv[1], float(sys.argv[2]), sys.argv[3]\n"
EACH_FRAME = "recording = lapwise.read_recording(log)\nfor row in range(recording.rows): use(recording.frame(row))"
CALLS = {
    "read_recording": "lapwise.read_recording(log).advice",
    "train": "lapwise.train(log, out=log + '-api.h5')",
    "views": "for _ in lapwise.views(log, views=round(laps * 2000)): pass",
    "score": "lapwise.score(log + '-api.h5', track=track, laps=laps)",
    "score, of a log": "lapwise.score(log + '-api.h5', log=log)",
    "serve": "lapwise.serve(log + '.h5', sim=True, track=track, laps=laps, speed=25)",
    "load_steering, each frame": "use = lapwise.load_steering(log + '.h5')\n" + EACH_FRAME,
    "LaneFinder, each frame": "from models.lanes import LaneFinder; use = LaneFinder()\n" + EACH_FRAME,
    "SignFinder, each frame": "from models.signs import SignFinder; use = SignFinder()\n" + EACH_FRAME,
    "Gymnasium": (
        "import gymnasium; env = gymnasium.make('lapwise:Lapwise-v0', track=track, laps=laps); _, info = env.reset()\n"
        "while not any((step := env.step([-0.3 * info['cte'], 0.3]))[2:4]): info = step[4]"
    ),
}


def measure(arguments):
    """Seconds and peak megabytes."""
    start_s, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as errors:
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        errors.seek(0)
        assert process.returncode == 0, errors.read().decode()
    return time.perf_counter() - start_s, peak / 1e6


def jobs(track, laps, gtsrb):
    log, run = f"log{laps}", f"run{laps}"
    world = f"--track {track} --laps {laps} --speed 25"
    yield "sim --record", f"-m sim --record {log} {world} --masks"
    yield "data --report", f"-m data {log} --report {log}.html"
    yield "train", f"-m train --log {log} --out {log}.h5"
    yield "models", f"-m models {log}.h5"
    yield "drive --sim --record", f"-m drive {log}.h5 {run} --sim {world} --record {run}-live.mp4"
    yield "drive.score", f"-m drive.score {log}.h5 {world}"
    yield "drive.score, two tracks", f"-m drive.score {log}.h5 --laps {laps / 5}"
    yield "drive.score --log", f"-m drive.score {log}.h5 --log {log} --report {run}.html"
    yield "drive.video", f"-m drive.video {run}"
    yield "drive.annotate", f"-m drive.annotate {run}.mp4 --lanes --signs --json {run}.jsonl"
    crops = []
    for frame in sorted(Path(run).glob("*.jpg"))[: round(laps * 100)]:
        crops.append(frame.with_suffix(".png"))
        Image.open(frame).crop((180, 20, 260, 100)).save(crops[-1])
    yield "drive.classify", ["-m", "drive.classify", *crops]
    yield "train.lanes", f"-m train.lanes --images {log}/IMG --masks {log}/masks --views 4000 --out {log}.keras"
    for name, code in CALLS.items():
        yield f"Python: {name}", ["-c", PRELUDE + code, log, laps, track]
    if gtsrb:
        yield "train.signs", ["-m", "train.signs", "--data", gtsrb, "--arch", "lenet", "--epochs", round(laps * 2)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=90210)
    parser.add_argument("--gtsrb", type=lambda text: Path(text).resolve(), help="also time 1 and 10 epochs of LeNet")
    args = parser.parse_args()
    home = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["LAPWISE_CACHE"] = folder
        slowest = max((measure(["-m", "lapwise", name, "--help"])[0], name) for name in COMMANDS)
        print("The slowest --help: {:.2f} s ({})".format(*slowest))
        results = {}
        for laps in (0.5, 5):
            for name, command in jobs(args.seed, laps, args.gtsrb):
                results.setdefault(name, []).extend(measure(command.split() if isinstance(command, str) else command))
        os.chdir(home)
    print(f"{'':34} {'half a lap':>16} {'five laps':>16}   growth")
    for name, (small_s, small_mb, large_s, large_mb) in results.items():
        print(
            f"{name:34} {small_s:6.2f} s {small_mb:4.0f} MB {large_s:6.2f} s {large_mb:4.0f} MB   "
            f"{large_s / small_s:.1f}x time, {large_mb / small_mb:.1f}x memory"
        )


if __name__ == "__main__":
    main()
