import pytest

from data.unity_text import parse_number


@pytest.mark.parametrize(
    "text",
    ["-12.5", " -12,5 ", "-1.25E+01", "12.5-", "12,5 -", "- 12,5", "-\xa012,5", "12/5-", "(12.5)", "\u061c−١٢٫٥"],
)
def test_every_number_format_is_read(text):
    assert parse_number(text) == -12.5


@pytest.mark.parametrize("text", ["", "-", "fast", "NaN", "-Infinity", "1e999", "1,2,3", "1 2", "-1-", "(-1)", "1_0"])
def test_other_text_is_refused(text):
    with pytest.raises(ValueError):
        parse_number(text)
