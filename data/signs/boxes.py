"""Boxes round signs, and the crops that the classifier reads."""

import cv2
import numpy as np

from data.arrays import Floats
from data.images import Picture

CROP_PX = 32


def to_crop(picture: Picture) -> Picture:
    """A whole picture at the classifier's size."""
    method = cv2.INTER_AREA if min(picture.shape[:2]) > CROP_PX else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, (CROP_PX, CROP_PX), interpolation=method), np.uint8)


def overlaps(boxes: Floats, others: Floats) -> Floats:
    """The intersection over union of each of `boxes` with each of `others`. A box is (left, top, right, bottom)."""
    first, second = boxes[:, None], others[None]
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    shared = np.maximum(sides, 0).prod(-1)
    areas = (first[..., 2:] - first[..., :2]).prod(-1) + (second[..., 2:] - second[..., :2]).prod(-1)
    return np.asarray(shared / np.maximum(areas - shared, 1e-9), np.float64)
