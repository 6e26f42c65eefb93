import re

import pytest

from drive.server.telemetry import read_number, write_number


@pytest.mark.parametrize(
    "text", ["-12.5000", "-12,5000", "12.5000-", "12,5000-", "- 12,5000", "12/5000-", "−12,5", "\u200e-12٫5", -12.5]
)
def test_every_locale_is_read(text):
    assert read_number({"speed": text}, "speed") == -12.5


@pytest.mark.parametrize("text", ["", "fast", "NaN", "Infinity", None, [1], "1,2,3"])
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match="speed is not a number"):
        read_number({"speed": text}, "speed")


@pytest.mark.parametrize("number", [-1.0, -0.125, -1e-9, 0.0, 1e-5, 0.333333, 1.0])
def test_replies_have_no_decimal_mark(number):
    text = write_number(number)
    assert re.fullmatch(r"-?\d+E-6", text)
    assert float(text) == pytest.approx(number, abs=1e-6)
