"""Text as Unity writes it: numbers under any system's number format, and the times in the names of frames."""

import math
import re
from datetime import UTC, datetime, timedelta

# Decimal marks and the true minus become plain ones. Right-to-left formats add direction marks, which are dropped.
_PLAIN = str.maketrans(",/٫−", "...-", "\u200e\u200f\u061c")
_NEGATIVE = re.compile(r"-\s+([\d.].*)|([\d.].*?)\s*-|\(([\d.].*)\)")
# An altered copy, such as `center_..._flipped.jpg`, is not the view at that moment, so it does not match.
_TIMED_NAME = re.compile(
    r"(?:center_|left_|right_)?(\d{4})_(\d\d)_(\d\d)_(\d\d)_(\d\d)_(\d\d)_(\d{3})\.\w+", re.IGNORECASE
)
_EPOCH = datetime.fromtimestamp(0, UTC)


def parse_number(text: str) -> float:
    """Reads `-12.5`, `-12,5`, `- 12,5`, `12.5-`, `12/5-` and `(12.5)` alike. Unity never groups thousands.

    Raises ValueError for anything but a finite number.
    """
    plain = text.translate(_PLAIN).strip()
    try:
        number = float(plain)
    except ValueError:
        negative = _NEGATIVE.fullmatch(plain)
        number = -float("".join(negative.groups(""))) if negative else math.nan
    if not math.isfinite(number) or "_" in plain:  # Python alone reads 1_0 as 10
        raise ValueError(f"{text!r} is not a number")
    return number


def time_stamp(milliseconds: int) -> str:
    """A time since 1970 as frames are named: `YYYY_MM_DD_HH_MM_SS_mmm`, in UTC."""
    return f"{_EPOCH + timedelta(milliseconds=milliseconds):%Y_%m_%d_%H_%M_%S}_{milliseconds % 1000:03}"


def time_in_name(name: str) -> float:
    """Seconds since 1970 in a frame's file name, read as UTC; NaN if it carries no time."""
    match = _TIMED_NAME.fullmatch(name)
    try:
        return datetime.fromisoformat("%s%s%sT%s%s%s.%sZ" % match.groups()).timestamp() if match else math.nan  # noqa: UP031
    except ValueError:
        return math.nan
