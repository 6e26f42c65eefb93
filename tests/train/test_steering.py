import json
import os
import re
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import h5py
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from data.log.read import read_recording
from drive.__main__ import main as drive
from models.keras_import import keras
from models.load import load_compiled
from models.pilot.pilot import Pilot, always_straight
from models.runtime import BUNDLED
from models.steering.model import load_steering
from sim.replay.closed_loop import replay
from sim.replay.reliability import check_log
from sim.replay.reproject import Window
from sim.replay.survey import survey
from train.__main__ import main
from train.steering import batches as views
from train.steering.fit import fit
from train.steering.labels import Example, Target, split
from train.steering.report import bends_to_record
from train.steering.settings import CLASSIC, DEFAULT, RECIPES, SIDES
from train.steering.whitening import OUTPUT_SD

TOUR = Path(__file__).parents[2] / "docs/tour.ipynb"
AHEAD = Target(0.0, (0.0, 9.0))


@pytest.fixture(scope="module")
def recording(lap):
    return read_recording(lap)


@pytest.fixture(scope="module")
def short_log(lap):
    path = lap / "short.csv"
    path.write_text("".join((lap / "driving_log.csv").read_text().splitlines(keepends=True)[100:260]))
    return str(path)


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    """The code cells of the docs' notebook after it has run in a student's folder, and that folder."""
    notebook, home = nbformat.read(TOUR, as_version=4), tmp_path_factory.mktemp("tour")
    for name in ("drive.py", "train.py", "models.py", "data.py", "sim.py"):
        (home / name).write_text("raise RuntimeError('the old script ran')")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(TOUR.parents[1]))
        for name in ("TMPDIR", "IPYTHONDIR", "JUPYTER_DATA_DIR"):  # the last makes the kernel this Python's own
            patch.setenv(name, str(home))
        NotebookClient(notebook, timeout=400, resources={"metadata": {"path": str(home)}}).execute()
    return [cell for cell in notebook.cells if cell.cell_type == "code"], home


@pytest.fixture(scope="module")
def trained(tour):
    """The tour records the same drive as `lap`, and trains on it."""
    (path,) = tour[1].glob("*/model.h5")
    return path


def test_the_tour_is_saved_without_outputs():
    code = [cell for cell in nbformat.read(TOUR, as_version=4).cells if cell.cell_type == "code"]
    assert [(cell.outputs, cell.execution_count) for cell in code] == [([], None)] * len(code)


def test_the_tour_shows_each_report_and_ends_with_a_model_that_laps(tour):
    code, _ = tour

    def shown(cell, kind, media):
        return "".join(output.data.get(media, "") for output in cell.outputs if output.output_type == kind)

    *_, data, training, score, lap = (shown(cell, "execute_result", "text/html") for cell in code)
    assert "What to record next" in data
    assert "Verdict: " in training
    assert "model.h5: gets round" in score
    assert re.search(r'"km"[^>]*>0\.55<.*"departures"[^>]*>0<', score)
    assert "Finished: 0.55 km, 0 departures" in lap
    assert "<video" in lap
    assert re.search("Training.*100%", shown(code[-3], "display_data", "text/plain"))
    said = "".join(output.text for cell in code for output in cell.outputs if output.output_type == "stream")
    assert not re.search("(?i)warning|traceback|\x1b", said), said


def test_record_train_and_lap_an_unseen_track_over_the_socket(trained, capsys):
    drive([str(trained), "--sim", "--track", "pines", "--speed", "20"])
    assert "Finished: 0.55 km, 0 departures" in capsys.readouterr().out


def test_a_model_that_has_seen_only_built_in_roads_replays_a_real_lap(trained, shared):
    (leg,) = survey(read_recording(shared / "data/lake-lap"), hilly=False)
    score = replay(leg, Pilot(load_steering(trained)), "middle").score
    assert (score.departures, score.judged_km > 0.95 * score.km) == (0, True), score


def test_the_stored_loss_is_that_of_the_kept_weights_and_the_earlier_model_is_kept(short_log, tmp_path, monkeypatch):
    def fit_that_keeps_later_weights(*arguments, **options):
        history, recipe = fit(*arguments, **options)
        history.validation_loss[0] = 1e-9
        losses.append(np.mean((history.predictions - history.labels) ** 2))
        return history, recipe

    losses = []
    shutil.copy(BUNDLED / "pilot.h5", tmp_path / "m.h5")
    monkeypatch.setattr("train.steering.fit.fit", fit_that_keeps_later_weights)
    main(["--log", short_log, "--views", "320", "--out", str(tmp_path / "m.h5")])
    with h5py.File(tmp_path / "m.h5") as file:
        assert [json.loads(file.attrs["lapwise"])["validation_loss"]] == losses
    assert (tmp_path / "m.1.h5").read_bytes() == (BUNDLED / "pilot.h5").read_bytes()


