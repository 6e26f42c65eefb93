"""The training runs: the course's LeNet, our classifier and the finder."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from data.arrays import Floats
from data.images import Picture
from data.signs.classes import UNKNOWN
from data.signs.gtsdb import Scene, overlaps
from data.signs.gtsrb import Crops, CropSets
from lapwise.common.interrupts import deferred_ctrl_c
from lapwise.common.progress import progress
from models.keras_import import keras
from models.signs import networks as sign_networks
from models.signs.proposals import Proposer
from train.common.optimiser import Muon
from train.common.precision import has_quick_bfloat16
from train.signs import classifier_batches as crop_batches
from train.signs import finder_batches as scene_batches
from train.signs.evaluate import Marks
from train.signs.settings import Settings

ops = keras.ops
LENET_BATCH = 64
CALIBRATION_SLACK = 0.0005
PATCHES_PER_SCENE = 48  # in an epoch: about a scene's area


@dataclass(frozen=True)
class Fitted:
    model: Any
    history: dict[str, list[float]]
    share_done: float  # below 1 if Ctrl-C ended the training


def fit_lenet(sets: CropSets, settings: Settings) -> Fitted:
    keras.utils.set_random_seed(settings.seed)
    model = sign_networks.lenet()
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    steps = math.ceil(len(sets.training) / LENET_BATCH)
    # At a constant learning rate the weights never settle, so what is kept is their mean over the last epochs.
    optimizer = keras.optimizers.Adam(0.002, use_ema=True, ema_momentum=1 - 1 / (2 * steps))
    model.compile(optimizer, loss, metrics=["accuracy"], jit_compile=False)
    validation = (sets.validation.pictures, sets.validation.labels)
    examples = {"x": sets.training.pictures, "y": sets.training.labels, "batch_size": LENET_BATCH}
    history, done = _fit(
        model, "Training LeNet", settings.classifier_epochs, steps, validation_data=validation, **examples
    )
    return Fitted(_calibrated(model, sets.validation), history, done)


def fit_classifier(
    sets: CropSets, scenes: Sequence[Scene], lookalikes: Sequence[tuple[Picture, Floats]], settings: Settings
) -> Fitted:
    epochs, steps = settings.classifier_epochs, math.ceil(len(sets.training) / crop_batches.BATCH)
    batches = crop_batches.CropBatches(sets.training, scenes, lookalikes, epochs * steps, settings.seed)
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    model = _compiled(sign_networks.classifier, loss, ["accuracy"], epochs * steps, settings)
    validation = (sets.validation.pictures, keras.utils.to_categorical(sets.validation.labels, model.output_shape[-1]))
    history, done = _fit(model, "Training the classifier", epochs, steps, x=iter(batches), validation_data=validation)
    return Fitted(_calibrated(_in_float32(sign_networks.classifier, model), sets.validation), history, done)


def fit_finder(crops: Crops, scenes: Sequence[Scene], sign_free: Sequence[Scene], settings: Settings) -> Fitted:
    epochs, steps = settings.finder_epochs, math.ceil(len(scenes) * PATCHES_PER_SCENE / scene_batches.BATCH)
    batches = scene_batches.SceneBatches(crops, scenes, sign_free, epochs * steps, settings.seed)
    model = _compiled(sign_networks.finder, _finder_loss, [], epochs * steps, settings)
    history, done = _fit(model, "Training the finder", epochs, steps, x=iter(batches))
    return Fitted(_in_float32(sign_networks.finder, model), history, done)


def find_lookalikes(proposer: Proposer, scenes: Iterable[Scene]) -> list[tuple[Picture, Floats]]:
    """What the finder mistakes for signs, for the classifier to refuse. The worst mistakes are repeated."""
    return [
        (scene.picture, box)
        for scene in scenes
        for box, score in proposer(scene.picture, min_score=0.2, most=20)
        if not overlaps(box[None], scene.boxes).any()
        for _ in range(round(20 * score**2))
    ]


def _finder_loss(targets: Any, outputs: Any) -> Any:
    """Focal loss on whether a cell holds a sign, and the distance from its box where it does."""
    signs, counted = (ops.cast(mask, "float32") for mask in (targets[..., 0] > 0, targets[..., 0] >= 0))
    logits = outputs[..., 0]
    focal = ops.binary_crossentropy(signs, logits, from_logits=True) * ops.abs(signs - ops.sigmoid(logits))
    distance = ops.sum(ops.abs(targets[..., 1:] - outputs[..., 1:]) * np.array([0.5, 0.5, 1, 1], np.float32), axis=-1)
    return ops.sum(focal * counted + distance * signs, axis=(1, 2))


def _compiled(build: Callable[[], Any], loss: Any, metrics: list[str], steps: int, settings: Settings) -> Any:
    keras.utils.set_random_seed(settings.seed)
    keras.config.set_dtype_policy("mixed_bfloat16" if has_quick_bfloat16() else "float32")
    try:
        model = build()
    finally:
        keras.config.set_dtype_policy("float32")
    warm_up = steps // 25
    rate = keras.optimizers.schedules.CosineDecay(1e-4, steps - warm_up, warmup_target=3e-3, warmup_steps=warm_up)
    optimizer = Muon(rate, weight_decay=0.1)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])
    model.compile(optimizer, loss, metrics=metrics)
    return model


def _in_float32(build: Callable[[], Any], trained: Any) -> Any:
    model = build()
    model.set_weights(trained.get_weights())
    return model


def _fit(model: Any, job: str, epochs: int, steps: int, **examples: Any) -> tuple[dict[str, list[float]], float]:
    """The history, and the share of the steps that were taken."""
    taken = 0
    with deferred_ctrl_c() as stop, progress(job, epochs * steps) as advance:

        def after_step(batch: int, logs: object) -> None:
            nonlocal taken
            taken += 1
            advance(1)
            model.stop_training = stop.is_set()

        ticks = keras.callbacks.LambdaCallback(on_train_batch_end=after_step)
        shuffle = "y" in examples  # a stream is in random order already
        run = model.fit(**examples, epochs=epochs, steps_per_epoch=steps, shuffle=shuffle, callbacks=[ticks], verbose=0)
    return dict(run.history), taken / (epochs * steps) if stop.is_set() else 1.0


def best_temperature(logits: Floats, crops: Crops) -> float:
    """What to divide logits by: of the temperatures that calibrate about equally well, the least sure of itself.

    Likelihood, the usual guide, is swayed by a single defaced sign among the few in validation.
    """
    errors = {}
    for temperature in np.geomspace(0.25, 4, 80).tolist():
        scaled = logits / temperature
        probabilities = np.exp(scaled - np.logaddexp.reduce(scaled, axis=1, keepdims=True))
        errors[temperature] = Marks(crops, probabilities[:, :UNKNOWN]).calibration_error
    return float(max(each for each, error in errors.items() if error <= min(errors.values()) + CALIBRATION_SLACK))


def _calibrated(model: Any, validation: Crops) -> Any:
    """The model with the temperature folded into its last layer, giving probabilities."""
    temperature = best_temperature(model.predict(validation.pictures, batch_size=128, verbose=0), validation)
    model.layers[-1].set_weights([weight / temperature for weight in model.layers[-1].get_weights()])
    return keras.Model(model.inputs[0], keras.layers.Softmax()(model.outputs[0]), name=model.name)
