"""What can be chosen about a sign training run. Importing this is quick, so that `--help` is."""

from pathlib import Path
from typing import Any

from data.signs.classes import NAMES
from lapwise.common.errors import InputError
from lapwise.common.settings import MAX_SEED, Choice, File, Files, Flag, Number, Settings, Several, number_between
from models.settings import Design

EPOCHS = {"small": 30, "lenet": 20}  # the classifier's, by architecture
_DEFAULT_EPOCHS = ", ".join(f"{epochs} for {arch}" for arch, epochs in EPOCHS.items())


class SignClasses(Several[int, int]):
    def convert_one(self, value: Any) -> float:
        return number_between(0, len(NAMES) - 1, value)


class SignSettings(Settings):
    data: File[Path] = File("GTSRB: official, Kaggle's, pickles or HDF5", required=True, metavar="PATH")
    scenes: File[Path | None] = File("GTSDB, to train the finder and to show the classifier scenery", metavar="PATH")
    sign_free: Files = Files("frames with no sign in them", nargs="+", metavar="FOLDER")
    out: File[Path] = File("for the models and the report", default=Path("signs"), metavar="FOLDER")
    arch: Choice[str] = Choice(EPOCHS, "lenet is the course's baseline", "small")
    network: Design = Design("your own classifier, in place of --arch")
    epochs: Number[int | None] = Number(1, 1000, f"the classifier's (default: {_DEFAULT_EPOCHS})")
    finder_epochs: Number[int] = Number(0, 1000, "0 keeps the bundled finder", 20)
    leave_out: SignClasses = SignClasses(
        "hide these classes from the classifier, to measure how often they are called unknown",
        nargs="+",
        metavar="CLASS",
    )
    no_test: Flag = Flag("do not score on the test sets, as while you tune")
    seed: Number[int] = Number(0, MAX_SEED, "for every random choice", 0)

    def check(self) -> None:
        if not self.data:
            raise InputError("Give GTSRB's folder as --data.")
        if self.network:
            self.refuse(["arch"], "cannot go with --network. Give one of them")

    @property
    def classifier_epochs(self) -> int:
        return self.epochs or EPOCHS[self.arch]
