"""Pictures in and out. In memory a picture is always RGB, (rows, columns, 3), uint8."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from data.downloads import refuse_placeholder
from lapwise.common import file_kinds
from lapwise.common.errors import InputError, explain

if TYPE_CHECKING:
    from PIL.Image import Image as PillowImage

Picture = NDArray[np.uint8]

MAX_PIXELS = 64_000_000
UNITY_JPEG_QUALITY = 75
LUMA = (0.299, 0.587, 0.114)  # how bright red, green and blue look
PICTURE_SUFFIXES = frozenset(file_kinds.PICTURE_SUFFIXES.split())
# Each of Pillow's decoders has its own exception for a damaged file.
DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, IndexError, RuntimeError)


def decode_jpeg(jpeg: bytes, max_pixels: int = MAX_PIXELS) -> Picture:
    """The quick path, for camera frames. Raises ValueError for a broken or outsized one."""
    rows, columns, _, _ = simplejpeg.decode_jpeg_header(jpeg)
    if rows * columns > max_pixels:
        raise ValueError(f"{columns}x{rows} is over the limit of {max_pixels:,} pixels")
    picture: Picture = simplejpeg.decode_jpeg(jpeg)
    return picture


def encode_jpeg(picture: Picture, quality: int = UNITY_JPEG_QUALITY) -> bytes:
    jpeg: bytes = simplejpeg.encode_jpeg(np.ascontiguousarray(picture), quality, colorsubsampling="420")
    return jpeg


def read_picture(path: Path | str) -> Picture:
    """Any ordinary picture file, turned upright, with transparency laid over white."""
    with _opened(path) as file:
        return _pixels(file)


def count_frames(path: Path) -> int:
    """More than 1 for an animation, such as a GIF. The preview or depth map in a phone's JPEG is not counted."""
    with _opened(path) as file:
        return 1 if file.format == "MPO" else getattr(file, "n_frames", 1)


def read_animation(path: Path) -> Iterator[tuple[Picture, float]]:
    """Each frame, and the seconds for which it is shown, or 0 where the file does not say."""
    with _opened(path) as file:
        for index in range(getattr(file, "n_frames", 1)):
            file.seek(index)
            _refuse_outsized(path, file)
            yield _pixels(file), file.info.get("duration", 0) / 1000


@contextmanager
def _opened(path: Path | str) -> Iterator["PillowImage"]:
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as file:
            _refuse_outsized(path, file)
            yield file
    except (*DECODER_ERRORS, Image.DecompressionBombError) as error:
        refuse_placeholder(Path(path))
        raise InputError(f"{path} is not a picture that can be read ({explain(error)}).") from error


def _refuse_outsized(path: Path | str, file: "PillowImage") -> None:
    if file.width * file.height > MAX_PIXELS:
        raise InputError(f"{path} is over the limit of {MAX_PIXELS:,} pixels. Make it smaller.")


def _pixels(file: "PillowImage") -> Picture:
    from PIL import Image, ImageOps

    image = ImageOps.exif_transpose(file)
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow's conversion would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))


def as_frame(picture: Picture) -> Picture:
    """Any picture, resized to the size of the simulator's frames."""
    import cv2

    return np.asarray(cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), np.uint8)


def shrink(picture: Picture, width: int, height: int) -> Picture:
    """Resize a picture. It is halved in steps, which is nearly as smooth as averaging areas and much quicker."""
    import cv2

    while picture.shape[1] >= 2 * width and picture.shape[0] >= 2 * height:
        picture = np.asarray(cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2)), np.uint8)
    return np.asarray(cv2.resize(picture, (width, height)), np.uint8)
