"""The baseline: the classic recipe as a plain in-memory Keras script.

python benchmarks/classic_script.py LOG OUT.h5
"""

import csv
import sys
from pathlib import Path

import cv2
import keras
import numpy as np
from keras import layers

log, out = map(Path, sys.argv[1:])
pictures, labels = [], []
for row in csv.reader(log.read_text(encoding="utf-8").splitlines(), skipinitialspace=True):
    if row[0] != "center":
        for name, correction in zip(row[:3], (0.0, 0.2, -0.2), strict=True):
            picture = cv2.imread(str(log.parent / "IMG" / Path(name).name), cv2.IMREAD_COLOR_RGB)
            pictures += [picture, picture[:, ::-1]] if correction else [picture]
            steering = float(row[3]) + correction
            labels += [steering, -steering] if correction else [steering]

model = keras.Sequential(
    [
        keras.Input((160, 320, 3)),
        layers.Rescaling(1 / 255, -0.5),
        layers.Cropping2D(((70, 25), (0, 0))),
        *(layers.Conv2D(filters, 5, 2, activation="elu") for filters in (24, 36, 48)),
        *(layers.Conv2D(64, 3, activation="elu") for _ in range(2)),
        layers.Dropout(0.5),
        layers.Flatten(),
        *(layers.Dense(units, activation="elu") for units in (1164, 100, 50, 10)),
        layers.Dense(1),
    ]
)
model.compile("adam", "mse")
model.fit(np.array(pictures), np.array(labels), validation_split=0.3, epochs=5, verbose=2)
model.save(out)
