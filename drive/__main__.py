"""Serve Udacity's simulator with a model. Start this, then click AUTONOMOUS MODE."""

import argparse
from pathlib import Path

from data.car import DEFAULT_SPEED_MPH, TOP_SPEED_MPH
from drive.options import add_overlay_options
from lapwise.common.cli import Arguments, between, command, new_parser, video_path
from models.options import add_model_options
from sim.options import add_world_options
from sim.unity.protocol import DEFAULT_HOST, DEFAULT_PORT


def parse(argv: Arguments) -> argparse.Namespace:
    parser = new_parser(
        "drive", __doc__, "model.h5", "model.h5 run1 --speed 20 --lanes --open", "--sim --record lap.mp4"
    )
    parser.add_argument("model", nargs="?", type=Path, help="a Keras model (default: the bundled pilot)")
    parser.add_argument("folder", nargs="?", type=Path, help="record the frames and a CSV into this folder")
    parser.add_argument(
        "--speed",
        type=between(0.0, TOP_SPEED_MPH),
        default=DEFAULT_SPEED_MPH,
        metavar="MPH",
        help="the speed to hold (default: %(default)g)",
    )
    parser.add_argument("--host", default=DEFAULT_HOST, help="0.0.0.0 admits other machines (default: %(default)s)")
    parser.add_argument(
        "--port", type=between(0, 65535), metavar="N", help=f"(default: {DEFAULT_PORT}, or a free one with --sim)"
    )
    parser.add_argument("--record", type=video_path, metavar="FILE.mp4", help="write a video of the drive")
    parser.add_argument("--frames", type=Path, metavar="FOLDER", help="the same as FOLDER, for the bundled pilot")
    parser.add_argument("--sim", action="store_true", help="drive the built-in simulator, then print the result")
    parser.add_argument("--open", action="store_true", help="open the dashboard; --sim then runs in real time")
    parser.add_argument("--obey-signs", action="store_true", help="keep to the speed limits that the car reads")
    add_overlay_options(parser)
    add_world_options(parser)
    add_model_options(parser)
    args = parser.parse_intermixed_args(argv)
    if not args.sim and (args.track or args.look or args.reverse or args.delay or args.laps != 1):
        parser.error("--track, --look, --reverse, --laps and --delay need --sim")
    if args.folder and args.frames:
        parser.error("give FOLDER or --frames, not both")
    args.folder = args.folder or args.frames
    if args.port is None:
        args.port = 0 if args.sim else DEFAULT_PORT
    return args


@command
def main(argv: Arguments) -> int:
    args = parse(argv)
    from drive.serve import run

    return run(args)


if __name__ == "__main__":
    main(None)
