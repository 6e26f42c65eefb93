"""A fault in drawing stops neither speed limits nor an honest ending."""

import pytest

from data.log.read import read_recording

PROGRAM = """
import itertools, sys
import drive.overlays.draw, drive.overlays.perception
from drive.__main__ import main

def failing(function, calls):
    count = itertools.count()
    def call(*arguments):
        if next(count) in calls:
            raise RuntimeError("it broke")
        return function(*arguments)
    return call

{fault}
main(sys.argv[1:])
"""
DRAWING = "drive.overlays.draw.draw_overlays = failing(drive.overlays.draw.draw_overlays, range({}, 10**9))"


@pytest.fixture
def drive_with(launch, tmp_path):
    def run(fault, *arguments):
        (tmp_path / "program.py").write_text(PROGRAM.format(fault=fault))
        process = launch("program", "--sim", "--speed", "28", *arguments)
        assert process.wait(200) == 1, process.log()
        assert "it broke" in process.log()
        assert "Traceback" not in process.log()
        return process.log()

    return run


def test_limits_are_obeyed_after_drawing_or_reading_a_sign_fails(drive_with, tmp_path):
    one_misread = "finder = drive.overlays.perception.SignFinder; finder.__call__ = failing(finder.__call__, [8])"
    options = "--obey-signs", "--lanes", "--record", "lap.mp4", "--frames", "run"
    log = drive_with(f"{DRAWING.format(5)}; {one_misread}", *options)
    speeds = read_recording(tmp_path / "run").speed_mph
    assert speeds[(speeds > 27).argmax() :].min() < 19.2
    assert "a limit may be missed" in log
    assert "Recorded run" in log
    assert "Recorded lap.mp4" not in log


@pytest.mark.parametrize(
    "fault",
    [
        DRAWING.format(0),
        "finder = drive.overlays.perception.LaneFinder; finder.__call__ = failing(finder.__call__, [3])",
    ],
    ids=["before the first picture", "one overlay"],
)
def test_a_video_whose_drawing_failed_is_not_called_recorded(drive_with, tmp_path, fault):
    (tmp_path / "lap.mp4").touch()  # an earlier file of that name proves nothing
    log = drive_with(fault, "--laps", "0.03", "--lanes", "--record", "lap.mp4")
    assert "lap.mp4 is incomplete" in log
    assert "Recorded" not in log
