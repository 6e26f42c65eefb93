"""Fitting a lane network."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any

import cv2
import numpy as np

from data.iou import iou
from lapwise.common.errors import InputError
from models.keras_import import keras
from models.lanes.networks import ARCHITECTURES, COLUMNS, ROWS
from models.load import load_keras
from models.runtime import shape_text
from train.common.batches import random_jobs
from train.common.loop import Curves, train_network
from train.common.optimiser import Muon, warm_up_then_cosine
from train.common.own_network import built, last_activation, name_of, on_picture
from train.common.portable import check_portable
from train.lanes.batches import make_batch
from train.lanes.settings import LaneSettings
from train.lanes.sources import Source

CHECKS = 10
BATCH = 16
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.03


def starting_network(settings: LaneSettings) -> Any:
    """A new network, with the weights of the starting model if there is one."""
    keras.utils.set_random_seed(settings.seed)
    masks = 3 if settings.road else 1
    network = _own_network(settings.network, masks) if settings.network else ARCHITECTURES[settings.arch](masks)
    if start := settings.start:
        try:
            network.set_weights(load_keras(start).get_weights())
        except ValueError as error:
            raise InputError(
                f"{start} is not a {name_of(settings.network or settings.arch)}, or differs in --road. "
                "Give a model that this command saved."
            ) from error
    return network


def _own_network(design: Any, masks: int) -> Any:
    """With layers round it, so that it takes and gives what ours do."""
    model, name, picture = built(design), name_of(design), keras.Input((ROWS, COLUMNS, 3))
    output = on_picture(model, picture, (ROWS, COLUMNS))
    if output.ndim != 4 or output.shape[-1] != masks:
        raise InputError(
            f"{name} gives {shape_text(output.shape[1:])}. It must give a picture: rows x columns x {masks}."
        )
    if (activation := last_activation(model)) not in ("linear", "sigmoid"):
        raise InputError(f"{name} ends in {activation}. End it in a sigmoid, or in no activation.")
    if output.shape[1:3] != (ROWS, COLUMNS):
        output = keras.layers.Resizing(ROWS, COLUMNS)(output)
    network = keras.Model(picture, output if activation == "sigmoid" else keras.layers.Activation("sigmoid")(output))
    check_portable(network, name)
    return network


def fit(network: Any, sources: Sequence[Source], settings: LaneSettings) -> Curves:
    """Train `network` in place. The validation curves are the mean IoU on each source's held-back pairs."""
    steps = math.ceil(settings.views / BATCH)
    rate = warm_up_then_cosine(LEARNING_RATE, steps)
    return train_network(
        network,
        random_jobs(
            partial(make_batch, sources, BATCH, network.output_shape[1:], bool(settings.scenes)), settings.seed
        ),
        steps=steps,
        checks=CHECKS,
        optimizer=Muon(rate, bool(settings.network), beta_2=0.99, weight_decay=WEIGHT_DECAY, global_clipnorm=1.0),
        loss=_cross_entropy,
        validate=partial(_validate, sources),
        bfloat16=settings.arch == "deep",
    )


def _cross_entropy(masks: Any, probabilities: Any) -> Any:
    """Keras's own averages over the masks before they are weighted."""
    return keras.ops.binary_crossentropy(masks, probabilities)


def _validate(sources: Sequence[Source], model: Any) -> dict[str, float]:
    ious, size = {}, model.input_shape[2:0:-1]
    for source in (source for source in sources if source.held_back):
        pairs = [cv2.resize(pair, size, interpolation=cv2.INTER_AREA) for pair in source.held_back.values()]
        pictures, masks = np.split(np.array(pairs, np.float32), [3], axis=-1)
        ious[source.name] = fmean(map(iou, model.predict_on_batch(pictures)[..., 0] > 0.5, masks[..., 0] > 127))
    return ious
