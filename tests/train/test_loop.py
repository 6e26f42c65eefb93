import signal

import numpy as np
import pytest

from lapwise.common.errors import InputError
from models.keras_import import keras
from models.signs.networks import finder
from train.common.batches import random_jobs
from train.common.lighting import Lighting, relight
from train.common.loop import train_network
from train.common.optimiser import warm_up_then_cosine

WEIGHTS = np.array([[1.0, -2.0, 0.5], [0.5, 1.0, -1.0]], np.float32)


class OwnNetwork(keras.Model):
    """Neither sequential nor functional, with several output channels."""

    def __init__(self):
        super().__init__()
        self.dense = keras.layers.Dense(3)

    def call(self, inputs):
        return self.dense(inputs)


def linear_batch(random):
    inputs = random.normal(size=(8, 2)).astype(np.float32)
    return inputs, inputs @ WEIGHTS


def train(network, make_batch=linear_batch, **options):
    optimizer = keras.optimizers.Adam(warm_up_then_cosine(0.2, 100))
    jobs = random_jobs(make_batch, seed=0)
    return train_network(network, jobs, steps=100, checks=3, optimizer=optimizer, loss="mse", **options)


def test_any_network_is_trained_in_place_and_checked_at_intervals():
    network, (inputs, targets) = OwnNetwork(), linear_batch(np.random.default_rng(1))
    curves = train(network, validate=lambda model: {"error": np.abs(model.predict_on_batch(inputs) - targets).max()})
    assert network.get_weights()[0] == pytest.approx(WEIGHTS, abs=0.05)
    assert (curves.views, curves.interrupted, network.compiled) == ([272, 544, 800], False, False)
    assert curves.validation["error"][-1] < curves.validation["error"][0]


def test_a_loss_that_is_not_a_number_stops_the_run():
    with pytest.raises(InputError, match=r"diverged.*Lower it\."):
        train(OwnNetwork(), lambda random: (linear_batch(random)[0], np.full((8, 3), np.nan)), if_diverged="Lower it.")


def test_ctrl_c_before_anything_is_learnt_keeps_nothing():
    class Interrupted(OwnNetwork):
        def build(self, shape):
            signal.raise_signal(signal.SIGINT)
            self.dense.build(shape)

    with pytest.raises(KeyboardInterrupt):
        train(Interrupted())


@pytest.mark.parametrize("strength", [0.0, 1.0, 2.0])
def test_relighting_spreads_the_exposure_as_asked(strength):
    random, grey = np.random.default_rng(0), np.full((2, 2, 3), 100, np.uint8)
    lit = [relight(grey, random, Lighting(exposure=0.1, tint=0, saturation=0.3), strength) for _ in range(500)]
    assert np.std(np.log([picture.mean() for picture in lit])) == pytest.approx(0.1 * strength, abs=0.02)
    assert max(np.ptp(picture) for picture in lit) <= 1  # grey stays grey without a tint


def test_bfloat16_is_used_only_while_training_and_never_for_the_output(monkeypatch):
    def precisions():
        return {layer.compute_dtype for layer in network.layers[2:-1]}, network.layers[-1].compute_dtype

    def batch(random):
        return random.integers(256, size=(2, 16, 16, 3), dtype=np.uint8), np.ones((2, 2, 2, 5), np.float32)

    monkeypatch.setattr("train.common.precision.has_quick_bfloat16", lambda: True)
    network, seen = finder(), []
    curves = train(network, batch, bfloat16=True, validate=lambda _: seen.append(precisions()) or {})
    assert (seen[0], precisions()) == (({"bfloat16"}, "float32"), ({"float32"}, "float32"))
    assert curves.training["loss"][-1] < 0.1 * curves.training["loss"][0]


def test_a_short_last_batch_teaches_the_same_and_is_not_compiled_for():
    class Noting(OwnNetwork):
        def call(self, inputs):
            sizes.append(inputs.shape[0])
            return super().call(inputs)

    def trained_on(last):
        keras.utils.set_random_seed(0)
        network, jobs = Noting(), [lambda: full, lambda: last]
        curves = train_network(network, jobs, steps=2, checks=1, optimizer=keras.optimizers.SGD(0.1), loss="mse")
        return network.get_weights()[0], curves.views

    sizes, full = [], linear_batch(np.random.default_rng(0))
    weights, views = trained_on(tuple(part[:2] for part in full))
    assert (set(sizes), views) == ({8}, [10])
    assert weights == pytest.approx(trained_on(tuple(part[:2].repeat(4, axis=0) for part in full))[0])
