"""What the finder learns from: patches of real scenes, with more signs pasted in."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.images import Picture, shrink
from data.signs.boxes import overlaps
from data.signs.classes import NAMES
from data.signs.draw import Drawing, draw_other_sign, draw_sign
from data.signs.gtsdb import Scene
from data.signs.gtsrb import Crops
from models.signs.proposals import CELL_CENTRE_PX, CELL_PX, LARGEST_PX, SMALLEST_PX
from train.common.lighting import log_uniform
from train.signs.augment import Random, compress, paste, pick, plain_background, vary_light

BATCH = 24
PATCH_PX = 80
MOST_DRAWINGS = 6000
GTSRB_BORDER_PX = 3
IGNORED = -1

_STEPS = np.arange(PATCH_PX // CELL_PX) * CELL_PX + CELL_CENTRE_PX
CELL_CENTRES = np.stack(np.meshgrid(_STEPS, _STEPS), axis=-1)


def targets_for(boxes: Floats) -> NDArray[np.float32]:
    """The finder's five outputs for each cell. The first is 1 at a sign, 0 away from any, and IGNORED between."""
    targets = np.zeros((*CELL_CENTRES.shape[:2], 5), np.float32)
    for box in boxes:
        centre, extent = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
        offsets = centre - CELL_CENTRES
        distance, size_px = np.abs(offsets).max(-1), extent.max()
        close = distance < max(CELL_PX, min(size_px, LARGEST_PX) * 0.35)
        targets[close & (targets[..., 0] == 0), 0] = IGNORED
        to_border_px = min(centre.min(), PATCH_PX - centre.max())
        if SMALLEST_PX <= size_px <= LARGEST_PX and to_border_px > 0.3 * size_px:
            near = distance <= max(5.0, 0.2 * size_px)
            targets[near] = (1, 0, 0, *np.log(extent / CELL_PX))
            targets[near, 1:3] = offsets[near] / CELL_PX
    return targets


class SceneBatches:
    """Makes batches of patches and their targets."""

    def __init__(
        self, crops: Crops, scenes: Sequence[Scene], sign_free: Sequence[Scene], steps: int, seed: int
    ) -> None:
        random = np.random.default_rng(seed)
        self.scenes, self.sign_free = scenes, sign_free or scenes
        self.marked = [(scene, box) for scene in scenes for box in scene.boxes]
        count = min(MOST_DRAWINGS, 4 * steps)
        self.drawings = [draw_sign(label, 64, random) for label in random.integers(len(NAMES), size=count // 2)]
        self.drawings += [draw_other_sign(64, random) for _ in range(count // 4)]
        inner = slice(GTSRB_BORDER_PX, -GTSRB_BORDER_PX)
        outlines = [draw_sign(label, crops.pictures[0, inner].shape[0])[..., 3:] for label in range(len(NAMES))]
        clear = crops.where(crops.pictures[:, 8:-8, 8:-8].std(axis=(1, 2, 3), dtype=np.float32) > 14)
        for index in random.permutation(len(clear))[:count]:
            cut: Drawing = np.dstack([clear.pictures[index, inner, inner], outlines[clear.labels[index]]])
            self.drawings.append(cut)

    def __call__(self, random: Random) -> tuple[Picture, NDArray[np.float32]]:
        pictures, boxes = zip(*(self._example(random) for _ in range(BATCH)), strict=True)
        return np.stack(pictures), np.stack([targets_for(each) for each in boxes])

    def _example(self, random: Random) -> tuple[Picture, Floats]:
        kind = random.random()
        if kind < 0.22 and self.marked:
            scene, box = pick(random, self.marked)
            scale = min(1.8, log_uniform(random, SMALLEST_PX, LARGEST_PX) / (box[2:] - box[:2]).max())
            picture, boxes = _patch(scene, (box[:2] + box[2:]) / 2 + random.uniform(-28, 28, 2) / scale, scale)
        elif kind < 0.3:
            picture, boxes = plain_background(PATCH_PX, random), np.empty((0, 4))
        else:
            scene = pick(random, self.sign_free if kind < 0.5 else self.scenes)
            scale = 1.0 if random.random() < 0.5 else log_uniform(random, 0.3, 1.4)
            picture, boxes = _patch(scene, random.random(2) * scene.picture.shape[1::-1], scale)
        for _ in range(pick(random, (0, 0, 1, 1, 2))):
            centre, size_px = random.uniform(6, PATCH_PX - 6, 2), log_uniform(random, SMALLEST_PX, LARGEST_PX * 1.5)
            if not overlaps(np.concatenate([centre - size_px / 2, centre + size_px / 2])[None], boxes).any():
                boxes = np.vstack([boxes, paste(picture, pick(random, self.drawings), centre, size_px, random)])
        if random.random() < 0.5:
            picture = picture[:, ::-1].copy()
            boxes = boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (PATCH_PX, 0, PATCH_PX, 0)
        if random.random() < 0.25:
            picture = np.asarray(cv2.GaussianBlur(picture, (3, 3), random.uniform(0.4, 0.9)), np.uint8)
        picture = vary_light(picture, random) if random.random() < 0.75 else picture
        return compress(picture, random) if random.random() < 0.6 else picture, boxes


def _patch(scene: Scene, centre: Floats, scale: float) -> tuple[Picture, Floats]:
    size = np.array(scene.picture.shape[1::-1])
    side = min(round(PATCH_PX / scale), int(size.min()))
    left, top = np.clip(centre - side / 2, 0, size - side).astype(int)
    picture = shrink(scene.picture[top : top + side, left : left + side], PATCH_PX, PATCH_PX)
    return picture, (scene.boxes - (left, top, left, top)) * PATCH_PX / side
