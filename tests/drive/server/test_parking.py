"""Every way out of the server parks the car and finishes its files. Each system is tested by its own means."""

import os
import re
import signal
import threading
import time

import pytest

from data.log.read import read_recording
from drive.server.server import Server
from models.pilot.pilot import Pilot

WINDOWS = os.name == "nt"
# Windows closes a console by calling CtrlRoutine on a new thread, and ends the process when that returns.
CLOSE_CONSOLE_ON_REQUEST = """
import ctypes, os, threading, time
def close_console():
    while not os.path.exists("close"):
        time.sleep(0.02)
    ctypes.windll.kernel32.CtrlRoutine(2)
    os._exit(0)
threading.Thread(target=close_console, daemon=True).start()
"""
TAKE_THE_TERMINAL = "import fcntl, termios; fcntl.ioctl(2, termios.TIOCSCTTY, 0)\n"
COMMAND = "from drive.__main__ import main; main(['--port', '0', '--frames', 'run', '--record', 'run.mp4'])"
SCRIPT = """
import os, pathlib, sys, threading, time
from drive.server.server import Server
from models.pilot.pilot import Pilot
server = Server(Pilot(lambda frame: 0.25), port=0)
server.observe(lambda step: None, finish=lambda: (time.sleep(0.3), pathlib.Path("finished").touch()))
print("Dashboard:", server.address, flush=True)
def driven():
    while not server.last_step:
        time.sleep(0.01)
"""


@pytest.fixture
def in_terminal(launch, tmp_path, eventually):
    """Runs a program that serves. Returns its process, its port, and a function that closes its terminal."""

    def start(code):
        (tmp_path / "program.py").write_text((CLOSE_CONSOLE_ON_REQUEST if WINDOWS else TAKE_THE_TERMINAL) + code)
        if WINDOWS:
            process = launch("program")
            shown, close = process.log, (tmp_path / "close").touch
        else:
            window, terminal = os.openpty()
            process = launch("program", stdout=terminal, stderr=terminal, start_new_session=True)
            os.close(terminal)
            os.set_blocking(window, False)
            screen, printed = os.fdopen(window, "rb", 0), bytearray()
            close = screen.close

            def shown():
                printed.extend(screen.read(4096) or b"")
                return printed.decode(errors="replace")

        return process, int(eventually(lambda: re.search(r"Dashboard: http://[\d.]+:(\d+)/", shown()))[1]), close

    return start


def last_command(client):
    commands = []
    with pytest.raises(ConnectionError):
        for _ in range(5):  # a server that has not left goes on nudging
            commands.append(client.receive())
    return commands[-1] if commands else None


def test_closing_the_terminal_parks_the_car_and_finishes_every_file(in_terminal, dial, grey, tmp_path, played):
    process, port, close = in_terminal(COMMAND)
    client = dial(port)
    for _ in range(40):
        client.send_frame(grey(100), 0, 0, 0)
        steering, throttle = client.receive()
    assert throttle == 1
    close()
    assert last_command(client) == (steering, 0.0)
    assert process.wait(20) == 0 or WINDOWS  # which sets a status of its own
    assert len(played(tmp_path / "run.mp4")) == len(read_recording(tmp_path / "run")) == 41


ENDINGS = {
    "the terminal closes": "with server: server.wait()",
    "an exception": "with server: driven(); 1 / 0",
    "sys.exit": "with server: driven(); sys.exit(3)",
    "the block is never left": "server.__enter__(); driven()",
    "a daemon thread": "def serve():\n with server: server.wait()\n"
    "threading.Thread(target=serve, daemon=True).start(); driven()",
    "a request to terminate": "import signal\n"
    "with server: driven(); signal.raise_signal(signal.SIGTERM); time.sleep(30)",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_script_parks_however_it_ends(in_terminal, dial, tmp_path, ending):
    process, port, close = in_terminal(SCRIPT + ENDINGS[ending])
    client = dial(port)
    if ending == "the terminal closes":
        close()
    assert last_command(client) == (0.25, 0.0)
    process.wait(20)
    assert (tmp_path / "finished").exists()


def test_a_pilot_that_hangs_does_not_prevent_parking(dial, grey):
    hanging, released = threading.Event(), threading.Event()

    def steer(frame):
        if frame[0, 0, 0] != 100:
            hanging.set()
            released.wait(8)
        return 0.25

    with Server(Pilot(steer), port=0) as server:
        client = dial(server.port)
        client.send_frame(grey(0), 0, 0, 0)
        assert hanging.wait(10)
    assert client.receive() == (0.25, 0.0)
    released.set()
    assert last_command(client) is None
    assert server.failed


@pytest.mark.skipif(WINDOWS, reason="needs POSIX signals")
def test_nohup_is_respected_and_repeated_signals_lose_nothing(serve, dial, grey, tmp_path, played):
    process = serve("--record", "run.mp4", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    client = dial(process.port)
    process.send_signal(signal.SIGHUP)
    time.sleep(0.3)
    client.send_frame(grey(100), 0, 0, 0)
    assert client.receive().throttle == 1
    for number in [signal.SIGINT, signal.SIGTERM] * 5:
        process.send_signal(number)
        time.sleep(0.01)
    assert last_command(client).throttle == 0
    assert process.wait(20) == 0
    assert len(played(tmp_path / "run.mp4")) == 2
