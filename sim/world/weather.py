"""The kinds of weather, and how they are written. Importing this is quick."""

from typing import NamedTuple

from lapwise.common.settings import number_between

KINDS = ("clear", "rain", "fog", "snow", "night")
USUAL_STRENGTH = 0.6


class Weather(NamedTuple):
    kind: str = "clear"
    strength: float = 0.0  # from 0, which is as clear as `clear`, to 1

    def __str__(self) -> str:
        return self.kind if self.kind == "clear" else f"{self.kind}:{self.strength:g}"


CLEAR = Weather()


def weather_named(name: object) -> Weather:
    """From `fog` or `fog:0.8`. Raises ValueError."""
    kind, colon, strength = str(name).strip().lower().partition(":")
    if kind not in KINDS:
        raise ValueError(
            f"there is no weather {kind!r}. Give {', '.join(KINDS)}, or one with a strength, as in fog:0.8"
        )
    try:
        number = number_between(0.0, 1.0, strength) if colon else USUAL_STRENGTH
    except ValueError:
        raise ValueError(f"the strength of {kind} must be a number from 0 to 1, not {strength!r}") from None
    return CLEAR if kind == "clear" else Weather(kind, number)
