"""Serving a simulator with a pilot. What the first reply does not need is imported after the port opens."""

import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from drive.drivers import open_driver
from drive.observers.frame_recorder import FrameRecorder
from drive.observers.live_view import LiveView
from drive.observers.speed_limits import SpeedLimits
from drive.score.figures import Figures, figures_of
from drive.server.server import Server
from drive.settings import ServeSettings
from lapwise.common.interrupts import ctrl_c_sets
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output
from models.pilot.pilot import as_pilot
from models.steering.model import name_of, network_of
from sim.score import Score
from sim.settings import DEFAULT_PORT

if TYPE_CHECKING:
    from drive.dashboard.status import Status
    from drive.overlays.perception import Perception
    from sim.simulation import Simulation

SWITCH_INTERVAL_S = 0.0001  # the longest that another thread's Python can keep a reply waiting; 5 ms by default
RECORDER_BACKLOG = 3000  # frames, about 60 MB
FIRST_REPLY_S = 0.15  # left for a simulator that is already trying to connect, before the dashboard is imported
RESULT_SHOWN_S = 1.0  # for every dashboard to fetch a lap's result before the server ends
LARGEST_VIDEO_SHOWN_BYTES = 30_000_000  # a notebook holds its own copy

Ending = Literal["Finished", "Stalled", "Stopped"]


@dataclass(frozen=True, kw_only=True)
class DriveResult(Figures):
    """Only the built-in simulator gives figures, and only it can finish or stall."""

    ending: Ending
    score: Score | None
    videos: list[Path]
    frames: Path | None
    notices: list[str]  # what went wrong while the car drove on
    failed: bool  # the car stalled, or a recording, an overlay or the server had to stop

    def __str__(self) -> str:
        return f"{self.ending}: {self.score}" if self.score else self.ending

    def _repr_html_(self) -> str:
        from lapwise.common.report.page import Report

        report = Report("The drive")
        report.conclusion(str(self), "bad" if self.failed or self.off_road else "plain", self.notices)
        for video in self.videos:
            if video.is_file() and video.stat().st_size <= LARGEST_VIDEO_SHOWN_BYTES:
                report.video(video.read_bytes())
            report.text(f"Recorded {video}")
        return report.html()


def serve(settings: ServeSettings) -> DriveResult:
    """Returns at Ctrl-C or at the end of the built-in simulator's laps, with the car parked and every file finished."""
    given, folder = settings.pilot, settings.folder or settings.frames
    if settings.record:
        prepare_output(
            settings.record, [None if callable(given) else given, settings.lanes_model, *settings.signs_model]
        )
    # Models are opened before the first thread starts, while their libraries can still be kept quiet.
    driver = given if callable(given) else open_driver(given, settings, settings.speed)
    pilot = as_pilot(driver, settings.speed, insist=bool(settings.given("speed")))
    overlays = _perception(driver, settings, settings.layers) if settings.layers else None
    signs = _perception(driver, settings, {"signs"}) if settings.obey_signs else None
    simulation = None
    if settings.sim:
        from sim.options import open_simulation

        simulation = open_simulation(settings, signs="signs" in settings.layers or settings.obey_signs)
    recorder = FrameRecorder(folder) if folder else None

    usual_port = 0 if settings.sim else DEFAULT_PORT
    server = Server(pilot, settings.host, usual_port if settings.port is None else settings.port)
    limits = SpeedLimits(server, signs) if signs else None
    view = LiveView(server, lambda: overlays or _perception(driver, settings, ()), settings.layers)
    if settings.record:
        view.record(settings.record, overlaid=bool(settings.layers))
    frames = recorder and server.observe(recorder, f"The recording in {folder}", RECORDER_BACKLOG, recorder.close)

    with _quick_thread_switches(), ctrl_c_sets(server.stopping), server:
        name = Path(name_of(given) if callable(given) else given).name if given else "the bundled pilot"
        say(f"Serving {name} on {settings.host}:{server.port}. Dashboard: {server.address}")
        if address := server.address_for_others:
            say(f"From a phone or another computer: {address}")
        time.sleep(0 if simulation else FIRST_REPLY_S)
        from drive.dashboard.app import dashboard
        from drive.dashboard.status import Status
        from drive.observers.terminal import show_status

        status = Status(server, view, name, limits)
        server.site = dashboard(status)
        if settings.open:
            import webbrowser

            threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
        if simulation:
            ending = _drive_simulation(simulation, status, settings.open)
        else:
            show_status(server, server.stopping.is_set)
            ending = "Stopped"
        server.close()  # here, where no further Ctrl-C can interrupt it

    result = DriveResult(
        ending=ending,
        score=simulation.score() if simulation else None,
        videos=[video.path for video in view.recorder.videos if video.is_whole],
        frames=folder if frames and not frames.failed and server.last_step else None,
        notices=server.notices,
        failed=server.failed or ending == "Stalled" or any(video.failed for video in view.recorder.videos),
        **figures_of([simulation.score()] if simulation else []),
    )
    for path in filter(None, [result.frames, *result.videos]):
        say(f"Recorded {path}")
    return result


def _perception(driver: Callable[..., Any], settings: ServeSettings, layers: Collection[str]) -> "Perception":
    from drive.overlays.perception import Perception

    return Perception(lambda: network_of(driver), settings, layers)


@contextmanager
def _quick_thread_switches() -> Iterator[None]:
    earlier_s = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    try:
        yield
    finally:
        sys.setswitchinterval(earlier_s)


def _drive_simulation(simulation: "Simulation", status: "Status", real_time: bool) -> Ending:
    from drive.observers.terminal import show_status
    from sim.simulation import FRAME_S
    from sim.unity.remote_drive import drive_laps

    server = status.server

    def advance(_metres: float) -> None:
        # A simulator that outruns the clock waits for the overlays and the disk, so that they miss nothing.
        if not real_time:
            server.catch_up()
        if server.controls.stopped or (real_time and not server.controls.target_mph):
            simulation.rest()
            time.sleep(0 if real_time else FRAME_S)

    with ThreadPoolExecutor(1) as pool:
        laps = pool.submit(drive_laps, simulation, server.local_host, server.port, real_time, server.stopping, advance)
        try:
            while not (server.last_step or laps.done()):  # until then the status would say to start Unity
                time.sleep(0.01)
            show_status(server, laps.done)
            ending: Ending = "Stalled" if simulation.stalled else "Finished" if simulation.finished else "Stopped"
            if status.view.has_viewer and not server.stopping.is_set():
                status.view.close()
                status.result = f"{ending}: {simulation.score()}"
                server.stopping.wait(RESULT_SHOWN_S)
        finally:
            server.stopping.set()
    laps.result()  # raises what the thread raised
    return ending
