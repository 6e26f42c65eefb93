import csv
import json
import shutil
import subprocess
import sys

import pytest

import lapwise
from drive.score import pool
from drive.score.entries import entries_of
from drive.score.ranking import ranked
from drive.score.result import LapResult, Result
from lapwise.own_packages import ROOT
from models.runtime import BUNDLED
from sim.simulation import Simulation

SHORT = ["--track", "lake", "--laps", "0.1"]


def hand_in(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("not a model")


def test_submissions_are_named_after_their_folders(tmp_path):
    hand_in(tmp_path, "ann/deep/model.h5", "bob/a.h5", "bob/b.h5", "cy/drive.py", "di/net.pth", ".git/x", "flat.h5")
    entries = entries_of([str(tmp_path)])
    assert [entry.name for entry in entries] == ["ann", "bob/a.h5", "bob/b.h5", "cy", "di", "flat.h5"]
    assert [entry.name for entry in entries if entry.error] == ["cy"]
    hand_in(tmp_path, "eve/model.h5", "eve/IMG/a.jpg", "fay/model.h5")
    for arguments in (["eve", "fay"], ["eve/model.h5", "fay/model.h5"]):
        assert [entry.name for entry in entries_of([str(tmp_path / name) for name in arguments])] == ["eve", "fay"]


def result(name, *off_road, departures=0, stalled=False):
    tracks = {
        f"track {number}": LapResult(
            verdict="leaves the road" if times else "unknown" if stalled else "gets round",
            off_road=times,
            departures=departures,
            stalled=stalled,
            **dict.fromkeys(("track", "weather", "lap_seconds", "reasons")),
        )
        for number, times in enumerate(off_road)
    }
    return Result(model=name, name=name, tracks=tracks, off_road=sum(off_road), departures=departures)


def test_tracks_passed_come_first_then_leaving_the_road_then_tidiness():
    results = ranked(
        [
            result("fails both narrowly", 1, 1),
            result("never moves", 0, 0, stalled=True),
            result("passes one", 0, 40),
            Result(model="broken", name="broken", error="no"),
            result("untidy", 0, 0, departures=3),
            result("tidy", 0, 0),
            result("as tidy", 0, 0),
        ]
    )
    assert [each.rank for each in results] == [5, 6, 4, None, 3, 1, 1]
    assert [each.tracks["track 1"].rank for each in results if each.tracks] == [4, 6, 5, 3, 1, 1]


@pytest.mark.windows
def test_a_class_is_ranked_and_no_script_of_its_is_run(tmp_path):
    hand_in(tmp_path / "class", "=cmd()/model.h5", "zoë/notes.txt")
    shutil.copy(BUNDLED / "pilot.tflite", tmp_path / "class/zoë")
    (tmp_path / "class/zoë/drive.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "left.py").write_text("def steer(frame):\n    print('noise')\n    return -0.3 + frame.mean() / 999")
    table, page = tmp_path / "grades.csv", tmp_path / "class.html"
    models = [str(tmp_path / "left.py"), str(tmp_path / "class")]
    options = [*SHORT, "--delay", "20", "--json", "--csv", table, "--report", page]
    done = subprocess.run([sys.executable, "-m", "drive.score", *models, *options], capture_output=True, cwd=ROOT)
    assert (done.returncode, b"Traceback" in done.stderr) == (1, False)
    left, broken, good, baseline = json.loads(done.stdout)
    assert [entry["rank"] for entry in (left, broken, good, baseline)] == [2, None, 1, None]
    assert (good["name"], good["tracks"]["lake"]["rank"], good["seconds"] > 0) == ("zoë", 1, True)
    assert good["preprocessing"] == {"options": "--rows 0:160 --colour rgb", "source": "assumed"}
    wanted = {"speed": 20, "delay": 20, "pitch": 0, "weather": ["clear"], "seed": 0, "version": lapwise.__version__}
    assert good["conditions"] == broken["conditions"] == good["conditions"] | wanted
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["rank"], row["name"]) for row in rows] == [("1", "zoë"), ("2", left["name"]), ("", "'=cmd()")]
    assert (rows[1]["lake off_road"], rows[2]["error"]) == (str(left["off_road"]), broken["error"])
    text = page.read_text(encoding="utf-8")
    assert text.index("Ranking") < text.index("zoë") < text.index("=cmd()") < text.index("20 ms")
    assert "assumed: --rows 0:160" in text
    assert not (tmp_path / "ran").exists()


def test_a_hang_or_a_crash_costs_only_its_own_row(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "PATIENCE_S", 6.0)
    bodies = {"hangs": "__import__('time').sleep(999)", "crashes": "__import__('os')._exit(7)", "drives": "return 0.1"}
    for name, body in bodies.items():
        (tmp_path / f"{name}.py").write_text(f"def steer(frame):\n    {body}")
    pilots = [tmp_path / f"{name}.py" for name in bodies]
    hangs, crashes, drives, function, _ = lapwise.score([*pilots, lambda frame: 0.0], track="lake", laps=0.05)
    assert "no answer for 6 s" in hangs.error
    assert "exit status 7" in crashes.error
    assert drives.km == pytest.approx(function.km, abs=0.002)


def test_a_second_score_draws_few_pictures_unless_the_world_has_changed(tmp_path, monkeypatch):
    monkeypatch.setenv("LAPWISE_CACHE", str(tmp_path))
    drawn, picture = [], Simulation.picture
    monkeypatch.setattr(Simulation, "picture", lambda *given: drawn.append(0) or picture(*given))

    def score():
        drawn.clear()
        return lapwise.score(track="lake", laps=0.3)[0].tracks["lake"], len(drawn)

    (first, every_frame), (second, few) = score(), score()
    assert (second, few < every_frame / 15) == (first, True)
    monkeypatch.setattr(Simulation, "picture", lambda *given: drawn.append(0) or picture(*given) // 3)
    darker, count = score()
    assert (darker != first, count > 0.9 * every_frame) == (True, True)
