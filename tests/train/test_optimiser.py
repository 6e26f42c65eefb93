import numpy as np
import pytest

from models.keras_import import keras
from train.common.optimiser import Muon, orthogonalised


@pytest.mark.parametrize("shape", [(75, 24), (24, 75), (50, 10)])
def test_orthogonalising_keeps_the_directions_and_evens_out_their_sizes(shape):
    random, rank = np.random.default_rng(0), min(shape)
    left, right = (np.linalg.qr(random.normal(size=(size, rank)))[0] for size in shape)
    matrix = left * np.geomspace(100, 2, rank) @ right.T
    sizes = left.T @ np.asarray(orthogonalised(keras.ops.cast(matrix, "float32"))) @ right
    assert np.diag(sizes) == pytest.approx(0.95, abs=0.3)
    assert sizes - np.diag(np.diag(sizes)) == pytest.approx(0, abs=0.01)


def test_a_kernel_s_step_ignores_the_gradient_s_size_and_a_bias_takes_adam_s():
    gradient = np.random.default_rng(0).normal(size=(3, 3, 4, 8)).astype(np.float32)
    steps = []
    for size in (1e-3, 1e3):
        kernel, bias = keras.Variable(0 * gradient), keras.Variable(np.zeros(8, np.float32))
        gradients = [keras.ops.convert_to_tensor(size * part) for part in (gradient, np.ones(8, np.float32))]
        Muon(0.01).apply(gradients, [kernel, bias])
        steps.append(kernel.numpy())
        assert bias.numpy() == pytest.approx(-0.01, rel=0.01)
    assert steps[0] == pytest.approx(steps[1], abs=1e-5)
    assert np.sum(steps[0] * gradient) < 0
    assert np.sqrt(np.mean(steps[0] ** 2)) == pytest.approx(0.2 * 0.01, rel=0.3)


def test_it_fits_badly_scaled_features():
    random = np.random.default_rng(0)
    mixing = np.linalg.qr(random.normal(size=(16, 16)))[0]
    features = (random.normal(size=(256, 16)) * np.geomspace(1, 0.03, 16) @ mixing).astype(np.float32)
    targets = features @ (0.1 * random.normal(size=(16, 16))).astype(np.float32)

    model = keras.Sequential([keras.Input((16,)), keras.layers.Dense(16, None, False, "zeros")])
    model.compile(Muon(keras.optimizers.schedules.CosineDecay(0.03, 60)), "mse")
    for _ in range(60):
        model.train_on_batch(features, targets)
    assert np.mean((model.predict_on_batch(features) - targets) ** 2) < 0.02 * targets.var()
