"""Will a model get round? Drive it round the built-in tracks, or along a real recording, beside always-straight."""

import argparse
import json
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from data.car import TOP_SPEED_MPH
from drive.options import add_overlay_options, chosen_layers
from lapwise.common.cli import Arguments, between, command, new_parser, report_path, video_path
from lapwise.common.errors import InputError, explain
from lapwise.common.messages import say
from lapwise.common.streams import refuse_mixed_output, summary_stream
from models.options import add_model_options, open_steering
from sim.options import TRACKS, add_world_options, open_simulation, open_world

if TYPE_CHECKING:
    from drive.score.result import Result
    from models.pilot.pilot import Steer

SCORING_SPEED_MPH = 20.0
BUNDLED, BASELINE = "bundled pilot", "always straight"

Trial = Callable[[str, "Steer"], "Result"]  # given a driver's name and steering


def parse(argv: Arguments) -> argparse.Namespace:
    parser = new_parser(
        "drive.score",
        __doc__,
        "model.h5 --track lake",
        "model.h5 other.h5 --log driving_log.csv --report replay.html",
        "submissions --json",
        "model.h5 --speed 30 --delay 100 --fail-on-departure",
    )
    parser.add_argument(
        "models", nargs="*", metavar="MODEL", help="model files, or folders of them (default: the bundled pilot)"
    )
    parser.add_argument("--json", action="store_true", help="print a JSON list, with the baseline last")
    parser.add_argument(
        "--speed",
        type=between(1.0, TOP_SPEED_MPH),
        metavar="MPH",
        help=f"the speed to hold on the built-in tracks (default: {SCORING_SPEED_MPH:g})",
    )
    parser.add_argument("--fail-on-departure", action="store_true", help="exit with status 1 if any model departs")
    add = parser.add_argument_group("replay of a real recording").add_argument
    add("--log", type=Path, action="append", help="a log, or a folder that holds logs (may be repeated)")
    add("--report", type=report_path, metavar="FILE.html", help="compare the models on one page")
    add("--record", type=video_path, metavar="FILE.mp4", help="film each model's replay in turn")
    add("--pitch", type=between(-10.0, 10.0), default=0.0, metavar="DEGREES", help="point the camera this much lower")
    add_overlay_options(parser)
    add_world_options(parser, several_tracks=True)
    add_model_options(parser)
    args = parser.parse_intermixed_args(argv)
    if args.log and (args.speed or args.track or args.look or args.reverse or args.laps != 1 or args.seed):
        parser.error("a replay keeps to the recorded road and speed, so --log takes no track, --seed or --speed")
    if not args.log and (args.report or args.record or args.pitch):
        parser.error("--report, --record and --pitch need --log")
    if chosen_layers(args) and not args.record:
        parser.error("overlays need --record")
    refuse_mixed_output(args.json, args.report, args.record)
    return args


def simulated_trial(args: argparse.Namespace) -> Trial:
    """Laps of the built-in simulator. Every driver meets the same worlds."""
    from drive.score.result import Result
    from lapwise.common.progress import progress
    from models.pilot.pilot import Pilot, always_straight
    from sim.replay.reliability import WatchedSteering, output_fault
    from sim.simulation import drive_offline

    worlds = {track: open_world(track, args.look, args.seed, args.reverse) for track in args.track or TRACKS}

    def trial(name: str, steer: "Steer") -> Result:
        watched = WatchedSteering(steer)
        driver = steer if steer is always_straight else watched
        simulations = {track: open_simulation(args, world) for track, world in worlds.items()}
        with progress(name, sum(simulation.goal_m for simulation in simulations.values())) as advance:
            scores = {
                track: drive_offline(simulation, Pilot(driver, args.speed or SCORING_SPEED_MPH), advance)
                for track, simulation in simulations.items()
            }
        return Result(name, scores, output_fault=output_fault(watched.outputs))

    return trial


def score_models(args: argparse.Namespace, trial: Trial) -> Iterator["Result"]:
    """One result for each model, in the order given. A broken one gives its error, and the rest go on."""
    from drive.score.result import Result
    from models.files.locate import find_models

    def failed(name: str, error: Exception) -> "Result":
        reason = explain(error)
        say(f"error: {reason}" if Path(name).name in reason else f"error: {name}: {reason}")
        return Result(name, error=reason)

    def scored(name: str, path: Path | None) -> "Result":
        try:
            return trial(name, open_steering(path, args))
        except (InputError, OSError, ValueError) as error:  # the pilot raises ValueError for steering such as NaN
            return failed(name, error)

    if not args.models:
        yield scored(BUNDLED, None)
    for given in args.models:
        try:
            if not (paths := find_models(Path(given))):
                raise InputError(f"There is no model in {given}. Give a folder that holds .h5 or .keras files.")
        except (InputError, OSError) as error:
            yield failed(given, error)
        else:
            yield from (scored(given if path == Path(given) else str(path), path) for path in paths)


@command
def main(argv: Arguments) -> int:
    args = parse(argv)
    from drive.score.result import table
    from models.pilot.pilot import always_straight

    replays = None
    if args.log:
        from drive.score.recordings import ReplayTrial

        replays = ReplayTrial(args)
    with replays or nullcontext(simulated_trial(args)) as trial:
        models = list(score_models(args, trial))
        results = [*models, trial(BASELINE, always_straight)]
        text = json.dumps([result.as_json() for result in results], indent=2) if args.json else table(results)
        print(text, file=summary_stream(args.report, args.record))
    return int(any(model.error or (args.fail_on_departure and not model.kept_its_lane) for model in models))


if __name__ == "__main__":
    main(None)
