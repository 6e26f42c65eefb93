import csv
import json
from datetime import UTC, datetime

import pytest

from data.log.read import read_recording
from drive.observers.frame_recorder import FrameRecorder
from drive.server.session import Step
from lapwise.common.errors import InputError
from models.pilot.pilot import Command

NOON_S = datetime(2026, 3, 4, 12, 0, 0, 250000, UTC).timestamp()


def step(jpeg, time_s=NOON_S, problem="", **telemetry):
    fields = {"steering_angle": "-3,1250", "throttle": "0,2000", "speed": "8,5000"} | telemetry
    return Step(1, time_s, fields, jpeg, 8.5, 9.0, Command(0.25, 0.1), 0.7, problem)


def record(folder, steps):
    recorder = FrameRecorder(folder)
    for each in steps:
        recorder(each)
    recorder.close()
    with max(folder.glob("run_*.csv")).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_frames_keep_their_bytes_and_none_is_lost_to_a_clash(tmp_path, grey):
    rows = record(tmp_path, [step(grey(level)) for level in (1, 2, 3)])
    assert [row["image"] for row in rows] == [f"2026_03_04_12_00_00_{ms}.jpg" for ms in (250, 251, 252)]
    assert [(tmp_path / row["image"]).read_bytes() for row in rows] == [grey(1), grey(2), grey(3)]
    assert [float(rows[0][name]) for name in ("steering_angle", "speed", "steering_command")] == [-3.125, 8.5, 0.25]


def test_a_second_run_leaves_the_first_alone_and_follows_it(tmp_path, grey):
    record(tmp_path, [step(grey(1), NOON_S + second) for second in range(5)])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    rows = record(tmp_path, [step(grey(2))])
    assert rows[0]["image"] == "2026_03_04_12_00_06_250.jpg"
    assert {path: path.read_bytes() for path in before} == before
    assert len(list(tmp_path.glob("*.csv"))) == 2


def test_unknown_fields_are_kept_as_text(tmp_path, grey):
    first, second = record(tmp_path, [step(grey(1), cte="-0.4", note="=1+1"), step(grey(1), cte="2", lap=3, other="x")])
    assert (first["cte"], first["note"], second["cte"]) == ("-0.4", "'=1+1", "2")
    assert json.loads(second["other"]) == {"lap": 3, "other": "x"}


def test_a_run_reads_back_as_a_recording_of_the_commands(tmp_path, grey):
    steps = [step(grey(1), NOON_S + tenth / 10) for tenth in range(5)]
    record(tmp_path, [*steps, step(b"", NOON_S + 1, "it has no image")])
    assert read_recording(tmp_path).steering.tolist() == [0.25] * 5


@pytest.mark.parametrize(
    "more", [{"sim_time": "0.0667"}, {"lapwise_time_s": "0.0667"}, {"brake": "0,0000", "sim_time": "3", "crash": "0"}]
)
def test_a_run_reads_back_whatever_else_the_simulator_sent(tmp_path, grey, more):
    record(tmp_path, [step(grey(1), NOON_S + tenth / 10, **more) for tenth in range(5)])
    recording = read_recording(tmp_path)
    assert (recording.steering.tolist(), recording.speed_mph.tolist()) == ([0.25] * 5, [8.5] * 5)


def test_a_file_is_not_taken_for_a_folder(tmp_path):
    (tmp_path / "model.h5").touch()
    with pytest.raises(InputError, match="is a file"):
        FrameRecorder(tmp_path / "model.h5")
