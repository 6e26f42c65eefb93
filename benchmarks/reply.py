"""Four servers, with one client and one network: round trip, CPU, start-up, memory, and how far from Keras they steer.

The two quick servers take turns, a second at a time, so that a change in the machine's load falls on both.
It needs `pip install onnx onnxruntime websockets`.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from serving import connect, free_port, recorded_frames, round_trips_ms, skip_nudges, started

HERE = Path(__file__).parent
HEADINGS = ("median ms", "p99 ms", "unpaced ms", "CPU ms/frame", "first reply s", "MB")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", help="the default network, just trained, so that it is already compiled")
parser.add_argument("log")
parser.add_argument("--turns", type=int, default=40)
parser.add_argument("--quick", action="store_true", help="leave out the starter kit")
args = parser.parse_args()
frames = recorded_frames(args.log)


class Timed:
    def __init__(self, stack, command, modern=False):
        port, start_s = free_port(), time.perf_counter()
        self.server = stack.enter_context(started([port if word == "PORT" else word for word in command]))
        self.client = stack.enter_context(connect(port, frames[0], modern))
        self.first_s, self.paced, self.unpaced, self.cpu_s = time.perf_counter() - start_s, [], [], 0.0
        self.modern = modern
        self.catch_up()
        round_trips_ms(self.client, frames, 30, 30)

    def catch_up(self):
        if not self.modern:  # the starter kit sends no nudges, and answers no pings
            skip_nudges(self.client)

    def take_turn(self, start):
        some = frames[start % len(frames) :] + frames
        self.catch_up()
        round_trips_ms(self.client, some, 5, 60)
        cpu_s = sum(self.server.cpu_times()[:2])
        self.paced += list(round_trips_ms(self.client, some, 30, 60))
        self.cpu_s += sum(self.server.cpu_times()[:2]) - cpu_s
        self.unpaced += list(round_trips_ms(self.client, some, 15))

    def steering(self):
        self.catch_up()
        return np.array([self.client.write(frame) or self.client.receive().steering for frame in frames[::10]])

    def row(self):
        cpu_ms, megabytes = self.cpu_s / len(self.paced) * 1e3, self.server.memory_info().rss / 1e6
        return np.array(
            [*np.percentile(self.paced, [50, 99]), np.median(self.unpaced), cpu_ms, self.first_s, megabytes]
        )


def compare(commands, turns, modern=False):
    with ExitStack() as stack:
        servers = {name: Timed(stack, command, modern) for name, command in commands.items()}
        for turn in range(turns):
            for server in servers.values():
                server.take_turn(30 * turn)
        for name, server in servers.items():
            rows[name], steering[name] = server.row(), server.steering()


rows, steering = {}, {}
with tempfile.TemporaryDirectory() as folder:
    subprocess.run([sys.executable, HERE / "to_onnx.py", args.model, f"{folder}/model.onnx"], check=True)
    onnx = [HERE / "onnx_server.py", f"{folder}/model.onnx", "PORT"]
    compare({"Lapwise": ["-m", "drive", args.model, "--port", "PORT"], "ONNX Runtime": onnx}, args.turns)
for name, way in {} if args.quick else {"starter kit": "predict", "with tf.function": "function"}.items():
    compare({name: [HERE / "starter_server.py", args.model, "PORT", way]}, 5, modern=True)

print(f"{'':18}", *(f"{heading:>14}" for heading in HEADINGS))
for name, row in rows.items():
    print(f"{name:18}", *(f"{value:14.2f}" for value in row))
for name in list(rows)[1:]:
    print(f"{name:18}", *(f"{ratio:13.2f}x" for ratio in rows[name] / rows["Lapwise"]))
reference = list(steering)[-1]
for name in list(steering)[:-1]:
    print(f"{name} steers within {np.abs(steering[name] - steering[reference]).max():.1e} of {reference}.")
