"""A training run from the logs to the verdict."""

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np

from data.log.read import log_files, read_recordings
from data.log.recording import Recording
from data.log.summary import advice, summarise
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output
from models.files.locate import model_files
from models.steering.model import load_steering
from sim.lane_position import DESCRIPTIONS, DRIVER_KEPT, Keep
from sim.replay.dead_reckoning import runs_of
from sim.replay.reliability import CheckedLog, check_log
from sim.replay.survey import drivers_line
from train.steering.batches import Views, views_needed
from train.steering.evaluate import evaluate
from train.steering.labels import Split, split
from train.steering.report import TrainingResult, training_report
from train.steering.settings import Recipe, TrainSettings

FEWEST_ROWS = 10
NETWORK_SETTINGS = ("rows", "size", "reach", "activation", "dense", "dropout")


def _as_trained(recipe: Recipe, start: Path | None, model: Any) -> dict[str, Any]:
    """The recipe, without its description of NVIDIA's network if another one was trained."""
    settings = asdict(recipe) | {"network": model.name, "parameters": model.count_params()}
    if start:
        settings |= dict.fromkeys(NETWORK_SETTINGS) | {"network": f"from {start.name}"}
    return settings


def _held_out_lines(recording: Recording, rows: Split) -> list[tuple[int, int]]:
    """The first and last line of each stretch of the log that was kept for validation."""
    held = [example.row for example in rows.validation if example.recording is recording]
    runs = runs_of(np.isin(np.arange(len(recording)), held))
    return [(recording.lines[run.start], recording.lines[run.stop - 1]) for run in runs]


def _line_to_keep(settings: TrainSettings, logs: Sequence[CheckedLog]) -> Keep:
    """One line for all the logs, since labels that lead to different ones contradict each other."""
    with_lanes = [log.recording for log in logs if any(leg.road.lanes.max() > 1 for leg in log.legs)]
    drivers = drivers_line(with_lanes)
    keep = cast(Keep, settings.keep or drivers or "middle")
    if drivers:
        say(f"{DRIVER_KEPT[drivers]} The model is to keep to {DESCRIPTIONS[keep]}; --keep chooses.")
    elif settings.keep:
        say("This road has one lane, so the model keeps to its middle.")
    return keep


@contextmanager
def _process_settings() -> Iterator[None]:
    """What training changes for the whole process is put back afterwards."""
    threads, python_state, numpy_state = cv2.getNumThreads(), random.getstate(), np.random.get_state()  # noqa: NPY002
    cv2.setNumThreads(1)  # the pictures are small, and the network needs the cores
    try:
        yield
    finally:
        cv2.setNumThreads(threads)
        random.setstate(python_state)  # Keras seeds these two along with its own generator
        np.random.set_state(numpy_state)  # noqa: NPY002


@_process_settings()
def train_steering(settings: TrainSettings) -> TrainingResult:
    """Train, write the model and its report, and judge the model. Ctrl-C keeps the best model so far."""
    started_s, recipe = time.perf_counter(), settings.full_recipe()
    recordings = read_recordings(settings.logs)
    if (count := sum(map(len, recordings))) < FEWEST_ROWS:
        raise InputError(f"{count} rows are too few to train on. Record at least a lap.")
    if settings.from_ and not settings.from_.exists():
        raise InputError(f"There is no model at {settings.from_}.")
    for path in (settings.out, settings.report_path):
        prepare_output(path, [*model_files(settings.from_), *log_files(recordings)])
    say(f"Finding the road along {count:,} rows.")
    logs = [check_log(recording) for recording in recordings]
    keep = _line_to_keep(settings, logs)
    recipe = replace(recipe, keep=keep)
    rows = split(logs, keep, recipe.validation_share, every_row=bool(recipe.frames))
    if not rows.training:
        raise InputError("The car hardly moves forwards in this recording, so there is nothing to learn. Record a lap.")
    if not recipe.frames and not recipe.views:
        recipe = replace(recipe, views=views_needed(rows.training))

    # Keras takes seconds to import, so bad input is refused first.
    from train.common.save import save_trained
    from train.steering.fit import VALIDATION_VIEWS, fit
    from train.steering.network import behind_window, starting_model

    model = starting_model(recipe, settings)
    window, network = behind_window(model)
    training = Views(rows.training, recipe, window, recipe.views or 0)
    history = fit(network, training, Views(rows.validation, recipe, window, VALIDATION_VIEWS), recipe)
    if history.interrupted:
        say("Stopped early. The best model so far is kept.")
    trained = _as_trained(recipe, settings.from_, model)
    stored = {
        "recipe": trained,
        "data": asdict(summarise(recordings)),
        "logs": [  # without their folders, since the model may be shared
            {"name": log.source.name, "rows": len(log), "held_out_lines": _held_out_lines(log, rows)}
            for log in recordings
        ],
        "views_seen": history.views[-1],
        "validation_loss": history.kept_loss,
    }
    (out,) = save_trained(model, settings.out, stored, companions=[settings.report_path])

    steer = load_steering(out)  # as `drive` will, which also leaves it compiled for a quick start
    evaluation = evaluate(steer, logs, rows, keep)
    to_record = advice(recordings, [log.motion for log in logs])
    report = training_report(out.name, steer, recordings, trained, history, evaluation, to_record)
    return TrainingResult(
        model=str(out),
        verdict=evaluation.judgement.verdict,
        reasons=evaluation.judgement.reasons,
        keep=keep,
        details=evaluation.details,
        report=str(report.save(settings.report_path)),
        seconds=round(time.perf_counter() - started_s, 1),
        history=history,
        html=report.html(),
    )
