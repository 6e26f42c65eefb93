"""Running a compiled network on one picture at a time, with LiteRT and without TensorFlow."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from lapwise.common.errors import explaining_missing_dlls
from lapwise.common.silence import silenced

with explaining_missing_dlls():
    from ai_edge_litert.interpreter import Interpreter

BUNDLED = Path(__file__).with_name("bundled")

Output = NDArray[np.float32]

# The first interpreter in a process prints a line, and LiteRT has no log level. It is made here, before threads start.
with silenced():
    Interpreter(model_content=(BUNDLED / "sign-finder.tflite").read_bytes(), num_threads=1).allocate_tensors()


class Network:
    """A compiled (.tflite) network, ready to run. It releases the GIL, and any number of threads may call it at once.

    An interpreter serves one call at a time, so a call borrows an idle one, or makes another if all are busy.
    """

    def __init__(self, content: bytes, input_shape: tuple[int, ...] | None = None) -> None:
        """`input_shape`, without the batch, sizes a fully convolutional network for other pictures."""
        self.content, self._resized_to = content, input_shape
        interpreter = self._new_interpreter()
        self._input_index = interpreter.get_input_details()[0]["index"]
        self._output_indices = [output["index"] for output in interpreter.get_output_details()]
        self.input_shape: tuple[int, ...] = interpreter.tensor(self._input_index)().shape[1:]
        self._idle = deque([interpreter])

    def _new_interpreter(self) -> Any:
        interpreter = Interpreter(model_content=self.content, num_threads=1)
        if self._resized_to:
            interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], (1, *self._resized_to))
        interpreter.allocate_tensors()
        return interpreter

    def outputs(self, picture: NDArray[Any]) -> list[Output]:
        """Every output for one input. Neither has a batch axis."""
        try:
            interpreter = self._idle.pop()
        except IndexError:
            interpreter = self._new_interpreter()
        try:
            interpreter.tensor(self._input_index)()[0] = picture
            interpreter.invoke()
            return [interpreter.get_tensor(index)[0] for index in self._output_indices]
        finally:
            self._idle.append(interpreter)

    def __call__(self, picture: NDArray[Any]) -> Output:
        return self.outputs(picture)[0]


def sized(shape: Sequence[int | None]) -> tuple[int, ...]:
    """A network's input shape, with a frame's rows and columns and 3 channels where it takes any size."""
    sides = iter((HEIGHT, WIDTH))
    return tuple(size or next(sides, 3) for size in shape)


def shape_text(shape: Sequence[int | None]) -> str:
    return "x".join(str(size or "any") for size in shape)
