"""Train a network that finds the car's lane, on your own masks, the built-in simulator's, or recordings."""

import argparse
from pathlib import Path

from lapwise.common.cli import INTERRUPTED_STATUS, Arguments, between, command, new_parser
from lapwise.common.errors import InputError
from lapwise.common.interrupts import deferred_ctrl_c
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output, write_output
from train.lanes.settings import Settings


def parse(argv: Arguments) -> argparse.Namespace:
    parser = new_parser(
        "train.lanes", __doc__, "--images frames --masks masks", "--sim", "--sim --arch segnet --out segnet.keras"
    )
    option = parser.add_argument
    option("--images", type=Path, metavar="DIR", help="pictures of any size")
    option("--masks", type=Path, metavar="DIR", help="a mask for each picture, of the same stem: the lane on black")
    option("--sim", action="store_true", help="train on the built-in simulator's exact masks, alone or as well")
    option("--log", type=Path, nargs="+", action="extend", help="recordings, labelled by --outlines, --start or both")
    option("--outlines", type=Path, metavar="FILE", help="JSON polygons of the lane in some recorded frames")
    option("--start", type=Path, metavar="MODEL", help="carry on from a .keras file that this command saved")
    option("--arch", choices=("unet", "segnet"), default=Settings.arch, help="the network (default: %(default)s)")
    option("--views", type=between(1, 10**8), default=Settings.views, help="pictures to show (default: %(default)s)")
    option(
        "--seed", type=between(0, 2**31), default=Settings.seed, help="for every random choice (default: %(default)s)"
    )
    option(
        "--out",
        type=Path,
        default=Path("lanes.keras"),
        metavar="FILE",
        help="the model, with a compiled .tflite and an .html report beside it (default: %(default)s)",
    )
    arguments = parser.parse_args(argv)
    if bool(arguments.images) != bool(arguments.masks):
        parser.error("--images and --masks go together")
    if not (arguments.images or arguments.sim or arguments.log):
        parser.error("nothing to train on: give --images and --masks, or --sim")
    if arguments.outlines and not arguments.log:
        parser.error("--outlines needs the recordings that it describes: add --log")
    if arguments.log and not (arguments.outlines or arguments.start):
        parser.error("recordings have no masks: add --outlines or --start")
    if arguments.out.suffix not in (".keras", ".h5"):
        parser.error("--out must end in .keras or .h5")
    return arguments


@command
def main(argv: Arguments) -> int:
    arguments = parse(argv)
    settings = Settings(arch=arguments.arch, views=arguments.views, seed=arguments.seed)
    compiled, page = arguments.out.with_suffix(".tflite"), arguments.out.with_suffix(".html")
    for path in (arguments.out, compiled, page):
        prepare_output(path, [arguments.start, arguments.outlines])
    if arguments.start and not arguments.start.is_file():
        raise InputError(f"There is no model at {arguments.start}. Give one that this command saved.")

    from train.lanes.sources import own_source, recorded_sources, rendered_source

    sources = [own_source(arguments.images, arguments.masks)] if arguments.images else []
    if arguments.log:
        sources += recorded_sources(arguments.log, arguments.outlines, arguments.start, settings)
    if arguments.sim:
        sources.append(rendered_source(settings))

    from models.convert import compile_model
    from models.lanes.finder import LaneFinder
    from models.steering.upgrade import write_model
    from train.lanes.fit import fit
    from train.lanes.report import write_report

    with deferred_ctrl_c() as stop:
        model, checks = fit(sources, settings, arguments.start, stop.is_set)
        if stopped := stop.is_set():
            say(f"Stopped after {checks[-1].views:,} of {settings.views:,} views. The model so far is kept.")
        saved = write_model(model, arguments.out, companions=[compiled, page])
        compiled = write_output(compiled, compile_model(model, half_size=True))
        page, headlines = write_report(page, LaneFinder(compiled), sources, checks)
    print(*headlines, f"Saved {saved}, {compiled} and the report {page}.", sep="\n")
    return INTERRUPTED_STATUS if stopped else 0


if __name__ == "__main__":
    main(None)
