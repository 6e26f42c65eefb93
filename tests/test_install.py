"""Users' own files, beside the checkout or in the folder where they work, neither enter the wheel nor break it."""

import json
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hatchling.builders.wheel import WheelBuilder

from data.signs.draw import draw_sign
from lapwise.__main__ import COMMANDS

ROOT = Path(__file__).parents[1]
PACKAGES = ("lapwise", "drive", "train", "sim", "models", "data")
USERS_FILES = ("data/driving_log.csv", "data/IMG/center_1.jpg", "models/mine.h5", "models/old/model.py")
STUDENTS_SCRIPTS = ("drive.py", "train.py", "sim.py", "models.py", "data.py")
STUDENTS_PACKAGES = ("drive.py", "train.py", "sim/__init__.py", "models/__init__.py", "data/__init__.py")

# Each command is run as `python -m lapwise` would run it, but in one process, so that TensorFlow starts only once.
EVERY_COMMAND = """
import json, runpy, sys
import lapwise

for arguments in json.loads(sys.argv[1]):
    sys.argv[1:] = arguments
    runpy.run_module("lapwise", run_name="__main__")
print("From", *{sys.modules[name].__path__[0][: -len(name) - 1] for name in ("lapwise", "data", "drive", "train")})
"""
LINES = [
    "sim --record rün --laps 0.03 --masks",
    "data rün --report data.html",
    "train --log rün --views 32 --batch-size 16 --learning-rate 0 --from pilot.h5",
    "models model.h5",
    "score model.h5 --track lake --laps 0.02",
    "drive model.h5 frames --sim --laps 0.01 --speed 30 --lanes --signs",
    "video frames",
    "annotate frames.mp4",
    "classify frames",
    "train-lanes --images rün/IMG --masks rün/masks --views 1",
    "train-signs --data signs --arch lenet --epochs 1",
]
THE_API = """
import os

import lapwise
from models.pilot import Pilot

del os.dup2  # so that redirecting the output would fail
pilot = Pilot(lapwise.load_steering(), 30)
lapwise.serve(pilot, sim=True, laps=0.01, frames="run")
print(lapwise.score(pilot, log="run")[-1].model, len(lapwise.read_recording("run")) > 10)
"""


def scatter(folder, names, text="raise SystemExit('the old script ran')"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The wheel of a checkout that a user has been working in, unpacked as pip would."""
    checkout, site = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("site")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, checkout / package, ignore=shutil.ignore_patterns("IMG", "__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    scatter(checkout, USERS_FILES)
    with zipfile.ZipFile(next(WheelBuilder(str(checkout)).build(directory=str(checkout)))) as wheel:
        wheel.extractall(site)
    return site


@pytest.fixture
def run_at_home(launch, site, tmp_path):
    """Runs a module from the wheel, in a student's folder, which Python searches first."""

    def run(*arguments, status=0):
        process = launch(*arguments, cwd=run.home, env={"PYTHONPATH": str(site)})
        assert process.wait(400) == status, process.log()
        return process.log()

    run.home = tmp_path / "mes données 1"
    scatter(run.home, USERS_FILES)
    return run


def test_the_wheel_holds_every_source_file_and_no_user_s(site):
    def files(root, *patterns):
        return {path.relative_to(root).as_posix() for pattern in patterns for path in root.glob(pattern)}

    sources = [f"{package}/**/*.py" for package in PACKAGES]
    wanted = files(ROOT, *sources, "drive/dashboard/static/*", "models/bundled/*", "train/**/*.json")
    assert wanted - files(site, "**/*") == set()
    assert files(site, "**/*").isdisjoint(USERS_FILES)
    assert sum(path.stat().st_size for path in site.glob("models/bundled/pilot*")) < 2_000_000


def test_every_command_runs_from_the_wheel_among_a_student_s_files(run_at_home, site):
    assert {line.split()[0] for line in LINES} == set(COMMANDS)
    home, labels = run_at_home.home, np.repeat([1, 14], 60)
    scatter(home, STUDENTS_SCRIPTS)
    scatter(home, ["program.py"], EVERY_COMMAND)
    shutil.copy(ROOT / "models/bundled/pilot.h5", home)
    (home / "signs").mkdir()
    pictures = np.stack([draw_sign(label, 32)[..., :3] for label in (1, 14)]).repeat(60, axis=0)
    (home / "signs/train.p").write_bytes(pickle.dumps({"features": pictures, "labels": labels}))
    log = run_at_home("program", json.dumps([line.split() for line in LINES]))
    assert log.endswith(f"From {site}\n")
    for name in ("data.html", "model.html", "frames-annotated.mp4", "lanes.tflite", "signs/sign-classifier.h5"):
        assert (home / name).stat().st_size


@pytest.mark.parametrize("files", [STUDENTS_SCRIPTS, STUDENTS_PACKAGES], ids=["scripts", "packages"])
def test_the_api_runs_none_of_a_student_s_files(run_at_home, files):
    scatter(run_at_home.home, files)
    scatter(run_at_home.home, ["program.py"], THE_API)
    assert run_at_home("program").endswith("always straight True\n")
    assert "Finished" in run_at_home("lapwise", "drive", "--sim", "--laps", "0.01")


def test_a_student_s_module_that_is_already_imported_is_named(run_at_home):
    scatter(run_at_home.home, ["models.py"], "")
    scatter(run_at_home.home, ["program.py"], "import models, lapwise; lapwise.load_steering()")
    last_line = run_at_home("program", status=1).splitlines()[-1]
    assert last_line.endswith("models.py is already imported: rename it and restart Python.")


def test_a_command_s_own_module_runs_beside_a_recording_called_data(run_at_home):
    assert "Recorded" in run_at_home("sim", "--record", "rün", "--laps", "0.01")
