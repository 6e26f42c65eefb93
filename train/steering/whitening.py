"""A first layer that is worked out from the pictures, and not trained (after Jordan 2024).

Its filters are the main ways in which small patches differ, all scaled alike. The other layers then learn from fewer
views, and each step is a third quicker, since no gradient is needed at the picture's full size.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.keras_import import keras
from models.steering.networks import WHITENING

OUTPUT_SD = 0.05  # small, so that the untrained network steers nearly straight
NOISE_VARIANCE = 1e-3  # fainter differences than this are not scaled up
PATCH_SPACING_PX = 4


def whiten(network: Any, pictures: Any) -> None:
    """Set the filters of the network's whitening layer from a batch of its inputs."""
    layer = network.get_layer(WHITENING)
    *patch, filters = layer.kernel.shape
    for earlier in network.layers[1 : network.layers.index(layer)]:
        pictures = earlier(pictures)
    patches = sliding_window_view(keras.ops.convert_to_numpy(pictures), patch, (1, 2, 3))[
        :, ::PATCH_SPACING_PX, ::PATCH_SPACING_PX
    ]
    patches = patches.reshape(-1, np.prod(patch))
    variances, directions = np.linalg.eigh(np.cov(patches.T))
    strongest = (directions * OUTPUT_SD / np.sqrt(variances + NOISE_VARIANCE))[:, -filters // 2 :]
    kernel = np.hstack([strongest, -strongest])  # ReLU keeps one sign, so each comes with both
    layer.set_weights([kernel.reshape(*patch, filters), -patches.mean(axis=0) @ kernel])
