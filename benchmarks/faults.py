"""Kill `train` and `drive` at random moments, and check that nothing is lost or half-written."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import h5py
from serving import connect, free_port, recorded_frames, round_trips_ms, started

from data.log.read import read_recording
from models.files import cache


def contents(folder, pattern):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


def kill_train(log, folder, kills):
    """Half the kills fall anywhere in a run, and half just as the model is being saved and compiled."""
    command = ["-m", "train", "--log", log, "--views", "320", "--out", folder / "model.h5"]
    start_s = time.monotonic()
    subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)
    whole_s, replaced = time.monotonic() - start_s, 0
    for kill in range(kills):
        before, leftovers = contents(folder, "model*.h5"), set(folder.glob(".partial*"))
        with started([*command, "--seed", kill + 1]) as process:
            while kill % 2 and process.poll() is None and set(folder.glob(".partial*")) <= leftovers:
                time.sleep(0.001)
            time.sleep(random.expovariate(1 / 0.08) if kill % 2 else random.uniform(0, whole_s))
            if process.poll() is None:
                process.kill()
        after = contents(folder, "model*.h5")
        assert set(before.values()) <= set(after.values()), "an earlier model was lost"
        replaced += after["model.h5"] != before["model.h5"]
        for name in after:
            with h5py.File(folder / name) as file:
                assert "lapwise" in file.attrs, f"{name} is half-written"
        assert all(cache.fetch(entry.name) for entry in cache.folder().glob("[!.]*")), "a cache entry is damaged"
    print(f"train: {kills} kills, {replaced} after the new model was in place; no model lost or half-written")


def kill_drive(log, folder, kills):
    frames, worst_s, most_missing = recorded_frames(log, 200), 0.0, 0
    for kill in range(kills):
        before, port, video_path = contents(folder, "run/*"), free_port(), folder / f"{kill}.mp4"
        with started(["-m", "drive", "--frames", folder / "run", "--record", video_path, "--port", port]) as process:
            client, start_s = connect(port, frames[0]), time.monotonic()
            sent = 1 + len(round_trips_ms(client, frames, random.randint(60, 180), 60))
            time.sleep(random.uniform(0, 0.002))
            process.kill()
            driven_s = time.monotonic() - start_s
        client.close()
        after = contents(folder, "run/*")
        assert before.items() <= after.items(), "an earlier frame was lost"
        most_missing = max(most_missing, sent - len(read_recording(max(folder.glob("run/run_*.csv")))))
        with av.open(str(video_path)) as container:
            worst_s = max(worst_s, driven_s - max(frame.time for frame in container.decode(video=0)))
    print(f"drive: {kills} kills; no earlier frame lost, at most {most_missing} unwritten, MP4 within {worst_s:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--kills", type=int, default=50)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LAPWISE_CACHE"] = str(Path(scratch, "cache"))
        kill_drive(args.log, Path(scratch), args.kills)
        kill_train(args.log, Path(scratch), args.kills)
