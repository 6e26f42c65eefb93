"""Writing the pictures and masks of `drive.annotate`. Each is marked, so that a later run can tell it from a user's."""

import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, Image

from data.images import Picture
from lapwise.common.errors import InputError
from lapwise.common.safe_write import write_output

OVERLAY_MARK, MASK_MARK = "Lapwise overlays", "Lapwise lane mask"


def write_picture(path: Path, pixels: Picture, mark: str) -> Path:
    """In the format of the suffix, or else as a PNG. Returns the name that the file got."""
    exif, content = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Software] = mark
    kind = Image.registered_extensions().get(path.suffix.lower(), "PNG")
    options = {"compress_level": 1} if kind == "PNG" else {} if kind == "TIFF" else {"quality": 92}
    Image.fromarray(pixels).save(content, kind, exif=exif, **options)
    return write_output(path, content.getvalue())


def refuse_others_pictures(paths: Iterable[Path], mark: str) -> None:
    """Pictures in a folder are found by name, so moving a recording's frames or a user's masks aside breaks the set."""
    for path in paths:
        if path.exists() and _mark_of(path) != mark:
            raise InputError(f"{path} is already there, and is not from an earlier run of this. Give another folder.")


def _mark_of(path: Path) -> object:
    with suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError), Image.open(path) as file:
        return file.getexif().get(ExifTags.Base.Software)
    return None
