"""How good the sign models are."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from data.images import Picture
from data.signs.boxes import overlaps
from data.signs.classes import UNKNOWN
from data.signs.gtsdb import Scene
from data.signs.gtsrb import Crops
from models.runtime import Output
from models.signs.classifier import answers
from models.signs.finder import Sign

CALIBRATION_BINS = 15
MIN_WIDTH_PX = 16
MIN_OVERLAP = 0.5


@dataclass(frozen=True)
class Marks:
    """A classifier's probabilities for labelled crops."""

    crops: Crops
    probabilities: Output

    @classmethod
    def of(cls, classify: Callable[[Picture], Output], crops: Crops) -> "Marks":
        return cls(crops, np.stack([classify(picture) for picture in crops.pictures]))

    @property
    def right(self) -> np.ndarray:
        return np.asarray(self.probabilities.argmax(1) == self.crops.labels)

    @property
    def accuracy(self) -> float:
        """How often the likeliest of the 43 classes is right."""
        return float(self.right.mean())

    @property
    def unknown_share(self) -> float:
        return float(np.mean(answers(self.probabilities) == UNKNOWN))

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and accuracy, over equal bins of confidence."""
        confidence = self.probabilities.max(1)
        bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        return float(np.abs(np.bincount(bins, self.right - confidence)).sum() / len(bins))


class Finds(NamedTuple):
    found: int
    missed: int
    false: int

    @property
    def recall(self) -> float:
        return self.found / max(1, self.found + self.missed)

    @property
    def precision(self) -> float:
        return self.found / max(1, self.found + self.false)


def count_finds(find: Callable[[Picture], list[Sign]], scenes: Iterable[Scene]) -> Finds:
    """A find needs the right class. Marked signs under MIN_WIDTH_PX, and finds of those, count neither way."""
    found = wanted = false = 0
    for picture, boxes, labels in scenes:
        wide, free = boxes[:, 2] - boxes[:, 0] >= MIN_WIDTH_PX, np.ones(len(boxes), bool)
        for sign in find(picture):
            on = overlaps(np.array([sign.box], float), boxes)[0] >= MIN_OVERLAP
            if (matches := np.flatnonzero(on & free & (labels == sign.label))).size:
                free[matches[0]] = False
            elif (on & wide).any() or (not on.any() and sign.box[2] - sign.box[0] >= MIN_WIDTH_PX):
                false += 1
        found, wanted = found + int(np.sum(wide & ~free)), wanted + int(wide.sum())
    return Finds(found, wanted - found, false)
