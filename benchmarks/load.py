"""Many frames, reconnections and malformed messages over loopback, with overlays and recording."""

import argparse
import random
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from serving import connect, free_port, recorded_frames, round_trips_ms, skip_nudges, started

ROUNDS = 10
PIECES = ["", "2", "3", "4", "40", "42", "[", "]", "{", "}", '"telemetry"', ",", "null", '"image"', ":", "1e999", "é"]


def send_malformed(port, frame, count):
    dice = random.Random(0)
    with connect(port, frame) as client:
        for _ in range(count):
            client.send(
                dice.choice(["42", '42["telemetry",', "x"]) + "".join(dice.choices(PIECES, k=dice.randint(0, 6)))
            )
            time.sleep(0.0002)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--frames", type=int, default=200_000)
    parser.add_argument("--reconnections", type=int, default=1000)
    parser.add_argument("--malformed", type=int, default=10_000)
    parser.add_argument("--hold", type=float, default=180.0, help="seconds for which one connection must last")
    args = parser.parse_args()
    frames, port = recorded_frames(args.log), free_port()
    options = ["--frames", "run", "--record", "run.mp4", "--lanes", "--signs", "--attention", "--port", port]
    with tempfile.TemporaryDirectory() as folder, started(["-m", "drive", *options], cwd=folder, stderr=None) as server:
        steady, start_s, answered = connect(port, frames[0]), time.monotonic(), 1
        for _round in range(ROUNDS):
            for _ in range(args.reconnections // ROUNDS):
                connect(port, frames[0]).close()
            skip_nudges(steady)
            answered += args.reconnections // ROUNDS + len(round_trips_ms(steady, frames, args.frames // ROUNDS))
            handles = server.num_fds() if hasattr(server, "num_fds") else server.num_handles()
            memory_mb = server.memory_info().rss / 1e6
            print(f"{answered:,} answered: {memory_mb:.0f} MB, {server.num_threads()} threads, {handles} descriptors")

        calm = round_trips_ms(steady, frames, 180, 60)
        noise = threading.Thread(target=send_malformed, args=(port, frames[0], args.malformed))
        noise.start()
        disturbed = []
        while noise.is_alive():
            disturbed += round_trips_ms(steady, frames, 10, 60).tolist()
        print(f"median beside malformed messages: {np.median(disturbed):.2f} ms, otherwise {np.median(calm):.2f} ms")
        while time.monotonic() - start_s < args.hold:
            round_trips_ms(steady, frames, 10, 10)
        print(f"one connection lasted {time.monotonic() - start_s:.0f} s")
        server.terminate()
        assert server.wait() == 0
        written = sum(1 for _ in Path(folder).glob("run/*.jpg"))
        assert written >= answered, f"only {written:,} frames were recorded"


if __name__ == "__main__":
    main()
