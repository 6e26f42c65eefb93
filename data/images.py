"""Pictures in and out. In memory a picture is always RGB, (rows, columns, 3), uint8."""

import warnings
from pathlib import Path

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from lapwise.errors import InputError, explain

Picture = NDArray[np.uint8]

MAX_PIXELS = 64_000_000
UNITY_JPEG_QUALITY = 75
PICTURE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".webp", ".gif", ".tif", ".tiff"})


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
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise InputError(f"{path} is over the limit of {MAX_PIXELS:,} pixels. Make it smaller.")
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):  # 16-bit grey, which Pillow's conversion would clip to white
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            if image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            return np.asarray(image.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} is not a picture that can be read ({explain(error)}).") from error


def as_frame(picture: Picture) -> Picture:
    """Any picture, squeezed to the size of the simulator's frames."""
    import cv2

    return np.asarray(cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), np.uint8)
