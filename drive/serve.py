"""Putting the `drive` command together. What the first reply does not need is imported after the port opens."""

import argparse
import functools
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from drive.observers.frame_recorder import Recorder
from drive.observers.live_view import Studio
from drive.options import chosen_layers
from drive.server.server import Server
from lapwise.common.cli import INTERRUPTED_STATUS
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output
from lapwise.common.streams import summary_stream
from models.options import open_steering
from models.pilot.pilot import Pilot
from models.steering.model import SteeringModel
from sim.options import open_simulation

if TYPE_CHECKING:
    from drive.observers.live_overlays import Lookout
    from drive.observers.speed_limits import SpeedLimits
    from drive.overlays.perception import Perception
    from sim.simulation import Simulation

SWITCH_INTERVAL_S = 0.0001  # the longest that another thread's Python can keep a reply waiting; 5 ms by default
RECORDER_BACKLOG = 3000  # frames, about 60 MB
SETTLE_S = 0.15


@contextmanager
def _ctrl_c_sets(stopping: threading.Event) -> Iterator[None]:
    """However often it comes, so that the car is parked and every file finished. Other stop signals act as it does."""

    def stop(*_: object) -> None:
        if not stopping.is_set():  # `set` takes a lock, and one handler can interrupt another
            stopping.set()

    earlier = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)


def _discard_unwritable_output() -> None:
    """What could not be written to a closed terminal would be tried again at exit, and change the exit status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _perception(args: argparse.Namespace, steering: SteeringModel, layers: Collection[str]) -> "Perception":
    from drive.overlays.perception import Perception

    return Perception.from_options(args, lambda: steering, layers)


def _studio(args: argparse.Namespace, server: Server, perception: Callable[[], "Perception"]) -> Studio:
    @functools.cache
    def lookout() -> "Lookout":
        from drive.observers.live_overlays import Lookout

        return Lookout(server, perception())

    layers = chosen_layers(args)
    studio = Studio(server, lookout, layers)
    if args.record:
        studio.record(args.record, painted=bool(layers))
    return studio


def _speed_limits(server: Server, perception: "Perception", speed_mph: float) -> "SpeedLimits":
    from drive.observers.speed_limits import SpeedLimits
    from models.sign_tracking import LOWEST_LIMIT_MPH

    if speed_mph <= LOWEST_LIMIT_MPH:
        say(
            f"{speed_mph:g} mph is below every limit (the lowest is {LOWEST_LIMIT_MPH:.1f} mph), "
            "so no sign will slow the car. Try --speed 28."
        )
    return SpeedLimits(server, perception)


def _drive_simulation(simulation: "Simulation", server: Server, real_time: bool) -> tuple[str, bool]:
    """The result in words, and whether the drive was cut short."""
    from drive.observers.terminal import show_status
    from sim.unity.remote_drive import drive_laps

    def advance(_metres: float) -> None:
        # A simulator that outruns the clock waits for the overlays and the disk, so that they miss nothing.
        if not real_time:
            server.catch_up()
        elif not server.controls.target_mph:
            simulation.rest()

    with ThreadPoolExecutor(1) as pool:
        laps = pool.submit(drive_laps, simulation, server.local_host, server.port, real_time, server.stopping, advance)
        try:
            while not (server.last_step or laps.done()):  # nobody need be told what to click
                time.sleep(0.01)
            show_status(server, laps.done)
        finally:
            server.stopping.set()
    ending = "Stalled" if simulation.stalled else "Finished" if simulation.finished else "Stopped"
    return f"{ending}: {laps.result()}", not simulation.finished


def run(args: argparse.Namespace) -> int:
    if args.record:
        prepare_output(args.record, [args.model, args.lanes_model, *args.signs_model])
    # Models are opened before the first thread starts, while their libraries can still be kept quiet.
    steering, layers = open_steering(args.model, args), chosen_layers(args)
    overlays = _perception(args, steering, layers) if layers else None
    signs = _perception(args, steering, {"signs"}) if args.obey_signs else None
    simulation = open_simulation(args) if args.sim else None

    server = Server(Pilot(steering, args.speed), args.host, args.port)
    limits = _speed_limits(server, signs, args.speed) if signs else None
    studio = _studio(args, server, lambda: overlays or _perception(args, steering, ()))
    frames = None
    if args.folder:
        recorder = Recorder(args.folder)
        frames = server.observe(recorder, f"The recording in {args.folder}", RECORDER_BACKLOG, recorder.close)
    sys.setswitchinterval(SWITCH_INTERVAL_S)

    result, cut_short = "", False
    with _ctrl_c_sets(server.stopping), server:
        name = args.model.name if args.model else "the bundled pilot"
        say(f"Serving {name} on {args.host}:{server.port}. Dashboard: {server.address}")
        time.sleep(0 if simulation else SETTLE_S)  # a simulator that is already dialling is answered first
        from drive.dashboard.app import dashboard
        from drive.observers.terminal import show_status

        server.site = dashboard(server, studio, name, limits)
        if args.open:
            import webbrowser

            threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
        if simulation:
            result, cut_short = _drive_simulation(simulation, server, args.open)
        else:
            show_status(server, server.stopping.is_set)
        server.close()  # here, where no further Ctrl-C can interrupt it
    if result:
        with suppress(OSError):
            print(result, file=summary_stream(args.record))
    if frames and not frames.failed and server.last_step:
        say(f"Recorded {args.folder}")
    for path in studio.finished_films:
        say(f"Recorded {path}")
    _discard_unwritable_output()
    if server.failed or (simulation and simulation.stalled):
        return 1
    return INTERRUPTED_STATUS if cut_short else 0
