"""The parts of a report that show any drive: its figures, its map, its misses and its steering."""

from collections.abc import Iterable

import numpy as np

from lapwise.common.report.charts import Chart, Series
from lapwise.common.report.maps import Map, Marker, Route
from lapwise.common.report.page import Report, Tone
from sim.evidence import Evidence, signed
from sim.replay.reliability import Verdict, steers_back

TONES: dict[Verdict, Tone] = {"gets round": "good", "leaves the road": "bad", "unknown": "unsure"}
OFFSET_STEPS_M = (0.5, 1.0, 2.0)
MAP_KEY = ("within 0.5 m", "0.5 to 1 m", "1 to 2 m", "over 2 m", "not judged")
MISSES_OPEN = 2
MEANINGS = {
    "lap time": "From a standing start.",
    "km": "The distance along the road.",
    "judged": "The kilometres where the car's view could be drawn truly. The other figures cover only these.",
    "off road": "How often a wheel left the road, after which the car was put back. A pass needs 0.",
    "departures": "How often a wheel crossed a line of its lane.",
    "mean offset": "How far the car was from its line, on average.",
    "max offset": "The furthest that it got from its line.",
    "steering change": "The mean change of steering from one frame to the next. Less is smoother.",
    "autonomy": "The share of the time left, if a person took over for 6 s whenever it strayed by 1 m.",
}


def add_meanings(report: Report, headings: Iterable[str]) -> None:
    report.facts((heading.capitalize(), MEANINGS[heading]) for heading in headings if heading in MEANINGS)


def add_evidence(report: Report, evidence: Evidence, anchor: str) -> None:
    """`anchor` must be the only one of its name on the page."""
    routes = [
        Route(path, np.where(np.isnan(offset_m), len(MAP_KEY) - 1, np.digitize(np.abs(offset_m), OFFSET_STEPS_M)))
        for path, offset_m in zip(evidence.paths, evidence.offsets_m, strict=True)
    ]
    misses = list(enumerate(evidence.misses, 1))
    markers = [Marker(miss.point, str(number), f"{anchor}-{number}", miss.left_road) for number, miss in misses]
    note = f"The colour is the car's distance from its line: {evidence.line}."
    note += " Each number is a miss: red left the road, and yellow only the lane." if misses else ""
    note += " Separate stretches are drawn side by side." if len(routes) > 1 else ""
    if evidence.logged_steering is not None:  # a replay
        note += " The path is worked out from the recording, so it drifts, and laps do not lie on top of each other."
    report.map(Map("Where it drove", note, MAP_KEY, routes, markers))
    for number, miss in misses:
        report.folded_pictures(f"{number}. {miss.words}", miss.frames, f"{anchor}-{number}", number <= MISSES_OPEN)

    series, note = [Series("the model", evidence.along_m, evidence.steering)], "1 is full lock, which is 25 degrees."
    if evidence.logged_steering is not None:
        series.insert(0, Series("the recorded driver", evidence.along_m, evidence.logged_steering, "faint"))
        note += " Each steered from their own place on the road, so they need not agree."
    report.chart(Chart("How it steered", "metres driven", "steering; right is positive", series, note))
    if (response := evidence.side_response) is not None and len(response):
        left, right = map(signed, response.mean(axis=0))
        report.text(
            f"On untouched pictures from the side cameras, it steers back towards the middle "
            f"{steers_back(response):.0%} of the time. Its steering changes by {left} on the left camera's, and by "
            f"{right} on the right one's."
        )
