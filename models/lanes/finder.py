"""Finding the car's lane in a picture: its area, and where it lies in metres. Needs no TensorFlow."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from data.images import Picture
from lapwise.common.errors import InputError
from lapwise.common.settings import PathLike
from models.lanes.geometry import Probabilities, fit_shape
from models.load import load_network
from models.runtime import BUNDLED

MIN_AREA = 0.02  # of the picture
MIN_CERTAINTY = 0.62
TRUSTED_CERTAINTY = (0.75, 0.92)  # over this range confidence rises from 0 to 1
WIDTHS_M = (2.0, 14.0)  # the lake's bridge reads up to 12 m between its walls
TOLERATED_ERROR_M = 0.6  # a standard error in the offset that halves the confidence
FIGURES = ("offset_m", "heading_rad", "width_m", "curvature_per_m")


@dataclass(frozen=True, eq=False)
class Lane:
    """The lane as the camera sees it. Positive is to the right. When it is not `found`, every figure is 0.

    Metres hold for a camera placed like the simulator's, 1.24 m above the road.
    """

    probabilities: Probabilities = field(repr=False)  # at the network's size
    found: bool = False
    confidence: float = 0.0  # 0 to 1: how far the figures below can be trusted
    offset_m: float = 0.0  # from the camera to the lane's middle
    heading_rad: float = 0.0  # the lane's direction beside the car, from the camera's
    width_m: float = 0.0
    curvature_per_m: float = 0.0

    def shades(self, size: tuple[int, int]) -> Picture:
        """The probabilities as 0 to 255 at `size` (columns, rows)."""
        return np.asarray(cv2.resize(cv2.convertScaleAbs(self.probabilities, alpha=255), size), np.uint8)

    def mask(self, size: tuple[int, int]) -> Picture:
        """255 on the lane and 0 elsewhere, at `size` (columns, rows). Empty when no lane is found."""
        return (self.shades(size) > 127) * np.uint8(255 * self.found)


def measure(probabilities: Probabilities, aspect: float) -> Lane:
    """The lane in the probabilities of a picture `aspect` times as wide as it is high."""
    inside = probabilities > 0.5
    area = int(np.count_nonzero(inside))
    if area < MIN_AREA * inside.size:
        return Lane(probabilities)
    # The IoU that the network itself expects: near 1 for a sharp mask, and low for a blurred one.
    within = cv2.mean(probabilities, inside.view(np.uint8))[0] * area
    certainty = within / (area + float(probabilities.sum()) - within)
    shape = fit_shape(probabilities, aspect) if certainty > MIN_CERTAINTY else None
    if shape is None:
        return Lane(probabilities)
    sharpness = float(np.interp(certainty, TRUSTED_CERTAINTY, (0, 1)))
    is_plausible = WIDTHS_M[0] < shape.width_m < WIDTHS_M[1]
    confidence = sharpness / (1 + (shape.error_m / TOLERATED_ERROR_M) ** 2) if is_plausible else 0.0
    return Lane(probabilities, True, confidence, *shape[:4])


class LaneFinder:
    """The bundled lane network, or the one in a model file. Give each thread its own."""

    def __init__(self, path: PathLike | None = None, white: float = 255.0) -> None:
        """`white` is the input that the network expects for a white pixel: some take 0 to 1."""
        self._scale = np.float32(white / 255)
        self.network = load_network(path or BUNDLED / "lanes.tflite")
        shape = self.network.input_shape
        output = self.network(np.zeros(shape)).shape
        if len(shape) != 3 or shape[2] != 3 or output[2:] not in ((1,), (3,)):
            raise InputError(f"{path} is not a lane model: it turns {shape} into {output}. `train.lanes` makes one.")

    def probabilities(self, picture: Picture) -> Probabilities:
        """The network's output for an RGB picture of any size: (rows, columns, channels), with the lane first."""
        rows, columns, _ = self.network.input_shape
        small = cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_AREA)
        return self.network(small if self._scale == 1 else small * self._scale)

    def __call__(self, picture: Picture) -> Lane:
        """The lane in an RGB picture of any size."""
        return measure(np.ascontiguousarray(self.probabilities(picture)[..., 0]), picture.shape[1] / picture.shape[0])


class LaneSmoother:
    """Smooths the lane over a video's frames. It starts again after a cut, or after a frame with no lane."""

    NEW_SHARE = 0.4
    CUT_OVERLAP = 0.6

    def __init__(self) -> None:
        self._last: Lane | None = None

    def update(self, lane: Lane) -> Lane:
        last = self._last
        if last and last.found and lane.found and self._continues(last, lane):
            new, old = self.NEW_SHARE * lane.confidence + 1e-9, (1 - self.NEW_SHARE) * last.confidence + 1e-9
            figures = {name: (new * getattr(lane, name) + old * getattr(last, name)) / (new + old) for name in FIGURES}
            blend = last.probabilities + np.float32(self.NEW_SHARE) * (lane.probabilities - last.probabilities)
            lane = replace(lane, probabilities=blend, confidence=min(1.0, new + old), **figures)
        self._last = lane
        return lane

    def _continues(self, last: Lane, lane: Lane) -> bool:
        both = last.probabilities, lane.probabilities
        overlap = np.minimum(*both).sum() / np.maximum(*both).sum()
        return bool(overlap > self.CUT_OVERLAP) and math.isclose(last.offset_m, lane.offset_m, abs_tol=1.0)
