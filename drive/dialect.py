"""Numbers and pictures as the simulator writes and reads them, in any of its locales."""

import binascii
import math
from collections.abc import Mapping

from data.camera import HEIGHT, WIDTH
from data.images import Picture, decode_jpeg
from models.pilot import Command

MAX_FRAME_PIXELS = 4096 * 2048
_PLAIN = str.maketrans(",/٫−", "...-", " \u00a0\u200e\u200f\u061c")  # separators, the true minus, direction marks


def read_number(telemetry: Mapping[str, object], name: str) -> float:
    """Reads `-12.5`, `-12,5`, `12.5-`, `- 12,5` and `12/5-` alike. Telemetry has no thousands."""
    if name not in telemetry:
        raise ValueError(f"it has no {name}")
    text = str(telemetry[name]).translate(_PLAIN)
    try:
        number = float("-" + text[:-1] if text.endswith("-") else text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"its {name} is not a number")
    return number


def write_number(number: float) -> str:
    """An integer with an exponent: with a decimal point, a German Unity reads -0.125 as -125."""
    return f"{round(number * 1e6)}E-6"


def write_command(command: Command) -> dict[str, str]:
    return {"steering_angle": write_number(command.steering), "throttle": write_number(command.throttle)}


def read_jpeg(telemetry: Mapping[str, object]) -> bytes:
    image = telemetry.get("image")
    if not isinstance(image, str):
        raise ValueError("it has no image")
    try:
        return binascii.a2b_base64(image)
    except ValueError:
        raise ValueError("its image is not base64") from None


def read_frame(jpeg: bytes) -> Picture:
    try:
        frame = decode_jpeg(jpeg, MAX_FRAME_PIXELS)
    except ValueError:
        raise ValueError(f"its image is not a whole JPEG of at most {MAX_FRAME_PIXELS:,} pixels") from None
    if frame.shape[:2] != (HEIGHT, WIDTH):
        raise ValueError(f"its image is not {WIDTH}x{HEIGHT}")
    return frame
