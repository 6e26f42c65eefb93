"""The settings of a training run, and the three recipes that it can start from. Importing this is quick."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from lapwise.common.errors import InputError
from lapwise.common.settings import MAX_SEED, Choice, File, Files, Number, Option, Settings, number_between
from models.settings import Crop, Design, KerasOutput, PreprocessingSettings


@dataclass(frozen=True)
class Recipe:
    """A network, the pictures that it is shown and how it learns. A trained model's file holds its recipe."""

    name: str
    rows: tuple[int, int]  # the frame's rows that are kept
    size: tuple[int, int]  # what they are resized to: rows, columns
    reach: float = 0.5  # pixels are scaled to within this of 0
    activation: str = "relu"
    dense: tuple[int, ...] = (100, 50, 10)
    dropout: float = 0.0  # before flattening
    whitened: bool = False  # its first layer is worked out from the pictures, and not trained
    # Which pictures: untouched frames as (camera, flipped), with the logged steering, or if None redrawn views.
    frames: tuple[tuple[int, bool], ...] | None = None
    correction: float | None = None  # steering added for the left camera; None takes it from the geometry
    validation_share: float = 0.1
    epochs: int = 1
    views: int | None = None  # redrawn views in an epoch; None chooses by the recording
    batch_size: int = 32
    optimiser: Literal["adam", "muon"] = "adam"  # Adam keeps one rate; Muon warms up and then decays
    learning_rate: float = 1e-3
    seed: int = 0
    network: str = "nvidia"  # any other has a design of its own, in place of the layers described above
    new_design: bool = False  # its steps are scaled to its own weights
    keep: str | None = None  # the line to drive on a road of several lanes; None takes the driver's


SIDES_AND_FLIPS = ((1, False), (2, False), (1, True), (2, True))
DEFAULT = Recipe(
    "default", rows=(60, 135), size=(66, 200), reach=1.0, whitened=True, optimiser="muon", learning_rate=4e-3
)
CLASSIC = Recipe(
    "classic",
    rows=(70, 135),
    size=(65, 320),
    activation="elu",
    dense=(1164, 100, 50, 10),
    dropout=0.5,
    frames=((0, False), *SIDES_AND_FLIPS),
    correction=0.2,
    validation_share=0.3,
    epochs=5,
)
SIDES = Recipe(
    "sides", rows=(75, 135), size=(66, 200), frames=SIDES_AND_FLIPS, correction=0.25, validation_share=0.2, epochs=3
)
RECIPES = {recipe.name: recipe for recipe in (DEFAULT, CLASSIC, SIDES)}


FINE_TUNING_SLOWER_BY = 3
RECIPE_OPTIONS = ("seed", "keep", "correction", "epochs", "views", "batch_size", "learning_rate")


class _Logs(Settings, kw_only=False):
    logs: Files = Files(
        "logs, or folders that hold them", flag="--log", nargs="+", action="extend", required=True, metavar="LOG"
    )


class _ViewOptions(_Logs):
    seed: Number[int] = Number(0, MAX_SEED, "the same seed gives the same views", Recipe.seed)
    keep: Choice[str | None] = Choice(
        ("right", "left", "middle"), "where to drive on a road of two lanes (default: where the driver did)"
    )
    correction: Number[float | None] = Number(
        0.0, 1.0, "steering added for the left camera and taken off for the right (default: from the geometry)"
    )
    views: Number[int | None] = Number(1, 10**7, "redrawn views an epoch (default: by the road's length and bends)")
    batch_size: Number[int] = Number(1, 4096, "pictures in each step", Recipe.batch_size)

    def check(self) -> None:
        if not self.logs:
            raise InputError("Give at least one log to train on.")


class Size(Option[tuple[int, int], tuple[int, int] | None]):
    def convert(self, value: Any) -> tuple[int, int]:
        if not (isinstance(value, tuple | list) and len(value) == 2):
            raise ValueError(f"give rows and columns, such as (66, 200), not {value!r:.60}")
        return int(number_between(4, 1024, value[0])), int(number_between(4, 1024, value[1]))


class ViewSettings(_ViewOptions):
    """For `lapwise.views`."""

    rows: Crop = Crop("keep these rows of each frame, such as (60, 135)")
    size: Size = Size("then resize to these rows and columns, such as (66, 200)")


class TrainSettings(PreprocessingSettings, _ViewOptions):
    out: KerasOutput[Path] = KerasOutput(".h5 or .keras; an earlier one is kept", default=Path("model.h5"))
    report: File[Path | None] = File("the report (default: the model's name with .html)", ".html")
    recipe: Choice[str] = Choice(RECIPES, "classic and sides are the well-known course recipes", DEFAULT.name)
    network: Design = Design("the network", "nvidia", "comma")
    figures: File[Path | None] = File(
        "also save the report's figures as PNG files, and the history as a CSV", metavar="DIR"
    )
    from_: File[Path | None] = File("fine-tune this model", metavar="MODEL")
    epochs: Number[int | None] = Number(1, 1000, "passes over the pictures (default: the recipe's)")
    learning_rate: Number[float | None] = Number(0.0, 1e6, "the optimiser's rate (default: the recipe's)")

    def check(self) -> None:
        if self.from_:
            self.refuse(["network"], "cannot go with --from, whose file already holds a network")
        else:
            self.refuse(
                PreprocessingSettings.options(), "describes an existing model's preprocessing, so it needs --from"
            )
        if RECIPES[self.recipe].frames:
            self.refuse(["views", "keep"], f"is for the default recipe; {self.recipe} copies every frame's steering")

    @property
    def report_path(self) -> Path:
        return self.report or self.out.with_suffix(".html")

    def full_recipe(self) -> Recipe:
        """The named recipe, with the options that were given put in."""
        recipe = RECIPES[self.recipe]
        return replace(recipe, **self.given(*RECIPE_OPTIONS))
