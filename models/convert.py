"""Compiling a Keras model for LiteRT, and checking that it still gives the same answers."""

from typing import Any

import numpy as np

from lapwise.common.errors import InputError, explain
from lapwise.common.silence import silenced
from models.keras_import import keras
from models.runtime import Network, sized

TOLERANCE = 1e-3


def compile_model(model: Any, *, half_size: bool = False) -> bytes:
    """The .tflite content of a one-input model, for a batch of one.

    `half_size` stores weights as float16, and first rounds the model's own weights to match.
    """
    if half_size:
        model.set_weights([weight.astype(np.float16).astype(weight.dtype) for weight in model.get_weights()])
    try:
        return _compile(model, half_size)
    except InputError:
        raise
    except Exception as error:  # the converter and the runtime each have exceptions of their own
        reason = " ".join(explain(error).split())[:200]
        raise InputError(f"The model cannot be compiled ({reason}). Save it again with plainer layers.") from error


def _compile(model: Any, half_size: bool) -> bytes:
    shape = (1, *sized(model.inputs[0].shape[1:]))
    with silenced():  # a conversion that fails prints its reason as well as raising it
        import tensorflow as tf

        def forward(pictures: Any) -> Any:
            return keras.tree.flatten(model(pictures, training=False))[0]

        if keras.backend.backend() == "jax":
            from jax.experimental import jax2tf  # type: ignore[import-not-found,unused-ignore]

            forward = jax2tf.convert(forward, native_serialization_platforms=["cpu"])
        signature = tf.TensorSpec((1, *model.inputs[0].shape[1:]), tf.float32)
        function = tf.function(forward, autograph=False).get_concrete_function(signature)
        converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
        if half_size:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.target_spec.supported_types = [tf.float16]
        content: bytes = converter.convert()
        probe = np.random.default_rng(0).uniform(0, 255, shape).astype(np.float32)
        expected = np.asarray(function(tf.constant(probe)))[0]
    found = Network(content, shape[1:])(probe[0])
    slack = TOLERANCE * (20 if half_size else 1) * max(1.0, float(np.abs(np.nan_to_num(expected)).max()))
    if not np.allclose(found, expected, rtol=0, atol=slack, equal_nan=True):
        raise InputError("The model gives other answers once compiled, so it cannot be run safely.")
    return content
