"""A script: run the .tflite model on standard input once, and print its input's shape and its settings as JSON.

A damaged model may crash it.
"""

import json
import sys

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

MAX_VALUES = 500_000_000
TRIAL_SIDE = 256


def settings_in(content: bytes) -> str:
    model = schema.Model.GetRootAs(content)
    for entry in map(model.Metadata, range(model.MetadataLength())):
        if entry.Name() == b"lapwise":
            return bytes(model.Buffers(entry.Buffer()).DataAsNumpy()).decode(errors="replace")
    return ""


def main() -> None:
    content = sys.stdin.buffer.read()
    interpreter = Interpreter(model_content=content, num_threads=1)
    (taken,) = interpreter.get_input_details()
    shape = [int(size) if size > 0 else None for size in taken["shape_signature"][1:]]
    values = sum(np.prod(tensor["shape"], dtype=float) for tensor in interpreter.get_tensor_details())
    if values > MAX_VALUES or {taken["dtype"], interpreter.get_output_details()[0]["dtype"]} != {np.float32}:
        return
    interpreter.resize_tensor_input(taken["index"], [1, *(size or TRIAL_SIDE for size in shape)])
    interpreter.allocate_tensors()
    interpreter.invoke()
    interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0]
    print(json.dumps({"input_shape": shape, "settings": settings_in(content)}))


if __name__ == "__main__":
    main()
