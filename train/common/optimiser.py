"""The learning rate's schedule, and the Muon optimiser (Jordan et al. 2024).

Keras has a Muon too, but it applies only to dense layers, and these networks are mostly convolutions.
"""

import math
from typing import Any

import numpy as np

from models.keras_import import keras

WARM_UP_SHARE = 0.05  # of the steps
MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # a polynomial that moves singular values towards 1
ITERATIONS = 5
ADAM_STEP_RMS = 0.2  # the usual size of Adam's steps; matching it lets one learning rate serve both
MOST_MULTIPLICATIONS = 2e8  # to orthogonalise one kernel: about 3 ms
USUAL_WEIGHT, LARGEST_SHARE = 0.04, 3.0  # the root mean square in NVIDIA's network, for which rates are given
FEW_INPUTS = 100


def warm_up_then_cosine(peak_rate: float, steps: int) -> Any:
    """A learning rate that rises from 0 to `peak_rate`, then falls back to 0 along a cosine by the last step."""
    warm_up = math.ceil(steps * WARM_UP_SHARE)
    decay = max(1, steps - warm_up)
    return keras.optimizers.schedules.CosineDecay(0.0, decay, warmup_target=peak_rate, warmup_steps=warm_up)


def orthogonalised(matrix: Any) -> Any:
    """The matrix with every singular value near 1. The work is done on its small Gram matrix."""
    ops = keras.ops
    if matrix.shape[0] < matrix.shape[1]:
        return ops.transpose(orthogonalised(ops.transpose(matrix)))
    matrix = matrix / (ops.sqrt(ops.sum(matrix * matrix)) + 1e-12)
    gram, identity = ops.transpose(matrix) @ matrix, ops.eye(matrix.shape[1])
    product = identity
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(ITERATIONS):
        factor = linear * identity + gram @ (cubic * identity + quintic * gram)
        product, gram = product @ factor, factor @ gram @ factor
    return matrix @ product


class Muon(keras.optimizers.Adam):  # type: ignore[misc]
    """Orthogonalised momentum for kernels; Adam for biases, the output layer, and kernels too large to orthogonalise.

    With `relative`, each kernel's steps are in proportion to its first weights, so one rate suits any network.
    """

    def __init__(self, learning_rate: Any, relative: bool = False, **options: Any) -> None:
        super().__init__(learning_rate, **options)
        self._relative = relative

    def build(self, variables: Any) -> None:
        if not self.built:
            super().build(variables)
            self._kernel_momenta = self.add_optimizer_variables(variables, "kernel_momentum")
            self._shares = [_share_of_rate(variable) if self._relative else 1.0 for variable in variables]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        learning_rate = learning_rate * self._shares[index]
        if len(variable.shape) < 2 or variable.shape[-1] == 1 or _is_large(variable):
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = self._kernel_momenta[index]
        updated = MOMENTUM * momentum + gradient
        self.assign(momentum, updated)
        matrix = keras.ops.reshape(gradient + MOMENTUM * updated, (-1, variable.shape[-1]))
        step = orthogonalised(matrix) * (learning_rate * ADAM_STEP_RMS * math.sqrt(max(matrix.shape)))
        self.assign_sub(variable, keras.ops.reshape(step, variable.shape))


def _is_large(kernel: Any) -> bool:
    inputs, outputs = math.prod(kernel.shape[:-1]), kernel.shape[-1]
    shorter = min(inputs, outputs)
    return bool(shorter**2 * (2 * max(inputs, outputs) + 4 * ITERATIONS * shorter) > MOST_MULTIPLICATIONS)


def _share_of_rate(variable: Any) -> float:
    """Adam moves all of a unit's weights together, so a unit with many inputs also needs smaller steps."""
    if len(variable.shape) < 2:
        return 1.0
    size = float(np.sqrt(np.mean(np.square(variable.numpy()))))
    share = min(size / USUAL_WEIGHT, LARGEST_SHARE) if size else 1.0
    if variable.shape[-1] == 1 or _is_large(variable):
        inputs = math.prod(variable.shape[: -2 if len(variable.shape) == 4 and variable.shape[-1] == 1 else -1])
        share *= min(1.0, math.sqrt(FEW_INPUTS / inputs))
    return share
