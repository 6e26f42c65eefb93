"""Putting the `drive` command together. What the first reply does not need is imported after the port opens."""

import argparse
import functools
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from drive.options import chosen_layers
from drive.recorder import Recorder
from drive.server import Server
from drive.studio import Studio
from lapwise.command import INTERRUPTED_STATUS, say
from models.options import open_steering
from models.pilot import Pilot
from models.steering import SteeringModel
from sim.options import open_simulation

if TYPE_CHECKING:
    from drive.lookout import Lookout
    from sim.simulation import Simulation

SWITCH_INTERVAL_S = 0.0001  # the longest that another thread's Python can keep a reply waiting; 5 ms by default
RECORDER_BACKLOG = 3000  # frames, about 60 MB
SETTLE_S = 0.15


@contextmanager
def _stop_signals() -> Iterator[threading.Event]:
    """Ctrl-C, or a request to terminate, only sets an event, so that the car is parked and every file finished."""
    stop = threading.Event()
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)]
    earlier = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _studio(args: argparse.Namespace, server: Server, steering: SteeringModel) -> Studio:
    layers = chosen_layers(args)

    @functools.cache
    def lookout() -> "Lookout":
        from drive.lookout import Lookout
        from drive.perception import Perception

        needed = layers | {"signs"} if args.obey_signs else layers
        return Lookout(server, Perception.from_options(args, lambda: steering, needed), args.obey_signs)

    if layers or args.obey_signs:
        lookout()
    if args.obey_signs:
        from models.sign_tracking import LOWEST_LIMIT_MPH

        if args.speed <= LOWEST_LIMIT_MPH:
            say(
                f"{args.speed:g} mph is below every limit (the lowest is {LOWEST_LIMIT_MPH:.1f} mph), "
                "so no sign will slow the car. Try --speed 28."
            )
    studio = Studio(server, lookout, layers, args.obey_signs)
    if args.record:
        studio.record(args.record, painted=bool(layers))
    return studio


def _drive_simulation(simulation: "Simulation", server: Server, real_time: bool, stop: threading.Event) -> None:
    from drive.status import show_status
    from sim.dial import drive_laps

    def advance(_metres: float) -> None:
        # A simulator that outruns the clock waits for the overlays and the disk, so that they miss nothing.
        if not real_time:
            server.catch_up()
        elif not server.controls.target_mph:
            simulation.rest()

    with ThreadPoolExecutor(1) as pool:
        laps = pool.submit(drive_laps, simulation, server.local_host, server.port, real_time, stop, advance)
        while not (server.last_step or laps.done()):  # nobody need be told what to click
            time.sleep(0.01)
        show_status(server, laps.done)
    ending = "Stopped" if stop.is_set() else "Stalled" if simulation.stalled else "Finished"
    print(f"{ending}: {laps.result()}")


def run(args: argparse.Namespace) -> int:
    steering = open_steering(args.model, args)
    simulation = open_simulation(args) if args.sim else None
    server = Server(Pilot(steering, args.speed), args.host, args.port)
    studio = _studio(args, server, steering)
    frames = None
    if args.folder:
        recorder = Recorder(args.folder)
        frames = server.observe(recorder, f"The recording in {args.folder}", RECORDER_BACKLOG, recorder.close)
    sys.setswitchinterval(SWITCH_INTERVAL_S)

    with _stop_signals() as stop, server:
        name = args.model.name if args.model else "the bundled pilot"
        say(f"Serving {name} on {args.host}:{server.port}. Dashboard: {server.address}")
        time.sleep(0 if simulation else SETTLE_S)  # a simulator that is already dialling is answered first
        from drive.dashboard.site import dashboard
        from drive.status import show_status

        server.site = dashboard(server, studio, name)
        if args.open:
            import webbrowser

            threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
        if simulation:
            _drive_simulation(simulation, server, args.open, stop)
        else:
            show_status(server, stop.is_set)
    for path in (args.folder if frames and not frames.failed else None, *studio.finished_films):
        if path and server.last_step:
            say(f"Recorded {path}")
    if simulation and stop.is_set():
        return INTERRUPTED_STATUS
    return int(server.failed or bool(simulation and simulation.stalled))
