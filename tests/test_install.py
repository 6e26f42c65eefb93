"""Users' own files, beside the checkout or in the folder where they work, neither enter the wheel nor break it."""

import shutil
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
PACKAGES = ("lapwise", "drive", "train", "sim", "models", "data")
USERS_FILES = ("data/driving_log.csv", "data/IMG/center_1.jpg", "models/mine.h5", "models/old/model.py")


def scatter(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("raise SystemExit('the old script ran')")


def test_the_wheel_holds_the_product_and_runs_among_a_student_s_files(launch, tmp_path):
    checkout, site, home = tmp_path / "checkout", tmp_path / "site", tmp_path / "mes données 1"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, checkout / package, ignore=shutil.ignore_patterns("IMG", "__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    scatter(checkout, USERS_FILES)
    with zipfile.ZipFile(next(WheelBuilder(str(checkout)).build(directory=str(tmp_path)))) as wheel:
        assert set(wheel.namelist()).isdisjoint(USERS_FILES)
        assert "drive/dashboard/static/index.html" in wheel.namelist()
        assert sum(entry.file_size for entry in wheel.infolist() if "bundled/pilot" in entry.filename) < 2_000_000
        wheel.extractall(site)

    scatter(home, [*USERS_FILES, "drive.py"])
    environment = {"PYTHONPATH": str(site), "PYTHONSAFEPATH": "1"}  # as the console script runs
    process = launch("lapwise", "drive", "--sim", "--laps", "0.03", "--lanes", "--signs", cwd=home, env=environment)
    assert process.wait(120) == 0, process.log()
    process = launch("sim", "--record", "rün", "--laps", "0.03", cwd=home, env={"PYTHONPATH": str(site)})
    assert process.wait(120) == 0, process.log()
