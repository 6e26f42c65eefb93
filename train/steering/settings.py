"""The settings of a training run, and the three named sets of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    name: str
    rows: tuple[int, int]  # the frame's rows that are kept
    size: tuple[int, int]  # what they are resized to: rows, columns
    reach: float = 0.5  # pixels are scaled to within this of 0
    activation: str = "relu"
    dense: tuple[int, ...] = (100, 50, 10)
    dropout: float = 0.0  # before flattening
    # Untouched frames as (camera, flipped), with logged steering. None means redrawn views with geometric labels.
    frames: tuple[tuple[int, bool], ...] | None = None
    correction: float | None = None  # steering added for the left camera; None takes it from the geometry
    validation_share: float = 0.1
    epochs: int = 1
    views: int | None = None  # redrawn views in an epoch; None chooses by the recording
    batch_size: int = 32
    learning_rate: float = 1e-3
    seed: int = 0


SIDES_AND_FLIPS = ((1, False), (2, False), (1, True), (2, True))
DEFAULT = Recipe("default", rows=(60, 135), size=(66, 200), reach=1.0, learning_rate=4e-3)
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
