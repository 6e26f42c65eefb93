"""A training run from the logs to the verdict."""

import argparse
import itertools
import json
import platform
import time
from dataclasses import asdict, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import cv2

from data.log.read import log_files, read_recordings
from data.log.recording import Recording
from data.log.summary import advice, summarise
from lapwise import __version__
from lapwise.common.cli import INTERRUPTED_STATUS
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output
from lapwise.common.streams import is_standard_output, refuse_mixed_output
from models.files.locate import model_files
from models.steering.model import load_steering
from sim.replay.lane_centre import survey
from sim.replay.reliability import check_log
from train.steering.batches import Views, views_needed
from train.steering.evaluate import evaluate
from train.steering.labels import Split, split
from train.steering.settings import Recipe

FEWEST_ROWS = 10
NETWORK_SETTINGS = ("rows", "size", "reach", "activation", "dense", "dropout")


def _as_trained(recipe: Recipe, start: Path | None, model: Any) -> dict[str, Any]:
    """The recipe, without its description of NVIDIA's network if another one was trained."""
    settings = asdict(recipe) | {"network": model.name, "parameters": model.count_params()}
    if start:
        settings |= dict.fromkeys(NETWORK_SETTINGS) | {"network": f"from {start.name}"}
    return settings


def _settings(recipe: dict[str, Any], recordings: list[Recording], rows: Split, backend: str) -> dict[str, Any]:
    """What the model's file says of its making. Folders are left out, since the file may be shared."""

    def held_out(recording: Recording) -> list[tuple[int, int]]:
        held = [example.row for example in rows.validation if example.recording is recording]
        runs = [list(run) for _, run in itertools.groupby(enumerate(held), lambda pair: pair[1] - pair[0])]
        return [(recording.lines[run[0][1]], recording.lines[run[-1][1]]) for run in runs]

    versions = {name: metadata.version(name) for name in ("keras", "numpy")}
    return {
        "format": 1,
        "recipe": recipe,
        "data": asdict(summarise(recordings)),
        "logs": [{"name": log.source.name, "rows": len(log), "held_out_lines": held_out(log)} for log in recordings],
        "versions": {"lapwise": __version__, "python": platform.python_version(), "backend": backend, **versions},
    }


def run(args: argparse.Namespace, recipe: Recipe) -> int:
    started_s = time.perf_counter()
    report_path = args.report or args.out.with_suffix(".html")
    refuse_mixed_output(args.json, report_path)
    recordings = read_recordings(args.log)
    if (count := sum(map(len, recordings))) < FEWEST_ROWS:
        raise InputError(f"{count} rows are too few to train on. Record at least a lap.")
    if args.start and not args.start.exists():
        raise InputError(f"There is no model at {args.start}.")
    for path in (args.out, report_path):
        prepare_output(path, [*model_files(args.start), *log_files(recordings)])
    say(f"Finding the lane along {count:,} rows.")
    cv2.setNumThreads(1)  # the pictures are small, and the cores are spoken for
    logs = [check_log(recording, survey([recording])) for recording in recordings]
    legs = [leg for log in logs for leg in log.legs]

    from models.keras_import import keras
    from models.steering.upgrade import save
    from train.common.precision import quick_convolutions
    from train.steering.fit import VALIDATION_VIEWS, fit
    from train.steering.network import behind_window, starting_model

    rows = split(recordings, legs, recipe.validation_share, every_row=bool(recipe.frames))
    if not rows.training:
        raise InputError("The car hardly moves forwards in this recording, so there is nothing to learn. Record a lap.")
    if not recipe.frames and not recipe.views:
        recipe = replace(recipe, views=views_needed(rows.training))
    model = starting_model(recipe, args)
    window, network = behind_window(model)
    training = Views(rows.training, recipe, window, recipe.views or 0)
    with quick_convolutions(network):
        history = fit(network, training, Views(rows.validation, recipe, window, VALIDATION_VIEWS), recipe)
    if history.interrupted:
        say("Stopped early. The best model so far is kept.")
    trained = _as_trained(recipe, args.start, model)
    result = {"views_seen": history.views[-1], "validation_loss": history.kept_loss}
    settings = json.dumps(_settings(trained, recordings, rows, keras.backend.backend()) | result)
    out = save(model, args.out, settings, companions=[report_path])

    steer = load_steering(out)  # as `drive` will, which also leaves it compiled for a quick start
    evaluation = evaluate(steer, logs, rows)
    tell = say if args.json or is_standard_output(report_path) else print
    tell("\n".join([*evaluation.sentences(), f"Wrote {out} in {time.perf_counter() - started_s:.0f} s."]))

    from train.steering.report import write_report

    to_record = advice(recordings, [log.motion for log in logs])
    report_path = write_report(report_path, out.name, steer, recordings, trained, history, evaluation, to_record)
    tell(f"Wrote {report_path}. Next: python -m drive {out}")
    if args.json:
        seconds = round(time.perf_counter() - started_s, 1)
        print(json.dumps({"model": str(out), **asdict(evaluation.judgement), "seconds": seconds}))
    return INTERRUPTED_STATUS if history.interrupted else 0
