"""Find lanes, signs and attention in a video, a picture, a folder of pictures, or on the screen."""

import argparse
import re
from pathlib import Path

from drive.options import add_overlay_options, chosen_layers
from lapwise.common.cli import Arguments, command, new_parser
from models.options import add_model_options


def _region(text: str) -> tuple[int, ...]:
    if text and not re.fullmatch(r"-?\d+,-?\d+,[1-9]\d*,[1-9]\d*", text):
        raise argparse.ArgumentTypeError("give LEFT,TOP,WIDTH,HEIGHT in pixels, such as 0,40,800,600")
    return tuple(map(int, text.split(","))) if text else ()


@command
def main(argv: Arguments) -> int:
    parser = new_parser(
        "drive.annotate",
        __doc__,
        "clip.mp4 --lanes --signs --out seen.mp4",
        "pictures --lanes --json lanes.jsonl --masks masks",
        "--screen 0,40,800,600 --lanes",
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("input", nargs="?", type=Path, help="a video, a picture or a folder of pictures")
    source.add_argument(
        "--screen",
        nargs="?",
        const="",
        type=_region,
        metavar="LEFT,TOP,WIDTH,HEIGHT",
        help="a live region of the screen (default: all of it), shown in the browser until Ctrl-C",
    )
    parser.add_argument(
        "--out",
        type=Path,
        help="an .mp4, a picture or a folder (default: INPUT-annotated, unless --json or --masks is given)",
    )
    parser.add_argument(
        "--json", type=Path, metavar="FILE", help="write a line of figures for each frame; - prints them"
    )
    parser.add_argument("--masks", type=Path, metavar="DIR", help="write each frame's lane as a 0/255 PNG")
    parser.add_argument("--model", type=Path, help="whose attention to show (default: the bundled pilot's)")
    add_overlay_options(parser)
    add_model_options(parser)
    args = parser.parse_args(argv)
    layers = chosen_layers(args) or frozenset({"lanes", "signs"})

    from drive.annotate.outputs import annotate

    return annotate(args, layers | {"lanes"} if args.masks else layers)


if __name__ == "__main__":
    main(None)
