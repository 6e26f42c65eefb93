import json
import math
import re

import pytest

import drive.score.run
import drive.score.trial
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
    real = drive.score.trial.open_driver
    monkeypatch.setattr(drive.score.trial, "open_driver", lambda path, *more: known.get(path.stem) or real(path, *more))

    def in_this_process(entries, scorer, settings):
        return [drive.score.trial.score_entry(entry, scorer, settings, advance) for entry, advance in entries]

    monkeypatch.setattr(drive.score.run, "score_in_workers", in_this_process)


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
    broken, nan, handed_in_nothing, good, empty, _ = json.loads(printed.out)
    assert handed_in_nothing["error"] == empty["error"]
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
    assert ("leaves the road" in model) == bool(status)
    assert "leaves the road" in baseline


def test_each_of_unity_s_tracks_gets_its_own_result_and_lap_time(capsys):
    status, printed = run(capsys, "--speed", "30", "--fail-off-road")
    rows = [re.split(r"\s{2,}", line.strip()) for line in printed.out.splitlines()]
    assert status == 0
    assert [row[:3] for row in rows[:3]] == [
        ["model", "track", "result"],
        ["bundled pilot", "unity-lake", "gets round"],
        ["bundled pilot", "unity-jungle", "gets round"],
    ]
    assert [float(row[3].removesuffix(" s")) for row in rows[1:3]] == pytest.approx(
        [1136 / 13.41, 1501 / 13.41], rel=0.02
    )


def test_part_of_a_lap_earns_no_pass(drivers, capsys):
    good, _ = json.loads(run(capsys, "good.h5", "--json", *SHORT)[1].out)
    lap = good["tracks"]["lake"]
    assert (lap["verdict"], lap["lap_seconds"], lap["reasons"]) == ("unknown", None, ["It drove less than a lap."])


def test_repeated_weather_shows_where_a_model_starts_to_fail(drivers, capsys):
    weathers = [f"--weather={name}" for name in ("snow:1", "snow:0.01", "snow:0.9", "night:0.02")]
    good, _ = json.loads(run(capsys, "good.h5", "--json", *weathers, *SHORT)[1].out)
    assert good["fails_from"] == {"lake": {"snow": 0.9, "night": None}}
    assert good["tracks"]["lake, snow:0.01"]["off_road"] == 0
    assert "good.h5 on lake: starts to fail at snow:0.9." in run(capsys, "good.h5", *weathers, *SHORT)[1].out


def test_built_in_scores_have_a_report_and_a_video(drivers, tmp_path, capsys, played):
    page, film = tmp_path / "laps.html", tmp_path / "laps.mp4"
    _, printed = run(
        capsys, "left.h5", "--track", "gorge", "--laps", "0.1", "--report", page, "--record", film, "--json"
    )
    left, _ = json.loads(printed.out)
    text = page.read_text(encoding="utf-8")
    assert (text.count('class="map"'), text.count("Left the road to the left")) == (1, left["off_road"])
    assert left["off_road"] > 0
    assert len(played(film)) > 75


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
    assert page.read_text(encoding="utf-8").count('class="chart"') == 2
    assert len(played(film)) == 200
