"""Running a compiled network on one picture at a time, with LiteRT and without TensorFlow."""

from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from lapwise.quiet import silenced

BUNDLED = Path(__file__).with_name("bundled")

Output = NDArray[np.float32]


class Network:
    """A LiteRT flatbuffer ready to run on one thread. It releases the GIL; give each thread its own."""

    def __init__(self, content: bytes, input_shape: tuple[int, ...] | None = None) -> None:
        """`input_shape`, without the batch, sizes a fully convolutional network for other pictures."""
        self.content = content
        with silenced():
            self._interpreter = Interpreter(model_content=content, num_threads=1)
            index = self._interpreter.get_input_details()[0]["index"]
            if input_shape:
                self._interpreter.resize_tensor_input(index, (1, *input_shape))
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.tensor(index)
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self.input_shape: tuple[int, ...] = self._input().shape[1:]

    def outputs(self, picture: NDArray[Any]) -> list[Output]:
        """Every output for one input. Neither has a batch axis."""
        self._input()[0] = picture
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]

    def __call__(self, picture: NDArray[Any]) -> Output:
        return self.outputs(picture)[0]
