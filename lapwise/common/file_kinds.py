"""What kind of thing a file holds, so that a slip such as `--json model.h5` cannot move a model aside."""

import re
from contextlib import suppress
from enum import Enum
from pathlib import Path

HEAD_BYTES = 512


class Kind(Enum):
    """Each value reads on from "it is"."""

    MODEL = "a model"
    PICTURE = "a picture"
    VIDEO = "a video"
    PAGE = "a web page"
    PDF = "a PDF"
    TABLE = "a table"
    JSON = "JSON"
    ARCHIVE = "an archive"


PICTURE_SUFFIXES = ".jpg .jpeg .jpe .jfif .png .ppm .pgm .bmp .webp .avif .gif .tif .tiff"
_SUFFIXES = {
    Kind.MODEL: ".h5 .hdf5 .keras .tflite",
    Kind.PICTURE: f"{PICTURE_SUFFIXES} .svg",
    Kind.VIDEO: ".mp4",
    Kind.PAGE: ".html",
    Kind.PDF: ".pdf",
    Kind.TABLE: ".csv",
    Kind.JSON: ".json .jsonl .ndjson",
}
_STARTS = {
    Kind.MODEL: rb'\x89HDF|....TFL3|"?\{.*"(class_name|keras_version)',  # the last is a Keras model.json
    Kind.PICTURE: rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|....ftypavi[fs]",
    Kind.VIDEO: rb"....ftyp",
    Kind.PAGE: rb"\s*(?i:<!doctype html|<html)",
    Kind.PDF: rb"%PDF",
    Kind.TABLE: rb"center,left,right,",
    Kind.JSON: rb'\{"frame":',
    Kind.ARCHIVE: rb"PK\x03\x04|\x1f\x8b|7z\xbc\xaf|Rar!|\xfd7zXZ|BZh\d1AY|.{257}ustar",
}


def kind_of_name(path: Path) -> Kind | None:
    return next((kind for kind, suffixes in _SUFFIXES.items() if path.suffix.lower() in suffixes.split()), None)


def kind_of_content(head: bytes) -> Kind | None:
    return next((kind for kind, start in _STARTS.items() if re.match(start, head, re.DOTALL)), None)


def head_of(path: Path) -> bytes:
    """A file's first bytes. Empty if they cannot be read, as on Windows while another program has the file locked."""
    with suppress(OSError):
        if path.is_file():  # reading from a pipe would use its bytes up
            with path.open("rb") as file:
                return file.read(HEAD_BYTES)
    return b""


def kind_of_file(path: Path) -> Kind | None:
    """By its first bytes where they tell, and otherwise by its name."""
    kind = kind_of_content(head_of(path))
    is_keras_archive = kind is Kind.ARCHIVE and path.suffix.lower() == ".keras"
    return Kind.MODEL if is_keras_archive else kind or kind_of_name(path)
