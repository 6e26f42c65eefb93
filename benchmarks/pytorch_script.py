"""The tuned baseline for training: NVIDIA's network in PyTorch, with side cameras, flips and the pictures in memory.

It saves its weights every few steps, so that the first model to lap cleanly can be found afterwards.

python benchmarks/pytorch_script.py LOG FOLDER
"""

import argparse
import csv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
import torch
from torch import nn

SAVED_EVERY_VIEWS = 800


def network():
    layers, channels = [], 3
    for filters, size, stride in ((24, 5, 2), (36, 5, 2), (48, 5, 2), (64, 3, 1), (64, 3, 1)):
        layers += [nn.Conv2d(channels, channels := filters, size, stride), nn.ReLU(inplace=True)]
    layers.append(nn.Flatten())
    for inputs, units in ((1152, 100), (100, 50), (50, 10)):
        layers += [nn.Linear(inputs, units), nn.ReLU(inplace=True)]
    for layer in layers:
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
    return nn.Sequential(*layers, nn.Linear(10, 1)).to(memory_format=torch.channels_last)


def road(frame):
    return cv2.resize(frame[60:135], (200, 66))


def scaled(pictures):
    return torch.from_numpy(pictures).permute(0, 3, 1, 2).float().div_(127.5).sub_(1)


def steering_function(weights):
    model = network()
    model.load_state_dict(torch.load(weights))
    return torch.no_grad()(lambda frame: model(scaled(road(frame)[None])).item())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--views", type=int, default=24_000)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--rate", type=float, default=1e-3)
    parser.add_argument("--correction", type=float, default=0.25)
    parser.add_argument("--float32", action="store_true")
    args = parser.parse_intermixed_args()
    torch.manual_seed(args.seed)
    cv2.setNumThreads(1)

    paths, labels = [], []
    for row in csv.reader(args.log.read_text(encoding="utf-8").splitlines(), skipinitialspace=True):
        if row[0] != "center":
            paths += [args.log.parent / "IMG" / Path(name).name for name in row[:3]]
            labels += [float(row[3]) + side * args.correction for side in (0, 1, -1)]
    pictures, labels = np.empty((len(paths), 66, 200, 3), np.uint8), np.array(labels, np.float32)

    def read(start):
        for index in range(start, min(start + 500, len(paths))):
            pictures[index] = road(simplejpeg.decode_jpeg(paths[index].read_bytes(), fastdct=True, fastupsample=True))

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(read, range(0, len(paths), 500)))

    model, random, half = network(), np.random.default_rng(args.seed), args.batch // 2
    optimiser = torch.optim.Adam(model.parameters(), args.rate, fused=True)
    for views in range(args.batch, args.views + 1, args.batch):
        chosen = random.integers(len(paths), size=args.batch)
        batch, steering = pictures[chosen], labels[chosen]
        for picture in batch[:half]:
            cv2.flip(picture, 1, picture)
        steering[:half] *= -1
        with torch.autocast("cpu", torch.bfloat16, enabled=not args.float32):
            predicted = model(scaled(batch))[:, 0]
        optimiser.zero_grad()
        nn.functional.mse_loss(predicted.float(), torch.from_numpy(steering)).backward()
        optimiser.step()
        if views % SAVED_EVERY_VIEWS < args.batch:
            torch.save(model.state_dict(), args.folder / f"{views:07}.pt")


if __name__ == "__main__":
    main()
