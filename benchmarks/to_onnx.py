"""Write the default network as ONNX, for a picture that is already cropped and resized. Scaling is folded in.

python benchmarks/to_onnx.py MODEL.h5 MODEL.onnx
"""

import sys

import keras
import numpy as np
import onnx
from onnx import helper, numpy_helper

model = keras.models.load_model(sys.argv[1], compile=False)
scaling = next(layer for layer in model.layers if isinstance(layer, keras.layers.Rescaling))
nodes, constants, last = [], [], "road"


def add(kind, *weights, **settings):
    global last
    names = [f"weight {len(constants) + number}" for number in range(len(weights))]
    constants.extend(map(numpy_helper.from_array, weights, names))
    nodes.append(helper.make_node(kind, [last, *names], [last := f"tensor {len(nodes)}"], **settings))


for layer in model.layers:
    if isinstance(layer, keras.layers.Flatten):
        add("Transpose", perm=(0, 2, 3, 1))
        add("Flatten")
    elif layer.weights:
        kernel, bias = layer.get_weights()
        if not nodes:
            kernel, bias = kernel * np.float32(scaling.scale), bias + np.float32(scaling.offset) * kernel.sum((0, 1, 2))
        if isinstance(layer, keras.layers.Conv2D):
            add("Conv", kernel.transpose(3, 2, 0, 1), bias, strides=layer.strides)
        else:
            add("Gemm", kernel, bias)
        if layer.activation is keras.activations.relu:
            add("Relu")

road = helper.make_tensor_value_info("road", onnx.TensorProto.FLOAT, (1, 3, 66, 200))
steering = helper.make_tensor_value_info(last, onnx.TensorProto.FLOAT, (1, 1))
graph = helper.make_graph(nodes, "nvidia", [road], [steering], constants)
onnx.save(helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)]), sys.argv[2])
