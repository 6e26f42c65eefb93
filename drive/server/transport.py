"""Everything that knows eventlet or python-socketio, private hooks included.

The hooks, each pinned in tests/drive/server/test_transport.py:
- engineio's `_async["websocket"]` driver is replaced, so that `_UnitySocket` reads the connection;
- eventlet's websocket and its `eventlet.input` give up their raw socket;
- that websocket's `websocket_closed` is set, so that it sends no close frame after ours;
- the `poll` or `kqueue` of eventlet's hub is closed when serving ends.
"""

import json
import logging
import os
import re
import socket
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from drive.server.session import Send, Session
from sim.unity import websocket

os.environ.setdefault("EVENTLET_NO_GREENDNS", "yes")  # slow to import, and no name is ever looked up
with warnings.catch_warnings(action="ignore"):
    import eventlet
    import eventlet.debug
    import eventlet.greenio
    import eventlet.hubs
    import eventlet.wsgi
    import socketio
    from engineio.async_drivers.eventlet import WebSocketWSGI

MAX_CONNECTIONS = 256  # Windows cannot select on more than 512 sockets
READ_BYTES = 65536
TICK_S = 0.05
PING_EVERY_S = 25
PING_TIMEOUT_S = 600  # a simulator that is frozen answers no pings, and may yet come back
CLOSING_S = 0.25  # for a client to read our close frame and answer it
IDLE_TIMEOUT_S = 60.0
_UNDERSTOOD = re.compile(r"4[012]|(?:1|3|5|2probe)\Z")  # engineio leaks a connection on anything else
_compact_json = json.JSONEncoder(separators=(",", ":")).encode
_TELEMETRY = '42["telemetry",'
_QUICKACK = getattr(socket, "TCP_QUICKACK", None)

sleep: Callable[[float], None] = eventlet.sleep  # how a page's handler waits without holding up the car


def connection_of(environ: WSGIEnvironment) -> socket.socket:
    connection: socket.socket = environ["eventlet.input"].get_socket()
    return connection


def _event(name: str, fields: Mapping[str, str]) -> str:
    return "42" + _compact_json([name, fields])


