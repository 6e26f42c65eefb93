"""Naming a sign, or saying that it is none of the 43."""

import cv2
import numpy as np

from data.arrays import Floats, Integers
from data.images import Picture
from data.signs.boxes import CROP_PX, to_crop
from data.signs.classes import NAMES, UNKNOWN
from lapwise.common.errors import InputError
from lapwise.common.settings import PathLike
from models.load import Compiled, load_compiled
from models.runtime import BUNDLED, Output

CLASSIFIER_FILE = "sign-classifier.tflite"
MIN_PROBABILITY = 0.9
BORDER = 0.12  # of a sign's size on each side, as in GTSRB


def cut_out(picture: Picture, box: Floats, border: float = BORDER) -> Picture:
    """The sign in `box` (left, top, right, bottom), framed as GTSRB frames it."""
    size = np.array(picture.shape[1::-1])
    margin = (box[2:] - box[:2]) * border
    start = np.minimum(np.round(box[:2] - margin).astype(int), size - 1)
    end = np.maximum(np.round(box[2:] + margin).astype(int), np.maximum(start, 0) + 1)
    (left, top), (right, bottom) = np.maximum(-start, 0).tolist(), np.maximum(end - size, 0).tolist()
    inside = picture[start[1] + top : end[1], start[0] + left : end[0]]
    return to_crop(padded(inside, left, top, right, bottom))


def padded(picture: Picture, left: int, top: int, right: int, bottom: int) -> Picture:
    """Padded with its corners' colour. Repeating the edges would smear a tightly cropped sign outwards."""
    if not (left or top or right or bottom):
        return picture
    colour = np.median(picture[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0).tolist()
    return np.asarray(
        cv2.copyMakeBorder(picture, top, bottom, left, right, cv2.BORDER_CONSTANT, value=colour), np.uint8
    )


def answers(probabilities: Output) -> Integers:
    """The class for each row of probabilities, or UNKNOWN where none is likely enough."""
    return np.where(probabilities.max(-1) >= MIN_PROBABILITY, probabilities.argmax(-1), UNKNOWN)


class SignClassifier:
    """A crop of CROP_PX a side to the probabilities of the 43 classes. What they leave of 1 is "unknown"."""

    def __init__(self, path: PathLike | Compiled | None = None) -> None:
        model = load_compiled(path or BUNDLED / CLASSIFIER_FILE)
        self._network = model.network()
        blank = np.zeros(self._network.input_shape)
        if blank.shape != (CROP_PX, CROP_PX, 3) or self._network(blank).shape not in ((UNKNOWN,), (UNKNOWN + 1,)):
            raise InputError(
                f"{model.files.path} is not a sign classifier, which takes {CROP_PX}x{CROP_PX} RGB and gives "
                f"{len(NAMES)} classes. Train one with `python -m train.signs`."
            )

    def __call__(self, crop: Picture) -> Output:
        output = self._network(crop)
        if output.min() < 0 or abs(output.sum() - 1) > 0.01:  # logits, which many course models end on
            output = np.exp(output - output.max())
            output /= output.sum()
        return output[:UNKNOWN]
