"""The bookkeeping of a drive, wherever its pictures come from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from data.images import Picture

# Autonomy as Bojarski et al. 2016 define it: a person would take over for 6 s at each excursion past 1 m.
EXCURSION_M = 1.0
INTERVENTION_S = 6.0
BACK_IN_LANE = 0.85  # of the room in the lane, so that running along a line is one departure and not many
COLUMNS = {  # each figure's heading in a table, its name in JSON, and its format
    "lap time": ("lap_seconds", "{:.1f} s"),
    "km": ("km", "{:.2f}"),
    "judged": ("judged_km", "{:.2f}"),
    "off road": ("off_road", "{}"),
    "departures": ("departures", "{}"),
    "mean offset": ("mean_offset_m", "{:.2f} m"),
    "max offset": ("max_offset_m", "{:.2f} m"),
    "steering change": ("steering_change", "{:.4f}"),
    "autonomy": ("autonomy_percent", "{:.0f}%"),
}
LAP_HEADINGS = [heading for heading in COLUMNS if heading != "judged"]
REPLAY_HEADINGS = [heading for heading in COLUMNS if heading != "lap time"]

Watch = Callable[[Picture, float, float, float], None]  # a frame, its time in seconds, speed in mph, steering


def figure_cells(figures: Mapping[str, object], headings: Iterable[str]) -> list[str]:
    """A table's cells, from figures named as in JSON."""
    columns = (COLUMNS[heading] for heading in headings)
    return ["-" if figures[name] is None else form.format(figures[name]) for name, form in columns]


def times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


@dataclass(frozen=True)
class Score:
    """Offsets are from the line that the car keeps to. All but `km` cover only the judged part of the drive."""

    km: float = 0.0
    judged_km: float = 0.0
    seconds: float = 0.0
    frames: int = 0
    departures: int = 0  # a wheel crossed a line of its lane
    off_road: int = 0  # a wheel left the road, and the car was put back
    excursions: int = 0
    mean_offset_m: float = 0.0
    max_offset_m: float = 0.0
    steering_change: float = 0.0  # the mean absolute change from one frame to the next: less is smoother

    @property
    def autonomy_percent(self) -> float:
        return max(0.0, 100 * (1 - self.excursions * INTERVENTION_S / self.seconds)) if self.seconds else 0.0

    def as_json(self) -> dict[str, float]:
        return {
            "km": round(self.km, 3),
            "judged_km": round(self.judged_km, 3),
            "off_road": self.off_road,
            "departures": self.departures,
            "mean_offset_m": round(self.mean_offset_m, 3),
            "max_offset_m": round(self.max_offset_m, 3),
            "steering_change": round(self.steering_change, 4),
            "autonomy_percent": round(self.autonomy_percent, 1),
        }

    def __str__(self) -> str:
        km, judged_km, mean, worst, autonomy = figure_cells(
            self.as_json(), ("km", "judged", "mean offset", "max offset", "autonomy")
        )
        judged = f" ({judged_km} km judged)" if self.km - self.judged_km >= 0.01 else ""
        return (
            f"{km} km{judged}, {self.departures} departure{'' if self.departures == 1 else 's'}, "
            f"{self.off_road} off the road, offset {mean} on average and {worst} at worst, autonomy {autonomy}"
        )


def total(scores: Iterable[Score]) -> Score:
    """Several drives as if they were one after another."""
    parts = list(scores)
    frames = sum(part.frames for part in parts)
    return Score(
        km=sum(part.km for part in parts),
        judged_km=sum(part.judged_km for part in parts),
        seconds=sum(part.seconds for part in parts),
        frames=frames,
        departures=sum(part.departures for part in parts),
        off_road=sum(part.off_road for part in parts),
        excursions=sum(part.excursions for part in parts),
        mean_offset_m=sum(part.mean_offset_m * part.frames for part in parts) / max(frames, 1),
        max_offset_m=max((part.max_offset_m for part in parts), default=0.0),
        steering_change=sum(part.steering_change * part.frames for part in parts) / max(frames, 1),
    )


class Tally:
    """Call `add` for each frame that is judged, `skip` for any other, and `leave_road` when the car is put back."""

    def __init__(self) -> None:
        self.departed = False  # on the latest frame
        self._frames = self._excursions = self._departures = self._off_road = 0
        self._judged_m = self._skipped_m = self._seconds = self._offsets_m = self._max_offset_m = self._changes = 0.0
        self._steering: float | None = None
        self._on_excursion = self._in_lane = False

    def add(self, offset_m: float, lane_room_m: float, distance_m: float, seconds: float, steering: float) -> None:
        """`distance_m` and `seconds` are those since the frame before."""
        offset_m = abs(offset_m)
        self._frames += 1
        self._judged_m += distance_m
        self._seconds += seconds
        self._offsets_m += offset_m
        self._max_offset_m = max(self._max_offset_m, offset_m)
        self.departed = self._in_lane and offset_m >= lane_room_m
        self._departures += self.departed
        self._in_lane = offset_m < lane_room_m * (1 if self._in_lane else BACK_IN_LANE)
        straying = offset_m > EXCURSION_M or self.departed or (self._on_excursion and not self._in_lane)
        self._excursions += straying and not self._on_excursion
        self._on_excursion = straying
        if self._steering is not None:
            self._changes += abs(steering - self._steering)
        self._steering = steering

    def skip(self, distance_m: float) -> None:
        self._skipped_m += distance_m
        self.departed, self._steering = False, None

    def leave_road(self) -> None:
        self._off_road += 1
        self._on_excursion = False

    def score(self) -> Score:
        return Score(
            km=(self._judged_m + self._skipped_m) / 1000,
            judged_km=self._judged_m / 1000,
            seconds=self._seconds,
            frames=self._frames,
            departures=self._departures,
            off_road=self._off_road,
            excursions=self._excursions,
            mean_offset_m=self._offsets_m / max(self._frames, 1),
            max_offset_m=self._max_offset_m,
            steering_change=self._changes / max(self._frames - 1, 1),
        )
