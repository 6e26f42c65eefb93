"""A regression guard for the README's first command, on each system that CI has."""

import re

import av
import pytest


@pytest.mark.windows
def test_a_whole_built_in_lap_is_driven_and_filmed(launch, tmp_path):
    process = launch("drive", "--sim", "--speed", "28", "--record", "lap.mp4")
    assert process.wait(240) == 0, process.log()
    km = float(re.search(r"Finished: (\S+) km, 0 departures", process.log())[1])
    assert km > 0.6
    with av.open(str(tmp_path / "lap.mp4")) as video:
        seconds = max(frame.time for frame in video.decode(video=0))
    assert seconds == pytest.approx(1000 * km / (28 * 0.447), rel=0.1)
