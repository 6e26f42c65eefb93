import base64
import functools
import re
import time

import numpy as np
import pytest

from data.images import encode_jpeg
from drive.server.server import Server
from drive.server.session import Controls, Session
from models.pilot.pilot import Pilot
from sim.unity.client import UnityClient


@pytest.fixture(scope="session")
def grey():
    """JPEGs that the `server` fixture steers by: level 100 is straight, and each level above it adds 0.01."""
    return functools.cache(lambda level: encode_jpeg(np.full((160, 320, 3), level, np.uint8), 100))


@pytest.fixture
def pilot():
    return Pilot(lambda frame: float("nan") if frame[0, 0, 0] == 255 else (int(frame[0, 0, 0]) - 100) / 100)


class Line:
    """A session with no socket, on a clock that the test moves."""

    def __init__(self, pilot, grey, unity=True, **options):
        self.sent, self.steps, self.grey, self.now_s = [], [], grey, 0.0
        self.controls = Controls(9.0)
        self.session = Session(
            1, pilot, self.controls, lambda *reply: self.sent.append(reply), self.steps.append, unity=unity, **options
        )

    def frame(self, level=100, **fields):
        telemetry = {"speed": "0", "image": base64.b64encode(self.grey(level)).decode()} | fields
        self.session.receive({key: value for key, value in telemetry.items() if value is not None}, self.now_s)

    def wait(self, seconds):
        steps = max(1, round(seconds / 0.05))
        for _ in range(steps):
            self.now_s += seconds / steps
            self.session.tick(self.now_s)

    def replies(self):
        """Since the last call, as (steering, throttle) or "manual"."""
        sent, self.sent = self.sent, []
        return [
            (float(fields["steering_angle"]), float(fields["throttle"])) if event == "steer" else event
            for event, fields in sent
        ]


@pytest.fixture
def new_line(monkeypatch, pilot, grey):
    def start(pilot=pilot, **options):
        monkeypatch.setattr(time, "perf_counter", lambda: 0.0)
        line = Line(pilot, grey, **options)
        monkeypatch.setattr(time, "perf_counter", lambda: line.now_s)
        return line

    return start


@pytest.fixture
def server(pilot):
    with Server(pilot, port=0) as running:
        yield running


@pytest.fixture
def dial(grey):
    """Connects as Unity does, and settles the two opening frames."""
    clients = []

    def connect(port, timeout_s=10.0):
        clients.append(client := UnityClient(port=port, timeout_s=timeout_s))
        for _ in range(2):
            client.send_frame(grey(100), 0, 0, 0)
        assert client.receive() is not None
        return client

    yield connect
    for client in clients:
        client.close()


@pytest.fixture
def serve(launch, eventually):
    """Starts `python -m drive` on a free port, which it leaves in `process.port`."""

    def start(*arguments, **options):
        process = launch("drive", "--port", "0", *arguments, **options)
        found = eventually(lambda: re.search(r"Dashboard: (http://[\d.]+:(\d+)/\S*)", process.log()))
        process.address, process.port = found[1], int(found[2])
        return process

    return start