def test_the_file_opens_in_stock_keras_and_says_how_it_was_made(trained, recording):
    model, steer = keras.models.load_model(trained), load_steering(trained)
    frames = np.stack([recording.frame(row) for row in range(0, 400, 40)])
    assert [steer(frame) for frame in frames] == pytest.approx(model.predict(frames, verbose=0)[:, 0], abs=1e-4)
    assert model.count_params() == 252_219
    with h5py.File(trained) as file:
        settings = json.loads(file.attrs["lapwise"])
    assert (settings["recipe"]["views"], settings["data"]["rows"]) == (8000, len(recording))
    assert "Too few sharp bends" in trained.with_suffix(".html").read_text(encoding="utf-8")


def test_fine_tuning_starts_from_the_model(trained, short_log, recording, tmp_path):
    main(["--log", short_log, "--from", str(trained), "--out", str(tmp_path / "tuned.keras"), "--views", "640"])
    before, after = (load_steering(path) for path in (trained, tmp_path / "tuned.keras"))
    changes = [abs(after(recording.frame(row)) - before(recording.frame(row))) for row in range(0, 400, 40)]
    assert 0 < np.mean(changes) < 0.05
    assert json.loads(load_compiled(tmp_path / "tuned.keras").description.settings)["views_seen"] == 640
    old, new = (keras.models.load_model(path).get_layer("whitening") for path in (trained, tmp_path / "tuned.keras"))
    assert np.array_equal(old.kernel, new.kernel)


