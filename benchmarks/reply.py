"""Three servers in turn, with one client and one network: round trip, CPU, start-up and memory."""

import argparse
import time
from pathlib import Path

import numpy as np
from serving import connect, free_port, recorded_frames, round_trips_ms, started

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", help="a model just trained, so that it is already compiled")
parser.add_argument("log")
args = parser.parse_args()
frames = recorded_frames(args.log)
starter = Path(__file__).with_name("starter_server.py")

rows = {}
for name, way, count in (("starter kit", "predict", 150), ("with tf.function", "function", 200), ("Lapwise", "", 1500)):
    port, start_s = free_port(), time.perf_counter()
    with started([starter, args.model, port, way] if way else ["-m", "drive", args.model, "--port", port]) as server:
        with connect(port, frames[0], modern=bool(way)) as client:
            first_s = time.perf_counter() - start_s
            round_trips_ms(client, frames, 30, 30)
            cpu_s = sum(server.cpu_times()[:2])
            paced = round_trips_ms(client, frames, count, 60)
            cpu_ms = (sum(server.cpu_times()[:2]) - cpu_s) / count * 1e3
            unpaced = round_trips_ms(client, frames, count // 3)
            memory_mb = server.memory_info().rss / 1e6
        rows[name] = np.array([*np.percentile(paced, [50, 99]), np.median(unpaced), cpu_ms, first_s, memory_mb])

print(f"{'':18}", *(f"{h:>14}" for h in ("median ms", "p99 ms", "unpaced ms", "CPU ms/frame", "first reply s", "MB")))
for name, row in rows.items():
    print(f"{name:18}", *(f"{value:14.2f}" for value in row))
for name in list(rows)[:2]:
    print(f"{name:18}", *(f"{ratio:13.1f}x" for ratio in rows[name] / rows["Lapwise"]))