class _UnitySocket:
    """A websocket that makes Unity look like a modern client, and reads its fragments quickly."""

    def __init__(self, library_socket: Any, environ: WSGIEnvironment, report: Callable[[str], None]) -> None:
        self._library, self.socket = library_socket, library_socket.socket
        self._environ, self._report = environ, report
        self._reader = websocket.Reader(masked=True)
        self._close_code: int | None = None  # set once nothing more is to be read
        self._waiting_reader: Any = None
        self._inbox: deque[str] = deque()
        self._greeted = False
        self.on_telemetry: Callable[[object], None] | None = None
        self.answering: Any = None  # the green thread that is inside `on_telemetry`
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if environ.get("HTTP_USER_AGENT", "").startswith("websocket-sharp"):
            self._join_for_unity()

    def _join_for_unity(self) -> None:
        """Unity never sends the namespace packet, and without it python-socketio drops every event."""
        self._environ["lapwise.unity"] = self._greeted = True
        self._inbox.append("40")

    def send(self, message: str | bytes, control_code: int | None = None) -> None:
        if not self._library.websocket_closed:
            self._library.send(message, control_code=control_code)

    def send_from_another_thread(self, message: str) -> None:
        """Past eventlet, for when the server's own thread is stuck."""
        with suppress(OSError):
            self.socket.fd.send(websocket.pack(message.encode()))

    def send_close(self, code: int) -> None:
        if not self._library.websocket_closed:
            self._library.websocket_closed = True
            with suppress(OSError):
                self._library.send(code.to_bytes(2), control_code=websocket.CLOSE)

    def close(self) -> None:
        """The reader does the closing: on Windows, closing the socket under it would leave it waiting."""
        self._close_code = self._close_code or websocket.NORMAL
        if self._waiting_reader:
            eventlet.kill(self._waiting_reader, InterruptedError)

    def wait(self) -> str | None:
        """The next message for the library, or None once the connection has ended.

        Frames go straight to `on_telemetry`, since the library's layers and queues add a tenth to a round trip.
        """
        while (message := self._next_message()) and self.on_telemetry and message.startswith(_TELEMETRY):
            try:
                telemetry = json.loads(message[2:])[1]
            except (ValueError, RecursionError):
                continue
            self.answering = eventlet.getcurrent()
            self.on_telemetry(telemetry)
            self.answering = None
        return message

    def _next_message(self) -> str | None:
        while not self._inbox:
            if self._close_code:
                self._finish(self._close_code)
                return None
            try:
                received = self._receive()
            except InterruptedError:
                continue
            if not received:
                return None
            self._read(received)
            if len(received) == READ_BYTES:
                sleep(0)  # a flood must not starve other connections
        if len(self._inbox) > 1:
            sleep(0)
        return self._inbox.popleft()

    def _receive(self) -> bytes:
        if _QUICKACK:  # Unity's fragments wait for an ACK that Linux would hold back for 40 ms
            with suppress(OSError):
                self.socket.setsockopt(socket.IPPROTO_TCP, _QUICKACK, 1)
        self._waiting_reader = eventlet.getcurrent()
        try:
            return bytes(self.socket.recv(READ_BYTES))
        finally:
            self._waiting_reader = None

    def _read(self, received: bytes) -> None:
        try:
            for opcode, payload in self._reader.feed(received):
                if opcode == websocket.TEXT:
                    self._take(websocket.read_text(payload))
                elif opcode == websocket.PING:
                    self.send(payload, websocket.PONG)
                elif opcode == websocket.CLOSE:
                    self._close_code = websocket.read_close_code(payload)
                    return
        except websocket.ProtocolError as error:
            self._report(f"A connection was closed: {error}.")
            self._close_code = error.code

    def _take(self, message: str) -> None:
        if not self._greeted and (message == "2" or message.startswith("42")):
            self._join_for_unity()
        self._greeted = True
        if message == "2":  # in today's protocol only servers ping
            self.send("3")
        elif _UNDERSTOOD.match(message):
            self._inbox.append(message)

    def _finish(self, code: int) -> None:
        """Closing a socket with bytes unread resets it, and the client could lose the close frame."""
        with eventlet.Timeout(CLOSING_S, False), suppress(OSError):
            self.send_close(code)
            while self.socket.recv(READ_BYTES):
                sleep(0)


def _socketio_server(report: Callable[[str], None], open_sockets: set[_UnitySocket]) -> Any:
    silent = logging.Logger(__name__, logging.CRITICAL + 1)
    server = socketio.Server(
        async_mode="eventlet",
        async_handlers=False,
        logger=silent,
        engineio_logger=silent,
        ping_interval=PING_EVERY_S,
        ping_timeout=PING_TIMEOUT_S,
        max_http_buffer_size=websocket.MAX_MESSAGE_BYTES,
    )

    def driver(handler: Callable[[Any], Any], engine: Any) -> WSGIApplication:
        def upgrade(environ: WSGIEnvironment, start_response: Any) -> Any:
            def handle(library_socket: Any) -> None:
                connection = environ["lapwise.socket"] = _UnitySocket(library_socket, environ, report)
                open_sockets.add(connection)
                try:
                    handler(connection)
                finally:
                    open_sockets.remove(connection)
                    del environ["lapwise.socket"]

            environ.pop("HTTP_SEC_WEBSOCKET_EXTENSIONS", None)  # the reader knows no compression
            return WebSocketWSGI(handle, engine)(environ, start_response)

        return upgrade

    server.eio._async = {**server.eio._async, "websocket": driver}
    return server


