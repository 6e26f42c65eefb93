"""Letting an earlier network label a picture, and measuring how sure it is."""

from collections.abc import Sequence

import cv2
import numpy as np

from data.images import Picture
from data.iou import iou
from models.lanes.finder import LaneFinder
from train.lanes.augment import mirrored_masks

Cut = tuple[int, int, int]  # rows cut from the top, and columns from the left and from the right


def consensus(
    picture: Picture, finder: LaneFinder, cuts: Sequence[Cut], blank_from_row: int | None = None
) -> tuple[Picture, list[float]]:
    """The mean masks over mirrored and cropped copies of a picture, and each copy's IoU with them, or 0 if empty.

    The first cut must keep the whole picture.
    """
    votes: list[Picture] = []
    for top, left, right in cuts:
        window = np.s_[top:, left : picture.shape[1] - right]
        part = picture[window]
        for mirror in (False, True):
            probabilities = finder.probabilities(np.ascontiguousarray(part[:, ::-1]) if mirror else part)
            enlarged = cv2.resize(cv2.convertScaleAbs(probabilities, alpha=255), part.shape[1::-1])
            shades = np.asarray(np.atleast_3d(enlarged), np.uint8)
            vote = votes[0].copy() if votes else shades
            vote[window] = mirrored_masks(shades) if mirror else shades
            vote[blank_from_row or len(vote) :] = 0
            votes.append(vote)
    masks = np.asarray(np.mean(votes, axis=0, dtype=np.float32) > 127)
    return masks.astype(np.uint8), [iou(vote > 127, masks) if masks.any() else 0.0 for vote in votes]
