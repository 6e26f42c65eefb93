"""A training run from the logs to the verdict."""

import random
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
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
from sim.lane_position import Keep
from sim.replay.dead_reckoning import runs_of
from train.steering.batches import VALIDATION_VIEWS, Views
from train.steering.evaluate import evaluate
from train.steering.examples import prepare_examples
from train.steering.figures import Figures, figure_files
from train.steering.labels import Split
from train.steering.report import TrainingResult, training_report
from train.steering.settings import DEFAULT, Recipe, TrainSettings
from train.steering.surveying import surveying

SMALL_BELOW, DEEP_FROM = 50_000, 20  # weights; kernels
SLOW_LEARNER_VIEWS = 2  # times as many: a small or a deep network learns less from each
WHITENING_SAVES_VIEWS = 10_000
NETWORK_SETTINGS = ("rows", "size", "reach", "activation", "dense", "dropout")


def _as_trained(recipe: Recipe, model: Any) -> dict[str, Any]:
    """The recipe, without its description of NVIDIA's network if another one was trained."""
    settings = asdict(recipe) | {"parameters": model.count_params()}
    return settings if recipe.network == DEFAULT.network else settings | dict.fromkeys(NETWORK_SETTINGS)


def _views_for(model: Any, usual: int, whitened: bool) -> int:
    kernels = sum(len(weights.shape) > 1 for weights in model.trainable_weights)
    if model.count_params() < SMALL_BELOW or kernels >= DEEP_FROM:
        return usual * SLOW_LEARNER_VIEWS
    return max(usual - WHITENING_SAVES_VIEWS, usual // 2) if whitened else usual


def _held_out_lines(recording: Recording, rows: Split) -> list[tuple[int, int]]:
    """The first and last line of each stretch of the log that was kept for validation."""
    held = [example.row for example in rows.validation if example.recording is recording]
    runs = runs_of(np.isin(np.arange(len(recording)), held))
    return [(recording.lines[run.start], recording.lines[run.stop - 1]) for run in runs]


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
    if settings.from_ and not settings.from_.exists():
        raise InputError(f"There is no model at {settings.from_}.")
    start, log_paths = model_files(settings.from_), log_files(recordings)
    # A model may be tuned under its own name, since the earlier file is kept. One in two files would be parted.
    prepare_output(settings.out, [*(start if len(start) > 1 else []), *log_paths])
    for path in (settings.report_path, *figure_files(settings.figures)):
        prepare_output(path, [*start, *log_paths])

    with surveying(recordings, apart="keras" not in sys.modules) as surveyed:
        from train.common.save import save_trained
        from train.steering.fit import fit
        from train.steering.network import behind_window, starting_model

        model, recipe = starting_model(recipe, settings)
        logs = surveyed()
    recordings = [log.recording for log in logs]
    rows, recipe = prepare_examples(logs, recipe)
    if recipe.views and not settings.views:
        recipe = replace(recipe, views=_views_for(model, recipe.views, recipe.whitened))
    window, network = behind_window(model)
    training = Views(rows.training, recipe, window, recipe.views or 0)
    validation = Views(rows.validation, recipe, window, VALIDATION_VIEWS)
    history, recipe = fit(network, training, validation, recipe, may_retry=settings.learning_rate is None)
    if history.interrupted:
        say("Stopped early. The best model so far is kept.")
    trained = _as_trained(recipe, model)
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
    keep = cast(Keep, recipe.keep)
    evaluation = evaluate(steer, logs, rows, keep, window)
    figures = Figures(steer, recordings, rows, training, history)
    if settings.figures:
        from train.steering.figure_files import save_figures  # matplotlib is slow to import

        save_figures(figures, settings.figures)
    to_record = advice(recordings, [log.motion for log in logs])
    report = training_report(out, steer, recordings, trained, figures, evaluation, to_record)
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
