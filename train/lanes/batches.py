"""Batches for the lane network: randomly changed pictures with their masks."""

from collections.abc import Sequence

import cv2
import numpy as np

from train.common.batches import Batch
from train.lanes.any_camera import from_another_car, reframed
from train.lanes.augment import framed, laneless, moved, varied_appearance
from train.lanes.sources import Source

LANELESS_SHARE = 0.06
MOVED_SHARE = 0.6
EDGE_WEIGHT = 10  # in the loss, since distances are measured from the lane's edges to a fraction of a pixel
HIDDEN_EDGE_WEIGHT = 2  # on real roads, most of an edge lies between dashes or behind something


def make_batch(
    sources: Sequence[Source], count: int, shape: tuple[int, int, int], any_camera: bool, random: np.random.Generator
) -> Batch:
    """Pictures, masks from 0 to 1, and each pixel's weight in the loss. `shape` is one picture's masks'."""
    pictures, masks = np.empty((count, *shape[:2], 3), np.float32), np.empty((count, *shape), np.float32)
    weights, size = np.array([source.weight for source in sources]), (shape[1], shape[0])
    for index, choice in enumerate(random.choice(len(sources), count, p=weights / weights.sum())):
        source = sources[choice]
        pair = source.pairs[source.training[random.integers(len(source.training))]]
        if random.random() < LANELESS_SHARE:
            pair = laneless(pair, random)
        elif source.movable and random.random() < MOVED_SHARE:
            pair = moved(pair, random)
        pair = (reframed if any_camera else framed)(pair, size, random)
        if any_camera:  # its painted roads have shadows of their own
            pictures[index] = varied_appearance(from_another_car(pair, random), random, shadowed_share=0.06)
        else:
            pictures[index] = varied_appearance(np.ascontiguousarray(pair[..., :3]), random)
        masks[index] = pair[..., 3:]
    masks /= 255
    edges = [cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) for mask in masks]
    return (
        pictures,
        masks,
        1 + (HIDDEN_EDGE_WEIGHT if any_camera else EDGE_WEIGHT) * np.array(edges, np.float32).reshape(masks.shape),
    )
