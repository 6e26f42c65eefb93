"""A Lambda's marshalled function as plain data. Python's own `marshal` is never used: it trusts what it reads."""

import base64
import re
import struct
from dataclasses import dataclass
from typing import Any

from models.files.keras_reader.errors import Unsupported

MAX_CODE_CHARACTERS = 100_000
MAX_DEPTH = 20
MAX_OBJECTS = 20_000  # with references counted as copies
REFERENCED = 0x80
SLASH, BACKSLASH = b"/\\"  # Keras on Windows turns every backslash byte into a slash, wherever it is
SINGLETONS = {"N": None, "T": True, "F": False, ".": Ellipsis}
NUMBERS = {"i": "<i", "I": "<q", "g": "<d"}


@dataclass(frozen=True)
class Code:
    header_numbers: int  # 4 in Python 2.7, 6 in 3.8 to 3.10, otherwise 5
    has_one_table: bool  # from 3.11, free variables are numbered after the locals
    argument_count: int
    instructions: bytes
    constants: tuple[Any, ...]
    names: tuple[str, ...]
    variables: tuple[str, ...]
    free_variables: tuple[str, ...]
    file_name: str


def read_code(text: str) -> Code:
    """Keras wrote base64 from 2.1.2 or so, and raw bytes as text before that. The text's characters tell which."""
    if len(text) > MAX_CODE_CHARACTERS:
        raise Unsupported(f"holds a function over the limit of {MAX_CODE_CHARACTERS:,} characters")
    try:
        is_base64 = re.fullmatch(r"[A-Za-z0-9+/=\s]+", text)
        content = base64.b64decode(text) if is_base64 else text.encode("raw_unicode_escape")
        code = _Reader(content).read(0)
    except (ValueError, LookupError, TypeError, struct.error) as error:
        raise Unsupported("holds a function whose bytecode is damaged") from error
    if not isinstance(code, Code):
        raise Unsupported("holds no function")
    return code


class _Reader:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.position = 0
        self.objects = 0
        self.references: list[tuple[Any, int]] = []  # each with the number of objects in it
        self.interned: list[bytes] = []  # Python 2's own references

    def take(self, count: int) -> bytes:
        if not 0 <= count <= len(self.content) - self.position:
            raise ValueError("past the end")
        self.position += count
        return self.content[self.position - count : self.position]

    def number(self, form: str = "<i") -> Any:
        return struct.unpack(form, self.take(struct.calcsize(form)))[0]

    def read(self, depth: int) -> Any:
        before = self.objects
        self.objects += 1
        if depth > MAX_DEPTH or self.objects > MAX_OBJECTS:
            raise ValueError("too many objects")
        tag, slot = self.number("B"), len(self.references)
        if tag & REFERENCED:
            self.references.append((None, 1))
        value = self.value(chr(tag & ~REFERENCED), depth + 1)
        if tag & REFERENCED:
            self.references[slot] = (value, self.objects - before)
        return value

    def value(self, kind: str, depth: int) -> Any:
        if kind in SINGLETONS:
            return SINGLETONS[kind]
        if kind in NUMBERS:
            return self.number(NUMBERS[kind])
        if kind in "st":
            data = self.take(self.number())
            self.interned += [data] * (kind == "t")
            return data
        if kind in "uaAzZ":
            return self.take(self.number("B" if kind in "zZ" else "<i")).decode(errors="replace")
        if kind in "()":
            return tuple(self.read(depth) for _ in range(self.number("B" if kind == ")" else "<i")))
        if kind == ":":
            return slice(*(self.read(depth) for _ in range(3)))
        if kind == "R":
            return self.interned[self.number()]
        if kind == "r":
            value, size = self.references[self.number()]
            self.objects += size
            return value
        if kind == "c" and depth == 1:
            return self.code()
        if kind == "c":
            raise Unsupported("uses an inner function or a comprehension")
        if kind in "ly>":
            raise Unsupported("uses a constant that is not a plain number")
        raise ValueError(f"unknown kind {kind!r}")

    def code(self) -> Code:
        """No version is stored. The header's length is found from where the instructions begin."""
        count = next((n for n in (4, 5, 6) if self.content[self.position + 4 * n] & ~REFERENCED == ord("s")), -1)
        argument_count = struct.unpack_from("<i", self.take(4 * count))[0]
        self.restore_length()
        instructions, constants, names, variables, free = (self.read(1) for _ in range(5))
        has_one_table = isinstance(free, bytes)
        if has_one_table:
            free = tuple(name for name, kind in zip(variables, free, strict=True) if kind & 0x80)
        elif self.read(1):
            raise Unsupported("uses an inner function or a comprehension")
        try:
            file_name = as_text(self.read(1))
        except (ValueError, LookupError):
            file_name = ""
        if not isinstance(instructions, bytes) or not isinstance(constants, tuple):
            raise ValueError("not a function's parts")
        texts = (tuple(map(as_text, group)) for group in (names, variables, free))
        return Code(count, has_one_table, argument_count, instructions, constants, *texts, file_name)  # type: ignore[call-arg,arg-type]

    def restore_length(self) -> None:
        """Restore a length of 92 that Keras on Windows saved as 47. It shows as no tuple after the 47th byte."""
        start = self.position + 1
        if self.content[start] == SLASH and chr(self.content[start + 4 + SLASH] & ~REFERENCED) not in "()":
            self.content = self.content[:start] + bytes([BACKSLASH]) + self.content[start + 1 :]


def as_text(value: object) -> str:
    if not isinstance(value, str | bytes):
        raise ValueError("not text")
    return value.decode(errors="replace") if isinstance(value, bytes) else value
