"""WebSocket framing for both ends, with no socket. Unity cuts each picture into some twenty masked
fragments, and general libraries spend longer on those than the network spends on steering."""

import os
import struct
from collections.abc import Iterator

import numpy as np

CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10
NORMAL, GOING_AWAY, PROTOCOL_ERROR, BAD_TEXT, TOO_LARGE = 1000, 1001, 1002, 1007, 1009  # RFC 6455's close codes
MAX_MESSAGE_BYTES = 4_000_000  # a frame is about 20 kB
MAX_CONTROL_BYTES = 125


class ProtocolError(ConnectionError):
    """The other end has broken RFC 6455 or a limit. The connection must be closed with `code`."""

    def __init__(self, reason: str, code: int = PROTOCOL_ERROR) -> None:
        super().__init__(reason)
        self.code = code


def read_text(payload: bytes) -> str:
    try:
        return payload.decode()
    except UnicodeDecodeError:
        raise ProtocolError("a message was not UTF-8", BAD_TEXT) from None


def read_close_code(payload: bytes) -> int:
    """The code of a close frame, which may be empty."""
    code = int.from_bytes(payload[:2]) if payload else NORMAL
    if not (1000 <= code <= 1003 or 1007 <= code <= 1014 or 3000 <= code <= 4999):
        raise ProtocolError("a close frame had no valid code")
    read_text(payload[2:])
    return code


def _masked(payload: bytes, key: bytes) -> bytes:
    mask = np.frombuffer(key * (len(payload) // 4 + 1), np.uint8, len(payload))
    return (np.frombuffer(payload, np.uint8) ^ mask).tobytes()


def pack(payload: bytes, opcode: int = TEXT, *, final: bool = True, mask: bool = False) -> bytes:
    """One frame. Clients mask theirs."""
    first, size, mask_bit = opcode | final << 7, len(payload), mask << 7
    if size < 126:
        header = struct.pack("!BB", first, mask_bit | size)
    elif size < 65536:
        header = struct.pack("!BBH", first, mask_bit | 126, size)
    else:
        header = struct.pack("!BBQ", first, mask_bit | 127, size)
    if not mask:
        return header + payload
    key = os.urandom(4)
    return header + key + _masked(payload, key)


class Reader:
    """Turns received bytes into whole messages. `masked` is true for a server, which reads a client's frames."""

    def __init__(self, *, masked: bool = False) -> None:
        self._masked = masked
        self._unread = bytearray()
        self._opcode: int | None = None  # of the message whose fragments are arriving
        self._payload = bytearray()
        self._mask = bytearray()  # the fragments' keys laid end to end, so that one XOR unmasks the message

    def feed(self, received: bytes) -> Iterator[tuple[int, bytes]]:
        """Yield (opcode, payload) for each message that `received` completes, or raise `ProtocolError`."""
        unread = self._unread
        unread += received
        while len(unread) >= 2:
            first, second = unread[0], unread[1]
            self._check_header(first, second)
            size, start, opcode = second & 127, 2, first & 15
            if size >= 126:
                start = 4 if size == 126 else 10
                size = int.from_bytes(unread[2:start])
            if opcode < CLOSE and size + len(self._payload) > MAX_MESSAGE_BYTES:
                raise ProtocolError(f"a message was over the limit of {MAX_MESSAGE_BYTES:,} bytes", TOO_LARGE)
            key: bytes | bytearray = b"\0\0\0\0"
            if second & 128:
                key, start = unread[start : start + 4], start + 4
            if len(unread) < start + size:
                return
            payload = unread[start : start + size]
            del unread[: start + size]
            if opcode >= CLOSE:  # control frames may come between fragments
                yield opcode, _masked(bytes(payload), bytes(key))
                continue
            opcode = self._opcode = self._opcode or opcode
            self._payload += payload
            self._mask += (key * (size // 4 + 1))[:size]
            if first & 128:
                message = np.frombuffer(self._payload, np.uint8) ^ np.frombuffer(self._mask, np.uint8)
                self._opcode, self._payload, self._mask = None, bytearray(), bytearray()
                yield opcode, message.tobytes()

    def _check_header(self, first: int, second: int) -> None:
        final, reserved_bits, opcode = first & 128, first & 112, first & 15
        if reserved_bits or opcode not in (CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG):
            raise ProtocolError("a frame used a reserved bit or opcode")
        if (second >= 128) != self._masked:
            raise ProtocolError("a frame was not masked" if self._masked else "a frame was masked")
        if opcode >= CLOSE:
            if not final or second & 127 > MAX_CONTROL_BYTES:
                raise ProtocolError("a control frame was fragmented or too long")
        elif (opcode == CONTINUATION) == (self._opcode is None):
            raise ProtocolError("a fragment was out of order")
