"""Finding the car's lane in a picture, with the network that suits its camera. Needs no TensorFlow."""

import math
from functools import cached_property

import cv2
import numpy as np

from data.camera import BONNET_ROW, HEIGHT, WIDTH
from data.images import Picture
from lapwise.common.errors import InputError
from lapwise.common.settings import PathLike
from models.lanes.any_camera import Scale
from models.lanes.geometry import Probabilities
from models.lanes.lane import Lane, measure, measure_other
from models.load import load_network
from models.runtime import BUNDLED, Network

SQUASHED_WITHIN = (0.6, 1.1)  # of the network's own aspect; any other picture is padded
SHRINK_FIRST = 3  # times the network's size: averaging all of a large picture's pixels takes longer than the network


def _stops_at_the_bonnet(lane: Lane) -> bool:
    """As a lane does in the simulator's frames, however they were resized."""
    middle = lane.shades((WIDTH, HEIGHT))[:, WIDTH // 2 - 20 : WIDTH // 2 + 20] > 127
    return bool(lane.found and middle[BONNET_ROW - 3].any() and not middle[BONNET_ROW + 2 :].any())


class LaneFinder:
    """The bundled lane networks, or the one in a model file. Give each thread its own."""

    def __init__(
        self,
        path: PathLike | None = None,
        white: float = 255.0,
        *,
        camera_height: float | None = None,
        lane_width: float | None = None,
    ) -> None:
        """`white` is the input that the network expects for a white pixel: some take 0 to 1.

        Either length, in metres, sets the scale. Otherwise a picture that is not the simulator's has a usual lane.
        """
        self._gain, self._scale, self._is_bundled = np.float32(white / 255), Scale(camera_height, lane_width), not path
        self.network = load_network(path or BUNDLED / "lanes.tflite")
        shape = self.network.input_shape
        output = self.network(np.zeros(shape)).shape
        if len(shape) != 3 or shape[2] != 3 or output[2:] not in ((1,), (3,)):
            raise InputError(f"{path} is not a lane model: it turns {shape} into {output}. `train.lanes` makes one.")

    @cached_property
    def _for_other_cameras(self) -> Network:
        return load_network(BUNDLED / "lanes-any-camera.tflite") if self._is_bundled else self.network

    def _run(self, network: Network, picture: Picture, also_mirrored: bool = False) -> Probabilities:
        rows, columns, _ = network.input_shape
        if picture.shape[1] > SHRINK_FIRST * columns:
            picture = np.asarray(cv2.resize(picture, (SHRINK_FIRST * columns, SHRINK_FIRST * rows)), np.uint8)
        small = cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_AREA)
        given = small if self._gain == 1 else small * self._gain
        # Where the two disagree the mean is blurred, which lowers the confidence.
        return (network(given) + network(given[:, ::-1])[:, ::-1]) / 2 if also_mirrored else network(given)

    def probabilities(self, picture: Picture) -> Probabilities:
        """The first network's output for an RGB picture of any size: (rows, columns, channels), with the lane first."""
        return self._run(self.network, picture)

    def _unsquashed(self, picture: Picture) -> Probabilities:
        """A very wide picture is padded above, and a tall one at its sides. A user's network gets no padding."""
        network, (rows, columns) = self._for_other_cameras, picture.shape[:2]
        aspect = network.input_shape[1] / network.input_shape[0]
        above = max(round(columns / aspect / SQUASHED_WITHIN[1]) - rows, 0) * self._is_bundled
        aside = max(round(rows * aspect * SQUASHED_WITHIN[0]) - columns, 0) // 2 * self._is_bundled
        if above > 8 * rows or aside > 4 * columns:  # a sliver
            return np.zeros(network.input_shape[:2], np.float32)
        padded = cv2.copyMakeBorder(picture, above, 0, aside, aside, cv2.BORDER_CONSTANT) if above or aside else picture
        found = self._run(network, np.asarray(padded, np.uint8), also_mirrored=self._is_bundled)[..., 0]
        top, left = round(len(found) * above / len(padded)), round(found.shape[1] * aside / padded.shape[1])
        return np.ascontiguousarray(found[top:, left : found.shape[1] - left])

    def __call__(self, picture: Picture) -> Lane:
        """The lane in an RGB picture of any size."""
        aspect = picture.shape[1] / picture.shape[0]
        if math.isclose(aspect, WIDTH / HEIGHT, rel_tol=0.03):
            lane = measure(np.ascontiguousarray(self.probabilities(picture)[..., 0]))
            if picture.shape[:2] == (HEIGHT, WIDTH) or _stops_at_the_bonnet(lane):
                return measure_other(lane.probabilities, aspect, self._scale) if any(self._scale) else lane
        return measure_other(self._unsquashed(picture), aspect, self._scale, tidy=self._is_bundled)
