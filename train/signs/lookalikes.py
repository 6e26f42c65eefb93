"""Mining false sightings: places in sign-free scenery that look like signs, which must be called unknown."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from data.images import Picture
from data.signs.boxes import overlaps
from data.signs.gtsdb import Scene
from lapwise.common.progress import progress
from models.signs.classifier import SignClassifier, cut_out
from models.signs.proposals import Proposer
from train.common.lighting import log_uniform, under_another_sky

COPIES = 5  # of each real scene, in other light and at other sizes
REPEATS, REPEATS_IF_NAMED = 20, 60  # of the surest mistakes


def _copies(scene: Scene, count: int, random: np.random.Generator) -> Iterator[Scene]:
    yield scene
    for _ in range(count):
        scale = log_uniform(random, 0.7, 1.8)
        picture = cv2.resize(under_another_sky(scene.picture, random), None, fx=scale, fy=scale)
        yield Scene(np.asarray(picture, np.uint8), scene.boxes * scale)


def find_lookalikes(proposer: Proposer, real: Sequence[Scene], sign_free: Sequence[Scene], seed: int) -> list[Picture]:
    """Crops that the finder mistakes for signs. One is repeated more if the bundled classifier also gives it a name."""
    random, classify, crops = np.random.default_rng(seed), SignClassifier(), []
    with progress("Mining false sightings", len(real) + len(sign_free)) as advance:
        for number, original in enumerate([*real, *sign_free]):
            for scene in _copies(original, COPIES * (number < len(real)), random):
                for box, score in proposer(scene.picture, min_score=0.2, most=20):
                    if not overlaps(box[None], scene.boxes).any():
                        crop = cut_out(scene.picture, box)
                        crops += [crop] * round(REPEATS * score**2 + REPEATS_IF_NAMED * classify(crop).max() ** 2)
            advance(1)
    return crops
