"""The conditions of a score: all that is needed, beside the model and the tracks, to repeat it."""

from dataclasses import dataclass

from drive.score.settings import ScoreSettings
from lapwise import __version__
from sim.world.weather import CLEAR


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """They are named and measured as the options are. One that a replay does not use is None."""

    speed: float | None = None
    delay: float
    pitch: float
    weather: list[str] | None = None
    seed: int | None = None
    laps: float | None = None
    reverse: bool | None = None
    look: str | None = None
    no_shadows: bool | None = None
    version: str = __version__

    def in_words(self) -> list[tuple[str, str]]:
        said = [("Speed", f"{self.speed:g} mph" if self.speed else "as recorded"), ("Delay", f"{self.delay:g} ms")]
        if self.weather is None:
            camera = "as recorded"
            if self.pitch:
                camera = f"points {abs(self.pitch):g} degrees {'lower' if self.pitch > 0 else 'higher'}"
            said.append(("Camera", camera))
        else:
            said += [
                ("Laps", f"{self.laps:g}" + ", the other way round" * bool(self.reverse)),
                ("Weather", ", ".join(self.weather) + ", with no shadows" * bool(self.no_shadows)),
                ("Scenery", f"{self.look or 'as on each track'}, with seed {self.seed}"),
            ]
        return [*said, ("Lapwise version", self.version)]


def conditions_of(settings: ScoreSettings) -> Conditions:
    if settings.log:
        return Conditions(delay=settings.delay, pitch=settings.pitch)
    names = ("speed", "delay", "pitch", "seed", "laps", "reverse", "look", "no_shadows")
    weathers = [str(weather) for weather in settings.weather or [CLEAR]]
    return Conditions(weather=weathers, **{name: getattr(settings, name) for name in names})
