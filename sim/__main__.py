"""The built-in simulator: dial a server as Unity does, or have an expert driver make a recording."""

import argparse
from pathlib import Path

from data.car import TOP_SPEED_MPH
from lapwise.common.cli import Arguments, between, command, new_parser
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from sim.options import add_world_options, open_simulation
from sim.unity.protocol import DEFAULT_HOST, DEFAULT_PORT

RECORDING_SPEED_MPH = 20.0


def parse(argv: Arguments) -> argparse.Namespace:
    parser = new_parser(
        "sim", __doc__, "--track jungle --laps 2", "--record laps --track 7 --look random --wander 1.5 --masks"
    )
    add_world_options(parser)
    dialling = parser.add_argument_group("dialling a server")
    dialling.add_argument("--host", default=DEFAULT_HOST, help="the server's address (default: %(default)s)")
    dialling.add_argument("--port", type=between(1, 65535), default=DEFAULT_PORT, help="(default: %(default)s)")
    dialling.add_argument("--real-time", action="store_true", help="go no faster than a real car would")
    recording = parser.add_argument_group("recording")
    recording.add_argument("--record", type=Path, metavar="FOLDER", help="write driving_log.csv and IMG/ there")
    recording.add_argument("--masks", action="store_true", help="also write each picture's exact lane mask in masks/")
    recording.add_argument(
        "--speed",
        type=between(1.0, TOP_SPEED_MPH),
        metavar="MPH",
        help=f"the expert's speed (default: {RECORDING_SPEED_MPH:g})",
    )
    recording.add_argument(
        "--wander",
        type=between(0.0, 10.0),
        default=0.0,
        metavar="METRES",
        help="now and then move the car up to this far aside, to record its way back (default: 0)",
    )
    args = parser.parse_args(argv)
    if not args.record and (args.masks or args.speed or args.wander):
        parser.error("--masks, --speed and --wander need --record. A server sets its own speed.")
    return args


@command
def main(argv: Arguments) -> None:
    args = parse(argv)
    from lapwise.common.progress import progress
    from sim.expert import record
    from sim.unity.remote_drive import drive_laps

    simulation = open_simulation(args)
    if args.record:
        speed_mph = args.speed or RECORDING_SPEED_MPH
        score = record(simulation, args.record, speed_mph, wander_m=args.wander, masks=args.masks)
        print(f"Recorded {score.frames:,} rows, {score.km:.2f} km, in {args.record}")
        return
    say(f"Dialling {args.host}:{args.port}, where `python -m drive` should be running.")
    with progress("Driving", simulation.goal_m) as advance:
        score = drive_laps(simulation, args.host, args.port, args.real_time, advance=advance)
    print(score)
    if simulation.stalled:
        raise InputError("The car stopped gaining ground. Check that the server sends a positive throttle.")


if __name__ == "__main__":
    main(None)
