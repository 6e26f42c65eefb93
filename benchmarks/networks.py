"""Six designs, trained with no tuning, beside stock `model.fit` on as many pictures held in memory.

python benchmarks/networks.py LOG UNSEEN_LOG [--only NAME...]

`fit` is timed on 3,200 pictures and scaled up, with its first step counted once.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

DESIGNS = ("nvidia", "comma", "lenet", "batch_norm", "tiny", "mobilenet")
STOCK_FIT = """
import sys, time, numpy as np, designs
from models.keras_import import keras
from models.steering.networks import comma_network
model = comma_network((66, 200)) if sys.argv[1] == "comma" else getattr(designs, sys.argv[1])()
model.compile("adam", "mse")
pictures, seconds = np.random.default_rng(0).random((3200, *model.input_shape[1:]), np.float32), []
for count in (32, 3200):
    start = time.perf_counter()
    model.fit(pictures[:count], pictures[:count, 0, 0, 0], verbose=0)
    seconds.append(time.perf_counter() - start)
print(seconds[0] + seconds[1] * int(sys.argv[2]) / 3200)
"""


def run(*arguments):
    """The output, the seconds and the peak memory in GB."""
    start_s, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, *map(str, arguments)]
        process = psutil.Popen(command, cwd=Path(__file__).parent, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.1)
        output.seek(0)
        return json.load(output), time.perf_counter() - start_s, peak / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=lambda name: Path(name).resolve(), nargs=2)
    parser.add_argument("--only", nargs="+", choices=DESIGNS, default=DESIGNS)
    args, default_s = parser.parse_args(), 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.only:
            network, model = name, Path(scratch, f"{name}.h5")
            if name not in ("nvidia", "comma"):
                (network := model.with_suffix(".py")).write_text(f"from designs import {name} as build\n")
            told, seconds, peak = run(
                "-m", "train", "--log", args.logs[0], "--network", network, "--out", model, "--json"
            )
            stored, unseen = (
                run("-m", "models", model, "--json")[0],
                run("-m", "drive.score", model, "--log", args.logs[1], "--json")[0][0],
            )
            default_s = seconds if name == "nvidia" else default_s
            fit_s = 0 if name == "nvidia" else run("-c", STOCK_FIT, name, stored["views_seen"])[0]
            print(
                f"{name}: {stored['recipe']['parameters']:,} weights, {stored['views_seen']:,} views; {seconds:.0f} s "
                f"(the default's time and twice stock fit's: {default_s + 2 * fit_s:.0f} s), {peak:.2f} GB; "
                f"{told['verdict']}; unseen: {unseen['off_road']} off the road, {unseen['departures']} departures and "
                f"{unseen['mean_offset_m']} m over {unseen['judged_km']} km",
                flush=True,
            )


if __name__ == "__main__":
    main()
