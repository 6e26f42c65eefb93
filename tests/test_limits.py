"""Input past each stated limit is refused with a message, under a cap on memory."""

import os
import struct
import zipfile
import zlib

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX resource limits")


def huge_picture(path):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", 12_000, 12_000, 8, 2, 0, 0, 0)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(bytes(1000))))


def sparse(size, start=b""):
    def write(path):
        path.write_bytes(start)
        os.truncate(path, size)

    return write


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("config.json", bytes(200_000_000))


@pytest.mark.parametrize(
    ("command", "name", "write", "words"),
    [
        ("drive.annotate", "big.png", huge_picture, "64,000,000 pixels"),
        ("drive.classify", "big.png", huge_picture, "64,000,000 pixels"),
        ("data", "log.csv", sparse(600_000_000), "500 MB"),
        ("data", "log.csv", lambda path: path.write_text("a.jpg," * 1_000_000), "100,000 characters"),
        ("models", "big.h5", sparse(2_000_000_000, b"\x89HDF\r\n\x1a\n"), "limit"),
        ("models", "bomb.keras", zip_bomb, "limit"),
    ],
)
def test_refused(launch, tmp_path, command, name, write, words):
    import resource

    write(tmp_path / name)
    process = launch(command, name, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)))
    assert process.wait(60) == 1
    assert words in process.log()
    assert "Traceback" not in process.log()
