"""Fitting the sign networks: the course's LeNet, our classifier and the finder."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from data.arrays import Floats, Integers
from data.images import Picture
from data.signs.boxes import CROP_PX
from data.signs.classes import UNKNOWN
from data.signs.gtsdb import Scene
from data.signs.gtsrb import Crops, CropSets
from lapwise.common.errors import InputError
from models.keras_import import keras
from models.runtime import shape_text
from models.signs import networks
from train.common.batches import Batch, BatchJob, MakeBatch, random_jobs
from train.common.loop import Curves, all_layers, train_network
from train.common.optimiser import Muon, warm_up_then_cosine
from train.common.own_network import built, last_activation, name_of, on_picture
from train.common.portable import check_portable
from train.signs import classifier_batches, finder_batches
from train.signs.evaluate import Predictions
from train.signs.settings import SignSettings

ops = keras.ops
LEARNING_RATE, WEIGHT_DECAY = 3e-3, 0.1  # of our classifier and the finder
LENET_BATCH = 64
CALIBRATION_SLACK = 0.0005
PATCHES_PER_SCENE = 48  # in an epoch: about a scene's area


def fit_lenet(sets: CropSets, settings: SignSettings) -> tuple[Any, Curves]:
    """The course's baseline, on GTSRB's pictures as they are."""
    keras.utils.set_random_seed(settings.seed)
    network, epochs = networks.lenet(), settings.classifier_epochs
    steps_per_epoch = math.ceil(len(sets.training) / LENET_BATCH)
    curves = train_network(
        network,
        _shuffled_jobs(sets.training, settings.seed),
        steps=epochs * steps_per_epoch,
        checks=epochs,
        # At a constant learning rate the weights never settle, so their mean over the last two epochs is kept.
        optimizer=keras.optimizers.Adam(0.002, use_ema=True, ema_momentum=1 - 1 / (2 * steps_per_epoch)),
        loss=keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        metrics=["accuracy"],
        validate=partial(_validate, sets.validation),
        title="Training LeNet",
    )
    return _calibrated(network, sets.validation), curves


def own_classifier(settings: SignSettings) -> Any:
    """The user's network with layers round it, so that it takes and gives what ours does."""
    keras.utils.set_random_seed(settings.seed)
    model, name = built(settings.network), name_of(settings.network)
    if (classes := model.outputs[0].shape[1:]) not in ((UNKNOWN,), (UNKNOWN + 1,)):
        raise InputError(
            f"{name} gives {shape_text(classes)} values. End it with Dense({UNKNOWN}), one for each class."
        )
    if last_activation(model) == "softmax":  # it is put back after training
        if isinstance(last := all_layers(model)[-1], keras.layers.Softmax):
            model = keras.Model(model.inputs[0], last.input)
        else:
            last.activation = keras.activations.linear
    crop = keras.Input((CROP_PX, CROP_PX, 3))
    # With no output for "unknown", that class gets a logit of 0, which the others must stay below on scenery.
    same = keras.layers.Dense(UNKNOWN + 1, trainable=False, name="classes")
    network = keras.Model(crop, same(on_picture(model, crop, (CROP_PX, CROP_PX))))
    same.set_weights([np.eye(classes[0], UNKNOWN + 1), np.zeros(UNKNOWN + 1)])
    check_portable(network, name)
    return network


def fit_classifier(
    sets: CropSets,
    scenes: Sequence[Scene],
    lookalikes: Sequence[Picture],
    settings: SignSettings,
    own: Any = None,
) -> tuple[Any, Curves]:
    """Ours, or else the `own` one."""
    epochs = settings.classifier_epochs
    steps = epochs * math.ceil(len(sets.training) / classifier_batches.BATCH)
    network, curves = _fit(
        networks.classifier if own is None else lambda: own,
        classifier_batches.CropBatches(sets.training, scenes, lookalikes, steps, settings.seed),
        steps,
        settings.seed,
        checks=epochs,
        loss=keras.losses.CategoricalCrossentropy(from_logits=True),
        metrics=["accuracy"],
        validate=partial(_validate, sets.validation),
        title="Training the classifier",
        relative=own is not None,
    )
    return _calibrated(network, sets.validation), curves


