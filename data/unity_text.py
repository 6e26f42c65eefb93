"""Numbers as Unity writes them, in logs and in telemetry, under any system's number format."""

import math
import re

# Decimal marks and the true minus become plain ones. Right-to-left formats add direction marks, which are dropped.
_PLAIN = str.maketrans(",/٫−", "...-", "\u200e\u200f\u061c")
_NEGATIVE = re.compile(r"-\s+([\d.].*)|([\d.].*?)\s*-|\(([\d.].*)\)")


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