def test_a_model_is_tuned_under_its_own_name_and_the_earlier_one_is_kept(trained, short_log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(trained, "model.h5")
    main(["--log", short_log, "--from", "model.h5", "--views", "64"])
    assert Path("model.1.h5").read_bytes() == trained.read_bytes() != Path("model.h5").read_bytes()


def test_weights_are_not_parted_from_their_json(fixtures, short_log, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for suffix in (".h5", ".json"):
        shutil.copy(fixtures / f"legacy-models/k1_json{suffix}", f"model{suffix}")
    with pytest.raises(SystemExit):
        main(["--log", short_log, "--from", "model.json"])
    assert "model.h5 is the input being read" in capsys.readouterr().err


def test_the_first_layer_gives_unrelated_features_of_one_size(trained, recording):
    model = keras.models.load_model(trained)
    features = np.stack([recording.frame(row) for row in range(0, 400, 20)])
    for layer in model.layers[:4]:
        features = layer(features)
    positive, negative = np.split(np.array(features).reshape(-1, 24), 2, axis=1)
    signed = positive - negative
    assert signed.std(axis=0) == pytest.approx(OUTPUT_SD, rel=0.6)
    assert np.abs(np.corrcoef(signed.T) - np.eye(12)).mean() < 0.15
    assert model.count_params() == 252_219


@pytest.mark.parametrize(("name", "parameters", "top"), [("classic", 2_712_951, 70), ("sides", 252_219, 75)])
def test_the_presets_learn_their_side_correction(short_log, recording, tmp_path, name, parameters, top):
    options = ["--recipe", name, "--epochs", "3", "--batch-size", "16", "--learning-rate", "3e-4"]
    main(["--log", short_log, *options, "--out", str(tmp_path / "m")])
    assert keras.models.load_model(tmp_path / "m.h5").count_params() == parameters
    steer, rows = load_steering(tmp_path / "m.h5"), range(100, 260, 5)
    left, right = (np.array([steer(recording.frame(row, camera)) for row in rows]) for camera in (1, 2))
    assert np.mean(left - right) / 2 == pytest.approx(RECIPES[name].correction, rel=0.35)
    assert np.corrcoef(left + right, recording.steering[rows])[0, 1] > 0.7
    frame = recording.frame(150)
    covered = frame.copy()
    covered[:top] = covered[135:] = 0
    assert steer(covered) == steer(frame)


@pytest.mark.parametrize(("rate", "words"), [("1000", "diverged"), ("0", "collapsed")])
def test_a_broken_run_writes_no_model(short_log, tmp_path, capsys, monkeypatch, rate, words):
    if words == "collapsed":  # a dead layer, as after too large a step
        monkeypatch.setattr(keras.initializers.GlorotUniform, "__call__", keras.initializers.Zeros.__call__)
    with pytest.raises(SystemExit):
        main(["--log", short_log, "--views", "320", "--learning-rate", rate, "--out", str(tmp_path / "m.h5")])
    assert words in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_a_very_short_run_is_not_taken_for_a_collapse(short_log, tmp_path, capsys):
    main(["--log", short_log, "--views", "320", "--out", str(tmp_path / "m.h5")])
    assert "collapsed" not in capsys.readouterr().err


def test_a_worker_s_error_surfaces_as_itself(short_log, tmp_path, monkeypatch):
    calls, relit = iter(range(1000)), views.relight
    monkeypatch.setattr(views, "relight", lambda *given: relit(*given) if next(calls) < 500 else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        main(["--log", short_log, "--out", str(tmp_path / "m.h5")])


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_keeps_the_best_model_and_nothing_else_is_printed(launch, trained, short_log, tmp_path, eventually):
    process = launch("train", "--log", short_log, "--from", trained, env={"TTY_COMPATIBLE": "1", "TERM": "xterm"})
    eventually(lambda: re.search(r"Training.* [1-9]%", process.log()), 90)
    process.send_signal(signal.SIGINT)
    assert process.wait(90) == 130
    assert "Stopped early" in process.log()
    assert not re.search("(?i)warning|tensorflow|absl|traceback", process.log())
    assert load_steering(tmp_path / "model.h5")(np.zeros((160, 320, 3), np.uint8)) != 0


def test_validation_is_whole_stretches_kept_apart(recording):
    rows = split([check_log(recording)], "middle", 0.3, every_row=False)
    held, used = (np.array([example.row for example in part]) for part in (rows.validation, rows.training))
    assert len(held) == pytest.approx(0.3 * len(recording), rel=0.05)
    assert np.count_nonzero(np.diff(held) > 1) + 1 == len(rows.held_out) <= 3
    assert np.abs(held[:, None] - used).min() > 3


@pytest.mark.parametrize(
    ("aim_right_m", "right_m", "yaw_rad", "sign"), [(0, 1, 0, -1), (0, 0, -0.15, 1), (1, 0, 0, 1), (1, 2, 0, -1)]
)
def test_labels_lead_back_to_the_middle(aim_right_m, right_m, yaw_rad, sign):
    assert sign * Target(0.0, (aim_right_m, 9.0)).steering_from(right_m, yaw_rad) > 0.1


@pytest.mark.parametrize(
    ("recipe", "labels"),
    [
        (CLASSIC, {0.1, 0.3, -0.1, -0.3}),
        (SIDES, {0.35, -0.15, -0.35, 0.15}),
        (replace(DEFAULT, correction=0.3), {0.0, 0.3, -0.3}),
    ],
)
def test_corrections_and_flips(recording, monkeypatch, recipe, labels):
    monkeypatch.setattr(views, "UNTOUCHED_SHARE", 1.0)
    example = Example(replace(recording, steering=np.full(len(recording), 0.1)), 50, 1.0, 0.0, AHEAD, AHEAD)
    (job,) = views.Views([example], recipe, Window(), 60).epoch(np.random.default_rng(0), 60)
    assert set(job()[1].round(6)) == labels


def test_a_flip_mirrors_the_picture_and_the_steering_together(recording):
    example = Example(recording, 200, 1.0, 0.0, AHEAD, AHEAD)
    picture, steering = views.logged_view(example, Window(), 0.2, camera=1, flip=True)
    assert np.array_equal(picture[:, ::-1], recording.frame(200, 1))
    assert steering == -(recording.steering[200] + 0.2)


def test_rows_with_no_times_or_side_images_still_train(recording, tmp_path, capsys):
    with (tmp_path / "driving_log.csv").open("w") as log:
        for row in range(100, 200):
            (tmp_path / f"{row}.jpg").write_bytes(open(recording.images[row][0], "rb").read())  # noqa: SIM115, PTH123
            print(f"{row}.jpg,,,{recording.steering[row]},0.5,0,20", file=log)
    main(["--log", str(tmp_path), "--views", "1000", "--out", str(tmp_path / "m.h5")])
    out, err = capsys.readouterr()
    assert "Verdict: unknown" in out
    assert "only the centre camera" in err


def test_the_report_leads_with_its_verdict_and_explains_itself(trained):
    html = trained.with_suffix(".html").read_text(encoding="utf-8")
    text = re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.S)
    assert re.search(rf"Made on \d{{4}}-.* in {re.escape(str(trained.parent))}\s+Verdict: ", text)
    assert all(words in text for words in ("Learning rate", "pictures shown", "How often a wheel left the road"))
    assert not re.search(r"learning_rate|batch_size|-0\.0+\b", text)


def test_a_bend_that_is_missed_in_two_replays_is_named_once(recording):
    (leg,) = survey(recording, hilly=False)
    whole, thinned = (replay(each, Pilot(always_straight), "middle") for each in (leg, leg.part(slice(0, None, 2))))
    bends = bends_to_record([whole])
    assert bends[0] == f"The bend before {whole.place(whole.off_road[0])}."
    first = replace(thinned, put_back=thinned.put_back[:1])
    assert first.off_road
    assert bends_to_record([whole, whole, first]) == bends
