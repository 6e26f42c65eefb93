"""`import lapwise`. Its notebook is run by test_steering.py; test_install.py uses it among a student's files."""

import json
import os
import random
import re
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import lapwise
from data.__main__ import main as describe
from drive.score.__main__ import main as score
from models.runtime import BUNDLED
from sim.unity.client import UnityClient

SHORT = {"track": "lake", "laps": 0.1}


class OwnThrottle(lapwise.Pilot):
    """It has no `Throttle`, and notes each speed that it is told."""

    def __init__(self, network, throttle=0.3):
        self.network, self.push, self.speeds_mph = network, throttle, []

    def __call__(self, frame, speed_mph):
        self.speeds_mph.append(speed_mph)
        return self.network(frame), self.push


@pytest.fixture(scope="module")
def network():
    return lapwise.load_steering()


@pytest.fixture(scope="module")
def bend(lap):
    path = lap / "a <b>bend.csv" if os.name == "posix" else lap / "a bend.csv"
    path.write_text("".join((lap / "driving_log.csv").read_text().splitlines(keepends=True)[100:220]))
    return str(path)


@pytest.fixture
def untouched(monkeypatch):
    """Fails if the test redirects the process's output, or leaves any of its settings changed."""

    def state():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        generators = random.getstate(), np.random.get_state()[1].tobytes()  # noqa: NPY002
        return handlers, generators, sys.getswitchinterval(), cv2.getNumThreads(), sys.path.copy()

    with monkeypatch.context() as patch:
        patch.setattr("lapwise.common.silence.redirect_stdout", lambda *_: pytest.fail("the output was redirected"))
        patch.setattr(threading, "enumerate", lambda: [threading.current_thread()])  # as in a plain script
        cv2.setNumThreads(2)
        before = state()
        yield
        assert state() == before


def check_attributes(result, as_json):
    for name, value in as_json.items():
        if name == "tracks":
            assert list(result.tracks) == list(value)
            for track, figures in value.items():
                check_attributes(result.tracks[track], figures)
        elif name in ("preprocessing", "conditions"):
            check_attributes(getattr(result, name), value)
        elif name != "seconds" or "tracks" not in as_json:  # two scores never take quite the same time
            assert getattr(result, name) == value, name


def check_html(result, words):
    html = result._repr_html_()
    assert words in html
    assert not re.search("<(html|body|b)[ >]", html)
    style = re.sub(r"@container.*", "", re.search("<style>(.*)</style>", html, re.S)[1])
    selectors = re.findall(r"(?:^|,)\s*([^{},]+)(?=[^{}]*\{)", style, re.M)
    assert selectors
    assert [selector for selector in selectors if not selector.startswith(".lapwise")] == []


def test_importing_it_loads_no_library(launch, tmp_path):
    (tmp_path / "program.py").write_text("import sys, lapwise; print(*sys.modules)")
    process = launch("program")
    assert process.wait(30) == 0
    assert set(process.log().split()).isdisjoint({"numpy", "rich", "dataclasses", "lapwise.api"})


def test_a_recording_has_the_fields_of_the_json(bend, capsys):
    describe([bend, "--json"])
    as_json, recording = json.loads(capsys.readouterr().out), lapwise.read_recording(bend)
    check_attributes(recording.description, as_json)
    check_attributes(recording, as_json)
    assert recording.frame(0).shape == (160, 320, 3)
    check_html(recording, "What to record next")


def test_training_returns_its_verdict_and_history(bend, tmp_path, capsys, untouched):
    start = {"from": str(BUNDLED / "pilot.h5")}
    result = lapwise.train(bend, out=str(tmp_path / "m"), views=64, learning_rate=1e-5, **start)
    assert (result.model, result.verdict, result.history.views[-1]) == (str(tmp_path / "m.h5"), "unknown", 64)
    assert list(result.as_json()) == ["model", "verdict", "reasons", "seconds", "keep"]
    check_attributes(result, result.as_json())
    check_html(result, "Too few sharp bends")
    assert result._repr_html_() in (tmp_path / "m.html").read_text(encoding="utf-8")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("road", ["track", "log"])
def test_a_score_has_the_fields_of_the_json(bend, capsys, road, untouched):
    keywords = SHORT if road == "track" else {"log": bend}
    score(["--json", *(f"--{name}={value}" for name, value in keywords.items())])
    entries, results = json.loads(capsys.readouterr().out), lapwise.score(**keywords)
    assert [result.model for result in results] == ["bundled pilot", "always straight"]
    for result, entry in zip(results, entries, strict=True):
        check_attributes(result, entry)
    check_html(results, "always straight")
    check_html(results[0], "bundled pilot")


