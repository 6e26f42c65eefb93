"""Pairs from real road scenes: roads painted in front of them, and the scenes as an earlier network labels them."""

from collections.abc import Sequence

import cv2
import numpy as np

from data.camera import HEIGHT, WIDTH
from data.images import Picture
from data.iou import iou
from data.lane_masks import pair_of
from data.pair_file import PairFile
from lapwise.common.progress import progress
from models.lanes.finder import LaneFinder
from train.lanes.painted_roads import painted_pair

# The shares that are cut from a scene's top, left and right.
CROPS = ((0.0, 0.0, 0.0), (0.25, 0.05, 0.0), (0.25, 0.0, 0.05), (0.4, 0.04, 0.04))
MIN_AGREEMENT = 0.88


def painted_pairs(scenes: Sequence[Picture], count: int, seed: int) -> PairFile:
    random, pairs = np.random.default_rng(seed), PairFile()
    with progress("Painting roads", count) as advance:
        for number in range(count):
            pairs[f"road {number}"] = painted_pair(scenes, random)
            advance(1)
    return pairs


def _votes(scene: Picture, finder: LaneFinder) -> list[Picture]:
    """The lane's shades in cropped and mirrored copies of a scene that has been brightened."""
    bright = cv2.LUT(scene, (255 * np.linspace(0, 1, 256) ** 0.7).astype(np.uint8))
    picture, votes = cv2.resize(bright, (2 * WIDTH, 2 * HEIGHT), interpolation=cv2.INTER_AREA), list[Picture]()
    for top, left, right in CROPS:
        window = np.s_[round(top * 2 * HEIGHT) :, round(left * 2 * WIDTH) : round((1 - right) * 2 * WIDTH)]
        for step in (1, -1):
            part = np.ascontiguousarray(picture[window][:, ::step], np.uint8)
            vote = votes[0].copy() if votes else np.zeros(picture.shape[:2], np.uint8)
            shades = cv2.convertScaleAbs(finder.probabilities(part)[..., 0], alpha=255)
            vote[window] = cv2.resize(shades, part.shape[1::-1])[:, ::step]
            votes.append(vote)
    return votes


def self_labelled_scenes(scenes: Sequence[Picture], finder: LaneFinder) -> PairFile:
    """The scenes whose copies nearly all get the same mask."""
    pairs = PairFile()
    with progress("Labelling scenes", len(scenes)) as advance:
        for number, scene in enumerate(scenes):
            votes = _votes(scene, finder)
            mask = np.asarray(np.mean(votes, axis=0, dtype=np.float32) > 127)
            if mask.any() and np.mean([iou(vote > 127, mask) for vote in votes]) >= MIN_AGREEMENT:
                pairs[f"scene {number}"] = pair_of(scene, mask)
            advance(1)
    return pairs
