import json
import math

import pytest

import drive.score.run
from drive.score.__main__ import main
from drive.server.server import Server
from models.pilot.pilot import Pilot
from sim.__main__ import main as simulate

SHORT = ["--track", "lake", "--laps", "0.25"]


def between_the_verges(frame):
    """A driver with no network: it steers away from the side where the lake's yellow line and kerbs come nearer."""
    road = frame[84:104].astype(int)
    off_road = (road[..., 0] - road[..., 2] > 45) | (road.sum(axis=2) > 560) | (road.sum(axis=2) < 90)
    left, right = (
        half.any(axis=0).argmax() if half.any() else 160 for half in (off_road[:, 159::-1], off_road[:, 160:])
    )
    return (right - left) / 300


@pytest.fixture
def drivers(monkeypatch):
    known = {"good": between_the_verges, "left": lambda _: -0.3, "nan": lambda _: math.nan}
    real = drive.score.run.open_steering
    monkeypatch.setattr(drive.score.run, "open_steering", lambda path, args: known.get(path.stem) or real(path, args))


def run(capsys, *arguments):
    try:
        main([*map(str, arguments)])
    except SystemExit as ending:
        return ending.code, capsys.readouterr()
    return 0, capsys.readouterr()


def test_json_is_in_argument_order_with_the_baseline_last(drivers, capsys):
    status, printed = run(capsys, "./left.h5", "--json", "good.h5", *SHORT)
    left, good, baseline = json.loads(printed.out)
    assert status == 0
    assert [left["model"], good["model"], baseline["model"]] == ["./left.h5", "good.h5", "always straight"]
    assert good["departures"] == 0 < baseline["departures"] < left["departures"]
    assert good["km"] == good["tracks"]["lake"]["km"] == pytest.approx(0.175, abs=0.002)
    assert good["steering_change"] > baseline["steering_change"] == 0


def test_broken_submissions_do_not_stop_the_rest(drivers, tmp_path, capsys):
    for name in ("ana/broken.h5", "ben/nan.h5", "zoë/good.h5"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("not a model")
    (tmp_path / "empty").mkdir()
    status, printed = run(capsys, tmp_path, tmp_path / "empty", "--json", *SHORT)
    broken, nan, good, empty, _ = json.loads(printed.out)
    assert status == 1
    assert "not a model file" in broken["error"]
    assert "steering is nan" in nan["error"]
    assert "no model in" in empty["error"]
    assert (good["model"], good["departures"]) == (str(tmp_path / "zoë" / "good.h5"), 0)


@pytest.mark.parametrize(
    ("arguments", "status"), [(["good.h5"], 0), (["left.h5"], 1), (["good.h5", "--delay", "1500", "--speed", "30"], 1)]
)
def test_failing_on_departure_ignores_the_baseline(drivers, capsys, arguments, status):
    ending, printed = run(capsys, *arguments, "--fail-on-departure", *SHORT)
    assert ending == status
    *_, model, baseline = printed.out.splitlines()
    assert ("lake (" in model) == bool(status)
    assert "lake (" in baseline


def test_the_same_driver_gets_round_over_a_real_socket(capsys):
    with Server(Pilot(between_the_verges, 15), "127.0.0.1", 0) as server:
        simulate(["--port", str(server.port), *SHORT])
    assert capsys.readouterr().out.startswith(("0.17 km, 0 departures", "0.18 km, 0 departures"))


def test_a_replay_gives_the_same_fields_a_report_and_a_video(lap, tmp_path, capsys, played):
    log = lap / "bend.csv"
    log.write_text("".join((lap / "driving_log.csv").read_text().splitlines(keepends=True)[100:300]))
    page, film = tmp_path / "replay.html", tmp_path / "replay.mp4"
    main(["--log", str(log), "--json", "--report", str(page), "--record", str(film), "--lanes"])
    pilot, straight = json.loads(capsys.readouterr().out)
    assert (pilot["departures"], pilot["autonomy_percent"], pilot["recorded_path_share"]) == (0, 100, 0)
    assert straight["departures"] > 0
    assert pilot["km"] == straight["km"] == pytest.approx(200 / 15 * 25 * 0.447e-3, rel=0.03)
    assert page.read_text(encoding="utf-8").count("data:image/png") == 2
    assert len(played(film)) == 200
