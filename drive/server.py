"""The server that the simulator dials. A frame goes socket, session, pilot, reply, and only then to observers."""

import errno
import itertools
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Protocol, Self
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from drive import transport
from drive.guard import Guard, is_loopback
from drive.observer import Observer
from drive.session import Controls, Send, Session, State, Step
from lapwise.command import say
from lapwise.errors import InputError, explain
from models.pilot import Pilot
from sim.address import DEFAULT_HOST, DEFAULT_PORT

MAX_NOTICES = 100
STATES_BY_INTEREST: tuple[State, ...] = ("driving", "manual", "stalled")


class Follower(Protocol):
    """`put` runs on the server's thread straight after a reply, so it may only hand the step on."""

    @property
    def failed(self) -> bool: ...
    def put(self, step: Step, /) -> None: ...
    def catch_up(self) -> None: ...
    def close(self) -> None: ...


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
        self.controls = Controls(pilot.throttle.set_speed_mph)
        self.guard = Guard(private=not is_loopback(host))
        self.site: WSGIApplication = _no_site
        self.notices: list[str] = []
        self.recent: deque[tuple[float, float]] = deque(maxlen=200)  # when a reply left, and its milliseconds
        self.last_step: Step | None = None
        self._pilot, self._reply_fields = pilot, reply_fields
        self._sessions: tuple[Session, ...] = ()  # replaced whole, since other threads read it
        self._observers: tuple[Follower, ...] = ()
        self._numbers = itertools.count(1)
        self._stopping = threading.Event()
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
        observer = Observer(name, handle, self.report, backlog, finish)
        self.attach(observer)
        return observer

    def attach(self, follower: Follower) -> None:
        self._observers += (follower,)

    def report(self, notice: str) -> None:
        """Tell the user, once."""
        if notice not in self.notices and len(self.notices) < MAX_NOTICES:
            self.notices.append(notice)
            self._announcer.put(notice)  # a terminal can block, as Windows's does while text is selected

    @property
    def state(self) -> State:
        states = {session.state for session in self._sessions}
        return next((state for state in STATES_BY_INTEREST if state in states), "waiting")

    @property
    def failed(self) -> bool:
        """Whether a recording or another observer has had to stop."""
        return any(observer.failed for observer in self._observers)

    @property
    def local_host(self) -> str:
        """Where a client on this machine finds the server."""
        return {"0.0.0.0": DEFAULT_HOST, "": DEFAULT_HOST, "::": "::1"}.get(self.host, self.host)

    @property
    def address(self) -> str:
        """The dashboard's."""
        host = f"[{self.local_host}]" if ":" in self.local_host else self.local_host
        return f"http://{host}:{self.port}/{self.guard.query}"

    def catch_up(self) -> None:
        """Wait until every observer has seen the frames so far."""
        for observer in self._observers:
            observer.catch_up()

    def wait(self) -> None:
        """Until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            while self._thread.is_alive():
                time.sleep(0.2)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        self._listener.close()
        for observer in self._observers:
            observer.close()
        self._announcer.close()

    def _serve(self) -> None:
        transport.serve(
            self._listener,
            guard=self.guard,
            site=lambda environ, start_response: self.site(environ, start_response),
            connect=self._connect,
            disconnect=self._disconnect,
            report=self.report,
            running=lambda: not self._stopping.is_set(),
        )

    def _connect(self, send: Send, unity: bool) -> Session:
        pilot, number = self._pilot.for_new_car(), next(self._numbers)
        session = Session(
            number, pilot, self.controls, send, self._publish, unity=unity, reply_fields=self._reply_fields
        )
        self._sessions += (session,)
        return session

    def _disconnect(self, session: Session) -> None:
        self._sessions = tuple(other for other in self._sessions if other is not session)

    def _publish(self, step: Step) -> None:
        self.last_step = step
        self.recent.append((time.perf_counter(), step.reply_ms))
        if step.problem:
            self.report(f"A bad frame was answered with the last steering and no throttle: {step.problem[:200]}.")
        for observer in self._observers:
            observer.put(step)
