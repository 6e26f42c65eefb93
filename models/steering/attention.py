"""What a steering network looks at: VisualBackProp (Bojarski et al. 2016), read from the compiled graph.

Working on the compiled graph needs no TensorFlow, and works the same for any model.
"""

import bisect
from typing import Any

import cv2
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from data.camera import HEIGHT, WIDTH
from data.images import Picture
from lapwise.common.errors import InputError
from models.files.flatbuffer import pack, unpack
from models.runtime import Network, Output
from models.steering.model import SteeringModel

CONVOLUTIONS = (schema.BuiltinOperator.CONV_2D, schema.BuiltinOperator.DEPTHWISE_CONV_2D)
GLOW = np.array([[255.0], [110.0], [0.0]])


def _feature_maps(model: Any) -> list[int]:
    """The first convolution's input, then for each later size its last tensor, which follows the activation."""
    graph = model.subgraphs[0]
    from_frame = {int(graph.inputs[0])}
    first: list[int] = []
    by_size: dict[tuple[int, ...], int] = {}
    for operator in graph.operators:
        if from_frame.isdisjoint(operator.inputs):
            continue
        from_frame.update(operator.outputs)
        code, output = model.operatorCodes[operator.opcodeIndex], int(operator.outputs[0])
        if not first and max(code.builtinCode, code.deprecatedBuiltinCode) in CONVOLUTIONS:
            first.append(int(operator.inputs[0]))
        shape = graph.tensors[output].shape
        if first and shape is not None and len(shape) == 4 and shape[2] > 1:
            size = tuple(shape[1:3])
            if size in by_size or all(size[0] <= rows and size[1] <= columns for rows, columns in by_size):
                by_size[size] = output
    if not by_size:
        raise InputError("The model has no convolutions, so there is no attention to show.")
    return first + list(by_size.values())


def _spread(mask: Output, rows: int, columns: int) -> Output:
    """Enlarge a layer's mask to the layer before it, so that each unit covers its receptive field."""
    stride = max(1, round(columns / mask.shape[1]))
    width, height = (size - stride * (own - 1) for size, own in ((columns, mask.shape[1]), (rows, len(mask))))
    centred = cv2.warpAffine(
        mask, np.array([[stride, 0, (width - 1) / 2], [0, stride, (height - 1) / 2]]), (columns, rows)
    )
    return np.asarray(cv2.blur(centred, (max(1, width) | 1, max(1, height) | 1)), np.float32)


class Attention:
    def __init__(self, steering: SteeringModel) -> None:
        model = unpack(steering.network.content)
        model.subgraphs[0].outputs, model.signatureDefs = _feature_maps(model), None
        self._network = Network(pack(model), steering.network.input_shape)
        self._prepare = steering.prepare
        self._rows, self._columns = self._seen(0), self._seen(1)

    def _seen(self, axis: int) -> slice:
        """The frame's rows or columns that reach the first convolution, found by covering the others."""
        frame = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
        size, whole = frame.shape[axis], self._network(self._prepare(frame))

        def changes(covered: slice) -> bool:
            probe = frame.copy()
            probe.swapaxes(0, axis)[covered] = 0
            return not np.array_equal(self._network(self._prepare(probe)), whole)

        start = bisect.bisect(range(size), False, key=lambda last: changes(slice(last + 1)))
        stop = bisect.bisect(range(size), False, key=lambda first: not changes(slice(first, None)))
        return slice(start, stop) if start < stop else slice(0, size)

    def __call__(self, frame: Picture) -> Output:
        """A map of the frame, from 0 to 1."""
        pixels, *layers = self._network.outputs(self._prepare(frame))
        mask = np.ones(layers[-1].shape[:2], np.float32)
        for layer in reversed(layers):
            activity = layer @ np.ones(layer.shape[2], np.float32)
            activity -= activity.min()  # some activations, such as ELU, go below zero
            mask = _spread(mask, *activity.shape)
            if np.ptp(activity):
                mask *= activity
            mask /= mask.max() or 1.0
        whole = np.zeros((HEIGHT, WIDTH), np.float32)
        seen = whole[self._rows, self._columns]
        seen[:] = cv2.resize(_spread(mask, *pixels.shape[:2]), seen.shape[::-1])
        return whole


def with_attention(picture: Picture, attention: Output) -> Picture:
    glow = cv2.transform(np.sqrt(attention), GLOW).astype(np.uint8)
    return np.asarray(cv2.addWeighted(picture, 0.85, cv2.resize(glow, picture.shape[1::-1]), 1.0, 0), np.uint8)
