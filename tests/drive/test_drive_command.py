import csv
import os
import re
import signal
import sys
import time

import numpy as np
import pytest

from data.log.read import read_recording
from drive.__main__ import main

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture(scope="module")
def jpegs(lap):
    return [path.read_bytes() for path in sorted(lap.glob("IMG/center*"))[100:160]]


def replies(client, jpegs, pause_s=0.0):
    answers = []
    for jpeg in jpegs:
        client.send_frame(jpeg, 0, 0, 20)
        answers.append(client.receive())
        time.sleep(pause_s)
    return answers


def test_one_command_drives_and_films_without_tensorflow(launch, tmp_path, played):
    (tmp_path / "lap.mp4").write_bytes(b"mine")
    process = launch(
        "drive",
        "--sim",
        "--laps",
        "0.1",
        "--record",
        "lap.mp4",
        "--frames",
        "run",
        env={"PYTHONPROFILEIMPORTTIME": "1"},
    )
    assert process.wait(120) == 0
    assert re.search(r"Finished: 0\.11 km, 0 departures", process.log())
    assert not re.search(r"\| +(tensorflow|keras)$", process.log(), re.MULTILINE)
    assert played(tmp_path / "lap.mp4")[-1][0] == pytest.approx(113.6 / (9 * 0.447), rel=0.06)
    assert (tmp_path / "lap.1.mp4").read_bytes() == b"mine"
    with next(tmp_path.glob("run/*.csv")).open(encoding="utf-8") as file:
        first, *_, last = csv.DictReader(file)
    assert (float(first["pos_x"]), float(first["pos_y"])) == pytest.approx((-40.62, 108.73), abs=1.5)
    assert (float(last["distance"]), float(last["cte"]), last["lap"]) == (
        pytest.approx(113, abs=1),
        pytest.approx(0, abs=1),
        "1",
    )


def test_overlays_do_not_change_the_steering(serve, dial, jpegs, tmp_path, played):
    bare = replies(dial(serve().port), jpegs)
    full = replies(dial(serve("--lanes", "--signs", "--attention", "--record", "seen.mp4").port), jpegs, 0.01)
    assert [reply.steering for reply in full] == [reply.steering for reply in bare]
    assert np.ptp([reply.steering for reply in bare]) > 0.02


@posix_only
def test_ctrl_c_parks_the_car_and_finishes_every_file(serve, dial, jpegs, tmp_path, played):
    process = serve("--frames", "run", "--record", "run.mp4")
    client = dial(process.port)
    last = replies(client, jpegs)[-1]
    process.send_signal(signal.SIGINT)
    assert client.receive() == (last.steering, 0.0)
    assert process.wait(20) == 0
    assert len(played(tmp_path / "run.mp4")) == len(read_recording(tmp_path / "run")) == len(jpegs) + 1
    assert process.log().count("Recorded run") == 2
    assert "Traceback" not in process.log()


def test_a_hard_kill_leaves_a_video_that_plays(serve, dial, jpegs, tmp_path, played):
    process = serve("--frames", "run", "--record", "run.mp4")
    client, start_s = dial(process.port), time.monotonic()
    replies(client, jpegs, 0.06)
    process.kill()
    assert played(tmp_path / "run.mp4")[-1][0] > time.monotonic() - start_s - 2
    assert len(read_recording(tmp_path / "run")) > len(jpegs) - 10


@posix_only
def test_a_full_disk_stops_the_recording_but_not_the_car(serve, dial, jpegs, eventually):
    import resource

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    process = serve(
        "--frames", "run", "--record", "run.mp4", preexec_fn=small_files, env={"PYTHONDONTWRITEBYTECODE": "1"}
    )
    client = dial(process.port)
    replies(client, jpegs, 0.03)
    eventually(lambda: process.log().count("The car drives on.") == 2)
    assert replies(client, jpegs[:5])[-1].throttle != 0
    process.terminate()
    assert process.wait(20) == 1
    assert "Recorded" not in process.log()
    assert "Traceback" not in process.log()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.h5"], "absent.h5"),
        ([sys.executable], "model"),
        (["--record", "model.h5"], "must end in .mp4"),
        (["--speed", "nan"], "not between"),
        (["--laps", "2"], "need --sim"),
        (["--port", "0", "--lanes-model", "absent.h5"], "absent.h5"),
        (["--sim", "--track", "moon"], "no track"),
    ],
)
def test_bad_input_gets_a_message(capsys, arguments, words):
    with pytest.raises(SystemExit) as ending:
        main(arguments)
    assert ending.value.code
    assert words in capsys.readouterr().err


def test_the_car_slows_for_a_limit_and_resumes(launch, tmp_path):
    assert launch("drive", "--sim", "--speed", "28", "--obey-signs", "--frames", "run").wait(200) == 0
    speeds = read_recording(tmp_path / "run").speed_mph
    fast = np.flatnonzero(speeds > 27)
    assert speeds[fast[0] : fast[-1]].min() < 19.2


def test_a_speed_below_every_limit_is_pointed_out(serve):
    assert "below every limit" in serve("--obey-signs").log()


def test_the_built_in_simulator_starts_without_the_slow_libraries(launch, tmp_path):
    (tmp_path / "square.csv").write_text("0,0\n100,0\n100,100\n0,100\n")
    process = launch("drive", "--sim", "--track", "square.csv", "--laps", "0.01", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert process.wait(60) == 0
    imported = {line.rpartition("|")[2].strip() for line in process.log().splitlines()}
    assert "sim.simulation" in imported
    assert imported.isdisjoint({"scipy.ndimage", "scipy.interpolate", "matplotlib", "keras", "tensorflow"})
