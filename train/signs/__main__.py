"""Train the sign classifier on GTSRB and, given GTSDB's scenes, the sign finder."""

import argparse
from dataclasses import fields
from pathlib import Path

from data.signs.classes import NAMES
from lapwise.common.cli import Arguments, between, command, new_parser
from train.signs.settings import EPOCHS, Settings


def parse(argv: Arguments) -> argparse.Namespace:
    parser = new_parser(
        "train.signs",
        __doc__,
        "--data GTSRB",
        "--data GTSRB --arch lenet",
        "--data GTSRB --scenes GTSDB --sign-free run1",
    )
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="PATH", help="GTSRB: official, Kaggle's, pickles or HDF5")
    add("--scenes", type=Path, metavar="PATH", help="GTSDB, to train the finder and to show the classifier scenery")
    add("--sign-free", type=Path, nargs="+", default=[], metavar="FOLDER", help="frames with no sign in them")
    add("--out", type=Path, default=Path("signs"), metavar="FOLDER", help="for models and report (default: signs)")
    add("--arch", choices=EPOCHS, default=Settings.arch, help="lenet is the course's baseline (default: %(default)s)")
    defaults = ", ".join(f"{epochs} for {arch}" for arch, epochs in EPOCHS.items())
    add("--epochs", type=between(1, 1000), metavar="N", help=f"the classifier's (default: {defaults})")
    add(
        "--finder-epochs",
        type=between(0, 1000),
        default=Settings.finder_epochs,
        metavar="N",
        help="0 keeps the bundled finder (default: %(default)s)",
    )
    add(
        "--leave-out",
        type=between(0, len(NAMES) - 1),
        nargs="+",
        default=Settings.leave_out,
        metavar="CLASS",
        help="hide these classes from the classifier, to measure how often they are called unknown",
    )
    add("--no-test", dest="test", action="store_false", help="leave the test sets alone, while you tune")
    add("--seed", type=between(0, 2**32 - 1), default=Settings.seed, metavar="N", help="(default: %(default)s)")
    return parser.parse_args(argv)


@command
def main(argv: Arguments) -> None:
    args = parse(argv)
    from train.signs.run import train_signs

    settings = Settings(**{field.name: getattr(args, field.name) for field in fields(Settings)})
    print("\n".join(train_signs(args.data, args.scenes, args.sign_free, args.out, settings)))


if __name__ == "__main__":
    main(None)
