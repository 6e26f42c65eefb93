"""The learning rate's schedule, and the Muon optimiser (Jordan et al. 2024).

Keras has a Muon too, but it applies only to dense layers, and these networks are mostly convolutions.
"""

import math
from typing import Any

from models.keras_import import keras

WARM_UP_SHARE = 0.05  # of the steps
MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # a polynomial that moves singular values towards 1
ITERATIONS = 5
ADAM_STEP_RMS = 0.2  # the usual size of Adam's steps; matching it lets one learning rate serve both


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
    """Orthogonalised momentum for kernels; Adam for biases and the output layer."""

    def build(self, variables: Any) -> None:
        if not self.built:
            super().build(variables)
            self._kernel_momenta = self.add_optimizer_variables(variables, "kernel_momentum")

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        if len(variable.shape) < 2 or variable.shape[-1] == 1:
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = self._kernel_momenta[self._get_variable_index(variable)]
        updated = MOMENTUM * momentum + gradient
        self.assign(momentum, updated)
        matrix = keras.ops.reshape(gradient + MOMENTUM * updated, (-1, variable.shape[-1]))
        step = orthogonalised(matrix) * (learning_rate * ADAM_STEP_RMS * math.sqrt(max(matrix.shape)))
        self.assign_sub(variable, keras.ops.reshape(step, variable.shape))
