"""Grading a class: its time and memory, and how the preprocessing that is found compares with each author's own.

python benchmarks/grading.py FOLDER [--authors AUTHORS.json --log LOG]

FOLDER has a folder for each submission. AUTHORS.json gives, by folder, the `options` read from its author's scripts.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import lapwise
from models.files.locate import find_models


def grade(folder):
    """The seconds, the peak memory of all its processes in GB, and the entries."""
    start_s, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, "-m", "drive.score", folder, "--track", "unity-lake", "--json"]
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.2)
        output.seek(0)
        return time.perf_counter() - start_s, peak / 1e9, json.load(output)[:-1]


def compare(folder, authors, log):
    pairs, about_as_well = {}, 0
    for name, author in authors.items():
        path = find_models(folder / name)[0]
        try:
            pairs[name] = (
                lapwise.load_steering(path),
                lapwise.load_steering(path, **{"colour": "rgb"} | author["options"]),
            )
        except lapwise.InputError as error:
            print(f"{name}: not scored: {error}")
    results = lapwise.score([model for pair in pairs.values() for model in pair], log=log)
    for name, ours, theirs in zip(pairs, results[:-1:2], results[1::2], strict=True):
        about_as_well += ours.off_road <= theirs.off_road + 1
        figures = [f"{each.off_road} off road and {each.mean_offset_m} m" for each in (ours, theirs)]
        print(f"{name}: {figures[0]}; with its author's, {figures[1]}")
    print(f"Of {len(authors)}, {len(pairs)} were scored.")
    print(f"{about_as_well} left the road at most once more than with their author's preprocessing.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--authors", type=Path)
    parser.add_argument("--log")
    args = parser.parse_args()
    if args.authors:
        compare(args.folder, json.loads(args.authors.read_text(encoding="utf-8")), args.log)
    else:
        with tempfile.TemporaryDirectory() as os.environ["LAPWISE_CACHE"]:
            for which in ("first", "second"):
                seconds, gigabytes, entries = grade(args.folder)
                scored = sum("error" not in entry for entry in entries)
                print(f"The {which} time: {scored} of {len(entries)} scored in {seconds:.0f} s and {gigabytes:.2f} GB")
