"""Time reading a long log and opening a model, each beside the plain way of doing it.

python benchmarks/reading.py LOG MODEL
"""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from PIL import Image

from data.log.parse import parse_log
from data.log.read import read_recording

ROWS = 100_000
OPEN_HERE = (
    "import sys, pathlib, models.steering as s; s.load_steering(pathlib.Path(sys.argv[1]) if sys.argv[1] else None)"
)
OPEN_IN_KERAS = "import sys, keras; keras.models.load_model(sys.argv[1], compile=False)"


def cpu_s(job: Callable[[], object], runs: int = 3) -> float:
    """The best of `runs`, counting child processes."""
    times = []
    for _ in range(runs):
        start = sum(os.times()[:4])
        job()
        times.append(sum(os.times()[:4]) - start)
    return min(times)


def long_log(source: Path, folder: Path) -> Path:
    """The recording's rows over and over, with an image of its own, hard-linked, behind every name."""
    recording = read_recording(source)
    (folder / "IMG").mkdir()
    lines = []
    for index in range(ROWS):
        row, moment = index % len(recording), datetime(2020, 1, 1) + timedelta(milliseconds=70 * index)
        names = [f"{camera}_{moment:%Y_%m_%d_%H_%M_%S_%f}"[:-3] + ".jpg" for camera in ("center", "left", "right")]
        for name, image in zip(names, recording.images[row], strict=True):
            (folder / "IMG" / name).hardlink_to(str(image))
        paths = ",".join(f"C:\\Users\\driver\\data\\IMG\\{name}" for name in names)
        lines.append(f"{paths},{recording.steering[row]:.7g},1,0,{recording.speed_mph[row]:.7g}\n")
    (folder / "driving_log.csv").write_text("".join(lines), encoding="utf-8")
    return folder / "driving_log.csv"


def read_plainly(log: Path) -> None:
    """The csv module, and Pillow for each image's size."""
    for row in csv.reader(log.read_text(encoding="utf-8").splitlines()):
        list(map(float, row[3:]))
        for path in row[:3]:
            Image.open(log.parent / "IMG" / path.split("\\")[-1]).close()


def main(source: Path, model: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        log = long_log(source, Path(scratch))
        parse_s = cpu_s(lambda: parse_log(log.read_text(encoding="utf-8")))
        ours_s, plain_s = cpu_s(lambda: read_recording(log)), cpu_s(lambda: read_plainly(log), 1)
        print(f"{ROWS:,} rows: text {parse_s:.2f} s; with {3 * ROWS:,} images found and checked {ours_s:.2f} s")
        print(f"  csv and Pillow {plain_s:.2f} s, {plain_s / ours_s:.1f} times as long")

        def run(*arguments: object) -> None:
            environment = os.environ | {"LAPWISE_CACHE": str(Path(scratch, "cache"))}
            subprocess.run([sys.executable, *map(str, arguments)], env=environment, check=True, capture_output=True)

        for name, command in {"from Python": ["-c", OPEN_HERE], "by a command": ["-m", "models"]}.items():
            times_s = []
            for _ in range(3):
                shutil.rmtree(Path(scratch, "cache"), ignore_errors=True)
                start_s = time.perf_counter()
                run(*command, model)
                times_s.append(time.perf_counter() - start_s)
            print(f"first open {name}: {min(times_s):.1f} s by the clock")
        later_s = cpu_s(lambda: run("-c", OPEN_HERE, model))
        run("-m", "models", model, "--upgrade", Path(scratch, "new.h5"))
        keras_s = cpu_s(lambda: run("-c", OPEN_IN_KERAS, Path(scratch, "new.h5")), 1)
        print(f"later open {later_s:.2f} s; stock Keras, once upgraded, {keras_s:.1f} s, {keras_s / later_s:.0f} times")
        print(f"the bundled pilot {cpu_s(lambda: run('-c', OPEN_HERE, '')):.2f} s")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
