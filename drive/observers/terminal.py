"""What the server is doing, in words, and the terminal line that shows it."""

import statistics
import time
from collections.abc import Callable
from contextlib import suppress

from rich.text import Text

from drive.server.server import Server
from drive.server.session import describe_unknown_event
from lapwise.common.messages import say
from lapwise.common.progress import live_line

REFRESH_S = 0.2
ADVICE = {
    "waiting": "Start the simulator, choose a track and click AUTONOMOUS MODE.",
    "driving": "",
    "manual": "You are driving. Let go of W and S to hand back.",
    "stalled": "No frames are coming. In the simulator's menu, click AUTONOMOUS MODE.",
}
COLOURS = {"waiting": "yellow", "connected": "yellow", "driving": "green", "manual": "cyan", "stalled": "red"}


def pace(server: Server) -> tuple[float, float]:
    """Frames a second, and the median reply time in milliseconds, over the recent replies."""
    recent = server.recent.copy()
    if not recent:
        return 0.0, 0.0
    return len(recent) / (time.perf_counter() - recent[0][0]), statistics.median(ms for _, ms in recent)


def detail(server: Server) -> str:
    state, step = server.state, server.last_step
    if state == "connected":
        return describe_unknown_event(server.unknown_event)
    if state != "driving" or step is None:
        return ("The simulator has disconnected. " if state == "waiting" and step else "") + ADVICE[state]
    per_second, reply_ms = pace(server)
    return (
        f"{step.speed_mph:4.1f} of {step.set_speed_mph:.0f} mph   steering {step.command.steering:+z.2f}   "
        f"{per_second:3.0f} frames/s   reply {reply_ms:.1f} ms"
    )


def show_status(server: Server, until: Callable[[], bool]) -> None:
    """One live line on a terminal or in a notebook.

    A log gets a line for each change of state and each ten seconds of driving.
    It returns early if the terminal has closed.
    """
    shown, shown_s = "", 0.0
    with suppress(OSError), live_line(transient=True) as show:
        while not until():
            state = server.state
            if show:
                show(Text.assemble((f"{state:<10}", f"bold {COLOURS[state]}"), detail(server)))
            elif state != shown or (state == "driving" and time.monotonic() - shown_s > 10):
                shown, shown_s = state, time.monotonic()
                say(f"{state}: {detail(server)}")
            time.sleep(REFRESH_S)
