"""Training in bfloat16 where the processor has it, which saves a quarter of the time. Weights stay float32."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from models.keras_import import keras


def has_quick_bfloat16() -> bool:
    """It needs both the instructions and TensorFlow's oneDNN kernels; emulated, it is many times slower."""
    features = getattr(np._core._multiarray_umath, "__cpu_features__", {})  # type: ignore[attr-defined]
    kernels = sys.platform == "linux" and os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
    if not (kernels and features.get("AVX512BF16") and keras.backend.backend() == "tensorflow"):
        return False
    import tensorflow as tf

    return not tf.config.list_physical_devices("GPU")


@contextmanager
def quick_convolutions(network: Any) -> Iterator[None]:
    layers = [layer for layer in network.layers if isinstance(layer, keras.layers.Conv2D) and has_quick_bfloat16()]
    for layer in layers:
        layer.dtype_policy = "mixed_bfloat16"
    try:
        yield
    finally:
        for layer in layers:
            layer.dtype_policy = "float32"
