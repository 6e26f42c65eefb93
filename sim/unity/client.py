"""A client that speaks as the Unity simulator does, quirks included."""

import base64
import json
import math
import os
import socket
import time
from collections import deque
from contextlib import suppress
from typing import Self

from models.pilot.pilot import Command
from sim.settings import DEFAULT_HOST, DEFAULT_PORT
from sim.unity import websocket

FRAGMENT_BYTES = 1016
PING_EVERY_S = 25.0


def telemetry(jpeg: bytes, steering_deg: float, throttle: float, speed_mph: float, **extra: object) -> str:
    fields = {
        "steering_angle": f"{steering_deg:.4f}",
        "throttle": f"{throttle:.4f}",
        "speed": f"{speed_mph:.4f}",
        "image": base64.b64encode(jpeg).decode(),
        **{name: str(value) for name, value in extra.items()},
    }
    return "42" + json.dumps(["telemetry", fields], separators=(",", ":"))


def fragments(message: str) -> list[bytes]:
    """A message as Unity writes it: one masked frame for each 1016 bytes."""
    content = message.encode()
    return [
        websocket.pack(
            content[start : start + FRAGMENT_BYTES],
            websocket.CONTINUATION if start else websocket.TEXT,
            final=start + FRAGMENT_BYTES >= len(content),
            mask=True,
        )
        for start in range(0, len(content) or 1, FRAGMENT_BYTES)
    ]


def _control(field: object) -> float:
    if not isinstance(field, str) or math.isnan(float(field)):
        raise ValueError(field)
    return max(-1.0, min(1.0, float(field)))


class UnityClient:
    """Sends no namespace packet and no Origin, leaves Nagle's algorithm on, and pings by itself."""

    def __init__(self, host: str = DEFAULT_HOST, port: int = DEFAULT_PORT, timeout_s: float = 10.0) -> None:
        self.socket = socket.create_connection((host, port), timeout_s)
        self._reader = websocket.Reader()
        self._inbox: deque[tuple[int, bytes]] = deque()
        self._ping_due_s = float("inf")
        try:
            self._upgrade(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
            self.send("2")
        except OSError:
            self.socket.close()
            raise

    def _upgrade(self, address: str) -> None:
        self.socket.sendall(
            "GET /socket.io/?EIO=4&transport=websocket HTTP/1.1\r\nUser-Agent: websocket-sharp/1.0\r\n"
            f"Upgrade: websocket\r\nConnection: Upgrade\r\nHost: {address}\r\n"
            f"Sec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}\r\n"
            "Sec-WebSocket-Version: 13\r\n\r\n".encode()
        )
        response = b""
        while b"\r\n\r\n" not in response and len(response) < 65536:
            response += self._read()
        head, _, rest = response.partition(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 101"):
            raise ConnectionError(f"{address} did not accept a simulator: {head.splitlines()[0]!r}")
        self._inbox.extend(self._reader.feed(rest))

    def _read(self) -> bytes:
        if received := self.socket.recv(65536):
            return received
        raise ConnectionError("the server closed the connection")

    def write(self, frames: list[bytes]) -> None:
        for frame in frames:
            self.socket.sendall(frame)

    def send(self, message: str) -> None:
        self.write(fragments(message))

    def send_frame(self, jpeg: bytes, steering_deg: float, throttle: float, speed_mph: float, **extra: object) -> None:
        self.send(telemetry(jpeg, steering_deg, throttle, speed_mph, **extra))

    def message(self) -> str:
        """The server's next message, whatever it is. Pings are answered."""
        if time.monotonic() > self._ping_due_s:
            self._ping_due_s = float("inf")
            self.send("2")
        while not self._inbox:
            self._inbox.extend(self._reader.feed(self._read()))
        opcode, payload = self._inbox.popleft()
        if opcode == websocket.CLOSE:
            raise ConnectionError("the server closed the connection")
        if opcode == websocket.PING:
            self.write([websocket.pack(payload, websocket.PONG, mask=True)])
        elif payload == b"2":
            self.send("3")
        elif payload == b"3":
            self._ping_due_s = time.monotonic() + PING_EVERY_S
        return payload.decode(errors="replace")

    def receive(self) -> Command | None:
        """The next reply that Unity would act on: a command, or None for `manual`."""
        while True:
            message = self.message()
            with suppress(ValueError, LookupError, TypeError):  # Unity drops what it cannot read
                if not message.startswith("42"):
                    continue
                event, *arguments = json.loads(message[2:])
                if event == "manual":
                    return None
                if event == "steer":
                    return Command(_control(arguments[0]["steering_angle"]), _control(arguments[0]["throttle"]))

    def close(self) -> None:
        with self.socket, suppress(OSError):
            self.write([*fragments("41"), *fragments("1"), websocket.pack(b"", websocket.CLOSE, mask=True)])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
