"""Train a network that finds the car's lane, on your own masks, the built-in simulator's, or recordings."""

from lapwise.common.cli import INTERRUPTED_STATUS, Arguments, command, parse
from train.lanes.settings import LaneSettings

EXAMPLES = "--images frames --masks masks", "--sim", "--sim --arch segnet --out segnet.keras"


@command
def main(argv: Arguments) -> int:
    settings = parse(LaneSettings, argv, "train.lanes", __doc__, *EXAMPLES)
    from train.lanes.run import train_lanes

    result = train_lanes(settings)
    for each in result.scores:
        print(f"IoU {each.iou:.3f} on {each.count} held-back {each.source}; a fixed mask gets {each.fixed_iou:.3f}.")
    print(f"Saved {result.model}, {result.compiled} and the report {result.report}.")
    return INTERRUPTED_STATUS if result.curves.interrupted else 0


if __name__ == "__main__":
    main(None)
