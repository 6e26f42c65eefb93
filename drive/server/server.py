"""The server that the simulator connects to. A frame goes socket, session, pilot, reply, and only then to observers."""

import atexit
import errno
import itertools
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from typing import Self
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from data.car import DEFAULT_SPEED_MPH
from drive.server import transport
from drive.server.access import Access, is_loopback, own_network_address
from drive.server.observer import Observer
from drive.server.session import Controls, Send, Session, State, Step
from lapwise.common.errors import InputError, explain
from lapwise.common.interrupts import before_console_closes, deferred_ctrl_c, stop_signals_as_ctrl_c
from lapwise.common.messages import say
from models.pilot.pilot import Pilot, always_straight, throttle_of
from sim.settings import DEFAULT_HOST, DEFAULT_PORT

MAX_NOTICES = 100
STUCK_AFTER_S = 2.0  # well inside the five seconds that Windows allows after its console is closed
STATES_BY_INTEREST: tuple[State, ...] = ("driving", "manual", "connected", "stalled")


def _no_site(_environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    start_response("503 Service Unavailable", [("Content-Type", "text/plain"), ("Refresh", "1")])
    return [b"Lapwise is listening for the simulator. There is no dashboard yet."]


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Stop the other server, or choose a --port.") from error
        raise InputError(f"Cannot listen on {host}:{port} ({explain(error)}). Check --host and --port.") from error


class Server:
    """Serves on a thread of its own inside a `with` block. Port 0 takes a free one.

    Each connection gets `pilot.for_new_car()`. `reply_fields` adds fields to each reply, and so delays it.
    Every car is parked when the block ends, the program exits or its terminal closes. Inside the block, a request
    to terminate acts as Ctrl-C does.
    """

    def __init__(
        self,
        pilot: Pilot,
        host: str = DEFAULT_HOST,
        port: int = DEFAULT_PORT,
        reply_fields: Callable[[Step], Mapping[str, object]] | None = None,
    ) -> None:
        self._listener = _listen(host, port)
        self.host, self.port = host, self._listener.getsockname()[1]
        throttle = throttle_of(pilot)
        self.controls = Controls(throttle.set_speed_mph if throttle else DEFAULT_SPEED_MPH)
        self.stopping = threading.Event()  # any thread may set it, to park every car and stop serving
        self.access = Access(private=not is_loopback(host))
        self.site: WSGIApplication = _no_site
        self.notices: list[str] = []
        self.recent: deque[tuple[float, float]] = deque(maxlen=200)  # when a reply left, and its milliseconds
        self.last_step: Step | None = None
        self._pilot, self._reply_fields = pilot, reply_fields
        self._sessions: tuple[Session, ...] = ()  # replaced whole, since other threads read it
        self._observers: tuple[Observer[Step], ...] = ()
        self._numbers = itertools.count(1)
        self._earlier_nudges = 0
        self._broken = False
        self._served, self._closing, self._exit_hooks = threading.Event(), threading.Lock(), ExitStack()
        self._thread = threading.Thread(target=self._serve, name="server", daemon=True)
        self._announcer: Observer[str] = Observer("The terminal", say, lambda _: None, MAX_NOTICES)

    def observe(
        self,
        handle: Callable[[Step], None],
        name: str = "An observer",
        backlog: int = 1000,
        finish: Callable[[], None] = lambda: None,
    ) -> Observer[Step]:
        """Call `handle` on another thread after each reply. With a backlog of 1 it sees only the newest."""
        return self.attach(Observer(name, handle, self.report, backlog, finish))

    def attach(self, observer: Observer[Step]) -> Observer[Step]:
        """Its `put` gets every step on the server's thread, so it may only hand the step to another thread."""
        self._observers += (observer,)
        return observer

    def report(self, notice: str) -> None:
        """Tell the user, once."""
        if notice not in self.notices and len(self.notices) < MAX_NOTICES:
            self.notices.append(notice)
            self._announcer.put(notice)  # a terminal can block, as Windows's does while text is selected

    def fail(self, notice: str) -> None:
        """Tell the user, and count the drive as failed."""
        self._broken = True
        self.report(notice)

    @property
    def state(self) -> State:
        states = {session.state for session in self._sessions}
        return next((state for state in STATES_BY_INTEREST if state in states), "waiting")

    @property
    def unknown_event(self) -> str:
        """What a client in the `connected` state sends."""
        return next((session.unknown_event for session in self._sessions if session.state == "connected"), "")

    @property
    def failed(self) -> bool:
        """Whether a recording, another observer or the server itself has had to stop."""
        return self._broken or any(observer.failed for observer in self._observers)

    @property
    def local_host(self) -> str:
        """Where a client on this machine finds the server."""
        return {"0.0.0.0": DEFAULT_HOST, "": DEFAULT_HOST, "::": "::1"}.get(self.host, self.host)

    @property
    def address(self) -> str:
        """The dashboard's address."""
        return self._address_at(self.local_host)

    @property
    def address_for_others(self) -> str | None:
        """The dashboard's address on the network, if the server listens everywhere."""
        host = own_network_address(self._listener.family) if self.host != self.local_host else None
        return self._address_at(host) if host else None

    def _address_at(self, host: str) -> str:
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}/{self.access.query}"

    def catch_up(self) -> None:
        """Wait until every observer has seen the frames so far."""
        for observer in self._observers:
            observer.catch_up()

    def wait(self) -> None:
        """Return at Ctrl-C, or when the server stops."""
        with suppress(KeyboardInterrupt):
            while not self.stopping.is_set():
                time.sleep(0.2)

    def __enter__(self) -> Self:
        self._exit_hooks.enter_context(stop_signals_as_ctrl_c())
        self._exit_hooks.enter_context(before_console_closes(self.close))
        atexit.register(self.__exit__)  # for a block that never ends, as on a daemon thread
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._exit_hooks, deferred_ctrl_c():  # a terminal that closes often sends its signal twice
            self.close()
        atexit.unregister(self.__exit__)

    def close(self) -> None:
        """Park every car, then finish every file. It may be called again, from any thread, and waits for both."""
        self.stopping.set()
        with self._closing:
            if not self._served.wait(STUCK_AFTER_S):
                for session in self._sessions:
                    session.park()
                self.fail("The pilot has stopped answering, so the car was parked without it.")
                self._served.set()
            self._listener.close()
            for observer in self._observers:
                observer.close()
            self._announcer.close()

    def _serve(self) -> None:
        try:
            transport.serve(
                self._listener,
                access=self.access,
                site=lambda environ, start_response: self.site(environ, start_response),
                connect=self._connect,
                disconnect=self._disconnect,
                report=self.report,
                running=lambda: not self.stopping.is_set(),
            )
        except Exception as error:
            self.fail(f"The server has stopped ({explain(error)}).")
        finally:
            self.stopping.set()
            self._served.set()

    def _connect(self, send: Send, unity: bool) -> Session:
        controls = self.controls
        try:
            pilot = self._pilot.for_new_car()
        except Exception as error:
            self.fail(f"A car has no pilot, so it is kept still: for_new_car() failed ({explain(error)}).")
            pilot, controls = Pilot(always_straight), Controls(0.0, stopped=True)
        session = Session(
            next(self._numbers),
            pilot,
            controls,
            send,
            self._publish,
            unity=unity,
            reply_fields=self._reply_fields,
            report=self.report,
            earlier_nudges=self._earlier_nudges,
        )
        self._earlier_nudges = 0
        self._sessions += (session,)
        return session

    def _disconnect(self, session: Session) -> None:
        self._earlier_nudges = session.pacing.unanswered_nudges
        self._sessions = tuple(other for other in self._sessions if other is not session)

    def _publish(self, step: Step) -> None:
        self.last_step = step
        self.recent.append((time.perf_counter(), step.reply_ms))
        if step.problem:
            self.report(f"A bad frame was answered with the last steering and no throttle: {step.problem[:200]}.")
        for observer in self._observers:
            observer.put(step)
