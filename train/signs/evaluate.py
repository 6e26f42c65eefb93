"""Scoring the sign models."""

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
class Predictions:
    """A classifier's probabilities for labelled crops."""

    crops: Crops
    probabilities: Output

    @classmethod
    def of(cls, classify: Callable[[Picture], Output], crops: Crops) -> "Predictions":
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


class Detections(NamedTuple):
    found: int
    missed: int
    false: int

    @property
    def recall(self) -> float:
        return self.found / max(1, self.found + self.missed)

    @property
    def precision(self) -> float:
        return self.found / max(1, self.found + self.false)


def count_detections(find: Callable[[Picture], list[Sign]], scenes: Iterable[Scene]) -> Detections:
    """A detection needs the right class and place. Signs narrower than MIN_WIDTH_PX count neither way."""
    found = wanted = false = 0
    for picture, boxes, labels in scenes:
        wide = boxes[:, 2] - boxes[:, 0] >= MIN_WIDTH_PX
        unmatched = np.ones(len(boxes), bool)
        for sign in find(picture):
            covered = overlaps(np.array([sign.box], float), boxes)[0] >= MIN_OVERLAP
            matches = np.flatnonzero(covered & unmatched & (labels == sign.label))
            if matches.size:
                unmatched[matches[0]] = False
            elif covered.any():
                false += bool(wide[covered].any())
            else:
                false += sign.box[2] - sign.box[0] >= MIN_WIDTH_PX
        found += int(np.sum(wide & ~unmatched))
        wanted += int(wide.sum())
    return Detections(found, wanted - found, false)
