"""Quick drawing on a picture: tints, smooth lines and crisp text."""

import functools
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from data.images import Picture

Colour = tuple[int, int, int]
SUBPIXEL_BITS = 4


@functools.cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


@functools.lru_cache(maxsize=2048)
def _coverage(text: str, size: int) -> NDArray[np.float32]:
    """How much of each pixel a line of text covers. Letters are cached, since figures change every frame."""
    if len(text) > 1:
        return np.hstack([_coverage(letter, size) for letter in text])
    image = Image.new("L", (max(1, round(_font(size).getlength(text))), round(size * 1.25)))
    ImageDraw.Draw(image).text((0, 0), text, 255, _font(size))
    return np.asarray(np.asarray(image) / 255, np.float32)


def _fixed_point(points: ArrayLike) -> NDArray[np.int32]:
    return np.asarray(np.clip(np.asarray(points), -30000, 30000) * 2**SUBPIXEL_BITS, np.int32)


class Canvas:
    """Positions are in pixels. Sizes of text and lines are multiplied by `unit`."""

    def __init__(self, pixels: Picture, unit: float) -> None:
        self.pixels, self.unit = pixels, unit
        self.height, self.width = pixels.shape[:2]

    def tint(self, mask: NDArray[np.uint8], colour: Colour, opacity: float) -> None:
        left, top, width, height = cv2.boundingRect(mask)
        if width:
            area = np.s_[top : top + height, left : left + width]
            mix = np.column_stack([np.eye(3) * (1 - opacity), np.multiply(colour, opacity)])
            cv2.copyTo(cv2.transform(self.pixels[area], mix), mask[area], self.pixels[area])

    def shade(self, left: float, top: float, right: float, bottom: float) -> None:
        area = self.pixels[max(0, round(top)) : round(bottom), max(0, round(left)) : round(right)]
        area >>= 2

    def line(self, points: ArrayLike, colour: Colour, thickness: float, closed: bool = False) -> None:
        width = max(1, round(thickness * self.unit))
        cv2.polylines(self.pixels, [_fixed_point(points)], closed, colour, width, cv2.LINE_AA, SUBPIXEL_BITS)

    def text_size(self, text: str, size: float) -> tuple[int, int]:
        height, width = _coverage(text, max(8, round(size * self.unit))).shape
        return width, height

    def text(self, text: str, left: float, top: float, size: float, colour: Colour) -> None:
        coverage = _coverage(text, max(8, round(size * self.unit)))
        area = self.pixels[max(0, round(top)) :, max(0, round(left)) :][: coverage.shape[0], : coverage.shape[1]]
        if area.size:
            coverage = coverage[: area.shape[0], : area.shape[1]]
            solid = np.tile(np.array(colour, np.uint8), (*coverage.shape, 1))
            area[:] = cv2.blendLinear(solid, area, coverage, 1 - coverage)

    def label(self, text: str, left: float, top: float, size: float, colour: Colour) -> None:
        """Text on a dark background, moved if need be to stay in the picture."""
        width, height = self.text_size(text, size)
        margin = 0.3 * height
        left = max(0.0, min(left, self.width - width - 2 * margin))
        top = max(0.0, min(top, self.height - height - margin))
        self.shade(left, top, left + width + 2 * margin, top + height + margin)
        self.text(text, left + margin, top + margin / 2, size, colour)
