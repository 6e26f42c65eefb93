"""Everything that knows eventlet or python-socketio, private hooks included.

The hooks, each pinned in tests/drive/test_transport.py:
- engineio's `_async["websocket"]` driver is replaced, so that `_UnitySocket` reads the connection;
- eventlet's websocket and its `eventlet.input` give up their raw socket.
"""

import logging
import os
import re
import socket
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, Protocol
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from drive.session import Send
from sim import websocket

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
IDLE_TIMEOUT_S = 60.0
_UNDERSTOOD = re.compile(r"4[012]|(?:1|3|5|2probe)\Z")  # engineio leaks a connection on anything else
_QUICKACK = getattr(socket, "TCP_QUICKACK", None)

sleep: Callable[[float], None] = eventlet.sleep  # how a page's handler waits without holding up the car


def connection_of(environ: WSGIEnvironment) -> socket.socket:
    connection: socket.socket = environ["eventlet.input"].get_socket()
    return connection


class Conversation(Protocol):
    def receive(self, telemetry: object, now_s: float) -> None: ...
    def tick(self, now_s: float) -> None: ...
    def park(self) -> None: ...


class _UnitySocket:
    """A websocket that makes Unity look like a modern client, and reads its fragments quickly."""

    def __init__(self, library_socket: Any, environ: WSGIEnvironment, report: Callable[[str], None]) -> None:
        self.send, self.close, self.socket = library_socket.send, library_socket.close, library_socket.socket
        self._environ, self._report = environ, report
        self._reader = websocket.Reader()
        self._inbox: deque[str] = deque()
        self._greeted = False
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if environ.get("HTTP_USER_AGENT", "").startswith("websocket-sharp"):
            self._join_for_unity()

    def _join_for_unity(self) -> None:
        """Unity never sends the namespace packet, and without it python-socketio drops every event."""
        self._environ["lapwise.unity"] = self._greeted = True
        self._inbox.append("40")

    def wait(self) -> str | None:
        while not self._inbox:
            if _QUICKACK:  # Unity's fragments wait for an ACK that Linux would hold back for 40 ms
                with suppress(OSError):
                    self.socket.setsockopt(socket.IPPROTO_TCP, _QUICKACK, 1)
            received = self.socket.recv(READ_BYTES)
            try:
                if not received or not all(self._take(*message) for message in self._reader.feed(received)):
                    return None
            except websocket.MessageTooLargeError as error:
                self._report(f"A connection was closed: {error}.")
                return None
            if len(received) == READ_BYTES:
                sleep(0)  # a flood must not starve other connections
        if len(self._inbox) > 1:
            sleep(0)
        return self._inbox.popleft()

    def _take(self, opcode: int, payload: bytes) -> bool:
        if opcode == websocket.PING:
            self.send(payload[:125], control_code=websocket.PONG)
        elif opcode == websocket.TEXT:
            message = payload.decode(errors="replace")
            if not self._greeted and (message == "2" or message.startswith("42")):
                self._join_for_unity()
            self._greeted = True
            if message == "2":  # in today's protocol only servers ping
                self.send("3")
            elif _UNDERSTOOD.match(message):
                self._inbox.append(message)
        return opcode != websocket.CLOSE


def _socketio_server(report: Callable[[str], None]) -> Any:
    silent = logging.Logger(__name__, logging.CRITICAL + 1)
    server = socketio.Server(
        async_mode="eventlet",
        async_handlers=False,
        logger=silent,
        engineio_logger=silent,
        ping_interval=PING_EVERY_S,
        max_http_buffer_size=websocket.MAX_MESSAGE_BYTES,
    )

    def driver(handler: Callable[[Any], Any], engine: Any) -> WSGIApplication:
        def upgrade(environ: WSGIEnvironment, start_response: Any) -> Any:
            environ.pop("HTTP_SEC_WEBSOCKET_EXTENSIONS", None)  # the reader knows no compression
            adapted = WebSocketWSGI(lambda ws: handler(_UnitySocket(ws, environ, report)), engine)
            return adapted(environ, start_response)

        return upgrade

    server.eio._async = {**server.eio._async, "websocket": driver}
    return server


def serve(
    listener: socket.socket,
    *,
    guard: Callable[[WSGIApplication], WSGIApplication],
    site: WSGIApplication,
    connect: Callable[[Send, bool], Conversation],
    disconnect: Callable[[Any], None],
    report: Callable[[str], None],
    running: Callable[[], bool],
) -> None:
    """Serve simulators and `site` on this thread while `running()`, then park every car."""
    server = _socketio_server(report)
    conversations: dict[str, Conversation] = {}

    def on_connect(sid: str, environ: WSGIEnvironment, _auth: object = None) -> None:
        def send(event: str, fields: Mapping[str, str]) -> None:
            server.emit(event, fields, to=sid, ignore_queue=True)
            sleep(0)  # the writer sends it now, before any observer is told

        conversations[sid] = connect(send, environ.get("lapwise.unity", False))

    def on_telemetry(sid: str, telemetry: object = None, *_: object) -> None:
        conversations[sid].receive(telemetry, time.perf_counter())

    server.on("connect", on_connect)
    server.on("telemetry", on_telemetry)
    server.on("disconnect", lambda sid, _reason: disconnect(conversations.pop(sid)))

    eventlet.debug.hub_exceptions(False)
    pool = eventlet.GreenPool(MAX_CONNECTIONS + 32)  # the spare ones say no
    app = guard(socketio.WSGIApp(server, site))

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
    while running():
        sleep(TICK_S)
        for conversation in list(conversations.values()):
            conversation.tick(time.perf_counter())
    for conversation in list(conversations.values()):
        conversation.park()
    sleep(TICK_S)  # closing a socket with a frame unread resets it, and the last command could be lost
    eventlet.spawn_n(acceptor.kill)
    for connection in list(pool.coroutines_running):
        connection.kill()
    sleep(TICK_S)
