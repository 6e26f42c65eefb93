"""What the benchmarks of the server share: starting one, and timing replies as Unity would see them."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from data.log.read import read_recording
from sim.unity.client import UnityClient, fragments, telemetry


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def recorded_frames(log, count=900):
    """Each frame as the writes that Unity would make."""
    images = read_recording(Path(log)).images[:count]
    return [fragments(telemetry(Path(centre).read_bytes(), 0, 0.1, 9)) for centre, _, _ in images]


@contextmanager
def started(arguments, **options):
    process = psutil.Popen(
        [sys.executable, *map(str, arguments)], **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    )
    try:
        yield process
    finally:
        if process.poll() is None:
            process.terminate()
        process.wait()


def connect(port, frame, modern=False):
    """Keep trying until the server answers a frame. Today's stock python-socketio needs `modern`'s namespace packet."""
    deadline = time.monotonic() + 60
    while True:
        try:
            client = UnityClient(port=port, timeout_s=60)
            break
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.002)
    client.write(fragments("40") + frame if modern else frame + frame)
    client.receive()
    return client


def skip_nudges(client):
    """Those sent while the client was idle would pass for replies. They all come before the answer to a new ping."""
    client.send("2")
    while client.message() != "3":
        pass


def round_trips_ms(client, frames, count, per_second=None):
    """From the first write of a frame to its reply, with one in flight."""
    times, due_s = [], time.perf_counter()
    for frame in islice(cycle(frames), count):
        if per_second:
            due_s = max(due_s + 1 / per_second, time.perf_counter())
            time.sleep(max(0, due_s - time.perf_counter()))
        start_s = time.perf_counter()
        client.write(frame)
        while client.receive() is None:
            pass
        times.append(time.perf_counter() - start_s)
    return np.array(times) * 1e3
