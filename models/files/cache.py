"""Results kept between runs. An entry is written whole and carries its own checksum, so a damaged one is never used."""

import contextlib
import hashlib
import json
import os
from pathlib import Path
from typing import Any

from lapwise.common.errors import InputError
from lapwise.common.safe_write import atomic

CHECKSUM_BYTES = 32


def folder() -> Path:
    if chosen := os.environ.get("LAPWISE_CACHE"):
        return Path(chosen)
    import platformdirs  # the bundled pilot starts without it

    return platformdirs.user_cache_path("lapwise", appauthor=False)


def _checksum(key: str, body: bytes) -> bytes:
    checksum = hashlib.sha256(key.encode())
    checksum.update(body)
    return checksum.digest()


def fetch(key: str) -> tuple[dict[str, Any], bytes] | None:
    try:
        with (folder() / key).open("rb") as file:
            checksum, body = file.read(CHECKSUM_BYTES), file.read()
    except OSError:
        return None
    if checksum != _checksum(key, body):
        return None
    fields, _, content = body.partition(b"\n")
    return json.loads(fields), content


def store(key: str, fields: dict[str, Any], content: bytes = b"") -> bool:
    """False if the cache cannot be written, which costs only time."""
    body = json.dumps(fields).encode() + b"\n" + content
    with contextlib.suppress(OSError, InputError):
        with atomic(folder() / key, keep=False) as scratch:
            scratch.write_bytes(_checksum(key, body) + body)
        return True
    return False
