"""What the classifier learns from: GTSRB's photographs, drawings of the 43, other signs, and no sign at all."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from data.images import Picture
from data.signs.boxes import CROP_PX
from data.signs.classes import MIRRORED, UNKNOWN
from data.signs.draw import draw_other_sign, draw_sign
from data.signs.gtsdb import Scene
from data.signs.gtsrb import Crops
from models.signs.classifier import cut_out
from train.common.lighting import log_uniform
from train.signs.augment import Random, background, compress, paste, pick, plain_background, vary_light

BATCH = 64
SMOOTHING = 0.05
TARGETS = np.eye(UNKNOWN + 1, dtype=np.float32) * (1 - SMOOTHING) + SMOOTHING / (UNKNOWN + 1)  # a row for each class
MOST_DRAWINGS = 12_000  # of each kind
DRAWING_PX = 56
MIDDLE = (CROP_PX - 1) / 2
# Turned on its side, a sign of these classes is not a real sign.
UPRIGHT_ONLY = (0, 1, 2, 3, 4, 5, 7, 8, 9, 10, 16, 33, 34, 35, 36, 37)
WARNINGS = (11, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 31)  # not ice, whose flake is the same any way up

Example = tuple[Picture, int]


class CropBatches:
    """Makes batches of varied crops. A class that `crops` lacks is neither photographed nor drawn in them."""

    def __init__(
        self, crops: Crops, scenes: Sequence[Scene], lookalikes: Sequence[Picture], steps: int, seed: int
    ) -> None:
        """`lookalikes` are crops that the finder mistakes for signs."""
        random = np.random.default_rng(seed)
        self.crops, self.scenes, self.lookalikes = crops, scenes, lookalikes
        self.classes = np.unique(crops.labels).tolist()
        repeats = np.sqrt(len(crops) / np.bincount(crops.labels)[crops.labels])  # rare classes come up more often
        self.order = np.repeat(np.arange(len(crops)), np.round(repeats).astype(int)).tolist()
        count = min(MOST_DRAWINGS, 4 * steps)
        self.known = [(draw_sign(label, DRAWING_PX, random), label) for label in random.choice(self.classes, count)]
        self.others = [(draw_other_sign(DRAWING_PX, random), UNKNOWN) for _ in range(count)]
        self.marked = [
            (scene.picture, box, label)
            for scene in scenes
            for box, label in zip(scene.boxes, scene.labels, strict=True)
            if label in self.classes
        ]

    def __call__(self, random: Random) -> tuple[Picture, NDArray[np.float32]]:
        """One batch: its crops, and their smoothed one-hot targets."""
        examples = [self._drawn(drawings, random) for drawings in (self.known, self.others) for _ in range(7)]
        examples += [self._turned_pictogram(random) for _ in range(2)]
        examples += [self._sign_free(random) for _ in range(6)]
        if self.marked:
            examples.append(self._in_scene(random))
        examples += [self._photographed(random) for _ in range(BATCH - len(examples))]
        pictures, labels = zip(*examples, strict=True)
        return np.stack(pictures), TARGETS[list(labels)]

    def _photographed(self, random: Random) -> Example:
        picture, label = self._pick_photograph(random)
        if MIRRORED.get(label) in self.classes and random.random() < 0.5:
            picture, label = picture[:, ::-1], MIRRORED[label]
        return _degrade(_reframe(picture, random), random), label

    def _turned_pictogram(self, random: Random) -> Example:
        """A photograph with its pictogram turned, labelled unknown, so that the network cannot go by the rim alone."""
        picture, label = self._pick_photograph(random)
        if label not in (*UPRIGHT_ONLY, *WARNINGS):
            return self._sign_free(random)
        centre, radius = ((MIDDLE, MIDDLE + 3), 5.5) if label in WARNINGS else ((MIDDLE, MIDDLE), 10.0)
        turn = cv2.getRotationMatrix2D(centre, pick(random, (-1, 1)) * random.uniform(75, 110), 1)
        rows, columns = np.ogrid[:CROP_PX, :CROP_PX]
        cover = np.clip(radius + 0.5 - np.hypot(columns - centre[0], rows - centre[1]), 0, 1).astype(np.float32)
        blend = cv2.blendLinear(cv2.warpAffine(picture, turn, (CROP_PX, CROP_PX)), picture, cover, 1 - cover)
        return vary_light(_reframe(np.asarray(blend, np.uint8), random), random), UNKNOWN

    def _pick_photograph(self, random: Random) -> Example:
        index = pick(random, self.order)
        return self.crops.pictures[index], int(self.crops.labels[index])

    def _drawn(self, drawings: Sequence[Example], random: Random) -> Example:
        side = 2 * CROP_PX
        drawing, label = pick(random, drawings)
        clean = random.random() < 0.35
        picture = plain_background(side, random) if clean else background(self.scenes, side, random)
        paste(picture, drawing, side / 2 + random.normal(0, 1.8, 2), side * random.uniform(0.66, 1.04), random)
        picture = np.asarray(cv2.resize(picture, (CROP_PX, CROP_PX)), np.uint8)
        return picture if clean else _degrade(picture, random), label

    def _in_scene(self, random: Random) -> Example:
        picture, box, label = pick(random, self.marked)
        return vary_light(_reframe(cut_out(picture, box), random), random), label

    def _sign_free(self, random: Random) -> Example:
        if self.lookalikes and random.random() < 0.6:
            picture = np.rot90(pick(random, self.lookalikes), pick(random, (0, 0, 1, 2, 3)))
            picture = _reframe(picture[:, :: pick(random, (1, -1))], random)
        else:
            picture = background(self.scenes if random.random() < 0.8 else (), CROP_PX, random)
            if random.random() < 0.35:
                _draw_bare_shape(picture, random)
        return _degrade(picture, random), UNKNOWN


def _draw_bare_shape(picture: Picture, random: Random) -> None:
    """A triangle or a disc without a sign's rim, like a gable or a lamp."""
    colour = np.clip(pick(random, (20, 235, random.uniform(0, 255))) + random.normal(0, 15, 3), 0, 255).tolist()
    if random.random() < 0.7:
        corners = (
            MIDDLE + pick(random, (1, -1)) * np.array([[-12, -11], [12, -11], [0, 12]]) + random.normal(0, 2, (3, 2))
        )
        outline = corners.astype(np.int32)
    else:
        outline = np.array(cv2.ellipse2Poly((16, 16), random.integers(6, 14, 2).tolist(), 0, 0, 360, 15))
    if random.random() < 0.6:
        cv2.fillPoly(picture, [outline], colour, cv2.LINE_AA)
    else:
        cv2.polylines(picture, [outline], True, colour, 1, cv2.LINE_AA)


