"""The bookkeeping of a drive, wherever its pictures come from."""

from collections.abc import Iterable
from dataclasses import dataclass

# Autonomy as Bojarski et al. 2016 define it: a person would take over for 6 s at each excursion past 1 m.
EXCURSION_M = 1.0
INTERVENTION_S = 6.0


@dataclass(frozen=True)
class Score:
    """Offsets are from the middle of the lane."""

    km: float = 0.0
    seconds: float = 0.0
    frames: int = 0
    departures_at_km: tuple[float, ...] = ()
    excursions: int = 0
    mean_offset_m: float = 0.0
    max_offset_m: float = 0.0
    steering_change: float = 0.0  # the mean absolute change from one frame to the next: less is smoother

    @property
    def departures(self) -> int:
        return len(self.departures_at_km)

    @property
    def autonomy_percent(self) -> float:
        return max(0.0, 100 * (1 - self.excursions * INTERVENTION_S / self.seconds)) if self.seconds else 0.0

    def as_json(self) -> dict[str, float]:
        return {
            "km": round(self.km, 3),
            "departures": self.departures,
            "mean_offset_m": round(self.mean_offset_m, 3),
            "max_offset_m": round(self.max_offset_m, 3),
            "steering_change": round(self.steering_change, 4),
            "autonomy_percent": round(self.autonomy_percent, 1),
        }

    def __str__(self) -> str:
        return (
            f"{self.km:.2f} km, {self.departures} departure{'' if self.departures == 1 else 's'}, "
            f"offset {self.mean_offset_m:.2f} m on average and {self.max_offset_m:.2f} m at worst, "
            f"autonomy {self.autonomy_percent:.0f}%"
        )


def total(scores: Iterable[Score]) -> Score:
    """Several drives as if they were one after another."""
    whole = Score()
    for part in scores:
        share = part.frames / max(whole.frames + part.frames, 1)
        whole = Score(
            km=whole.km + part.km,
            seconds=whole.seconds + part.seconds,
            frames=whole.frames + part.frames,
            departures_at_km=whole.departures_at_km + tuple(whole.km + km for km in part.departures_at_km),
            excursions=whole.excursions + part.excursions,
            mean_offset_m=whole.mean_offset_m + share * (part.mean_offset_m - whole.mean_offset_m),
            max_offset_m=max(whole.max_offset_m, part.max_offset_m),
            steering_change=whole.steering_change + share * (part.steering_change - whole.steering_change),
        )
    return whole


class Tally:
    """Call `add` for each frame, and `depart` whenever the car has to be put back."""

    def __init__(self) -> None:
        self._frames = self._excursions = 0
        self._distance_m = self._seconds = self._offsets_m = self._max_offset_m = self._changes = 0.0
        self._departures_at_km: list[float] = []
        self._steering: float | None = None
        self._outside = False

    def add(self, offset_m: float, distance_m: float, seconds: float, steering: float) -> None:
        """`distance_m` and `seconds` are those since the frame before."""
        offset_m = abs(float(offset_m))
        self._frames += 1
        self._distance_m += float(distance_m)
        self._seconds += float(seconds)
        self._offsets_m += offset_m
        self._max_offset_m = max(self._max_offset_m, offset_m)
        self._excursions += offset_m > EXCURSION_M and not self._outside
        self._outside = offset_m > EXCURSION_M
        if self._steering is not None:
            self._changes += abs(float(steering) - self._steering)
        self._steering = float(steering)

    def depart(self) -> None:
        self._departures_at_km.append(self._distance_m / 1000)
        self._excursions += not self._outside  # in a narrow lane a wheel reaches the edge first
        self._outside = False

    def score(self) -> Score:
        return Score(
            km=self._distance_m / 1000,
            seconds=self._seconds,
            frames=self._frames,
            departures_at_km=tuple(self._departures_at_km),
            excursions=self._excursions,
            mean_offset_m=self._offsets_m / max(self._frames, 1),
            max_offset_m=self._max_offset_m,
            steering_change=self._changes / max(self._frames - 1, 1),
        )
