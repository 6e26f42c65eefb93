import threading
from pathlib import Path

import numpy as np
import pytest

import sim.unity.remote_drive
from data.car import METRES_PER_SECOND_PER_MPH, Pose
from data.images import decode_jpeg, read_picture
from data.log.read import read_recording
from lapwise.common.errors import InputError
from models.pilot.pilot import Command
from sim.__main__ import main
from sim.options import open_world
from sim.simulation import FRAME_S, Simulation


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording") / "mes tours à moi"
    main(["--record", str(folder), "--track", "lake", "--laps", "0.2", "--speed", "30", "--wander", "2", "--masks"])
    return folder


def test_a_recording_reads_back_whole_with_a_gap_at_each_wander(folder):
    recording = read_recording(folder)
    assert recording.problems == []
    assert len(recording.stretches) == 3
    assert np.median(np.diff(recording.time_s)) == pytest.approx(FRAME_S, abs=0.001)
    assert recording.speed_mph[-1] == pytest.approx(30, abs=1)
    first, second = (recording.steering[stretch[0]] for stretch in recording.stretches[1:])
    assert first > 0.1 > -0.1 > second
    for path in map(Path, recording.images[0]):
        assert read_picture(path).shape == (160, 320, 3)
        assert set(np.unique(read_picture(folder / "masks" / f"{path.stem}.png"))) == {0, 255}


def test_the_logged_steering_retraces_the_track(folder):
    recording, track = read_recording(folder), open_world("lake").track
    pose = Pose(*track.pose_at(0))
    for row in recording.stretches[0][:-1]:
        metres = recording.speed_mph[row : row + 2].mean() * METRES_PER_SECOND_PER_MPH * FRAME_S
        pose = pose.driven(metres, recording.steering[row])
    assert track.locate(pose) == pytest.approx((60, 0), abs=1)


def test_a_recording_is_never_overwritten(folder, capsys):
    log = (folder / "driving_log.csv").read_bytes()
    with pytest.raises(SystemExit):
        main(["--record", str(folder)])
    assert "Record into a new folder" in capsys.readouterr().err
    assert (folder / "driving_log.csv").read_bytes() == log


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--track", "moon"], "no track 'moon'"), (["--laps", "nan"], "not between"), (["--masks"], "need --record")],
)
def test_bad_options_are_explained(arguments, message, capsys):
    with pytest.raises(SystemExit):
        main(arguments)
    assert message in capsys.readouterr().err


class Server:
    """Stands in for a connected client, answering each frame with full throttle."""

    def __init__(self, replies=10_000):
        self.frames, self.in_flight, self.replies = [], [], replies

    def send_frame(self, jpeg, steering_deg, throttle, speed_mph, **extra):
        self.frames.append((jpeg, speed_mph, extra))

    def receive(self):
        if len(self.in_flight) == self.replies:
            raise ConnectionError("the server closed the connection")
        self.in_flight.append(len(self.frames) - len(self.in_flight))
        return Command(0, 1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass


def dial(monkeypatch, server, **options):
    monkeypatch.setattr(sim.unity.remote_drive, "UnityClient", lambda *_: server)
    return sim.unity.remote_drive.drive_laps(Simulation(open_world("lake"), laps=0.02), "mock", 1, **options)


def test_two_frames_stay_in_flight_and_carry_the_simulations_clock(monkeypatch):
    server = Server()
    assert dial(monkeypatch, server).km == pytest.approx(0.014, abs=0.001)
    assert server.in_flight == [2] * (len(server.frames) - 1)
    assert [extra["lapwise_time_s"] for _, _, extra in server.frames[:4]] == ["0.0000", "0.0000", "0.0667", "0.1333"]
    assert decode_jpeg(server.frames[-1][0]).shape == (160, 320, 3)


def test_a_stop_ends_the_drive_and_real_time_sends_no_clock(monkeypatch):
    server, stop = Server(), threading.Event()
    assert dial(monkeypatch, server, real_time=True, stop=stop, advance=lambda _: stop.set()).frames == 1
    assert [list(extra) for _, _, extra in server.frames] == [["cte", "pos_x", "pos_y", "pos_z", "distance", "lap"]] * 2


def test_a_server_that_goes_away_is_explained(monkeypatch):
    with pytest.raises(InputError, match="stopped answering"):
        dial(monkeypatch, Server(replies=3))