def fit_finder(
    crops: Crops, scenes: Sequence[Scene], sign_free: Sequence[Scene], settings: SignSettings
) -> tuple[Any, Curves]:
    epochs, seed = settings.finder_epochs, settings.seed
    steps = epochs * math.ceil(len(scenes) * PATCHES_PER_SCENE / finder_batches.BATCH)
    batches = finder_batches.SceneBatches(crops, scenes, sign_free, steps, seed)
    return _fit(networks.finder, batches, steps, seed, checks=epochs, loss=_finder_loss, title="Training the finder")


def _finder_loss(targets: Any, outputs: Any) -> Any:
    """Focal loss on whether a cell holds a sign, and the distance from its box where it does."""
    signs = ops.cast(targets[..., 0] > 0, "float32")
    counted = ops.cast(targets[..., 0] != finder_batches.IGNORED, "float32")
    logits = outputs[..., 0]
    focal = ops.binary_crossentropy(signs, logits, from_logits=True) * ops.abs(signs - ops.sigmoid(logits))
    distance = ops.sum(ops.abs(targets[..., 1:] - outputs[..., 1:]) * np.array([0.5, 0.5, 1, 1], np.float32), axis=-1)
    return ops.sum(focal * counted + distance * signs, axis=(1, 2))


def _fit(
    build: Callable[[], Any], make_batch: MakeBatch, steps: int, seed: int, relative: bool = False, **options: Any
) -> tuple[Any, Curves]:
    """Build and train the classifier or the finder. `options` are passed to `train_network`."""
    keras.utils.set_random_seed(seed)
    network, jobs = build(), random_jobs(make_batch, seed)
    optimizer = Muon(warm_up_then_cosine(LEARNING_RATE, steps), relative, weight_decay=WEIGHT_DECAY)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])
    return network, train_network(network, jobs, steps=steps, optimizer=optimizer, bfloat16=True, **options)


def _shuffled_jobs(crops: Crops, seed: int) -> Iterator[BatchJob]:
    """Every crop once an epoch, in a new order each time."""
    random = np.random.default_rng(seed)

    def batch(indices: Integers) -> Batch:
        return crops.pictures[indices], crops.labels[indices]

    while True:
        order = random.permutation(len(crops))
        for start in range(0, len(crops), LENET_BATCH):
            yield partial(batch, order[start : start + LENET_BATCH])


def _logits(model: Any, crops: Crops) -> Floats:
    return np.asarray(model.predict(crops.pictures, batch_size=128, verbose=0))


def _validate(crops: Crops, model: Any) -> dict[str, float]:
    logits = _logits(model, crops)
    losses = keras.losses.sparse_categorical_crossentropy(crops.labels, logits, from_logits=True)
    return {"loss": float(ops.mean(losses)), "accuracy": float(np.mean(logits.argmax(1) == crops.labels))}


def best_temperature(logits: Floats, crops: Crops) -> float:
    """What to divide the logits by: the highest temperature whose calibration error is close to the lowest.

    The usual method maximises the likelihood, but one defaced sign in the small validation set distorts that.
    """
    errors = {}
    for temperature in np.geomspace(0.25, 4, 80).tolist():
        scaled = logits / temperature
        probabilities = np.exp(scaled - np.logaddexp.reduce(scaled, axis=1, keepdims=True))
        errors[temperature] = Predictions(crops, probabilities[:, :UNKNOWN]).calibration_error
    good_enough = min(errors.values()) + CALIBRATION_SLACK
    return float(max(temperature for temperature, error in errors.items() if error <= good_enough))


def _calibrated(model: Any, validation: Crops) -> Any:
    """The model with the temperature folded into its last layer, giving probabilities."""
    temperature = best_temperature(_logits(model, validation), validation)
    model.layers[-1].set_weights([weight / temperature for weight in model.layers[-1].get_weights()])
    return keras.Model(model.inputs[0], keras.layers.Softmax()(model.outputs[0]), name=model.name)
