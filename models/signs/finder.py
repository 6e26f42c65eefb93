"""Finding and naming the signs in a frame, or the one sign that a picture is of."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from data.arrays import Floats
from data.images import Picture, shrink
from data.signs.boxes import CROP_PX, to_crop
from data.signs.classes import NAMES, UNKNOWN
from lapwise.common.errors import InputError
from lapwise.common.settings import PathLike
from models.load import Compiled, load_compiled
from models.runtime import Output
from models.signs.classifier import SignClassifier, answers, cut_out, padded
from models.signs.proposals import WELL_SIZED_PX, Proposal, Proposer

MIN_SCORE = 0.4
MOST_SIGNS = 12  # in a frame, which bounds its time
MIN_SIGN_PX = 14  # smaller pictograms cannot be told apart

# A picture of one sign is searched at these sizes, inside a margin, so that a sign may fill it.
SEARCH_PX = (40, 72, 128, 256)
SEARCH_MARGIN_PX = 16
SUBJECT_SCORE = 0.5
CLEARLY_BETTER = 0.05  # the lead in score that a box needs to replace a larger one round it
SUBJECT_BORDERS = (0.04, 0.1, 0.17)
WELL_FRAMED = 0.4  # a sign that takes this share of each side can be read from the whole picture too
VIEW_WEIGHT_POWER = 3  # a crop is weighted by this power of its confidence, so badly framed ones count for little


class Sign(NamedTuple):
    box: tuple[int, int, int, int]  # left, top, right, bottom, in the picture's pixels
    label: int  # GTSRB's class
    name: str
    probability: float

    def as_json(self) -> dict[str, object]:
        return {
            "box": list(self.box),
            "class": self.label,
            "name": self.name,
            "probability": round(self.probability, 4),
        }


class SignFinder:
    """A small network proposes places, and the classifier names each or calls it unknown. Give each thread its own."""

    def __init__(self, path: PathLike | Compiled | None = None, classifier_path: PathLike | Compiled | None = None):
        """Either model is the bundled one unless it is given."""
        self._propose = Proposer(path)
        self._classify = SignClassifier(classifier_path)

    @classmethod
    def from_files(cls, paths: Iterable[PathLike]) -> Self:
        """Each file replaces the bundled classifier if it takes a sign's crop, and the bundled finder otherwise."""
        models: dict[str, Compiled] = {}
        for model in map(load_compiled, paths):
            kind = "classifier" if model.description.input_shape[:2] == [CROP_PX, CROP_PX] else "finder"
            if kind in models:
                both = f"{models[kind].files.path} and {model.files.path}"
                raise InputError(f"{both} would both be the sign {kind}. Give at most one classifier and one finder.")
            models[kind] = model
        return cls(models.get("finder"), models.get("classifier"))

    def __call__(self, picture: Picture) -> list[Sign]:
        """The signs of the 43 classes in an RGB picture of any size."""
        signs: list[Sign] = []
        for box, _ in self._propose(picture, MIN_SCORE, MOST_SIGNS):
            part_of_one = any(_holds_middle(sign.box, box) for sign in signs)
            if (box[2:] - box[:2]).max() >= MIN_SIGN_PX and not part_of_one:
                probabilities = self._classify(cut_out(picture, box))
                if (label := int(answers(probabilities))) != UNKNOWN:
                    left, top, right, bottom = np.clip(box.round(), 0, picture.shape[1::-1] * 2).astype(int).tolist()
                    signs.append(Sign((left, top, right, bottom), label, NAMES[label], float(probabilities[label])))
        return signs

    def classify(self, picture: Picture) -> Output:
        """The 43 classes' probabilities for a picture of one sign, however it is cropped."""
        whole, box = self._classify(to_crop(picture)), self._subject(picture)
        if box is None:
            return whole
        views = [self._classify(cut_out(picture, box, border)) for border in SUBJECT_BORDERS]
        start, end = box.reshape(2, 2) / picture.shape[1::-1]
        if (end - start).min() > WELL_FRAMED:
            views.append(whole)
        weights = np.max(views, axis=1) ** VIEW_WEIGHT_POWER + 1e-6
        closer: Output = np.average(views, axis=0, weights=weights)
        beside_the_middle = start.max() > 0.5 or end.min() < 0.5  # then the box may be something beside the real sign
        return whole if beside_the_middle and whole.max() > closer.max() else closer

    def _subject(self, picture: Picture) -> Floats | None:
        """The box of the most prominent sign of any kind."""
        found = [
            each
            for side in SEARCH_PX
            if side <= 2 * max(*picture.shape, CROP_PX)
            for each in self._search(picture, side)
        ]
        distinct: list[Proposal] = []
        for box, score in sorted(found, key=lambda each: -each.score):
            if not any(_holds_middle(box, other.box) and other.score > score + CLEARLY_BETTER for other in distinct):
                distinct.append(Proposal(box, score))
        best = max(distinct, key=lambda each: each.score**4 * (each.box[2:] - each.box[:2]).sum(), default=None)
        return np.clip(best.box, 0, picture.shape[1::-1] * 2) if best else None

    def _search(self, picture: Picture, side: int) -> list[Proposal]:
        size = np.array(picture.shape[1::-1])
        inner = np.maximum(1, size * side // size.max())
        spare = side + 2 * SEARCH_MARGIN_PX - inner
        (left, top), (right, bottom) = (spare // 2).tolist(), (spare - spare // 2).tolist()
        square = padded(shrink(picture, *inner.tolist()), left, top, right, bottom)
        found = self._propose(square, SUBJECT_SCORE, MOST_SIGNS, WELL_SIZED_PX)
        return [Proposal((box - (left, top, left, top)) * np.tile(size / inner, 2), score) for box, score in found]


def _holds_middle(box: ArrayLike, other: Floats) -> bool:
    start, end = np.reshape(box, (2, 2))
    middle = (other[:2] + other[2:]) / 2
    return bool(((start < middle) & (middle < end)).all())