def serve(
    listener: socket.socket,
    *,
    access: Callable[[WSGIApplication], WSGIApplication],
    site: WSGIApplication,
    connect: Callable[[Send, bool], Session],
    disconnect: Callable[[Session], None],
    report: Callable[[str], None],
    running: Callable[[], bool],
) -> None:
    """Serve simulators and `site` on this thread while `running()`, then park every car."""
    open_sockets: set[_UnitySocket] = set()
    server, own_thread = _socketio_server(report, open_sockets), threading.get_ident()
    sessions: dict[str, Session] = {}

    def on_connect(sid: str, environ: WSGIEnvironment, _auth: object = None) -> bool:
        def send(event: str, fields: Mapping[str, str]) -> None:
            connection = environ.get("lapwise.socket")
            if connection and connection.answering is eventlet.getcurrent():
                with suppress(OSError):  # a frame whose sender has just gone must still reach the observers
                    connection.send(_event(event, fields))  # a client that does not read holds up only itself
            elif threading.get_ident() == own_thread:
                server.emit(event, fields, to=sid, ignore_queue=True)
                sleep(0)  # the writer sends it now, before any observer is told
            elif connection:
                connection.send_from_another_thread(_event(event, fields))

        if running():  # Unity reconnects at once, and a car that joined after the parking would be left driving
            sessions[sid] = connect(send, environ.get("lapwise.unity", False))
            if connection := environ.get("lapwise.socket"):
                connection.on_telemetry = partial(on_telemetry, sid)
        return sid in sessions

    def on_telemetry(sid: str, telemetry: object = None, *_: object) -> None:
        if session := sessions.get(sid):
            session.receive(telemetry, time.perf_counter())

    server.on("connect", on_connect)
    server.on("telemetry", on_telemetry)
    server.on("*", lambda event, sid, *_: sessions[sid].receive_unknown(str(event)))
    server.on("disconnect", lambda sid, _reason: disconnect(sessions.pop(sid)))

    eventlet.debug.hub_exceptions(False)
    pool = eventlet.GreenPool(MAX_CONNECTIONS + 32)  # the spare ones refuse connections past the limit
    app = access(socketio.WSGIApp(server, site))

    def within_limit(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if pool.running() <= MAX_CONNECTIONS:
            return app(environ, start_response)
        report(refusal := f"A connection was refused: {MAX_CONNECTIONS} are open, which is the limit.")
        start_response("503 Service Unavailable", [("Content-Type", "text/plain"), ("Connection", "close")])
        return [refusal.encode()]

    acceptor = eventlet.spawn(
        eventlet.wsgi.server,
        eventlet.greenio.GreenSocket(listener),
        within_limit,
        log=server.logger,
        log_output=False,
        debug=False,
        custom_pool=pool,
        minimum_chunk_size=1,
        socket_timeout=IDLE_TIMEOUT_S,
    )
    try:
        while running():
            sleep(TICK_S)
            for session in list(sessions.values()):
                session.tick(time.perf_counter())
    finally:
        for session in list(sessions.values()):
            session.park()
        sleep(TICK_S)
        _close_all(open_sockets)
        eventlet.spawn_n(acceptor.kill)
        for connection in list(pool.coroutines_running):
            connection.kill()
        sleep(TICK_S)
        _close_hub()


def _close_all(open_sockets: set[_UnitySocket]) -> None:
    """Each connection is read for a moment longer: a reset could lose its last command."""
    closing = set(open_sockets)
    for connection in closing:
        eventlet.spawn_n(connection.send_close, websocket.GOING_AWAY)
    with eventlet.Timeout(CLOSING_S, False):
        while closing & open_sockets:
            sleep(TICK_S / 5)


def _close_hub() -> None:
    """eventlet makes an event loop, its hub, for each thread, and never closes the file that it waits on."""
    hub = eventlet.hubs.get_hub()
    hub.abort(wait=True)
    with suppress(AttributeError):  # Windows's hub holds no file
        (hub.kqueue if hasattr(hub, "kqueue") else hub.poll).close()
