"""WebSocket framing for both ends, with no socket. Unity cuts each picture into some twenty masked
fragments, and general libraries spend longer on those than the network spends on steering."""

import os
import struct
from collections.abc import Iterator

import numpy as np

CONTINUATION, TEXT, CLOSE, PING, PONG = 0, 1, 8, 9, 10
MAX_MESSAGE_BYTES = 4_000_000  # a frame is about 20 kB


class MessageTooLargeError(ConnectionError):
    pass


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
    """Turns received bytes into whole messages."""

    def __init__(self) -> None:
        self._unread = bytearray()
        self._opcode = TEXT
        self._payload = bytearray()
        self._mask = bytearray()  # the fragments' keys laid end to end, so that one XOR unmasks the message

    def feed(self, received: bytes) -> Iterator[tuple[int, bytes]]:
        """Yield (opcode, payload) for each message that `received` completes."""
        unread = self._unread
        unread += received
        while len(unread) >= 2:
            first, second = unread[0], unread[1]
            size, start = second & 127, 2
            if size >= 126:
                start = 4 if size == 126 else 10
                size = int.from_bytes(unread[2:start])
            if size + len(self._payload) > MAX_MESSAGE_BYTES:
                raise MessageTooLargeError(f"a message was over the limit of {MAX_MESSAGE_BYTES:,} bytes")
            key: bytes | bytearray = b"\0\0\0\0"
            if second & 128:
                key, start = unread[start : start + 4], start + 4
            if len(unread) < start + size:
                return
            payload, opcode = unread[start : start + size], first & 15
            del unread[: start + size]
            if opcode >= CLOSE:  # control frames may come between fragments
                yield opcode, _masked(bytes(payload), bytes(key))
                continue
            self._opcode = opcode or self._opcode
            self._payload += payload
            self._mask += (key * (size // 4 + 1))[:size]
            if first & 128:
                message = np.frombuffer(self._payload, np.uint8) ^ np.frombuffer(self._mask, np.uint8)
                self._payload, self._mask = bytearray(), bytearray()
                yield self._opcode, message.tobytes()
