"""Numbers and pictures as the simulator writes and reads them, in any of its locales."""

import binascii
from collections.abc import Mapping
from numbers import Real

from data.camera import HEIGHT, WIDTH
from data.images import Picture, decode_jpeg
from data.unity_text import parse_number
from models.pilot.pilot import Command

MAX_FRAME_PIXELS = 4096 * 2048

# The SelfOracle and ThirdEye builds are known by their telemetry. They send no more frames after a reply that
# lacks one of these fields. `confidence` only colours a lamp, and a lap past `max_laps` ends the run.
RESEARCH_TELEMETRY = frozenset({"lapNumber", "currentWayPoint", "crash", "tot_obes"})
RESEARCH_REPLY = {"confidence": "1", "max_laps": "1000000", "loss": "0", "brake": "0", "uncertainty": "0"}
_RESEARCH_INTEGERS = ("confidence", "max_laps")


def read_number(telemetry: Mapping[str, object], name: str) -> float:
    if name not in telemetry:
        raise ValueError(f"it has no {name}")
    try:
        return parse_number(str(telemetry[name]))
    except ValueError:
        raise ValueError(f"its {name} is not a number") from None


def write_number(number: float) -> str:
    """An integer with an exponent: with a decimal point, a German Unity reads -0.125 as -125."""
    return f"{round(number * 1e6)}E-6"


def write_reply(command: Command, users_fields: dict[str, str], *, research: bool) -> dict[str, str]:
    """With `research`, it also has the fields that the research builds wait for."""
    controls = {"steering_angle": write_number(command.steering), "throttle": write_number(command.throttle)}
    return (RESEARCH_REPLY if research else {}) | users_fields | controls


def write_field(name: str, value: object) -> str:
    """A user's own field of a reply. Numbers that the research builds parse are written for every locale."""
    if name in RESEARCH_REPLY and isinstance(value, Real):
        return str(round(float(value))) if name in _RESEARCH_INTEGERS else write_number(float(value))
    return str(value)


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
