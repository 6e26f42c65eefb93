"""Make a trained model the bundled pilot, with its steering a tenth stronger.

python benchmarks/bundle_pilot.py MODEL.h5
"""

import shutil
import sys

import h5py

from models.convert import compile_model
from models.load import load_keras
from models.runtime import BUNDLED

GAIN = 1.1


def strengthen(_name, weights):
    if isinstance(weights, h5py.Dataset):
        weights[...] = GAIN * weights[...]


pilot = shutil.copy(sys.argv[1], BUNDLED / "pilot.h5")
with h5py.File(pilot, "a") as file:
    layers = file["model_weights"]
    layers[layers.attrs["layer_names"][-1]].visititems(strengthen)
(BUNDLED / "pilot.tflite").write_bytes(compile_model(load_keras(pilot), half_size=True))
