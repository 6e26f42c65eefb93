"""The command-line options for a model whose preprocessing lived outside it. Importing this is quick."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from lapwise.common.cli import between
from lapwise.common.errors import InputError
from models.settings import COLOURS

if TYPE_CHECKING:
    from models.steering.model import SteeringModel
    from models.steering.preprocessing import Preprocessing

FRAME_ROWS = 160
RECIPE_OPTIONS = ("rows", "colour", "blur", "resize", "scale", "shift")


def _rows(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{0,3}):(-?\d{1,3})?", text)
    kept = range(FRAME_ROWS)[int(match[1] or 0) : int(match[2] or FRAME_ROWS)] if match else range(0)
    if not match or not kept or int(match[2] or 0) > FRAME_ROWS:
        raise argparse.ArgumentTypeError(f"{text} is not a range of rows within 0:{FRAME_ROWS}, such as 60:135")
    return kept.start, kept.stop


def _colour(text: str) -> str:
    return text.lower().replace("gray", "grey")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "preprocessing outside the model", "For a model whose own drive.py changed each frame first."
    )
    add = group.add_argument
    add("--match", type=Path, metavar="LOG", help="find the recipe by trying candidates on a recording; remember it")
    add("--rows", type=_rows, metavar="TOP:BOTTOM", help="keep these rows, such as 60:135, and resize to fit")
    add("--colour", "--color", type=_colour, choices=COLOURS, metavar="NAME", help=f"one of {', '.join(COLOURS)}")
    add("--blur", type=int, choices=(0, 3, 5, 7, 9), metavar="SIZE", help="a Gaussian blur of 3, 5, 7 or 9 pixels")
    add("--resize", choices=("bilinear", "area", "nearest"), help="how to resize (default: bilinear)")
    add("--scale", type=between(0.001, 65535.0), metavar="N", help="divide the pixels by this, such as 255")
    add("--shift", type=between(-255.0, 255.0), metavar="N", help="then add this, such as -0.5")


def recipe_from(args: argparse.Namespace) -> "Preprocessing | None":
    """The recipe that the options spell out, if any of them is given."""
    from models.steering.preprocessing import Preprocessing

    given = {name: getattr(args, name) for name in RECIPE_OPTIONS if getattr(args, name) is not None}
    if given and args.match:
        raise InputError(
            f"--match finds the whole recipe, so it cannot go with --{next(iter(given))}. Give one of them."
        )
    return Preprocessing(**given) if given else None


def open_steering(path: Path | None, args: argparse.Namespace) -> "SteeringModel":
    """The model at `path`, or the bundled pilot, with the preprocessing that the options ask for."""
    from models.steering.model import load_steering

    return load_steering(path, recipe_from(args), args.match)