def _reframe(picture: Picture, random: Random) -> Picture:
    """Slightly zoomed, sheared, rotated and shifted."""
    linear = np.eye(2) * log_uniform(random, 0.86, 1.22) + random.normal(0, 0.05, (2, 2))
    linear += np.array([[0, -1], [1, 0]]) * random.normal(0, 0.08)
    offset = MIDDLE + random.normal(0, 1.1, 2) - linear @ (MIDDLE, MIDDLE)
    matrix = np.column_stack([linear, offset])
    method = cv2.INTER_CUBIC if random.random() < 0.6 else cv2.INTER_LINEAR
    warped = cv2.warpAffine(picture, matrix, (CROP_PX, CROP_PX), flags=method, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.uint8)


def _degrade(picture: Picture, random: Random) -> Picture:
    """At random: a shadow, stickers or branches; other light; low resolution or motion blur."""
    mark, camera = random.random(2)
    if mark < 0.15:
        first, last = random.integers(-8, CROP_PX + 8, (2, 2)).tolist()
        shade = np.zeros_like(picture)
        cv2.line(shade, first, last, (255, 255, 255), int(random.integers(4, 20)), cv2.LINE_AA)
        picture = (picture * (1 - cv2.blur(shade, (3, 3)) * np.float32(random.uniform(-0.3, 0.7) / 255))).clip(0, 255)
        picture = picture.astype(np.uint8)
    elif mark < 0.3:
        for start in random.integers(3, CROP_PX - 3, (pick(random, (1, 1, 2, 4)), 2)):
            reach, width = (20, 1) if random.random() < 0.3 else (4, int(random.integers(1, 6)))
            colour = np.minimum(picture[tuple(random.integers(CROP_PX, size=2))] * random.uniform(0.3, 1.5), 255)
            end = start + random.integers(-reach, reach, 2)
            cv2.line(picture, start.tolist(), end.tolist(), colour.tolist(), width)
    if random.random() < 0.8:
        picture = vary_light(picture, random)
    if camera < 0.22:
        side = int(random.integers(17, CROP_PX))
        small = compress(np.asarray(cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA), np.uint8), random)
        return np.asarray(cv2.resize(small, (CROP_PX, CROP_PX), interpolation=cv2.INTER_CUBIC), np.uint8)
    if camera < 0.32:
        streak = np.zeros((5, 5), np.float32)
        column, row = random.integers(5, size=2).tolist()
        cv2.line(streak, (column, row), (4 - column, 4 - row), 1)
        return np.asarray(cv2.filter2D(picture, -1, streak / streak.sum()), np.uint8)
    return picture
