"""Batches for the lane network: randomly changed pictures with their masks."""

from collections.abc import Sequence

import cv2
import numpy as np

from models.lanes.networks import COLUMNS, ROWS
from train.common.batches import Batch
from train.lanes.augment import framed, laneless, moved, varied_appearance
from train.lanes.sources import Source

LANELESS_SHARE = 0.06
MOVED_SHARE = 0.6
EDGE_WEIGHT = 10  # in the loss, since distances are measured from the lane's edges to a fraction of a pixel


def make_batch(sources: Sequence[Source], count: int, random: np.random.Generator) -> Batch:
    """Pictures, masks from 0 to 1, and each pixel's weight in the loss."""
    pictures = np.empty((count, ROWS, COLUMNS, 3), np.float32)
    masks = np.empty((count, ROWS, COLUMNS, sources[0].training[0].shape[2] - 3), np.float32)
    for index, choice in enumerate(random.integers(len(sources), size=count)):
        source = sources[choice]
        pair = source.training[random.integers(len(source.training))]
        if random.random() < LANELESS_SHARE:
            pair = laneless(pair, random)
        elif source.movable and random.random() < MOVED_SHARE:
            pair = moved(pair, random)
        pair = framed(pair, (COLUMNS, ROWS), random)
        pictures[index] = varied_appearance(np.ascontiguousarray(pair[..., :3]), random)
        masks[index] = pair[..., 3:]
    masks /= 255
    edges = [cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) for mask in masks]
    return pictures, masks, 1 + EDGE_WEIGHT * np.array(edges, np.float32).reshape(masks.shape)
