"""The overlay options of every command that draws."""

import argparse
from pathlib import Path

LAYERS = {
    "lanes": "the lane, the offset from its middle and a departure warning",
    "signs": "traffic signs, with their names",
    "attention": "what the steering network looks at",
}


def add_overlay_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("overlays")
    for layer, shows in LAYERS.items():
        group.add_argument(f"--{layer}", action="store_true", help=f"show {shows}")
    group.add_argument("--lanes-model", type=Path, metavar="FILE", help="your own lane model; implies --lanes")
    group.add_argument(
        "--signs-model",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="your own sign classifier or finder (repeat for both); implies --signs",
    )


def chosen_layers(args: argparse.Namespace) -> frozenset[str]:
    return frozenset(layer for layer in LAYERS if getattr(args, layer) or getattr(args, f"{layer}_model", None))