def test_a_file_a_model_a_function_and_a_pilot_score_alike(network):
    def mine(frame):
        return network(frame)

    slow = lapwise.Pilot(mine, 5)
    *same, _ = lapwise.score([BUNDLED / "pilot.tflite", network, mine, slow], speed=25, **SHORT)
    assert [result.model for result in same[1:]] == ["bundled pilot", "mine", "mine"]
    assert [result.tracks for result in same] == [same[0].tracks] * 4
    assert (slow.steer, slow.throttle.set_speed_mph) == (mine, 5)


def test_a_pilot_with_its_own_throttle_is_scored_on_tracks_and_logs(network, bend):
    pilot = OwnThrottle(network)
    assert lapwise.score(pilot, **SHORT)[0].kept_its_lane
    pilot.speeds_mph.clear()
    own, plain, _ = lapwise.score([pilot, network], log=bend)
    assert (own.model, own.tracks) == ("OwnThrottle", plain.tracks)
    assert pilot.speeds_mph[:100] == lapwise.read_recording(bend).speed_mph[:100].tolist()
    with pytest.raises(lapwise.InputError, match="chooses its own throttle"):
        lapwise.score(pilot, speed=20, **SHORT)


def test_a_pilot_that_never_sets_off_has_not_kept_its_lane(network):
    result, _ = lapwise.score(OwnThrottle(network, throttle=0.0), **SHORT)
    assert not result.kept_its_lane
    assert "stopped gaining ground" in result.caveats[0]


def test_a_broken_model_is_an_error_in_the_list_unless_it_is_the_only_one(network):
    broken, good, _ = lapwise.score(["absent.h5", network], **SHORT)
    assert ("no model at absent.h5" in broken.error, broken.km, good.departures) == (True, None, 0)
    with pytest.raises(lapwise.InputError, match=r"no model at absent\.h5"):
        lapwise.score("absent.h5", **SHORT)
    with pytest.raises(ZeroDivisionError):  # the caller's own mistake keeps its traceback
        lapwise.score(lambda _: 1 / 0, **SHORT)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: lapwise.read_recording("absent"), "absent"),
        (lambda: lapwise.load_steering("absent.h5"), "absent"),
        (lambda: lapwise.train(), "at least one log"),
        (lambda: lapwise.score([], **SHORT), "empty"),
        (lambda: lapwise.serve(abs, sim=True, attention=True), "needs a steering network"),
        (lambda: lapwise.serve(abs, sim=True, rows="60:135"), "given as a file"),
    ],
)
def test_bad_input_raises(call, words):
    with pytest.raises(lapwise.InputError, match=words):
        call()


def test_serving_the_built_in_simulator_returns_the_lap(network, tmp_path, played, untouched):
    video, run = tmp_path / "lap.mp4", tmp_path / "run"
    result = lapwise.serve(lapwise.Pilot(network, 25), sim=True, record=str(video), frames=str(run), **SHORT)
    assert (result.ending, result.departures, result.failed) == ("Finished", 0, False)
    assert result.km == pytest.approx(0.07, abs=0.002)  # it ends on the first frame past 70 m
    assert (result.videos, result.frames) == ([video], run)
    assert lapwise.read_recording(run).speed_mph.max() == pytest.approx(25, abs=1.5)
    assert len(played(video)) > 100
    check_html(result, "<video")


def test_it_can_serve_from_another_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lapwise.serve, sim=True, laps=0.01).result().ending == "Finished"


def test_serving_unity_returns_at_ctrl_c_and_frees_the_port(lap, eventually, free_port):
    def unity():
        try:
            with eventually(lambda: UnityClient(port=port), retry_on=ConnectionRefusedError) as client:
                client.send_frame(min(lap.glob("IMG/center*")).read_bytes(), 0, 0, 0)
                return client.receive()
        finally:
            signal.raise_signal(signal.SIGINT)

    port = free_port()
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(unity)
        result = lapwise.serve(lambda _: 0.25, port=port)
    assert (reply.result().steering, result.ending, result.km, result.failed) == (0.25, "Stopped", None, False)
    socket.create_server(("127.0.0.1", port)).close()
