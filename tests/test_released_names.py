"""What 0.1.0 promised: the names in its docs, and the files that it wrote."""

import csv
import json
from importlib import import_module
from pathlib import Path

import pytest

import lapwise
from data.images import read_picture
from data.log import read_recording
from drive.video import main as make_video
from models.__main__ import main as describe_model
from models.lanes import LaneFinder
from models.runtime import BUNDLED
from models.steering import load_steering

WRITTEN = Path(__file__).with_name("fixtures") / "written-by-0.1.0"
STEERING_IN_0_1_0 = [0.256492, 0.678269, -0.095672, -0.042148]  # on the four frames of legacy-models/
RELEASED = {
    "data.camera": "Camera",
    "data.log": "read_recording",
    "drive.server": "Server",
    "models.lanes": "LaneFinder LaneSmoother",
    "models.pilot": "Pilot",
    "models.sign_tracking": "SignTracker SpeedLimit",
    "models.signs": "SignFinder",
    "models.steering": "load_steering",
    "sim.options": "open_world",
    "sim.simulation": "Simulation drive_offline",
}
COMMANDS = "data models sim train train.lanes train.signs drive drive.score drive.annotate drive.video drive.classify"


@pytest.mark.parametrize("module", RELEASED)
def test_each_name_is_defined_where_the_docs_import_it_from(module):
    for name in RELEASED[module].split():
        home = getattr(import_module(module), name).__module__
        assert f"{home}.".startswith(f"{module}.")


@pytest.mark.parametrize("module", COMMANDS.split())
def test_each_command_keeps_its_module(launch, module):
    process = launch(module, "--help")
    assert process.wait(30) == 0
    assert process.log().startswith(f"usage: python -m {module} ")


def test_paths_may_be_strings():
    frame = read_recording(str(WRITTEN / "run")).frame(0)
    assert load_steering(str(BUNDLED / "pilot.tflite"))(frame) == load_steering(None)(frame)
    assert LaneFinder(str(BUNDLED / "lanes.tflite"))(frame).found


def test_its_model_steers_as_it_did_and_keeps_its_settings(fixtures, capsys):
    frames = map(read_picture, sorted(fixtures.glob("legacy-models/frames/frame?.png")))
    assert list(map(load_steering(WRITTEN / "model.h5"), frames)) == pytest.approx(STEERING_IN_0_1_0, abs=1e-4)
    describe_model([str(WRITTEN / "model.h5"), "--json"])
    printed = capsys.readouterr()
    settings, outside = json.loads(printed.out), printed.err.partition("Preprocessing outside: ")[2]
    del settings["input"], settings["layers"]
    assert set(settings) == {"format", "recipe", "data", "logs", "versions", "views_seen", "validation_loss"}
    assert (settings["format"], settings["recipe"]["frames"], settings["views_seen"]) == (1, None, 640)
    assert outside == "none\n"


def test_its_run_folder_opens_whole(tmp_path, played):
    with next(WRITTEN.glob("run/run_*.csv")).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    recording = lapwise.read_recording(WRITTEN / "run")
    assert recording.problems == []
    assert recording.steering.tolist() == [float(row["steering_command"]) for row in rows]
    assert recording.speed_mph.tolist() == [float(row["speed"]) for row in rows]
    make_video([str(WRITTEN / "run"), "--out", str(tmp_path / "run.mp4")])
    assert len(played(tmp_path / "run.mp4")) == len(list(WRITTEN.glob("run/*.jpg"))) == len(rows)
