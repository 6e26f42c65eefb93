"""Driving a simulation from a server, with the messages that Unity would send."""

import threading
import time

from lapwise.common.cores import Advance
from lapwise.common.errors import InputError, explain
from lapwise.common.messages import say
from lapwise.common.progress import progress
from sim.options import open_simulation
from sim.score import Score
from sim.settings import CLOCK_FIELD, RemoteSettings
from sim.simulation import Simulation
from sim.unity.client import UnityClient

IN_FLIGHT = 2  # Unity sends this many frames unprompted, then one for each reply
RETRY_S = 0.05
TIMEOUT_S = 30.0  # for the server to start, or to answer


def drive_from_server(settings: RemoteSettings) -> Simulation:
    """Let a running server drive the laps, and return the finished simulation."""
    simulation = open_simulation(settings)
    say(f"Connecting to {settings.host}:{settings.port}, where `python -m drive` should be running.")
    with progress("Driving", simulation.goal_m) as show:

        def advance(metres: float) -> None:
            show(metres)
            if settings.real_time:  # somebody may have stopped the car, and Unity would wait for ever
                simulation.rest()

        drive_laps(simulation, settings.host, settings.port, settings.real_time, advance=advance)
    return simulation


def drive_laps(
    simulation: Simulation,
    host: str,
    port: int,
    real_time: bool = False,
    stop: threading.Event | None = None,
    advance: Advance = lambda _: None,
) -> Score:
    """Drive until the simulation finishes or `stop` is set. Each reply moves it on a frame, however late it comes."""
    stop = stop or threading.Event()
    client = connect(host, port, stop)
    if client is None:
        return simulation.score()

    def send_frame() -> None:
        clock = {} if real_time else {CLOCK_FIELD: f"{simulation.time_s:.4f}"}
        truth = {name: str(round(value, 3)) for name, value in simulation.ground_truth()._asdict().items()}
        steering_deg, throttle, speed_mph = simulation.telemetry()
        client.send_frame(simulation.frame(), steering_deg, throttle, speed_mph, **truth, **clock)

    with client:
        try:
            start_s = time.monotonic() - simulation.time_s
            for _ in range(IN_FLIGHT):
                send_frame()
            while True:
                advance(simulation.step(client.receive()))
                ahead_s = start_s + simulation.time_s - time.monotonic() if real_time else 0.0
                if simulation.finished or stop.wait(ahead_s):
                    break
                send_frame()
        except OSError as error:
            if not stop.is_set():
                raise InputError(
                    f"The server at {host}:{port} stopped answering after {simulation.progress_m:.0f} m "
                    f"({explain(error)}). See what it printed."
                ) from error
    return simulation.score()


def connect(host: str, port: int, stop: threading.Event) -> UnityClient | None:
    """Keep trying, as Unity does, so that either side may start first. None if told to stop."""
    give_up_s = time.monotonic() + TIMEOUT_S
    while True:
        try:
            return UnityClient(host, port, TIMEOUT_S)
        except OSError as error:
            if not isinstance(error, ConnectionRefusedError) or time.monotonic() > give_up_s:
                raise InputError(
                    f"No server answered at {host}:{port} ({explain(error)}). "
                    "Start one with `python -m drive`, or check --host and --port."
                ) from error
        if stop.wait(RETRY_S):
            return None
